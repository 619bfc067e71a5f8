-- An index of many segments. Large values make them, and are then deleted to spare the emulator.
\ir helpers.psql
\ir ../index.psql
SELECT plan(11);
CREATE EXTENSION dblink;
SET gpugrep.enable_operators = on;
SET enable_seqscan = off;

-- The indexed text. Rechecking 'aa' makes another connection run test.interruption, once.
CREATE FUNCTION text_of(line text, kilobytes integer) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF line = 'aa' AND 'other' = ANY (test.dblink_get_connections()) THEN
        PERFORM test.dblink_exec('other', current_setting('test.interruption'));
        PERFORM test.dblink_disconnect('other');
    END IF;
    RETURN line || repeat(repeat('.', 1000), kilobytes);
END $$;

CREATE UNLOGGED TABLE sparse (id integer, line text, kilobytes integer) WITH (vacuum_index_cleanup = on);
CREATE INDEX sparse_idx ON sparse USING gpugrep (text_of(line, kilobytes));

-- Each step adds a little more than half a segment.
CREATE PROCEDURE add_steps(first integer, last integer) LANGUAGE sql AS $$
    INSERT INTO sparse SELECT id, line, kilobytes
    FROM generate_series(first, last) id,
         LATERAL (VALUES ('', 1000), ('aa', 0), (md5(id::text), 0), (NULL, 0)) step (line, kilobytes)
$$;
CREATE FUNCTION counting(condition text) RETURNS text LANGUAGE sql
RETURN 'SELECT count(*) FROM sparse WHERE text_of(line, kilobytes) ' || condition;
CREATE FUNCTION rows_searched() RETURNS numeric LANGUAGE sql AS 'SELECT sum(rows) FROM gpugrep_stats';

-- A parallel scan takes 32 segments at a time, all from one copy of the directory. An insert changes
-- the last while the first are being rechecked. It goes to a new block, so the old ones stay visible.
CALL add_steps(1, 70);
REINDEX INDEX sparse_idx;
DELETE FROM sparse WHERE kilobytes > 0;
VACUUM ANALYZE sparse;
ALTER TABLE sparse SET (fillfactor = 10);

SET gpugrep.device = cpu;
SET max_parallel_workers_per_gather = 1;
SET max_parallel_workers = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
PREPARE in_rounds AS
SELECT count(*) FROM sparse WHERE text_of(line, kilobytes) ~ ANY (ARRAY['^\w{32}$', '^(a)\1$']);
SELECT matches(plan_of('EXECUTE in_rounds')::text, '"Parallel Aware": true.*GpuIndexCount', 'a count in rounds');
SET gpugrep.device = gpu;
SELECT gpugrep_prewarm('sparse_idx'), gpugrep_stats_reset() \gset
EXECUTE in_rounds \gset
SELECT is(:count, 140, 'has the totals, and the rows that it rechecks');
SELECT rows_searched() AS undisturbed \gset
SELECT gpugrep_stats_reset() \gset

SET test.interruption = $$INSERT INTO test.sparse VALUES (0, 'aa', 0), (0, md5(''), 0)$$;
SELECT dblink_connect('other', format('host=%L dbname=%L user=%L', current_setting('unix_socket_directories'),
                                      current_database(), user)) \gset
EXECUTE in_rounds \gset
SELECT is(:count, 140, 'and is the same if a segment changes under a total');
SELECT cmp_ok(rows_searched(), '>', :undisturbed::numeric, 'whose segments are then searched again');
EXECUTE in_rounds \gset
SELECT is(:count, 142, 'the next count has the new rows');
SET max_parallel_workers_per_gather = 0;

-- Inserts grow the index into the directory's second page.
CALL add_steps(71, 570);
DELETE FROM sparse WHERE kilobytes > 0;
VACUUM ANALYZE sparse;
SELECT cmp_ok(pg_relation_size('sparse_idx') / (256 * 8192), '>', 256::bigint, 'more than 256 segments');
SELECT is(fetches_of(counting($$~ '^[0-9]'$$)), 'no', 'a cold count');
SELECT is(fetches_of(counting($$~ '^[0-9]'$$)), 'no', 'a warm one');
DELETE FROM sparse WHERE id = 569;
SELECT is(fetches_of(counting($$~ '^\w{32}$'$$)), 'few', 'with deleted rows in the last segments');
SET gpugrep.device = cpu;
SELECT is(ARRAY(SELECT id FROM sparse WHERE text_of(line, kilobytes) ~ ANY (ARRAY[md5('3'), md5('565')])),
          '{3, 565}', 'needles on both pages');
SELECT is(fetches_of(counting($$!~ ALL (ARRAY(SELECT 'a' WHERE false))$$), 'none'), 'many', 'and NULLs');

DROP TABLE sparse;
SELECT * FROM finish();
