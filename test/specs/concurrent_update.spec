# A row changes while another session waits for its lock. That session must judge the new version.
# Row 1 stops matching, row 2 starts to, and row 3 matches both before and after.

setup
{
    CREATE TABLE logs (id integer, line text, seen boolean DEFAULT false);
    INSERT INTO logs VALUES (1, 'failed once'), (2, 'fine'), (3, 'failed twice');
}
teardown { DROP TABLE logs; }

session writer
setup { BEGIN; }
step change { UPDATE logs SET line = (ARRAY['fine', 'failed', 'failed thrice'])[id]; }
step commit { COMMIT; }

session reader
setup { LOAD 'gpugrep'; }
step look { SELECT id FROM logs WHERE gpu_regex_match(line, 'failed'); }
step lock
{
    SELECT id, gpu_regex_match(line, 'thrice') AS match, gpu_sw_score(line, 'thrice') AS score,
           gpu_edit_distance(line, 'failed') AS distance, gpu_diff_stats(line, 'failed thrice') AS diff
    FROM logs WHERE gpu_regex_match(line, 'failed') FOR UPDATE;
}
step update { UPDATE logs SET seen = true WHERE line ~ 'failed' RETURNING id, line; }
step delete { DELETE FROM logs WHERE gpu_regex_match(line, 'failed') RETURNING id, line; }

permutation change look commit look
permutation change lock commit
permutation change update commit
permutation change delete commit
