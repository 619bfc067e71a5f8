-- Swaps, similarities, nearest parts and levenshtein count the characters of any encoding.
\ir ../helpers.psql
\ir ../chance.psql
CREATE EXTENSION fuzzystrmatch SCHEMA test;
\ir ../fuzzy.psql
SELECT plan(6);

-- The letters outside ASCII are in every encoding that is tested. In SQL_ASCII each is two.
CREATE TABLE words AS
SELECT id, string_agg(pick('{a, b, é, É, ×, °}'), '') AS word
FROM generate_series(1, 60) id, generate_series(0, id % 7) GROUP BY id;
CREATE TABLE pairs AS
SELECT a.word, b.word AS other, plain_edits(a.word, b.word, false) AS edits,
       plain_edits(a.word, b.word, true) AS osa, plain_find(a.word, b.word) AS hit
FROM words a, words b WHERE b.id IN (2, 5, 13) ORDER BY b.id;

SELECT gpugrep_stats_reset() \gset
SET gpugrep.enable_operators = on;

-- The other text as a column, and then as a constant.
SELECT is_empty(format('SELECT * FROM pairs WHERE ' || wrong, 'other')
                || string_agg(format(' UNION ALL SELECT * FROM pairs WHERE other = %1$s AND ' || wrong,
                                     quote_literal(other)), ''), description)
FROM (SELECT DISTINCT other FROM pairs) others, (VALUES
    ('gpu_osa_distance(word, %1$s) <> osa', 'swaps'),
    ('gpu_edit_similarity(word, %1$s) <> 1 - edits::float8 / greatest(length(word), length(other))', 'similarities'),
    ('levenshtein(word, %1$s) <> edits', 'levenshtein'),
    ('gpu_fuzzy_find(word, %1$s)::text <> hit::text', 'nearest parts'),
    ('gpu_fuzzy_match(word, %1$s, 1) <> ((hit).distance <= 1)', 'matches')) checks (wrong, description)
GROUP BY wrong, description;
SELECT is(devices_used(), current_setting('gpugrep.device'), 'all on the chosen device');

SELECT * FROM finish();
