-- gpu_align_score and gpu_align in each mode: against the textbook, at their edges, and by index.
\ir helpers.psql
\ir align.psql
SELECT plan(71);

SELECT aligns_rightly(letters, s, mode || ', ' || description, 24, mode)
FROM unnest(ARRAY['global', 'infix', 'overlap']) mode, (VALUES
    ('ACGT', plain(1, 1, 2, -1), 'default scoring'),
    ('aé', plain(4, 0, 3, 0), 'free mismatches and extensions'),
    ('ACGT', plain(5000, 900, 4000, -3000), 'scores around 16 bits'),
    ('ARNDCQEGHI', random_matrix('ARNDCQEGHI', 9), 'a matrix')) AS scorings (letters, s, description);
SELECT aligns_rightly('ACGT', plain(3, 1, 2, -1), 'local', 24, 'local');

SELECT is(given::text, expected, description) FROM (VALUES
    (gpu_align('', '', 'global'), '(0,,,,,,,,)', 'two empty texts align nothing'),
    (gpu_align('', 'ACG', 'global', gap_open => 5), '(-7,1,0,1,3,3I,---,"   ",ACG)', 'an empty seq ends before it starts'),
    (gpu_align('AC', '', 'Global'), '(-2,1,2,1,0,2D,AC,"  ",--)', 'and so does an empty query'),
    (gpu_align('AC', '', 'INFIX'), '(0,,,,,,,,)', 'which as an infix is nothing'),
    (gpu_align('TTT', 'AC', 'infix', mismatch => -9), '(-2,1,0,1,2,2I,--,"  ",AC)', 'an infix that is all gap'),
    (gpu_align('ACC', 'AGT', 'global'), '(0,1,3,1,3,1=2X,ACC,"|  ",AGT)', 'a global score of 0 has its columns'),
    (gpu_align('AAA', 'CC', 'overlap'), '(0,,,,,,,,)', 'no overlap has none'),
    (gpu_align('TTAGA', 'AGATC', 'overlap'), '(6,3,5,1,3,3=,AGA,|||,AGA)', 'free ends are outside the CIGAR'),
    (gpu_align('ACTAC', 'AC', 'infix', gap_extend => 0), '(4,1,2,1,2,2=,AC,||,AC)', 'the first end wins'),
    (gpu_align('AAC', 'AC', 'infix', gap_extend => 0), '(4,2,3,1,2,2=,AC,||,AC)', 'and then the last start'),
    (gpu_align(E'ac\r\ngt', 'ACGT', 'global', 'dna'), '(20,1,4,1,4,4=,acgt,||||,ACGT)', 'a matrix skips white space'),
    (gpu_align('AC', 'C', 'global', E' A C\nA -1 -1\nC -1 0', 0, 0), '(0,1,2,1,1,1D1=,AC," |",-C)', 'a matrix with no gains')
) AS cases (given, expected, description);

SELECT is(ARRAY[gpu_align_score(NULL, 'a', 'global'), gpu_align_score('a', 'a', NULL),
                gpu_align_score('a', 'a', 'global', gap_extend => NULL), gpu_align_score('a', 'a', 'global', NULL, NULL)],
          ARRAY[NULL, NULL, NULL, 2], 'only the matrix and gap_open may be NULL');
SELECT throws_ok(format('SELECT %s', call), code, message, description) FROM (VALUES
    ($$gpu_align_score('A', 'A', 'BLOSUM62')$$, '22023', 'unknown alignment mode "BLOSUM62"', 'a missing mode'),
    ($$gpu_align('A', 'A', 'local', 'DNA', mismatch => -3)$$, '22023',
     'match and mismatch cannot be given with a matrix', 'a score that would be ignored'),
    ($$gpu_align_score(repeat('A', 3000), 'A', 'global', gap_extend => 1000000)$$, '22003',
     'the alignment''s score could be out of range for type integer', 'a score that is too low'),
    ($$gpu_sw_score('A', 'A', E' A\nA 2.5')$$, '22023', 'invalid scoring matrix', 'a fraction in a matrix')
) AS cases (call, code, message, description);
SELECT is(gpu_align_score(repeat('A', 3000), 'A', 'infix', gap_extend => 1000000), 2, 'free ends need no range');
SELECT is(gpu_align_score('AC', 'AA', 'global', E'  A C\nA 2.0 -1.00\nC -1.0 2.'), 1, 'a matrix saved with decimal points');

-- A long constant on either side is transposed, or cut into windows, as far as the mode allows.
CREATE TABLE reads AS SELECT n, random_text('ACGT', 14) AS read FROM generate_series(1, 4) n;
SELECT string_agg(rpad(read, 8188, 'N'), '' ORDER BY n) || repeat('N', 99) AS genome FROM reads \gset
SELECT gpugrep_stats_reset();
SELECT results_eq(format($$SELECT gpu_align_score(%1$L, read || 'x', 'infix'), (gpu_align(%1$L, read, 'infix')).seq_start,
                                  gpu_align_score(read, %1$L, 'overlap') FROM reads$$, :'genome'),
                  'SELECT 27, 8188 * n - 8187, 28 FROM reads', 'reads in a genome');
SELECT results_eq(format($$SELECT gpu_align_score(read, %L, 'infix') FROM reads$$, :'genome'),
                  'SELECT 28 - (32851 - 14) FROM reads', 'and a genome in reads');
SELECT is(devices_used(), current_setting('gpugrep.device'), 'are found by the chosen device');

CREATE TABLE proteins AS SELECT id, random_text('ARNDCQEGHILKMFPSTWYV', id % 40) AS seq FROM generate_series(1, 120) id;
CREATE INDEX ON proteins USING gpugrep (seq);
ANALYZE proteins;
CREATE TABLE expected AS
SELECT id, mode, (textbook(seq, 'HEAGAWGHEE', plain(3, 1, 2, -1), mode)).score
FROM proteins, unnest(ARRAY['global', 'infix', 'overlap']) mode;
SET enable_seqscan = off;

CREATE FUNCTION finds_by_index(mode text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    call text := format($c$gpu_align_score(seq, 'HEAGAWGHEE', %L, gap_open => 3)$c$, mode);
    scores text := format('FROM expected WHERE mode = %L', mode);
    median text := format('(SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY score) %s)', scores);
    best text := format('SELECT %s FROM proteins ORDER BY 1 DESC LIMIT 7', call);
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || best INTO plan;
    RETURN NEXT alike(plan, '%GpuIndexScan%', mode || ' uses the index');
    RETURN NEXT results_eq(best, format('SELECT score %s ORDER BY 1 DESC LIMIT 7', scores), 'for the best rows');
    RETURN NEXT bag_eq(format('SELECT id FROM proteins WHERE %s <= %s', call, median),
                       format('SELECT id %s AND score <= %s', scores, median), 'and for those within a bound');
END $$;
SELECT gpugrep_stats_reset();
SELECT finds_by_index(mode) FROM unnest(ARRAY['global', 'infix', 'overlap']) mode;
SELECT is(devices_used(), current_setting('gpugrep.device'), 'on the chosen device');

SELECT * FROM finish();
