-- Which calls in a table scan are batched, and which are left alone.
\ir helpers.psql
SELECT plan(25);
CALL create_logs('logs', 3000);
CALL create_logs('few', 40);

SELECT batched($$SELECT * FROM logs WHERE gpu_regex_match(line, 'Failed password for \w+')$$,
               'a condition');
SELECT batched($$SELECT id FROM logs WHERE NOT gpu_regex_match(line, 'timed? ?out', 'i')$$,
               'a negated condition, which NULL does not pass');
SELECT batched($$SELECT id FROM logs WHERE gpu_regex_match(line, 'for') IS NOT TRUE$$,
               'IS NOT TRUE, which NULL passes');
SELECT batched($$SELECT id, gpu_regex_match(line, '^$|7$') FROM logs$$, 'the select list');
SELECT batched($$SELECT logs AS whole FROM logs WHERE gpu_regex_match(line, 'é')$$, 'whole rows');
SELECT batched($$SELECT count(*) FROM logs WHERE gpu_regex_match(line, 'é')$$, 'no columns');
SELECT batched($$SELECT id, gpu_regex_match(line, '3$') AS a, gpu_regex_match(source, 'n') AS b
                 FROM logs WHERE gpu_regex_match(line, 'for') AND NOT gpu_regex_match(source, '^c')
                 AND (gpu_regex_match(line, '3$') OR gpu_regex_match(line, 'user1'))$$,
               'several calls on several columns');
SELECT batched($$SELECT id FROM logs WHERE source = 'sshd' AND gpu_regex_match(line, 'key')
                 AND id % 2 <> 0$$, 'other conditions before and after');
SELECT batched($$SELECT id FROM logs WHERE NOT gpu_regex_match(line, '(\d)\1$')
                 AND gpu_regex_match(line, 'user\d+(?<!user1)')$$, 'patterns that need a recheck');
SELECT batched($$SELECT id, generate_series(1, 2) AS n, gpu_regex_match(line, 'key') FROM logs
                 WHERE gpu_regex_match(line, '1$')$$, 'a set-returning function beside a call');
SELECT batched($$SELECT id, gpu_regex_match(line, 'key') FROM logs ORDER BY 2, 1 LIMIT 50$$,
               'a sort key');
SELECT batched($$SELECT a.id, b.line, b.tag FROM few a LEFT JOIN
                 (SELECT *, coalesce(line, 'x') AS tag FROM logs WHERE gpu_regex_match(line, 'key')) b
                 USING (id)$$, 'the nullable side of a join');

CREATE VIEW failures AS SELECT * FROM logs WHERE gpu_regex_match(line, 'Failed');
SELECT isnt_empty($$SELECT batch_nodes(plan_of('SELECT id FROM failures WHERE id > 5'))$$, 'a view');
CREATE MATERIALIZED VIEW frozen AS TABLE logs;
SELECT batched($$SELECT id FROM frozen WHERE gpu_regex_match(line, 'key')$$, 'a materialized view');
CREATE TEMP TABLE scratch AS TABLE logs;
SELECT batched($$SELECT * FROM scratch WHERE gpu_regex_match(line, 'key')$$, 'a temporary table');
DELETE FROM scratch WHERE id % 4 = 0 OR id BETWEEN 500 AND 1500;
UPDATE scratch SET line = 'key' WHERE id % 7 = 0;
SELECT batched($$SELECT * FROM scratch WHERE gpu_regex_match(line, 'key')$$,
               'dead rows and emptied pages');
TRUNCATE scratch;
SELECT is_empty($$SELECT * FROM scratch WHERE gpu_regex_match(line, '')$$, 'an empty table');
INSERT INTO scratch TABLE logs;
INSERT INTO scratch SELECT * FROM scratch WHERE gpu_regex_match(line, '');
SELECT is(count(*), (SELECT count(*) + count(line) FROM logs), 'INSERT does not see its own rows')
FROM scratch;

SELECT unbatched($$SELECT id FROM few WHERE gpu_regex_match(line, 'user' || id % 7)$$,
                 'a pattern that varies by row');
SET gpugrep.enable_batching = off;
SELECT unbatched($$SELECT id FROM few WHERE gpu_regex_match(line, 'key')$$, 'batching switched off');
RESET gpugrep.enable_batching;

CREATE TABLE timed AS SELECT timestamptz '2024-01-01' + id * interval '1 minute' AS ts, line FROM logs;
CREATE INDEX ON timed (ts);
ANALYZE timed;
\set query '$$SELECT * FROM timed WHERE ts BETWEEN ''2024-01-02 00:00'' AND ''2024-01-02 00:30'' AND gpu_regex_match(line, ''key'')$$'
SELECT batched(:query, 'a short time range');
SELECT ok(has_node(:query, 'Index Scan'), 'keeps its index scan');
SELECT batched($$SELECT * FROM timed WHERE ts > '2024-01-01' AND gpu_regex_match(line, 'key')$$,
               'a range that holds every row');

SET jit = on;
SET jit_above_cost = 0;
\set query '$$SELECT id + 1, gpu_regex_match(source, ''n'') FROM logs WHERE id > 5 AND gpu_regex_match(line, ''key'')$$'
SELECT batched(:query, 'with JIT');
SELECT CASE WHEN pg_jit_available() THEN ok(plan_of(:query, 'ANALYZE') -> 0 ? 'JIT', 'JIT was used')
            ELSE skip('this server has no JIT') END;
SET jit = off;

SELECT * FROM finish();
