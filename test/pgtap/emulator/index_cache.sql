-- What the GPU keeps of an index, and what a query still copies to it.
\ir helpers.psql
\ir ../index.psql
SELECT plan(36);
SET gpugrep.device = gpu;

-- Three segments.
CREATE TABLE wide WITH (vacuum_index_cleanup = on) AS
SELECT id, wide_line(id) AS line FROM generate_series(1, 42000) id;
CREATE INDEX ON wide USING gpugrep (line);
ANALYZE wide;
\set segment_bytes 2300000

-- The bytes that a right search copies to the GPU and back: its automaton, and 8 for each match.
CREATE FUNCTION copied(device text DEFAULT 'gpu') RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    outcome text := by_index($q$SELECT id FROM wide WHERE line ~ 'abc'$q$, 'Index Scan', device);
BEGIN
    ASSERT outcome = 'right', outcome;
    RETURN sum(copied_bytes) FROM gpugrep_stats;
END $$;

CREATE FUNCTION cached() RETURNS bigint LANGUAGE sql AS 'SELECT cached_bytes FROM gpugrep_devices';

SELECT is(cached(), 0::bigint, 'the cache starts empty');
SELECT ok(copied() > 42000 * 135, 'a cold query copies the text');
SELECT cached() AS full_size \gset
SELECT is(counter('device_bytes') >= :full_size AND :full_size > 42000 * 135, true, 'which stays');
SELECT ok(copied() < 5000, 'a warm query copies only the automaton');
SELECT is(gpugrep_prewarm('wide_line_idx'), :full_size::bigint, 'prewarm reports it');
SELECT ok((plan_of($$SELECT id FROM wide WHERE line ~ 'absent'$$, 'ANALYZE, BUFFERS')
           #>> '{0, Plan, Shared Hit Blocks}')::integer <= 4, 'and reads one page for each segment');

\setenv PGDATABASE :DBNAME
\set by_another `psql -XqAt -c 'SET search_path = test, public' -c 'SET gpugrep.device = gpu' -c 'SELECT copied()'`
SELECT ok(:by_another < 5000, 'another connection finds it warm');

INSERT INTO wide VALUES (0, 'abc');
SELECT ok(copied() < :segment_bytes, 'a new tail changes one segment at most');
INSERT INTO wide VALUES (-1, 'abc');
SELECT ok(copied() < 5000 + 4000 + 8192, 'and then only the automaton and the tail are copied');
DELETE FROM wide WHERE id % 30 = 7;
VACUUM wide;
SELECT ok(copied() < 5000 + 4000 + 8192, 'VACUUM of a few rows leaves the cache warm');

SET gpugrep.device = auto;
SELECT ok(copied('cpu gpu') < 5000, 'auto uses the cache, and the CPU for the tail');
SET gpugrep.device = gpu;

REINDEX INDEX wide_line_idx;
SELECT gpugrep_prewarm('wide_line_idx') AS rebuilt_size \gset
SELECT is(cached(), :rebuilt_size::bigint, 'a rebuilt index takes the place of the old');
SELECT ok(copied() < 5000, 'and is warm after prewarm');

CREATE INDEX by_id ON wide (id);
SELECT matches(plan_of($$SELECT * FROM wide WHERE line ~ 'abcdef' AND id < 20000$$)::text,
               'wide_line_idx', 'the planner knows that a cached index is cheap');

CALL emulate('fault=crash', 'fault_times=1');
SELECT matches(by_index($$SELECT id FROM wide WHERE line ~ 'abc'$$, 'Index Scan', 'gpu'),
               '^(right|ran on cpu( gpu)?)$', 'a scan survives the device process');
SELECT ok(sum(fallbacks) > 0, 'and counts the fallback') FROM gpugrep_stats;
SELECT ok(gpu_is_ready(), 'the GPU comes back');
CALL emulate('fault=out_of_memory');
SELECT is(copied('cpu'), 0::bigint, 'without GPU memory the CPU answers');

SET enable_seqscan = off;
\set call '$$SELECT id FROM wide WHERE gpu_regex_match(line, ''abc'')$$'
SELECT throws_matching(query, '^the GPU failed: .*CUDA_ERROR_OUT_OF_MEMORY', 'but not for ' || query)
FROM unnest(ARRAY[:call, $$SELECT gpugrep_prewarm('wide_line_idx')$$]) query;
CALL emulate('fault=crash', 'fault_times=1');
SELECT throws_matching(:call, '^the GPU failed: .*signal 9', 'a call names the cause of a crash');
CALL emulate('fault=none');
SELECT ok(gpu_is_ready(), 'the GPU comes back again');
SELECT is(by_index(:call, 'Index Scan', 'gpu'), 'right', 'and serves the call');
RESET enable_seqscan;

CREATE FUNCTION restarted_since(restarts integer) RETURNS boolean LANGUAGE sql AS $$
    SELECT pg_reload_conf() AND
           eventually(format('restarts > %s AND state = ''ready'' FROM gpugrep_devices', restarts))
$$;
SELECT restarts FROM gpugrep_devices \gset
ALTER SYSTEM SET gpugrep.cache_size = '4500kB';
SELECT ok(restarted_since(:restarts), 'the cache is made smaller than the index');
SELECT ok(copied() > 40000 * 135, 'a scan fills it');
SELECT cached() AS kept \gset
SELECT ok(:kept BETWEEN 4000000 AND 4500 * 1024, 'with two segments');
SELECT ok(copied() BETWEEN 1000000 AND :segment_bytes, 'the next streams only the third');
SELECT ok(copied() BETWEEN 1000000 AND :segment_bytes, 'and so does the next');
SELECT is(gpugrep_prewarm('wide_line_idx'), :kept::bigint, 'prewarm keeps what fits');

CREATE TABLE parts (LIKE wide) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts SELECT * FROM wide LIMIT 20000;
CREATE INDEX ON parts USING gpugrep (line);
SELECT ok(gpugrep_prewarm('parts_line_idx') > 20000 * 135, 'prewarm makes room for all partitions');

CALL emulate('fault=no_device');
ALTER SYSTEM RESET gpugrep.cache_size;
SELECT ok(pg_reload_conf() AND eventually($$reason ~ 'NO_DEVICE' FROM gpugrep_devices$$), 'the GPU is gone');
SELECT is(copied('cpu'), 0::bigint, 'an operator runs on the CPU');
SET enable_seqscan = off;
SELECT throws_matching(query, '^no GPU can be used: .*NO_DEVICE', 'an error from ' || query)
FROM unnest(ARRAY[:call, $$SELECT gpugrep_prewarm('wide_line_idx')$$]) query;
SET gpugrep.device = auto;
SELECT is(by_index(:call, 'Index Scan', 'cpu'), 'right', 'under auto a call runs on the CPU');
SELECT is(gpugrep_prewarm('wide_line_idx'), 0::bigint, 'and prewarm holds nothing');
CALL emulate('fault=none');

SELECT * FROM finish();
