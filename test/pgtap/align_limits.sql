-- Large alignments are refused at once, or take little memory and can be cancelled.
\ir helpers.psql
SELECT plan(18);

-- This comes first, so that the backend's peak is its own. The emulated GPU would take minutes.
SELECT current_setting('gpugrep.device') AS device \gset
SET gpugrep.device = cpu;
CREATE TABLE long_pair AS
SELECT seq, overlay(overlay(seq PLACING '' FROM 70001 FOR 5) PLACING '~~~~~' FROM 30001 FOR 0) AS query
FROM (SELECT string_agg(md5(n::text), '' ORDER BY n) FROM generate_series(1, 3125) n) t (seq);
CREATE FUNCTION peak_megabytes() RETURNS numeric LANGUAGE sql
RETURN substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\s*(\d+)')::numeric / 1024;

SELECT peak_megabytes() AS before \gset
SELECT is((length(seq), length(query), score, seq_start, seq_end)::text, '(100000,100000,199980,1,100000)',
          'two sequences of 100,000 characters align')
FROM long_pair, gpu_sw_align(seq, query);
SELECT cmp_ok(peak_megabytes() - :before, '<', 16.0, 'in little memory');
CREATE TABLE primers AS SELECT substr(seq, 90 * n, 12) AS primer FROM long_pair, generate_series(1, 1000) n;
SELECT seq AS genome FROM long_pair \gset
SELECT is(min((gpu_sw_align('é' || :'genome', primer)).score), 24, 'a long constant meets many rows')
FROM primers;
SELECT cmp_ok(peak_megabytes() - :before, '<', 40.0, 'without a copy for each');
SET gpugrep.device = :device;

CREATE TABLE texts AS SELECT id, repeat('ACGT', length / 4) AS seq
FROM (VALUES (1, 8), (2, 12), (3, 2000000), (4, 8)) v (id, length);
SELECT repeat('ACGT', 200000) AS long \gset
SET statement_timeout = '20s';
SELECT throws_ok(format(query, :'long'), '54000',
                 'aligning 2000000 characters with 800000 takes 1600000000000 cells, more than '
                 'gpugrep.max_cells (1e+12)', 'too many cells: ' || query)
FROM unnest(ARRAY[$$SELECT gpu_sw_score(seq, %L) FROM texts WHERE id = 3$$,
                  $$SELECT gpu_sw_align(seq || '', %L, 'DNA') FROM texts WHERE id = 3$$,
                  $$SELECT gpu_sw_score(ARRAY[seq], %L) FROM texts WHERE id = 3$$]) query;
RESET statement_timeout;

SET gpugrep.max_cells = 48;
SELECT results_eq($$SELECT gpu_sw_score(seq, 'ACGT') FROM texts LIMIT 2$$, ARRAY[8, 8],
                  'a row that is never reached raises nothing');
SELECT results_eq($$SELECT CASE WHEN id <> 3 THEN gpu_sw_score(seq, 'ACGT') END FROM texts$$,
                  ARRAY[8, 8, NULL, 8], 'nor does one that is passed over');
SELECT throws_like($$SELECT gpu_sw_score('ACGTA', seq) FROM texts$$,
                   'aligning 5 characters with 12 takes 60 cells, more than gpugrep.max_cells (48)',
                   'one that is reached does');
SELECT results_eq($$SELECT score FROM gpu_sw_score(ARRAY['ééééééé', 'é'], 'éééééé')$$, ARRAY[12, 2],
                  'the limit counts characters');
RESET gpugrep.max_cells;

SELECT results_eq($$SELECT gpu_sw_score(seq, 'ACGTACGTACGT', match => 268435455) FROM texts LIMIT 1$$,
                  ARRAY[2147483640], 'a score may come close to 32 bits');
SELECT throws_ok($$SELECT gpu_sw_score(seq, 'ACGTACGTACGT', match => 268435455) FROM texts$$, '22003',
                 NULL, 'but not pass them');

SELECT is(gpu_sw_score('a', 'a', rpad(E'A\nA 7\n', 1000000, '#')), 7, 'a matrix may have long comments');
SELECT throws_ok($$SELECT gpu_sw_score('a', 'a', rpad(E'A\nA 7\n', 1000001, '#'))$$, '54000',
                 'a scoring matrix must not be longer than 1000000 bytes', 'up to a limit');

-- Each of these would run for a minute or more.
-- A GPU's wait is cancelled alike for every kernel, and a real one would finish these in time.
SET gpugrep.device = cpu;
CREATE TABLE reads AS SELECT repeat(md5(n::text), 500) AS seq FROM generate_series(1, 4000) n;
SET statement_timeout = '100ms';
SELECT is_cancelled($$SELECT sum(gpu_sw_score(seq, repeat('query', 6000))) FROM reads$$, 'many rows');
SELECT is_cancelled($$SELECT gpu_sw_score(seq, repeat('AGCT', 125000)) FROM texts WHERE id = 3$$, 'one pair');
SELECT is_cancelled($$SELECT gpu_sw_align(seq, repeat('AGCT', 125000), gap_open => 2000000)
                      FROM texts WHERE id = 3$$, 'one pair without vectors');
RESET statement_timeout;

SELECT * FROM finish();
