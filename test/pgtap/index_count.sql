-- count(*) through the index and the visibility map. Each answer is compared with a table scan's.
\ir helpers.psql
\ir index.psql
SELECT plan(54);
SET gpugrep.enable_operators = on;

CREATE FUNCTION counts(condition text, fetches text, description text DEFAULT NULL,
                       source text DEFAULT 'logs') RETURNS text LANGUAGE sql AS $$
    SELECT is(fetches_of(format('SELECT count(*) FROM %s WHERE %s', source, condition)), fetches,
              coalesce(description, condition))
$$;

CALL create_logs('logs', 4000);
ALTER TABLE logs SET (vacuum_index_cleanup = on, fillfactor = 90);
CREATE INDEX ON logs USING gpugrep (line);
SELECT counts($$line ~ 'key'$$, 'many', 'before VACUUM, every match is fetched');
VACUUM logs;

SELECT counts(condition, fetches) FROM (VALUES
    ($$line ~ 'key'$$, 'no'),
    ($$line ~ ''$$, 'no'),
    ($$line ~* 'DÉLAI'$$, 'no'),
    ($$line LIKE '%port 1_'$$, 'no'),
    ($$line !~ 'key'$$, 'no'),
    ($$line ~ ANY ('{key, ^T.*7$}')$$, 'no'),
    ($$line NOT LIKE ALL ('{%key%, T%}')$$, 'no'),
    ($$gpu_regex_match(line, 'KEY', 'i')$$, 'no'),
    ($$line ~ 'for' AND line !~ '7' AND line LIKE '%user%'$$, 'no'),
    ($$line ~ 'key' AND line IS NOT NULL$$, 'no'),
    ($$gpu_edit_distance(line, 'key') BETWEEN 40 AND 50$$, 'no'),
    ($$line ~ 'for' AND gpu_edit_distance(line, 'T') < 45$$, 'no'),
    ($$gpu_edit_similarity(line, 'Accepted key for u') > 0.36$$, 'no'),
    ($$gpu_edit_similarity(line, 'Accepted key for u') >= 0.36$$, 'no'),
    ($$gpu_fuzzy_match(line, 'pasword', 1)$$, 'no'),
    ($$line ~ 'key' AND line ~ 'Timed'$$, 'no rows'),
    ($$line ~ '(\d)\1$'$$, 'many'),
    ($$line ~ ANY (ARRAY['key', 'port (\d)\1\1\1$'])$$, 'many'),
    ($$line !~ ALL (ARRAY(SELECT 'a' WHERE false))$$, 'ran on none'),
    ($$line ~ 'key' AND line ~ (SELECT NULL)$$, 'ran on none'),
    ($$line ~ 'key' AND id > 100$$, 'ordinary'),
    ($$line ~ 'key' OR line ~ 'Timed'$$, 'ordinary'),
    ($$gpu_regex_which(line, '{key, Timed}') = '{2}' AND line ~ '7'$$, 'ordinary')
) cases (condition, fetches);

SELECT is(fetches_of(query), fetches, query) FROM (VALUES
    ($$SELECT count(1), count(*) * 2 FROM logs WHERE line ~ 'key' HAVING count(*) > 5$$, 'no'),
    ($$SELECT count(*) FROM logs WHERE line ~ 'key' HAVING count(*) < 5$$, 'no'),
    ($$SELECT count(*) FROM logs WHERE line ~ 'key' AND now() IS NULL$$, 'ran on none'),
    ($$SELECT p, (SELECT count(*) FROM logs WHERE line ~ p) FROM unnest('{key, NULL, out, key}'::text[]) p$$, 'no'),
    ($$SELECT count(*) FROM logs WHERE line ~ (SELECT count(*) || '$' FROM logs WHERE line ~ 'key')$$, 'no'),
    ($$SELECT count(NULL) FROM logs WHERE line ~ 'key'$$, 'ordinary'),
    ($$SELECT count(DISTINCT 1) FROM logs WHERE line ~ 'key'$$, 'ordinary'),
    ($$SELECT count(*) FILTER (WHERE false) FROM logs WHERE line ~ 'key'$$, 'ordinary'),
    ($$SELECT count(*), sum(1) FROM logs WHERE line ~ 'key'$$, 'ordinary'),
    ($$SELECT count(*) FROM logs WHERE line ~ 'absent' GROUP BY 'x'::text$$, 'ordinary')
) cases (query, fetches);

SET enable_seqscan = off;
SELECT throws_ok($$SELECT count(*) FROM logs WHERE line ~ 'key' AND line ~ (SELECT '(')$$, '2201B', NULL,
                 'a bad pattern fails');
