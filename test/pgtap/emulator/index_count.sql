-- A count over segments that the GPU holds: what crosses the bus, and which pages are read.
\ir helpers.psql
\ir ../index.psql
SELECT plan(15);
SET gpugrep.device = gpu;
SET gpugrep.enable_operators = on;
SET enable_seqscan = off;

-- Four segments, in each of which a few rows end in a letter that is not ASCII.
CREATE TABLE wide WITH (vacuum_index_cleanup = on) AS
SELECT id, wide_line(id) || CASE WHEN id % 5000 = 0 THEN 'éé' ELSE '' END AS line
FROM generate_series(1, 42000) id;
CREATE INDEX ON wide USING gpugrep (line);
VACUUM ANALYZE wide;
\set half '$$SELECT count(*) FROM wide WHERE line ~ ''^[0-7]''$$'

CREATE FUNCTION pages_read(query text) RETURNS integer LANGUAGE sql AS $$
    SELECT gpugrep_stats_reset();
    SELECT (plan_of(query, 'ANALYZE, BUFFERS') #>> '{0, Plan, Shared Hit Blocks}')::integer
$$;
CREATE FUNCTION copied() RETURNS numeric LANGUAGE sql AS 'SELECT sum(copied_bytes) FROM gpugrep_stats';

SELECT is(fetches_of(:half), 'no', 'a cold count');
SELECT is(fetches_of(:half), 'no', 'a warm one');
SELECT cmp_ok(pages_read(:half), '<=', 6, 'reads only the metapage, the directory and the visibility map');
SELECT cmp_ok(copied(), '<', 5000.0, 'and gets a total for its 21,000 matches');
SELECT is(fetches_of($$SELECT count(*) FROM wide WHERE line ~ '^[0-7]|[[:alpha:]]{2}$'$$), 'no',
          'rows that the GPU skips are counted on the CPU');
SELECT is(fetches_of($$SELECT count(*) FROM wide WHERE line ~ ANY (ARRAY['^[0-7]', '(é)\1'])$$), 'few',
          'rows that it is unsure of are fetched');
SELECT cmp_ok(pages_read($$SELECT count(*) FROM wide WHERE line ~ '^[0-7]' AND line !~ '7$'$$), '<=', 6,
              'two conditions need no page either');

-- The first segment keeps a dead row, and the third has a block that is not all-visible.
DELETE FROM wide WHERE id = 6;
VACUUM wide;
DELETE FROM wide WHERE id = 30001;
SELECT is(fetches_of(:half), 'few', 'segments of each kind, in turn');
SELECT cmp_ok(pages_read(:half), '<', 600, 'only two have their pages read');
SELECT ok(copied() BETWEEN 8 * 10000 AND 8 * 15000, 'and their matches listed');
INSERT INTO wide SELECT id, wide_line(id) FROM generate_series(50001, 50100) id;
VACUUM wide;
SELECT is(fetches_of(:half), 'no', 'with a tail, and a segment that the GPU no longer holds');

-- Which device finishes the count depends on how soon the process is back.
SELECT count(*) AS expected FROM wide WHERE left(line, 1) < '8' \gset
SELECT gpugrep_stats_reset() \gset
CALL emulate('fault=crash', 'fault_times=1');
SELECT is(count(*), :expected::bigint, 'a count survives the device process') FROM wide WHERE line ~ '^[0-7]';
SELECT cmp_ok(sum(fallbacks), '>', 0.0, 'which has died under it') FROM gpugrep_stats;
SELECT ok(gpu_is_ready(), 'the GPU comes back');

-- Only the rows that the GPU is unsure of are listed, and here they are more than its output holds.
CREATE TABLE narrow AS SELECT CASE WHEN n % 10 > 0 THEN 'ab' ELSE 'b' END AS line FROM generate_series(1, 300000) n;
CREATE INDEX ON narrow USING gpugrep (line);
VACUUM narrow;
SELECT gpugrep_prewarm('narrow_line_idx') \gset
SELECT is(count(*), 300000::bigint, 'a total whose list has overflowed is not used')
FROM narrow WHERE line ~ ANY (ARRAY['^b', 'a(?=b)']);

SELECT * FROM finish();
