# A pattern join's rows change while it waits for their locks, and each is joined again as it now is.
# The expected output has the rows that batching off gives.
# Row 100 stops matching, 150 starts to, 200 matches both before and after, and 300 moves to another rule.

setup
{
    CREATE TABLE logs (id integer, line text, note text);
    INSERT INTO logs SELECT n, CASE n % 100 WHEN 0 THEN 'failed' ELSE 'fine' END FROM generate_series(1, 499) n;
    CREATE TABLE rules AS
    SELECT n, CASE n WHEN 3 THEN 'failed' WHEN 18 THEN 'denied' ELSE 'rule' || n END AS pattern
    FROM generate_series(1, 20) n;
    ANALYZE logs, rules;
}
teardown { DROP TABLE logs, rules; }

session writer
setup { BEGIN; }
step change
{
    UPDATE logs SET line = CASE id WHEN 100 THEN 'fine' WHEN 300 THEN 'denied' ELSE 'failed again' END
    WHERE id IN (100, 150, 200, 300);
}
step change_rules { UPDATE rules SET pattern = CASE n WHEN 3 THEN 'absent' ELSE 'fine' END WHERE n IN (3, 4); }
step renumber_rules { UPDATE rules SET n = n + 100; }
step commit { COMMIT; }

session reader
setup { DO 'BEGIN PERFORM gpugrep_stats_reset(); END'; }
step update { UPDATE logs SET note = pattern FROM rules WHERE line ~ pattern RETURNING logs.*; }
step delete { DELETE FROM logs WHERE EXISTS (SELECT FROM rules WHERE line ~ pattern) RETURNING *; }
step delete_others
{
    WITH gone AS (DELETE FROM logs WHERE NOT EXISTS (SELECT FROM rules WHERE line ~ pattern) RETURNING id)
    SELECT * FROM gone WHERE id % 50 = 0;
}
step merge
{
    MERGE INTO logs USING rules ON line ~ pattern
    WHEN MATCHED THEN UPDATE SET note = pattern WHEN NOT MATCHED AND n < 5 THEN INSERT VALUES (-n, NULL, pattern);
    SELECT * FROM logs WHERE note IS NOT NULL ORDER BY id, note;
}
step lock { SELECT id, line, n FROM logs JOIN rules ON line ~ pattern FOR UPDATE; }
step lock_left
{
    SELECT * FROM (SELECT id, line, n FROM logs LEFT JOIN rules ON line ~ pattern FOR UPDATE OF logs OFFSET 0) q
    WHERE id % 50 = 0;
}
step delete_unused
{
    DELETE FROM rules WHERE NOT EXISTS (SELECT FROM logs WHERE line ~ pattern);
    TABLE rules;
}
step mark_used
{
    UPDATE rules SET n = -n WHERE EXISTS (SELECT FROM logs WHERE line ~ pattern) RETURNING *;
}
step joined { SELECT sum(rows) >= 499 AS joined FROM gpugrep_stats WHERE kernel = 'rules'; }

permutation change update commit joined
permutation change delete commit joined
permutation change delete_others commit joined
permutation change merge commit joined
permutation change lock commit joined
permutation change lock_left commit joined
permutation change_rules lock commit joined
permutation change_rules delete_unused commit joined
permutation renumber_rules mark_used commit joined
