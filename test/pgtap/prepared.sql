-- Nodes are placed once for a cached plan, and EXPLAIN shows the ones that will run.
\ir helpers.psql
SELECT plan(21);
CALL create_logs('logs', 1500);
CREATE INDEX ON logs (id);
SET enable_sort = off;
LOAD 'gpugrep';
SET gpugrep.device = cpu; -- plans are the same on both

CREATE FUNCTION runs_batched(VARIADIC statements text[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE array_to_string(statements, '; ');
    RETURN coalesce(sum(rows) > sum(batches), false) FROM gpugrep_stats;
END $$;

CREATE FUNCTION shows_batched(statement text) RETURNS boolean LANGUAGE sql AS $$
    SELECT EXISTS (SELECT batch_nodes(plan_of(statement)))
$$;

CREATE VIEW kept AS SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'gpugrep plan';

SELECT count AS before FROM kept \gset
PREPARE search AS SELECT count(*) FROM logs WHERE line ~ 'key';
SET gpugrep.enable_operators = on;
EXECUTE search \gset first_
EXECUTE search \gset second_
SELECT is(count - :before, 1::bigint, 'a cached plan keeps one copy with its nodes') FROM kept;
SELECT ok(runs_batched('EXECUTE search'), 'which runs');
SET gpugrep.enable_operators = off;
SELECT ok(NOT runs_batched('EXECUTE search'), 'but follows the settings');
SET gpugrep.enable_operators = on;
ALTER TABLE logs ENABLE ROW LEVEL SECURITY;
CREATE POLICY searching ON logs USING (line ~ 'for');
SELECT ok(NOT runs_batched('EXECUTE search'), 'and a new policy');
DROP POLICY searching ON logs;
ALTER TABLE logs DISABLE ROW LEVEL SECURITY;
SET gpugrep.enable_operators = off;
DEALLOCATE search;
SELECT is(count, :before::bigint, 'the copy goes with the plan') FROM kept;

CREATE TABLE queries (name text, query text, forwards boolean, scrolling boolean);
INSERT INTO queries VALUES
    ('heap', $$SELECT id FROM logs WHERE gpu_regex_match(line, 'key')$$, true, true),
    ('ordered', $$SELECT id FROM logs WHERE gpu_regex_match(line, 'key') ORDER BY id$$, true, false),
    ('joined', $$SELECT a.id FROM logs a JOIN logs b USING (id)
                 WHERE gpu_regex_match(a.line || b.source, 'key')$$, false, false),
    ('nested', $$SELECT id FROM (TABLE logs OFFSET 0) q WHERE gpu_regex_match(line, 'key')$$, false, false);
SELECT format('PREPARE %I AS %s', name, query) FROM queries \gexec

SELECT ok(shows_batched('EXECUTE ' || name) AND runs_batched('EXECUTE ' || name), 'EXECUTE ' || name)
FROM queries;
SELECT is(ARRAY[shows_batched(declaration), runs_batched(declaration, 'MOVE ALL c', 'CLOSE c')],
          ARRAY[expected, expected], format('%s CURSOR %s', kind, name))
FROM queries,
     LATERAL (VALUES ('NO SCROLL', forwards), ('SCROLL', scrolling), ('', scrolling)) kinds(kind, expected),
     format('DECLARE c %s CURSOR FOR %s', kind, query) declaration;

SELECT * FROM finish();
