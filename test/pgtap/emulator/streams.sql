-- Jobs overlap on the GPU, and the device process never blocks on one.
\ir helpers.psql
SELECT plan(5);
\set rows 400
\ir workload.psql
SET gpugrep.device = gpu;
SET gpugrep.batch_size = '64kB'; -- so that a query has many batches
SELECT ok(gpu_is_ready(), 'the GPU is ready');

SELECT gpugrep_stats_reset(), counter('waits') AS waits, counter('overlaps') AS overlaps \gset
SELECT batched(:search, 'a regex is searched for');
SELECT is(counter('waits') - :waits, sum(batches)::bigint, 'with one wait for each batch')
FROM gpugrep_stats WHERE device = 'gpu';

-- The emulated driver finishes a step at once, so only a request that comes meanwhile overlaps it.
SELECT is(repeat_until(:search, 'counter(''overlaps'') > ' || :overlaps), 'right answers',
          'one backend''s batches overlap');

SELECT counter('blocking_waits') AS blocking \gset
SELECT bool_and(attempt(query, 'gpu') = answer) AS answered FROM workload WHERE family <> 'index' \gset
SELECT ok(:'answered' AND counter('blocking_waits') = :blocking, 'no family''s job blocks the process');

SELECT * FROM finish();
