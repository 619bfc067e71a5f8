-- Alignment against the textbook's recurrence, in each shape and each kind of plan.
\ir helpers.psql
\ir align.psql
SELECT plan(35);

SELECT aligns_rightly('ACGT', plain(1, 1, 2, -1), 'default scoring');
SELECT aligns_rightly('ab', plain(4, 0, 3, 0), 'free mismatches and extensions');
SELECT aligns_rightly('Aa -', plain(25, 3, 19, -11), 'scores around 8 bits');
SELECT aligns_rightly('ACGT', plain(5000, 900, 4000, -3000), 'scores around 16 bits');
SELECT aligns_rightly('ARNDCQEGHI', random_matrix('ARNDCQEGHI', 9), 'a matrix');
SELECT aligns_rightly('01*', random_matrix('01*', 3000000), 'a matrix of large scores');

-- Runs a query with and without the batch node, and returns what is wrong with the first, or NULL.
CREATE FUNCTION plan_fault(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    fault text;
    device text := current_setting('gpugrep.device');
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE 'CREATE TEMP TABLE actual AS ' || query;
    fault := batching_fault();
    SET gpugrep.enable_batching = off;
    SET gpugrep.device = cpu;
    EXECUTE 'CREATE TEMP TABLE expected AS ' || query;
    RESET gpugrep.enable_batching;
    PERFORM set_config('gpugrep.device', device, false);
    SELECT coalesce(fault, CASE
        WHEN NOT EXISTS (TABLE expected) THEN 'no rows to compare'
        WHEN EXISTS ((TABLE actual EXCEPT ALL TABLE expected) UNION ALL
                     (TABLE expected EXCEPT ALL TABLE actual)) THEN 'other rows' END) INTO fault;
    DROP TABLE actual, expected;
    RETURN fault;
END $$;

CREATE TABLE proteins AS
SELECT id, CASE WHEN id % 11 > 0 THEN random_text('ARNDCQEGHILKMFPSTWYVxz ', id % 50) END AS seq
FROM generate_series(1, 200) id;
INSERT INTO proteins VALUES (201, repeat('HEAGAW', 600)); -- stored compressed
CREATE TABLE queries AS SELECT random_text('ARNDCQEGHILKMFPSTWYV', 10 * n) AS query FROM generate_series(1, 3) n;
ANALYZE proteins, queries;

SELECT is(plan_fault(query), NULL, description) FROM (VALUES
    ($$SELECT id, gpu_sw_score(seq, 'HEAGAWGHEE', 'BLOSUM62') AS score FROM proteins
       ORDER BY score DESC NULLS LAST, id LIMIT 10$$, 'the ten best'),
    ($$SELECT id FROM proteins WHERE gpu_sw_score(seq, 'HEAGAWGHEE', 'PAM30') > 15$$, 'a filter'),
    ($$SELECT max(gpu_sw_score(seq, 'HEAGAWGHEE')) FROM proteins GROUP BY id % 3$$, 'an aggregate'),
    ($$SELECT id, query, gpu_sw_score(seq, query, 'BLOSUM62') FROM proteins, queries$$, 'a join'),
    ($$SELECT query, (SELECT sum(gpu_sw_score(seq, query, 'BLOSUM62')) FROM proteins) FROM queries$$,
     'a rescan for each query'),
    ($$SELECT id, (gpu_sw_align(seq, 'HEAGAWGHEE', 'BLOSUM62')).cigar FROM proteins$$, 'a field'),
    ($$SELECT id, a.* FROM proteins, gpu_sw_align(seq, 'HEAGAWGHEE', 'BLOSUM62') a$$,
     'a lateral alignment'),
    ($$SELECT id, a.* FROM proteins LEFT JOIN LATERAL gpu_sw_align(seq, 'HEAGAWGHEE') a ON score > 4$$,
     'and an outer one')
) AS cases (query, description);

CREATE TABLE scores AS SELECT id, gpu_sw_score(seq, 'HEAGAWGHEE', 'BLOSUM62', 9, 2) AS score FROM proteins;
SET gpugrep.batch_size = '64kB';
SELECT gpugrep_stats_reset();
SELECT results_eq($$SELECT ord::integer, score FROM gpu_sw_score(ARRAY(SELECT seq FROM proteins ORDER BY id),
                                                                 'HEAGAWGHEE', 'BLOSUM62', 9, 2)$$,
                  'SELECT * FROM scores WHERE score IS NOT NULL ORDER BY id', 'the array shape');
SELECT is(batching_fault(), NULL, 'is batched');
SELECT gpugrep_stats_reset();
SELECT bag_eq($$SELECT (item).id, score FROM gpu_sw_score(NULL::proteins, 'seq', 'HEAGAWGHEE', 'BLOSUM62', 9, 2)$$,
              'TABLE scores', 'the table shape');
SELECT is(batching_fault(), NULL, 'is batched too');

-- A long constant on either side is cut into windows, and a small batch holds few copies of it.
CREATE TABLE reads AS SELECT n, random_text('ACGT', 14) AS read FROM generate_series(1, 4) n;
SELECT string_agg(rpad(read, 8188, 'N'), '' ORDER BY n) || repeat('N', 99) AS genome FROM reads \gset
SELECT gpugrep_stats_reset();
SELECT results_eq(format($$SELECT gpu_sw_score(%1$L, read, 'DNA'), gpu_sw_score(read, %1$L),
                                  (gpu_sw_align(%1$L, read)).seq_start,
                                  (gpu_sw_align(read, %1$L, 'DNA')).query_start FROM reads$$, :'genome'),
                  'SELECT 70, 28, 8188 * n - 8187, 8188 * n - 8187 FROM reads', 'reads in a genome');
SELECT is(devices_used(), current_setting('gpugrep.device'), 'are found by the chosen device');
SET gpugrep.batch_size = '128kB';
SELECT is(plan_fault(format('SELECT n, gpu_sw_score(%L, read) FROM reads', :'genome')), NULL,
          'a few reads at a time');

SELECT gpugrep_stats_reset();
SELECT is(gpu_sw_score(repeat('A', 2100), repeat('A', 2100), match => 16), 33600, 'a single call');
SELECT results_eq('SELECT device, batches, rows FROM gpugrep_stats WHERE batches > 0',
                  $$VALUES (current_setting('gpugrep.device'), 1::bigint, 1::bigint)$$, 'is a batch of one');

SELECT * FROM finish();