PREPARE counting AS SELECT count(*) FROM logs WHERE line !~ 'key';
EXECUTE counting \gset
SET gpugrep.enable_operators = off;
SELECT results_eq('counting', ARRAY[:count::bigint], 'a cached plan outlasts gpugrep.enable_operators');
SELECT counts($$line ~ 'key'$$, 'no', 'which the operator class does not need');
SET gpugrep.enable_operators = on;
RESET enable_seqscan;

DELETE FROM logs WHERE id IN (1, 6, 2001);
UPDATE logs SET source = 'hot' WHERE id = 16;
UPDATE logs SET line = 'key' WHERE id = 3000;
SELECT counts($$line ~ 'key'$$, 'few', 'after changes, only their pages are fetched from');
VACUUM logs;
SELECT counts($$line ~ 'key'$$, 'no', 'the dead rows that stay in the index are not counted');
BEGIN;
INSERT INTO logs SELECT n, '', 'key' FROM generate_series(1, 50) n;
SELECT fetches_of($$SELECT count(*) FROM logs WHERE line ~ 'key'$$) AS within \gset
ROLLBACK;
SELECT is(:'within'::text, 'few', 'a transaction counts its own rows');
SELECT counts($$line ~ 'key'$$, 'few', 'and nobody does once it is rolled back');
DELETE FROM logs WHERE id % 2 = 0;
VACUUM (INDEX_CLEANUP off) logs;
SELECT counts($$line ~ 'key'$$, 'many', 'a VACUUM that leaves the index alone');
VACUUM logs;
SELECT counts($$line ~ 'key'$$, 'no', 'and one that compacts it');

CREATE ROLE counter;
GRANT SELECT ON logs TO counter;
CREATE POLICY some_rows ON logs USING (line ~ '7');
ALTER TABLE logs ENABLE ROW LEVEL SECURITY;
SET ROLE counter;
SELECT counts($$line ~ 'key'$$, 'ordinary', 'row-level security');
RESET ROLE;
REVOKE ALL ON logs FROM counter;
SET ROLE counter;
SELECT throws_ok($$SELECT count(*) FROM logs WHERE line ~ 'key'$$, '42501', NULL, 'a count needs SELECT');
RESET ROLE;
DROP ROLE counter;

DROP INDEX logs_line_idx;
CREATE INDEX ON logs USING gpugrep (upper(line)) WHERE source = 'cron';
SELECT counts($$upper(line) ~ 'KEY' AND source = 'cron'$$, 'no', 'a partial index on an expression');

-- One partition has its own order of columns, one has partitions, and one has no index.
CREATE TABLE parts (id integer, line text) PARTITION BY RANGE (id);
CREATE TABLE part1 (line text, id integer);
ALTER TABLE parts ATTACH PARTITION part1 FOR VALUES FROM (0) TO (1000);
CREATE TABLE part2 PARTITION OF parts FOR VALUES FROM (1000) TO (3000) PARTITION BY RANGE (id);
CREATE TABLE part2a PARTITION OF part2 FOR VALUES FROM (1000) TO (2000);
CREATE TABLE part2b PARTITION OF part2 DEFAULT;
CREATE TABLE part3 PARTITION OF parts DEFAULT;
CREATE INDEX ON part1 USING gpugrep (line);
CREATE INDEX ON part2 USING gpugrep (line);
INSERT INTO parts SELECT id, line FROM logs;
VACUUM ANALYZE parts;
SELECT counts(condition, fetches, description, 'parts') FROM (VALUES
    ($$line ~ 'key' AND id < 3000$$, 'no', 'partitions, whose bounds settle a condition'),
    ($$line ~ 'key' AND id >= 500 AND id < 3000$$, 'no', 'and one whose bounds do not'),
    ($$line ~ 'key' AND id < 500$$, 'ordinary', 'and only that one'),
    ($$line ~ 'key' AND id < (SELECT 2000)$$, 'ordinary', 'a bound that is not known yet')
) cases (condition, fetches, description);
SET enable_seqscan = off;
SELECT is((SELECT count(*) FROM parts WHERE line ~ 'key'), count(*) FILTER (WHERE strpos(line, 'key') > 0),
          'a partition without the index')
FROM parts;
SELECT matches(plan_of($$SELECT count(*) FROM parts WHERE line ~ 'key'$$)::text, 'GpuIndexCount',
               'is scanned under the same count');
RESET enable_seqscan;
SELECT counts($$line ~ 'key'$$, 'no', 'UNION ALL', '(SELECT line FROM part1 UNION ALL SELECT line FROM part2) u');

CREATE TEMP TABLE passing AS SELECT line FROM logs;
CREATE INDEX ON passing USING gpugrep (line);
VACUUM passing;
SELECT counts($$line ~ 'key'$$, 'no', 'a temporary table', 'passing');

SELECT * FROM finish();
