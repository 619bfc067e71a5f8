-- When the planner takes the index. These are the CPU's costs; emulator/index_cache.sql has a GPU's.
\ir helpers.psql
\ir index.psql
SELECT plan(22);
SET gpugrep.device = cpu;

CREATE TABLE logs AS
SELECT id, id % 50 AS host, wide_line(id) AS line FROM generate_series(1, 60000) id;
CREATE INDEX ON logs USING gpugrep (line);
CREATE INDEX by_id ON logs (id);
SET default_statistics_target = 200; -- every row, so that estimates repeat
ANALYZE logs;

CREATE FUNCTION plan_for(condition text) RETURNS text LANGUAGE sql AS $$
    SELECT scans_of(query) || coalesce(' on ' || (
        SELECT string_agg(DISTINCT name #>> '{}', ', ')
        FROM jsonb_path_query(plan_of(query), 'strict $.**."Index Name"', silent => true) name), '')
    FROM concat('SELECT * FROM logs WHERE ', condition) query
$$;

SELECT is(plan_for(condition), plan, left(condition, 60)) FROM (VALUES
    ($$line ~ 'abc'$$, 'Index Scan on logs_line_idx'),
    ($$gpu_regex_match(line, 'abc', 'n')$$, 'Index Scan on logs_line_idx'),
    ($$line LIKE ANY ('{%abc%, %bcd%}')$$, 'Index Scan on logs_line_idx'),
    (format('line LIKE ANY (%L)', ARRAY(SELECT '%' || md5(n::text) || '%' FROM generate_series(1, 50) n)),
     'Index Scan on logs_line_idx'),
    ($$line ~ '\.\.'$$, 'Seq Scan'),
    ($$gpu_regex_match(line, '\.\.')$$, 'Custom Scan'),
    ($$gpu_regex_match(line, '\.\.', 'n')$$, 'Custom Scan'),
    (format('line LIKE %L', repeat('%', 500) || 'abc%'), 'Seq Scan'),
    ($$line ~ 'abc' AND id < 500$$, 'Index Scan on by_id'),
    ($$line ~ 'abcdef' OR id < 20$$, 'Bitmap Heap Scan, Bitmap Index Scan, BitmapOr on by_id, logs_line_idx')
) cases (condition, plan);

SELECT cmp_ok((plan_of($$SELECT FROM logs WHERE gpu_regex_match(line, 'abcde', 'n')$$, 'COSTS')
               #>> '{0, Plan, Plan Rows}')::integer, '<', 600, 'rows are estimated with any flags');

-- A bitmap that does not fit would have the server's matcher go over whole pages.
SET work_mem = '64kB';
SELECT is(plan_for($$line ~ '^[01]'$$), 'Index Scan on logs_line_idx', 'a plain scan needs no work_mem');
SELECT is(plan_for($$line ~ '^[01]' OR id < 500$$), 'Seq Scan', 'a lossy bitmap is avoided');
SELECT is(by_index($$SELECT id FROM logs WHERE line ~ '^[01]' OR id < 500$$, 'BitmapOr', 'cpu'), 'right',
          'but is right');
RESET work_mem;

CREATE FUNCTION is_counted(condition text) RETURNS boolean LANGUAGE sql
RETURN plan_of('SELECT count(*) FROM logs WHERE ' || condition)::text ~ 'GpuIndexCount';

SELECT ok(NOT is_counted($$line ~ '\.\.'$$), 'a count of most rows takes the table if it would fetch them');
VACUUM logs;
SELECT ok(is_counted($$line ~ '\.\.'$$), 'and the index once it need not');
SELECT ok(NOT is_counted(format('line LIKE %L', repeat('%', 500) || 'abc%')), 'unless all are rechecked');

-- Every other row has the trigrams of INFO, and none matches a pattern with that.
CREATE EXTENSION pg_trgm SCHEMA test;
ALTER TABLE logs RENAME TO wide;
CREATE TABLE logs AS
SELECT id, CASE id % 2 WHEN 0 THEN 'INFO ' ELSE 'WARN ' END || id || repeat('.', 200) AS line
FROM generate_series(1, 20000) id;
CREATE INDEX trigrams ON logs USING gin (line gin_trgm_ops);
ANALYZE logs;
\set by_trigrams '\'Bitmap Heap Scan, Bitmap Index Scan on trigrams\''
SELECT is(plan_for($$line ~ 'INFO.*\d{9}'$$), :by_trigrams, 'the server takes common trigrams for a needle');
CREATE INDEX packed ON logs USING gpugrep (line);
SELECT is(plan_for(condition), plan, description) FROM (VALUES
    ($$line ~ 'INFO.*\d{9}'$$, 'Index Scan on packed', 'but not beside this index'),
    ($$line LIKE '%\_INFO%'$$, 'Index Scan on packed', 'nor for LIKE'),
    ($$line ~ 'ERROR'$$, :by_trigrams, 'rare trigrams still win')
) cases (condition, plan, description);
DROP TABLE logs;
ALTER TABLE wide RENAME TO logs;

SET max_parallel_workers_per_gather = 8;
ALTER TABLE logs SET (parallel_workers = 8);
SELECT is(plan_for($$line ~ 'abc'$$), 'Index Scan on logs_line_idx', 'workers do not tip it to the table');

SELECT * FROM finish();
