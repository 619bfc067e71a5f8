# The same recheck as in concurrent_update.spec, under each kind of plan, and with rows that were
# batched before the wait. The expected output has the rows that batching off gives.
# Rows 100 and 300 stop matching, 150 starts to, and 200 and 400 match both before and after.

setup
{
    CREATE TABLE logs (id integer PRIMARY KEY, line text, note text) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF logs FOR VALUES FROM (1) TO (250);
    CREATE TABLE late (note text, line text, id integer NOT NULL);
    ALTER TABLE logs ATTACH PARTITION late DEFAULT;
    INSERT INTO logs SELECT n, CASE n % 100 WHEN 0 THEN 'failed' ELSE 'fine' END FROM generate_series(1, 500) n;
    CREATE TABLE hosts AS SELECT n AS id, 'host' || n AS name FROM generate_series(1, 500) n;
    ANALYZE logs, hosts;
}
teardown { DROP TABLE logs, hosts; }

session writer
setup { BEGIN; }
step change
{
    UPDATE logs SET line = CASE WHEN id IN (100, 300) THEN 'fine' ELSE 'failed again' END
    WHERE id IN (100, 150, 200, 300, 400);
}
step commit { COMMIT; }

session reader
setup { DO 'BEGIN PERFORM gpugrep_stats_reset(); END'; RESET enable_seqscan; }
step by_index { SET enable_seqscan = off; }
step update
{
    UPDATE logs SET note = gpu_regex_match(line, 'again')
    WHERE id > 1 AND gpu_regex_match(line, (SELECT 'failed')) RETURNING *;
}
step whole { SELECT * FROM early WHERE gpu_regex_match(line, 'failed') FOR SHARE; }
step joined
{
    WITH changed AS (
        UPDATE logs l SET note = name FROM hosts h
        WHERE h.id = l.id AND gpu_regex_match(name, '0$') AND gpu_regex_match(line || name, 'failed.*host')
        RETURNING l.*)
    SELECT * FROM changed ORDER BY id;
}
step merge
{
    MERGE INTO logs l USING (SELECT * FROM hosts WHERE gpu_regex_match(name, '0$')) h
    ON h.id = l.id AND gpu_regex_match(line, 'failed') WHEN MATCHED THEN UPDATE SET note = name;
    SELECT * FROM logs WHERE note IS NOT NULL ORDER BY id;
}
step subquery
{
    DELETE FROM logs WHERE gpu_regex_match(line, 'failed')
    AND id NOT IN (SELECT id FROM hosts WHERE gpu_regex_match(name, 't4')) RETURNING *;
}
step lock { SELECT * FROM logs WHERE gpu_regex_match(line, 'failed') ORDER BY id LIMIT 2 FOR UPDATE; }
step batched { SELECT sum(rows) > 4 * sum(batches) AS batched FROM gpugrep_stats; }

permutation change update commit batched
permutation by_index change update commit batched
permutation change whole commit batched
permutation change joined commit batched
permutation change merge commit batched
permutation change subquery commit
permutation by_index change lock commit batched
