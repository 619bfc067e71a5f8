-- System columns, sampling, inheritance and partitions.
\ir helpers.psql
SELECT plan(13);
CALL create_logs('logs', 3000);
CALL create_logs('few', 40);

SELECT batched($$SELECT ctid AS tid, xmin::text AS inserter, cmin::text AS command,
                        tableoid AS relation, id
                 FROM logs WHERE gpu_regex_match(line, 'key')$$, 'system columns are kept');
SELECT batched($$SELECT id FROM logs WHERE ctid <> '(0,1)' AND tableoid = 'logs'::regclass
                 AND gpu_regex_match(line, 'key')$$, 'and can be tested');

SELECT batched($$SELECT id, ctid AS tid, xmin::text AS inserter, tableoid AS relation
                 FROM logs TABLESAMPLE BERNOULLI (30) REPEATABLE (1)
                 WHERE id > 10 AND gpu_regex_match(line, 'key') ORDER BY id$$,
               'TABLESAMPLE under a sort');
SELECT batched($$SELECT count(*) FROM logs TABLESAMPLE SYSTEM (50) REPEATABLE (1)
                 WHERE gpu_regex_match(line, 'key')$$, 'TABLESAMPLE under an aggregate');
SELECT batched($$SELECT logs AS whole, gpu_regex_match(source, 'n')
                 FROM logs TABLESAMPLE SYSTEM (50) REPEATABLE (1)
                 WHERE id IN (SELECT id * 7 FROM few) IS NOT TRUE AND gpu_regex_match(line, 'key')
                 ORDER BY id$$, 'TABLESAMPLE with whole rows, a subplan and a call in the select list');
SELECT agrees($$SELECT id FROM few TABLESAMPLE BERNOULLI (90) REPEATABLE (1)
                WHERE gpu_regex_match(line, 'for') LIMIT 3$$, 'TABLESAMPLE under LIMIT');

CREATE TABLE parent AS SELECT * FROM logs WHERE id <= 1000;
CREATE TABLE child (extra integer, line text, source text, id integer);
ALTER TABLE child INHERIT parent;
INSERT INTO child SELECT 0, line, source, id FROM logs WHERE id > 1000;
SELECT batched($$SELECT tableoid AS relation, parent AS whole FROM parent
                 WHERE gpu_regex_match(line, 'key')$$, 'a parent, and a child in another column order');
SELECT batched($$SELECT * FROM ONLY parent WHERE gpu_regex_match(line, 'key')$$, 'ONLY the parent');

CREATE TABLE parted (LIKE logs) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (1) TO (1000);
CREATE TABLE unused PARTITION OF parted FOR VALUES FROM (5000) TO (6000);
CREATE TABLE late (line text, source text, id integer) PARTITION BY LIST (source);
CREATE TABLE late_sshd PARTITION OF late FOR VALUES IN ('sshd');
CREATE TABLE late_other PARTITION OF late DEFAULT;
ALTER TABLE parted ATTACH PARTITION late FOR VALUES FROM (1000) TO (5000);
INSERT INTO parted TABLE logs;
ANALYZE parted;
SELECT batched($$SELECT tableoid AS relation, * FROM parted WHERE gpu_regex_match(line, 'key')$$,
               'partitions on two levels');
SELECT batched($$SELECT id, gpu_regex_match(line, 'key') FROM parted$$, 'their select list');
SELECT batched($$SELECT id FROM parted WHERE id < (SELECT 900) AND gpu_regex_match(line, 'key')$$,
               'pruning while running');
SELECT is(count(*), 1::bigint, 'pruning while planning')
FROM batch_nodes(plan_of($$SELECT id FROM parted WHERE id < 900 AND gpu_regex_match(line, 'key')$$));
SELECT batched($$SELECT * FROM (SELECT id, line FROM logs UNION ALL SELECT -id, source FROM logs) u
                 WHERE gpu_regex_match(line, 'key|cron')$$, 'UNION ALL');

SELECT * FROM finish();
