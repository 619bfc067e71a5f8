-- A segment that its summary rules out is not copied, and one that is resident needs no summary.
\ir helpers.psql
\ir ../index.psql
SELECT plan(6);
SET gpugrep.device = gpu;
SET enable_seqscan = off;

-- Three segments of 1.9 MB, and the start of a fourth.
CREATE TABLE wide AS SELECT id, md5(id::text) || repeat('.', 980) AS line FROM generate_series(1, 5600) id;
CREATE INDEX ON wide USING gpugrep (line);
ANALYZE wide;
SELECT format('SELECT id FROM wide WHERE line ~ %L', md5('2000')) AS needle \gset

CREATE FUNCTION cached() RETURNS bigint LANGUAGE sql AS 'SELECT cached_bytes FROM gpugrep_devices';
CREATE FUNCTION pages_read(query text) RETURNS integer LANGUAGE sql AS $$
    SELECT (plan_of(query, 'ANALYZE, BUFFERS') #>> '{0, Plan, Shared Hit Blocks}')::integer
$$;

SELECT is(by_index(:'needle', 'Index Scan', 'gpu'), 'right', 'a cold search for a needle');
SELECT ok(sum(copied_bytes) BETWEEN 1800000 AND 2300000, 'copies only its segment and the last') FROM gpugrep_stats;
SELECT ok(cached() < 2400000, 'and no other is kept');
SELECT is(by_index(:'needle', 'Index Scan', 'gpu'), 'right', 'it is found again in a partly warm index');

SELECT gpugrep_prewarm('wide_line_idx') \gset
SELECT is(by_index(:'needle', 'Index Scan', 'gpu'), 'right', 'and in a warm one');
SELECT is(pages_read($$SELECT id FROM wide WHERE line ~ 'a long literal that no row has'$$),
          pages_read($$SELECT id FROM wide WHERE line ~ 'short'$$), 'whose summaries are not read');

SELECT * FROM finish();
