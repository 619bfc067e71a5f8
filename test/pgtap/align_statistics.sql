-- What a hit is worth, what its CIGAR holds, and the other strand.
\ir helpers.psql
SELECT plan(28);

-- blastp starts slowly, and its answers are kept for the next device's run.
CREATE TABLE IF NOT EXISTS public.blast (matrix text, open integer, extend integer, lambda float8, k float8);
SELECT NOT EXISTS (TABLE blast) AS is_new \gset
\if :is_new
\copy blast FROM PROGRAM 'test/bin/blast-statistics'
\endif

CREATE FUNCTION has_statistics(matrix text, gap_open integer, gap_extend integer) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN gpu_sw_bits(0, matrix, gap_open, gap_extend) IS NOT NULL;
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN false;
END $$;

SELECT is(count(DISTINCT matrix), 8::bigint, 'blastp has answered for each matrix') FROM blast;
SELECT set_eq($$SELECT * FROM (SELECT DISTINCT matrix FROM blast) m, generate_series(0, 30) o,
                              generate_series(0, 4) e WHERE has_statistics(matrix, o, e)$$,
              'SELECT matrix, open + extend, extend FROM blast', 'the gap costs are BLAST''s');
SELECT is_empty($$SELECT * FROM blast, unnest('{0,37,900}'::integer[]) s
                  WHERE abs(gpu_sw_bits(s, matrix, open + extend, extend) - (lambda * s - ln(k)) / ln(2)) > 1e-9$$,
                'bits follow from the lambda and K that blastp prints');
SELECT is_empty($$SELECT * FROM blast, unnest('{0,37,900}'::integer[]) s
                  WHERE abs(gpu_sw_evalue(s, 400, 5000000000, matrix, open + extend, extend)
                            / (k * 400 * 5e9 * exp(-lambda * s)) - 1) > 1e-9$$, 'and so do E-values');
SELECT is(gpu_sw_bits(50, E' blosum62\r\n'), gpu_sw_bits(50, 'BLOSUM62', 11, 1),
          'the name and the default costs are those of gpu_sw_score');
SELECT is(ARRAY[gpu_sw_evalue(2000000000, 400, 1000, 'BLOSUM62'), gpu_sw_evalue(-9999, 0, 1000, 'BLOSUM62')],
          '{0,0}', 'a vanishing E-value is 0');
SELECT is(num_nonnulls(gpu_sw_bits(NULL, 'PAM30'), gpu_sw_bits(1, NULL), gpu_sw_bits(1, 'PAM30', 11, NULL),
                       gpu_sw_evalue(1, NULL, 1, 'PAM30'), gpu_sw_evalue(1, 1, NULL, 'PAM30')), 0, 'NULLs');

SELECT is(gpu_cigar_stats(cigar)::text, counts, description) FROM (VALUES
    ('3=2I1X1D14=', '(21,17,1,2,3)', 'each operation'),
    ('', '(0,0,0,0,0)', 'an empty CIGAR'),
    ('2I3D', '(5,0,0,2,5)', 'a gap on each side'),
    ('2I0=3I', '(5,0,0,1,5)', 'one gap in two operations'),
    (E'1=2x3i\r\n', '(6,1,2,1,3)', 'lower case and a line end'),
    ('2147483647=', '(2147483647,2147483647,0,0,0)', 'the greatest length')) t(cigar, counts, description);
SELECT results_eq(
    $$SELECT s.length, s.matches, s.gaps, s.gap_opens
      FROM gpu_sw_align('TTGATTACAGGCATTAGCCA', 'GATTACAGTTTGCATAAGCCA') a, gpu_cigar_stats(a.cigar) s$$,
    $$SELECT length(midline), regexp_count(midline, '\|'), regexp_count(seq_aligned || query_aligned, '-'),
             regexp_count(seq_aligned || query_aligned, '-+')
      FROM gpu_sw_align('TTGATTACAGGCATTAGCCA', 'GATTACAGTTTGCATAAGCCA')$$, 'the counts are those of the display');

SELECT is(gpu_reverse_complement(codes || '-' || lower(codes)),
          reverse(pairs || '-' || lower(pairs)), 'every IUPAC code, in its own letter case')
FROM (VALUES ('ACGTURYKMSWBVDHN', 'TGCAAYRMKSWVBHDN')) t(codes, pairs);
SELECT is(ARRAY[gpu_reverse_complement(E' AA\tC\r\nG\n'), gpu_reverse_complement('')], ARRAY['CGTT', ''],
          'white space is dropped');

SELECT throws_like('SELECT ' || call, message, call) FROM (VALUES
    ($$gpu_sw_bits(1, 'BLOSUM62', 5)$$, 'BLOSUM62 has no statistics for % 5/1, but only for 10/1, 11/1, 12/1, %'),
    ($$gpu_sw_bits(1, 'DNA')$$, 'only the built-in protein matrices%'),
    ($$gpu_sw_bits(1, E'A\nA 1')$$, 'only the built-in protein matrices%'),
    ($$gpu_sw_evalue(1, -1, 1, 'PAM30')$$, 'query_length must not be negative'),
    ($$gpu_cigar_stats('4M')$$, '%"M" does not tell matches%'),
    ($$gpu_cigar_stats('4=2S')$$, 'invalid CIGAR: each%'),
    ($$gpu_cigar_stats('=')$$, 'invalid CIGAR: each%'),
    ($$gpu_cigar_stats('4=2')$$, 'invalid CIGAR: it ends%'),
    ($$gpu_cigar_stats('1=99999999999999999999X')$$, '%out of range%'),
    ($$gpu_reverse_complement('ACEG')$$, '%IUPAC%'),
    ($$gpu_reverse_complement('AC.')$$, '%IUPAC%'),
    ($$gpu_reverse_complement('Aé')$$, '%IUPAC%')) t(call, message);

SELECT * FROM finish();
