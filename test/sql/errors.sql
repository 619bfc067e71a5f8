BEGIN;
CREATE EXTENSION gpugrep;
SET LOCAL gpugrep.enable_operators = off;
CREATE FUNCTION error_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE query;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(E'\n', SQLSTATE || ': ' || SQLERRM, nullif(hint, ''));
END $$;

CREATE TABLE logs (id integer, line text, secret text);
INSERT INTO logs VALUES (1, 'a', 'a');
CREATE TYPE pair AS (a text, b text);
\pset format unaligned
\pset tuples_only on

-- Each of the shapes raises what regexp_like does, so each mistake gives one row.
SELECT DISTINCT n, error_of(format(query, col, pattern, flags))
FROM (VALUES (1, 'line', '(', ''), (2, 'line', 'a{2,1}', ''), (3, 'line', '(', 'z'),
             (4, 'line', 'a', 'é')) mistakes(n, col, pattern, flags),
     unnest(ARRAY['SELECT regexp_like(%I, %L, %L) FROM logs',
                  'SELECT FROM logs WHERE gpu_regex_match(%I, %L, %L)',
                  'SELECT gpu_regex_match(%I || id, %L, %L) FROM logs',
                  'SELECT gpu_regex_match(ARRAY[%I], %L, %L) FROM logs',
                  'SELECT gpu_regex_match(NULL::logs, %L, %L, %L)']) query
ORDER BY n;
SELECT error_of($$SELECT gpu_regex_match('a', 'a', 'g')$$);

SELECT error_of($$SELECT gpu_regex_match('{{a},{b}}'::text[], 'a')$$);
SELECT error_of($$SELECT gpu_regex_match(NULL::logs, 'absent', 'a')$$);
SELECT error_of($$SELECT gpu_regex_match(NULL::logs, 'LINE', 'a')$$);
SELECT error_of($$SELECT gpu_regex_match(NULL::logs, 'ctid', 'a')$$);
SELECT error_of($$SELECT gpu_regex_match(NULL::logs, 'id', 'a')$$);
SELECT error_of($$SELECT gpu_regex_match(NULL::pair, 'a', 'a')$$);
SELECT error_of($$SELECT gpu_regex_match(1, 'line', 'a')$$);
SELECT error_of($$SET gpugrep.device = 'tpu'$$);

-- The table shape has the caller's privileges, and returns every column.
CREATE ROLE regress_gpugrep_reader;
GRANT SELECT (line) ON logs TO regress_gpugrep_reader;
SET LOCAL ROLE regress_gpugrep_reader;
SELECT error_of($$SELECT line FROM logs WHERE gpu_regex_match(line, 'a')$$);
SELECT error_of($$SELECT line FROM logs WHERE gpu_regex_match(secret, 'a')$$);
SELECT error_of($$SELECT line FROM gpu_regex_match(NULL::logs, 'line', 'a')$$);
SELECT error_of($$SELECT FROM gpugrep_stats, gpugrep_devices LIMIT 0$$);

ROLLBACK;
