-- Which kernels a diff reaches, on how many threads, and that its script is the CPU's.
\ir helpers.psql
SELECT plan(13);
SET gpugrep.device = gpu;
SELECT ok(gpu_is_ready(), 'the GPU is ready');

CREATE TABLE texts AS
SELECT string_agg(md5(n::text), '') AS old, string_agg(md5((-n)::text), '') AS unrelated,
       string_agg(CASE WHEN n % 25 = 0 THEN 'a' ELSE '' END || md5(n::text), '') AS near
FROM generate_series(1, 4000) n;

SELECT is(gpu_diff_stats(old, near, 'char')::text, '(160,0)', 'a large pair') FROM texts;
SELECT cmp_ok(counter('last_working_threads.diff_search_large'), '>', 64::bigint,
              'is searched by several warps');

SELECT is(gpu_edit_distance(left(old, 5000), left(unrelated, 5000), 3000), 3001, 'a distant pair')
FROM texts;
SELECT cmp_ok(counter('most_working_threads.diff_sweep_levenshtein'), '>=', 64::bigint,
              'is swept by several warps at once');

SELECT counter('waits') AS waits \gset
SELECT is(count(*) FILTER (WHERE op = '+'), 100::bigint, 'many pairs')
FROM gpu_diff(array_fill('abc'::text, '{100}'), array_fill('bac'::text, '{100}'), 'char');
SELECT is(counter('last_working_threads.diff_search_small'), 3200::bigint, 'get a warp each');
SELECT is(counter('waits'), :waits + 1::bigint, 'and one wait for all');

-- Few enough for a scan's first chunk, which is small.
CREATE TABLE names AS SELECT repeat('é', n % 3) || n AS name FROM generate_series(1001, 1300) n;
SELECT counter('waits') AS waits, counter('launches.distance_from_constant') AS launches \gset
SELECT is(sum(gpu_edit_distance(name, 'x')), 1500::bigint, 'distances from a constant') FROM names;
SELECT is(counter('launches.distance_from_constant'), :launches + 1::bigint, 'take one launch');
SELECT is(counter('waits'), :waits + 1::bigint, 'and one wait');

\ir ../diff_pairs.psql
CALL add_pairs(60, 25);
CALL add_pairs(3, 600);
CREATE VIEW scripts AS
SELECT unit, flags, (SELECT md5(string_agg(d::text, '')) FROM pairs, gpu_diff(old, new, unit, flags) d)
FROM (VALUES ('line', ''), ('line', 'i'), ('line', 'w'), ('line', 'b'), ('line', 'Z'),
             ('word', ''), ('word', 'i'), ('char', ''), ('char', 'i')) o(unit, flags);
SELECT gpugrep_stats_reset() \gset
CREATE TABLE from_gpu AS TABLE scripts;
SELECT is(string_agg(DISTINCT device, ' '), 'gpu', 'generated scripts come from the GPU')
FROM gpugrep_stats WHERE batches > 0;
SET gpugrep.device = cpu;
SELECT results_eq('TABLE scripts', 'TABLE from_gpu', 'and the CPU gives the same');

SELECT * FROM finish();
