-- The index through VACUUM and the commands that rebuild it. On the GPU each search warms the
-- cache for the next.
\ir helpers.psql
\ir index.psql
SELECT plan(22);
\setenv PGDATABASE :DBNAME
\set search '$$SELECT id FROM logs WHERE line ~ ''^[0-3].*[12]$''$$'

CREATE TABLE logs (id integer, line text) WITH (vacuum_index_cleanup = on);
CREATE PROCEDURE add_rows(first integer, last integer) LANGUAGE sql AS $$
    INSERT INTO logs SELECT n, wide_line(n) FROM generate_series(first, last) n
$$;
CREATE FUNCTION index_bytes() RETURNS bigint LANGUAGE sql AS $$
    SELECT pg_relation_size('logs_line_idx'::text)
$$;

CALL add_rows(1, 32000);
CREATE INDEX CONCURRENTLY ON logs USING gpugrep (line);
SELECT indexed(:search, 'CREATE INDEX CONCURRENTLY');
SELECT cmp_ok(index_bytes()::numeric / sum(octet_length(line)), '<', 1.2, 'it is little larger than the text')
FROM logs;
SELECT index_bytes() AS first_size \gset

DELETE FROM logs WHERE id % 20 = 1;
VACUUM logs;
CALL add_rows(40001, 41500);
SELECT indexed(:search, 'a few rows are deleted, and their TIDs reused');
SELECT is(reltuples::integer, 30400, 'VACUUM counts the rows') FROM pg_class WHERE relname = 'logs_line_idx';

DELETE FROM logs WHERE id <= 20000;
VACUUM logs;
CALL add_rows(50001, 68000);
SELECT indexed(:search, 'old rows are deleted, and their pages reused');
DELETE FROM logs WHERE id % 3 > 0;
VACUUM logs;
CALL add_rows(70001, 88000);
SELECT indexed(:search, 'most rows of every page are deleted, and their room reused');
SELECT cmp_ok(index_bytes(), '<', (:first_size * 1.06)::bigint, 'so the index has hardly grown');

-- The GPU has answered for all segments by the first fetch. Another connection then renumbers them.
DELETE FROM logs WHERE id % 5 < 2;
SELECT by_table(:search) AS expected \gset
BEGIN;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
DECLARE paused NO SCROLL CURSOR FOR SELECT id FROM logs WHERE line ~ '^[0-3].*[12]$';
FETCH paused \gset
\! psql -Xq -c 'VACUUM (TRUNCATE off) test.logs' -c 'SET search_path = test' -c 'CALL add_rows(90001, 99000)'
CREATE FUNCTION rest_of(cursor refcursor) RETURNS SETOF integer LANGUAGE plpgsql AS $$
DECLARE
    id integer;
BEGIN
    LOOP
        FETCH cursor INTO id;
        EXIT WHEN NOT FOUND;
        RETURN NEXT id;
    END LOOP;
END $$;
SELECT is(ARRAY(SELECT q::text FROM (SELECT :id UNION ALL SELECT rest_of('paused')) q ORDER BY 1),
          :'expected', 'a scan outlasts VACUUM and inserts');
SELECT is(max(id), 99000, 'which did run meanwhile') FROM logs;
COMMIT;

TRUNCATE logs;
CALL add_rows(1, 500);
SELECT indexed(:search, 'TRUNCATE');
BEGIN;
TRUNCATE logs;
CALL add_rows(501, 1000);
SELECT by_index(:search, 'Index Scan', current_setting('gpugrep.device')) AS within \gset
ROLLBACK;
SELECT is(:'within'::text, 'right', 'TRUNCATE in a transaction');
SELECT indexed(:search, 'which is rolled back');
UPDATE logs SET line = wide_line(id + 1);
SELECT indexed(:search, 'UPDATE');
REINDEX INDEX logs_line_idx;
SELECT indexed(:search, 'REINDEX');
DELETE FROM logs WHERE id < 100;
VACUUM FULL logs;
SELECT indexed(:search, 'VACUUM FULL');
ALTER TABLE logs SET UNLOGGED;
CALL add_rows(1001, 1500);
SELECT indexed(:search, 'an unlogged table');

TRUNCATE logs;
INSERT INTO logs SELECT n, n % 2 || repeat('.', 30000) || 1 FROM generate_series(1, 20) n;
REINDEX INDEX CONCURRENTLY logs_line_idx;
SELECT indexed(:search, 'REINDEX CONCURRENTLY, with long values');
SELECT index_bytes() AS long_size \gset
DELETE FROM logs WHERE id % 2 = 0;
VACUUM logs;
INSERT INTO logs SELECT n, n % 9 || repeat('.', 28000) || 2 FROM generate_series(21, 30) n;
SELECT indexed(:search, 'long values are deleted');
SELECT is(index_bytes(), :long_size::bigint, 'and their pages reused');

CREATE TEMP TABLE passing (LIKE logs) ON COMMIT DELETE ROWS;
CREATE INDEX ON passing USING gpugrep (line);
CREATE FUNCTION fill_and_search(first integer) RETURNS text LANGUAGE sql AS $$
    INSERT INTO passing SELECT n, wide_line(n) FROM generate_series(first, first + 500) n;
    SELECT indexed('SELECT id FROM passing WHERE line ~ ''^[0-3]''', 'a temporary table, from ' || first)
$$;
SELECT fill_and_search(1);
SELECT fill_and_search(1000);

-- An index expression can watch the build that calls it.
CREATE FUNCTION progress(line text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT pg_catalog.pg_stat_clear_snapshot();
    SELECT pg_catalog.format('%s %s %s %s', phase, blocks_done > 0, tuples_done > 0, line)
    FROM pg_catalog.pg_stat_progress_create_index WHERE pid = pg_catalog.pg_backend_pid()
$$;
TRUNCATE logs;
CALL add_rows(1, 200);
CREATE INDEX ON logs USING gpugrep (progress(line));
SET enable_seqscan = off;
SELECT isnt_empty($$SELECT id FROM logs WHERE progress(line) ~ '^building index t t'$$,
                  'a build reports its blocks and rows');

SELECT * FROM finish();
