-- gpu_sw_score and gpu_sw_align: known answers, ties, matrices and errors.
BEGIN;
CREATE EXTENSION gpugrep;

SELECT what, score, score = known AS ok FROM (VALUES
    ('default scoring', gpu_sw_score('AGCACACA', 'ACACACTA'), 12),
    ('linear gaps', gpu_sw_score('GGTTGACTA', 'TGTTACGG', match => 3, mismatch => -3, gap_extend => 2), 13),
    ('open equals extend', gpu_sw_score('AAACCG', 'ACGGCG'), 6),
    ('a gap of three', gpu_sw_score('abcdefXYZghijkl', 'abcdefghijkl', NULL, 5, 2), 24 - 5 - 2 * 2),
    ('BLOSUM50', gpu_sw_score('PAWHEAE', 'HEAGAWGHEE', 'BLOSUM50', 8, 8), 28),
    ('typed loosely', gpu_sw_score(E'pawh\r\neae', 'HEAGAWGHEE', E' blosum62\r\n'), 17),
    ('a matrix opens gaps at 11', gpu_sw_score('WWAWW', 'WWWW', 'BLOSUM62'), 44 - 11),
    ('an unknown letter is X', gpu_sw_score('W?éW', 'WAAW', 'BLOSUM62'), 22 - 2),
    ('in DNA it is N, and U is T', gpu_sw_score('acgu?ACG', 'ACGTAACG', 'DNA'), 35 - 2),
    ('or else the lowest', gpu_sw_score('a?a', 'aaa', E' a z\na 9 -3\nz -2 9'), 18 - 3),
    ('rows belong to seq', gpu_sw_score('a', 'z', E' a z\na 1 7\nz 3 1'), 7),
    ('a saved matrix', gpu_sw_score('a', 'z', E'\uFEFF# mine\r\n\r\n\tA\tZ\r\nZ\t3\t1\r\nA\t1\t+7\r\n'), 7),
    ('past 16 bits', gpu_sw_score(repeat('A', 1700), repeat('A', 1700), match => 20), 34000),
    ('characters, not bytes', gpu_sw_score('á', 'é'), 0),
    ('case counts without a matrix', gpu_sw_score('a', 'A'), 0),
    ('an empty text', gpu_sw_score('', 'a'), 0),
    ('only white space', gpu_sw_score(' ', ' ', 'DNA'), 0)
) AS cases (what, score, known);

SELECT gpu_sw_score(NULL::text, 'a') IS NULL AND gpu_sw_score('a', NULL) IS NULL
       AND gpu_sw_score('a', 'a', gap_extend => NULL) IS NULL
       AND gpu_sw_align('a', 'a', match => NULL) IS NULL AS nulls;

-- Of equal optima, the first end wins, and then the last start. Gaps go as far left as they can.
SELECT seq, query, a.* FROM (VALUES
    ('ACGT', 'NNNN'), ('ab..ab', 'ab'), ('ab', 'ab..ab'), ('ab....cd', 'cd,,,,ab'), ('a..bcd', 'a,,bcd'),
    ('xaaay', 'xaay'), ('xaay', 'xaaay'), ('Dvorak', 'Dvorka')
) AS pairs (seq, query), gpu_sw_align(seq, query) a;
SELECT * FROM gpu_sw_align(E'gg wvk\nWWde?WW', 'WIKWWE?WW', 'BLOSUM62');
SELECT a.seq_start, a.seq_end, a.cigar FROM gpu_sw_align('Антонин Дворжак', 'Дворак') a;

SELECT * FROM gpu_sw_score('[5:8]={abc,NULL,"",cab}'::varchar[], 'ab');
CREATE TABLE names (id integer, "the name" varchar(20));
INSERT INTO names VALUES (1, 'Smith'), (2, NULL), (3, 'O''Smyth');
SELECT * FROM gpu_sw_score(NULL::names, 'the name', 'O''Smith', mismatch => -2);
SELECT (SELECT count(*) FROM gpu_sw_score(NULL::text[], 'a')) AS null_array,
       (SELECT count(*) FROM gpu_sw_score(NULL::names, 'the name', NULL::text)) AS null_query;
CREATE VIEW aligned AS SELECT id, gpu_sw_align("the name", 'Smith') FROM names;
TABLE aligned;

CREATE FUNCTION error_of(arguments text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    query text;
    detail text;
    hint text;
BEGIN
    FOREACH query IN ARRAY ARRAY[
        $q$SELECT gpu_sw_score("the name", 'a', %s) FROM names$q$, $q$SELECT gpu_sw_align('a', 'a', %s)$q$,
        $q$SELECT gpu_sw_score(ARRAY['a'], 'a', %s)$q$,
        $q$SELECT gpu_sw_score(NULL::names, 'the name', 'a', %s)$q$]
    LOOP
        BEGIN
            EXECUTE format(query, arguments);
            RETURN NEXT 'no error';
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
            RETURN NEXT concat_ws(E'\n', SQLSTATE || ': ' || SQLERRM, nullif(detail, ''), nullif(hint, ''));
        END;
    END LOOP;
END $$;
\pset format unaligned
\pset tuples_only on

-- Every shape raises the same error, so each mistake gives one row.
SELECT DISTINCT n, error_of(mistake) FROM unnest(ARRAY[
    'gap_open => -11', 'gap_extend => -1', 'gap_open => 1, gap_extend => 2', 'match => 0',
    'mismatch => 1', $$'BLOSUM63'$$, $$''$$, $$E'# a\n# b'$$, $$E'AB C\nC 1'$$, $$E'A a\nA 1 1'$$,
    $$E'A C\nG 1 1'$$, $$E'A C\nA 1 1\na 1 1'$$, $$E'A C\r\nA 1'$$, $$E'A C\nA 1 0.5'$$,
    $$E'A C\nA 1 3000000000'$$, $$E'A C\nA 1 1 1'$$, $$E'A C\nA 1 1'$$,
    $$E'0 1 2 3 4 A B C D E F G H I J K L M N O P Q R S T U V W X Y Z\nA'$$
]) WITH ORDINALITY AS mistakes (mistake, n) ORDER BY n;

ROLLBACK;
