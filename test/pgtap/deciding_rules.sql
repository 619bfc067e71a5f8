-- ANY, ALL and EXISTS compile and search only as many rules as their rows need.
\ir helpers.psql
SELECT plan(38);
LOAD 'gpugrep';
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 600);
DELETE FROM logs WHERE line = '';
ANALYZE logs;

CREATE FUNCTION rule_bytes() RETURNS numeric LANGUAGE sql AS $$
    SELECT coalesce(sum(total_bytes), 0) FROM pg_backend_memory_contexts WHERE name = 'gpugrep rules'
$$;
CREATE FUNCTION is_joined(query text) RETURNS boolean LANGUAGE sql AS $$
    SELECT plan_of(query)::text LIKE '%GpuPatternJoin%'
$$;

-- Every rule matches every line. Compiled, they would all take several megabytes.
CREATE TABLE eager AS SELECT n AS id, 'port|' || md5(n::text) AS pattern FROM generate_series(1, 2000) n;
ANALYZE eager;
SELECT batched($$SELECT id FROM logs WHERE line ~ ANY (ARRAY(SELECT pattern FROM eager))$$, 'ANY');
SELECT batched($$SELECT id, line ~ ALL (ARRAY(SELECT 'x' || md5(pattern) FROM eager)) FROM logs$$, 'ALL');
\set query '$$SELECT id FROM logs WHERE line IS NOT NULL AND EXISTS (SELECT FROM eager WHERE line ~ pattern)$$'
SET cpu_tuple_cost = 0;
SELECT ok(is_joined(:query) AND difference(:query) IS NULL, 'EXISTS');
SELECT cmp_ok(rule_bytes(), '<', 1e6, 'compile few rules if the first decides');

-- Lines are decided all along these rules. Most are NULL, since the server keeps only 32 compiled.
-- Some need a recheck.
CREATE TABLE rules AS
SELECT n AS id, CASE WHEN n = 1 THEN 'user1' WHEN n = 3 THEN '(\d)\1$' WHEN n = 99 THEN '(\d)\1 port'
                     WHEN n < 10 OR n % 5 = 0 THEN format('user%s\d', n % 7 + n / 40) || repeat('.', n / 5)
                END AS pattern
FROM generate_series(1, 100) n;
ANALYZE rules;

-- Seen from the rules' side, each is decided by its first text.
CREATE TABLE wide AS SELECT id, CASE WHEN id > 2 THEN 'port|' || id ELSE 'port 59' || id END AS pattern
FROM generate_series(1, 30) id UNION ALL VALUES (0, 'never');
ANALYZE wide;
CREATE TABLE indexed AS TABLE logs;
CREATE INDEX ON indexed USING gpugrep (line);
ANALYZE indexed;
CREATE FUNCTION compiled_sets() RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'gpugrep rules'
$$;
SELECT compiled_sets() AS sets \gset
\set unused 'SELECT id FROM wide WHERE NOT EXISTS (SELECT FROM %s WHERE line ~ pattern)'
SET gpugrep.batch_size = '64kB';
SELECT is(difference(format(:'unused', '(TABLE logs UNION ALL TABLE logs UNION ALL TABLE logs OFFSET 0) l')), NULL,
          'rules that match every text');
RESET gpugrep.batch_size;
SELECT is(compiled_sets(), (:sets + 2)::bigint, 'are dropped from the set');
SET enable_seqscan = off;
SELECT ok(plan_of(query)::text LIKE '%GpuIndexScan%' AND difference(query) IS NULL, 'and so through an index')
FROM format(:'unused', 'indexed') query;
RESET enable_seqscan;
SELECT ok(is_joined(format('SELECT id FROM rules WHERE %s (SELECT FROM indexed WHERE %s)', test, condition)),
          format('an index is not searched once for each rule: %s (%s)', test, condition))
FROM unnest(ARRAY['EXISTS', 'NOT EXISTS']) test,
     unnest(ARRAY['line ~ pattern', 'gpu_regex_match(line, pattern)']) condition;

-- The planner expects many rows, and three come.
SELECT current_setting('gpugrep.device') AS device \gset
SET gpugrep.device = auto;
CREATE FUNCTION few_lines() RETURNS SETOF text LANGUAGE plpgsql ROWS 1000000 AS $$
BEGIN
    RETURN QUERY SELECT line FROM logs WHERE id < 4;
END $$;
\set query '$$SELECT line, id FROM few_lines() line JOIN rules ON line LIKE ''%user'' || id || '' %''$$'
SELECT compiled_sets() AS sets \gset
SELECT ok(is_joined(:query) AND difference(:query) IS NULL, 'a join that is given few rows');
SELECT is(compiled_sets(), :sets::bigint, 'compiles no LIKE pattern');
SET gpugrep.device = :device;

-- The same rules under each quantifier.
SELECT batched(format('SELECT id, line %s (ARRAY(SELECT %s FROM rules WHERE %s ORDER BY id)) FROM logs',
                      test, pattern, kept), format('%s (%s) where %s', test, pattern, kept))
FROM (VALUES ('~ ANY', 'pattern'), ('!~ ALL', 'pattern'), ('~ ALL', $$'user[1-8]|' || pattern$$),
             ('~ ALL', $$'user[^' || id % 11 || ']|' || pattern$$),
             ('LIKE ANY', $$'%user' || id || ' %' || left(pattern, 0)$$),
             ('ILIKE ANY', $$'%USER' || id || ' %' || left(pattern, 0)$$)) t(test, pattern),
     unnest(ARRAY['true', 'pattern IS NOT NULL']) kept;
SELECT ok(is_joined(query) AND difference(query) IS NULL AND devices_used() = current_setting('gpugrep.device'), query)
FROM unnest(ARRAY['EXISTS', 'NOT EXISTS']) test,
     unnest(ARRAY['line ~ pattern', 'line ~ pattern AND (l.id + r.id) % 3 = 0', $$upper(line) ~* pattern$$]) condition,
     format('SELECT id FROM logs l WHERE %s (SELECT FROM rules r WHERE %s)', test, condition) query;

-- The GPU's sample of this batch has none of the lines that need more than the first rule.
SELECT batched($$SELECT id, line ~ ANY ('[^3]$'::text || ARRAY(SELECT pattern FROM rules WHERE id < 30))
                 FROM logs WHERE id % 10 <> 3 OR id IN (103, 233, 303)$$, 'a few rows climb by themselves');

SELECT is(difference($$SELECT id, line ~ ANY (ARRAY(SELECT pattern FROM rules) || '{port,(}') FROM logs$$), NULL,
          'a bad pattern in a later prefix');
SELECT is(difference($$SELECT id, line ~ ANY (ARRAY(SELECT pattern FROM rules) || '{port,(}') FROM logs$$), NULL,
          'and again, with the unfinished set from the cache');
SELECT throws_ok($$SELECT count(*) FROM logs WHERE line ~ ANY (ARRAY(SELECT pattern FROM rules) || '{(}')$$,
                 '2201B', NULL, 'fails if it is reached');

-- A set keeps its patterns' text, and padding is quick to compile.
SET gpugrep.device = cpu;
BEGIN;
SELECT is(gpu_regex_which('', array_fill('(?x)a' || repeat(' ', 150000), '{900}')), '{}', 'a very large set');
SELECT cmp_ok(rule_bytes(), '>', 128e6, 'serves its whole transaction');
COMMIT;
SELECT cmp_ok(rule_bytes(), '<', 32e6, 'and is then given back');

SELECT * FROM finish();
