-- Swaps, similarities and searches with typos: their values, over a table and through the index.
\ir helpers.psql
\ir index_scan.psql
\ir fuzzy.psql
SELECT plan(88);

SELECT results_eq($$SELECT gpu_osa_distance(a, b), gpu_osa_distance(a, b, 1) FROM (VALUES
    ('form', 'from'), ('ca', 'abc'), ('', 'ab'), ('éa', 'aé'), ('abcd', 'badc'), (NULL, '')) v (a, b)$$,
    $$VALUES (1, 1), (3, 2), (2, 2), (1, 1), (2, 2), (NULL, NULL)$$, 'a swap is one edit, and nothing is edited twice');
SELECT is(ARRAY[gpu_edit_similarity('abcd', 'abed'), gpu_edit_similarity('', ''), gpu_edit_similarity('', 'a'),
                gpu_edit_similarity('éé', 'éa')], '{0.75, 1, 0, 0.5}', 'similarities');
SELECT is(gpu_fuzzy_find(value, needle)::text, hit, description) FROM (VALUES
    ('bad pasword here', 'password', '(1,5,11)', 'a typo inside a line'),
    ('xyz', 'ab', '(2,,)', 'nothing in common'),
    ('abc', '', '(0,,)', 'an empty needle'),
    ('', 'abc', '(3,,)', 'an empty text'),
    ('ab.ab', 'ab', '(0,1,2)', 'the first of equal parts'),
    ('xbc', 'abc', '(1,2,3)', 'and the shortest'),
    ('éé délai', 'delai', '(1,4,8)', 'positions count characters')) v (value, needle, hit, description);
SELECT throws_ok(query, '22023', 'max_distance must not be negative')
FROM unnest(ARRAY[$$SELECT gpu_fuzzy_match('a', 'b', -1)$$, $$SELECT gpu_osa_distance('a', 'b', -1)$$]) query;
SELECT ok(gpu_fuzzy_match('', 'abc', 2147483647) AND gpu_osa_distance('ab', 'ba', 2147483647) = 1, 'the largest bound');

-- Each measure is kept beside the word. One letter of four is not ASCII.
CREATE TABLE words AS
SELECT id, word, other, plain_edits(word, 'GAéTACA', true) AS osa,
       1 - plain_edits(word, 'GAéTACA', false)::float8 / greatest(length(word), 7) AS similarity,
       plain_find(word, 'GAéTA') AS hit
FROM (SELECT id, translate(word(id), 'C', CASE WHEN id % 2 = 0 THEN 'é' ELSE 'C' END) AS word,
             word(id + 1) AS other FROM generate_series(1, 700) id OFFSET 0) words;
ANALYZE words;

CREATE FUNCTION by_columns(query text) RETURNS text LANGUAGE sql AS $$
    SELECT format(query, 'osa', 'similarity', 'hit', '((hit).distance <= 1)')
$$;
CREATE FUNCTION by_calls(query text) RETURNS text LANGUAGE sql AS $$
    SELECT format(query, 'gpu_osa_distance(word, ''GAéTACA'')', 'gpu_edit_similarity(''GAéTACA'', word)',
                  'gpu_fuzzy_find(word, ''GAéTA'')', 'gpu_fuzzy_match(word, ''GAéTA'', 1)')
$$;

CREATE TABLE queries (query text, use text);
INSERT INTO queries
SELECT 'SELECT id, %2$s FROM words WHERE ' || condition, 'searched' FROM unnest(ARRAY[
    '%2$s >= 0.5', '%2$s > 0.5', '%2$s = 0.5', '%2$s < 0.25', '0.25 >= %2$s', '%2$s BETWEEN 0.4 AND 0.45',
    '%2$s = 1 - 4 / 7::float8', '%2$s > 1 - 4 / 7::float8', '%2$s <= 0.4285714285714', '%2$s >= 0.42857142857143',
    '%2$s > 0.4::real', '%2$s >= (SELECT 0.5)', '%2$s < ''NaN''', '%2$s > ''-Infinity''', '%2$s <= 0',
    'NOT (%2$s > 0.1 OR %1$s < 7)']) condition;
