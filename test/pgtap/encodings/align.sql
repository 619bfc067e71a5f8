-- Alignment counts and compares characters, whatever their bytes.
\ir ../helpers.psql
\ir ../align.psql
SELECT plan(5);

-- More characters than one byte can number beside ASCII, of each length that the encoding has.
SELECT string_agg(CASE getdatabaseencoding()
    WHEN 'UTF8' THEN chr((ARRAY[192, 19968, 128512])[1 + n % 3] + n)
    WHEN 'EUC_JP' THEN convert_from(decode(concat(CASE WHEN n % 2 = 0 THEN '8f' END, 'b1',
                                                  to_hex(161 + n / 2)), 'hex'), 'EUC_JP')
    ELSE convert_from(decode(to_hex(255 - n), 'hex'), getdatabaseencoding()) END, '' ORDER BY n) AS letters
INTO TEMP alphabet FROM generate_series(0, 127) n;

SELECT aligns_rightly(left(letters, 4) || 'ab', plain(2, 1, 2, -1), 'a few characters', 8) FROM alphabet;

TRUNCATE pairs;
INSERT INTO pairs SELECT mutated(substr(letters, n - 9, 12), letters) || left(letters, 2), left(letters, n)
FROM alphabet, generate_series(125, 128) n;
SELECT is(alignment_fault('seq', 'query', plain(2, 1, 2, -1)), NULL, 'queries with many characters');

SELECT is((a.score, a.seq_start, a.seq_end, a.cigar)::text, '(21,2,4,1=1X1=)',
          'under a matrix, each is one unknown letter')
FROM alphabet, gpu_sw_align(left(letters, 1) || 'W' || substr(letters, 2, 1) || 'W', 'WAW', 'BLOSUM62') a;

SELECT * FROM finish();
