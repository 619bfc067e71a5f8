-- Each generation of card gets its own alignment kernels, and one long pair gets many threads.
\ir helpers.psql
\ir ../align.psql
SELECT plan(32);
SET gpugrep.device = gpu;

CREATE FUNCTION launches(format text) RETURNS bigint[] LANGUAGE sql AS $$
    SELECT array_agg(counter(concat('launches.align_', source, '_', format)))
    FROM unnest(ARRAY['equality', 'profile', CASE format WHEN 'dpx' THEN 'own_profile' ELSE 'matrix' END]) source
$$;

CREATE FUNCTION try_kernels(format text, other_format text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    before bigint[] := launches(format);
    others bigint[] := launches(other_format);
BEGIN
    RETURN QUERY SELECT aligns_rightly('ACGT', plain(150, 40, 130, -90), format || ', around 2,047', 16);
    RETURN QUERY SELECT aligns_rightly('ARNDC', random_matrix('ARNDC', 9), format || ', a matrix', 16);
    RETURN NEXT ok(bool_and(now > earlier), format || ': each of its kernels ran')
        FROM unnest(launches(format), before) AS t (now, earlier);
    RETURN NEXT is(launches(other_format), others, format || ': and none of the others');
END $$;

CALL emulate('compute_capability=11.0');
SELECT ok(gpu_is_ready(), 'an sm_110 card, which lacks DPX, is ready');
SELECT try_kernels('fp16', 'dpx');

CALL emulate('compute_capability=9.0', 'fault=crash', 'fault_times=1');
SELECT throws_like($$SELECT gpu_sw_score('a', 'a')$$, 'the GPU failed%', 'it crashes');
SELECT ok(gpu_is_ready(), 'and an sm_90 card takes its place');
SELECT try_kernels('dpx', 'fp16');

CREATE TABLE long_pair AS
SELECT seq, mutated(seq, 'ACGT') AS query FROM random_text('ACGT', 2500) seq;
CREATE TABLE on_gpu AS SELECT gpu_sw_align(seq, query, 'DNA') FROM long_pair;
SELECT cmp_ok(counter('most_working_threads.align_matrix_tiles'), '>=', 256::bigint,
              'one pair is shared among warps');
SET gpugrep.device = cpu;
SELECT results_eq($$SELECT gpu_sw_align(seq, query, 'DNA') FROM long_pair$$, 'TABLE on_gpu',
                  'and has the alignment that the CPU finds');

SET gpugrep.device = gpu;
SELECT counter('launches.align_matrix_tiles') AS launches \gset
SELECT is((gpu_sw_align(repeat('N', 50000) || 'ACGT', 'ACGT', 'DNA')).seq_start, 50001, 'a thin pair');
SELECT cmp_ok(counter('launches.align_matrix_tiles') - :launches, '<', 20::bigint,
              'has its windows filled side by side');

-- A short pair needs nothing from the host between its text and its score.
SELECT counter('launches.align_encode') AS encoded, counter('launches.align_list_hard') AS listed \gset
SELECT results_eq($$SELECT score FROM gpu_sw_score(ARRAY['ac gt', 'éACé', ''], 'ACGT', 'DNA')$$,
                  ARRAY[20, 10, 0], 'raw text');
SELECT is(ARRAY[counter('launches.align_encode') - :encoded, counter('launches.align_list_hard') - :listed],
          ARRAY[1, 0]::bigint[], 'is encoded on the card, in one pass');

-- The CPU takes over a pair with more characters than the GPU can number, even one that had to wait.
SELECT string_agg(chr(19968 + n), '') AS han FROM generate_series(1, 200) n \gset
SET gpugrep.max_cells = 40000;
SELECT results_eq(format($$SELECT gpu_sw_score(seq, %1$L), (gpu_sw_align(seq, %1$L)).query_end
                           FROM unnest(ARRAY[right(%1$L, 20), %1$L, 'a']) seq$$, :'han'),
                  'VALUES (40, 200), (400, 200), (0, NULL)', 'a query of 200 different characters');
SELECT is(gpu_sw_score(:'han', :'han'), 400, 'also in a single call');
RESET gpugrep.max_cells;

-- Work is judged from bytes, so white space makes a pair that looks large and is quick to emulate.
SET gpugrep.device = auto;
SELECT gpugrep_stats_reset() \gset
SELECT is(gpu_sw_score(rpad('ACGT', 30000), rpad('ACGT', 30000), 'DNA'), 20, 'under auto, a large pair');
SELECT is(devices_used(), 'gpu', 'goes straight to the GPU');

SET gpugrep.device = gpu;
SELECT restarts FROM gpugrep_devices \gset
SET statement_timeout = '200ms';
SELECT is_cancelled($$SELECT gpu_sw_score(repeat('ab', 400000), repeat('ba', 400000))$$, 'a long pair');
RESET statement_timeout;
SELECT is(gpu_sw_score('abc', 'bc'), 4, 'the GPU drops it and carries on');
SELECT is(restarts, :restarts, 'without a restart') FROM gpugrep_devices;

SELECT * FROM finish();