INSERT INTO queries VALUES
    ('SELECT id, %1$s FROM words WHERE %1$s <= 3', 'searched'),
    ('SELECT id, %3$s FROM words WHERE %4$s', 'searched'),
    ('SELECT id FROM words WHERE %4$s AND NOT %1$s > 4', 'searched'),
    ('SELECT id, (%3$s).* FROM words WHERE (%3$s).distance < 2', 'searched'),
    ('SELECT count(*) FROM words WHERE %4$s', 'searched'),
    ('SELECT count(*) FROM words WHERE %2$s > 0.5', 'searched'),
    ('SELECT count(*) FROM words WHERE %2$s >= 0.42857142857143', 'searched'),
    ('SELECT id, %1$s FROM words ORDER BY 2, id LIMIT 9', 'ranked'),
    ('SELECT id, %2$s FROM words ORDER BY 2 DESC NULLS LAST, id LIMIT 9', 'ranked'),
    ('SELECT id, %2$s FROM words ORDER BY 2 DESC, id LIMIT 30', 'ranked'),
    ('SELECT id, %2$s FROM words ORDER BY 2, id LIMIT 600', 'ranked'),
    ('SELECT id FROM words WHERE %2$s < 0.5 AND id %% 50 = 0 ORDER BY %2$s DESC, id LIMIT 9', 'ranked'),
    ('SELECT id, %3$s FROM words ORDER BY (%3$s).distance, id LIMIT 9', 'ranked');

-- What is wrong with the rows that the calls give, or where they ran.
CREATE FUNCTION judged(calls text, plain text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    expected text[] := plain_rows_of(plain);
BEGIN
    PERFORM gpugrep_stats_reset();
    IF rows_of(calls) <> expected OR expected = '{}' THEN
        RETURN format('%s for %s', left(rows_of(calls)::text, 200), left(expected::text, 200));
    END IF;
    RETURN use_of_index(calls) || ' on ' || devices_used()
           || CASE WHEN (SELECT sum(rows) > sum(batches) FROM gpugrep_stats()) THEN '' ELSE ', unbatched' END;
END $$;
SELECT ' on ' || current_setting('gpugrep.device') AS here \gset

SELECT is(judged(by_calls(query), by_columns(query)), 'ordinary' || :'here', by_columns(query)) FROM queries;
SELECT is(judged(calls, plain), 'ordinary' || :'here', calls) FROM (VALUES
    ('SELECT id, gpu_osa_distance(word, other, 6) FROM words',
     'SELECT id, int4smaller(plain_edits(word, other, true), 7) FROM words'),
    ('SELECT id, gpu_fuzzy_find(word, other), gpu_fuzzy_match(word, other, 2) FROM words WHERE id < 200',
     'SELECT id, plain_find(word, other), (plain_find(word, other)).distance <= 2 AS m FROM words WHERE id < 200'),
    ('SELECT id, gpu_fuzzy_find(''TTGATTACA'', other) FROM words', 'SELECT id, plain_find(''TTGATTACA'', other) FROM words'),
    ('SELECT id, h.* FROM words, gpu_fuzzy_find(word, ''GAéTA'') h', 'SELECT id, (hit).* FROM words')) v (calls, plain);

CREATE INDEX ON words USING gpugrep (word);
SET enable_seqscan = off;
SET enable_sort = off;
SELECT is(judged(by_calls(query), by_columns(query)), use || :'here', 'index: ' || by_columns(query)) FROM queries;

RESET enable_seqscan;
CREATE TABLE lexicon AS SELECT id, md5(id::text) AS word FROM generate_series(1, 20000) id;
CREATE INDEX ON lexicon USING gpugrep (word);
ANALYZE lexicon;
SELECT is(use_of_index('SELECT id FROM lexicon WHERE ' || condition), use, 'unasked: ' || condition) FROM (VALUES
    ($$gpu_fuzzy_match(word, 'c4ca4238', 1)$$, 'searched'), ($$gpu_edit_similarity(word, 'c4ca4238') > 0.8$$, 'searched'),
    ($$levenshtein(word, 'c4ca4238') <= 2$$, 'searched'), ($$levenshtein(word, 'c4ca4238') > 2$$, 'ordinary')) v (condition, use);
SET enable_seqscan = off;

-- No integer tells these similarities apart, and the best comes last in the table.
CREATE TABLE genomes (n, word, similarity) AS VALUES
    (1, 'ACGT', 1 - 99996 / 100000::float8),
    (2, repeat('ACGT', 24999) || 'ACG', 1 - 1 / 100000::float8),
    (3, repeat('ACGT', 25000) || 'A', 1 - 1 / 100001::float8);
CREATE INDEX ON genomes USING gpugrep (word);
\set best 'SELECT n, gpu_edit_similarity(word, repeat(''ACGT'', 25000)) FROM genomes ORDER BY 2 DESC LIMIT 3'
SELECT is(use_of_index(:'best'), 'ranked', 'long texts are ranked through the index');
SELECT results_eq(:'best', 'SELECT n, similarity FROM genomes ORDER BY 2 DESC', 'by their exact similarities');
RESET enable_seqscan;
RESET enable_sort;
SELECT results_eq($$SELECT gpu_edit_similarity(repeat('a', kept), repeat('a', total)) FROM (VALUES (1, 23000), (22999, 23000), (7, 22993), (2, 23001)) v (kept, total)$$,
                  $$SELECT 1 - (total - kept)::float8 / total FROM (VALUES (1, 23000), (22999, 23000), (7, 22993), (2, 23001)) v (kept, total)$$,
                  'on both sides of the longest text that an integer stands for');

-- Long texts and needles
CREATE TABLE documents AS
SELECT n, repeat('lorem ipsum é ', n) || 'a pasword' || repeat('.', n) AS body FROM unnest('{0, 80, 9000}'::integer[]) n;
SELECT results_eq($$SELECT (gpu_fuzzy_find(body, 'password')).*, gpu_fuzzy_match(body, 'password', 1),
                           gpu_fuzzy_match(body, 'password', 0) FROM documents$$,
                  'SELECT 1, 14 * n + 3, 14 * n + 9, true, false FROM documents', 'long texts');
SELECT is(gpu_fuzzy_find(repeat('-', 3000) || overlay(needle PLACING '' FROM 900 FOR 2) || '---', needle)::text,
          '(2,3001,5558)', 'a long needle')
FROM (SELECT string_agg(md5(n::text), '') AS needle FROM generate_series(1, 80) n) needles;

SET gpugrep.max_cells = 1000;
SELECT throws_ok(format('SELECT %s FROM documents', call), '54000', 'the text and the needle are too long for gpugrep.max_cells')
FROM unnest(ARRAY[$$gpu_fuzzy_find(body, 'password')$$, $$(gpu_fuzzy_find(body, 'password')).distance$$,
                  $$gpu_fuzzy_match(body, 'zzzzzzzz', 1)$$]) call;
SELECT results_eq($$SELECT CASE WHEN n = 0 THEN gpu_fuzzy_match(body, 'password', 1) END FROM documents$$,
                  'VALUES (true), (NULL), (NULL)', 'but not for a row that is never reached');
RESET gpugrep.max_cells;

SET statement_timeout = '300ms';
SELECT is_cancelled($$SELECT gpu_fuzzy_find(repeat('abc', 1000000), repeat('acb', 100000))$$, 'a long search');
RESET statement_timeout;

SELECT * FROM finish();
