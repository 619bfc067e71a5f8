-- The indexes of release.psql must serve every search as they are.
\ir ../pgtap/helpers.psql
\ir ../pgtap/index.psql
\ir ../pgtap/index_scan.psql
SELECT plan(13);

CREATE FUNCTION format_of(index regclass) RETURNS integer LANGUAGE sql AS $$
    SELECT get_byte(pg_read_binary_file(pg_relation_filepath(index), 36, 1), 0)
$$;

CHECKPOINT;
SELECT is(format_of('words_word_idx'), 1, 'the release made an index of version 1');
SELECT indexed($$SELECT id FROM words WHERE word ~ 'GA.T'$$, 'a regex');
SELECT all_agree('the other families');
SELECT all_agree('an expression', value => 'upper(lower)');
SELECT all_agree('a partial index', 'words WHERE id % 2 = 0', 'part');
SELECT gives('ranked, on none', $$SELECT id FROM only_nulls ORDER BY gpu_sw_score(word, 'A'), id LIMIT 2$$,
             'an index without a row');
SELECT ranked($$SELECT k, id FROM generate_series(1, 3) k, LATERAL (
                    SELECT id FROM words ORDER BY gpu_edit_distance(word, repeat('A', k)) DESC, id LIMIT k * 12) best$$,
              'a rescan finds the NULLs again');

INSERT INTO words SELECT id, word(id) FROM generate_series(1000, 1300) id;
SELECT all_agree('inserts, with NULLs');
UPDATE words SET edits = edits + 1 WHERE word IS NULL;
UPDATE words SET edits = edits + 1 WHERE word IS NULL AND id % 2 = 0;
SELECT all_agree('HOT updates of NULL rows');
UPDATE words SET word = CASE WHEN word IS NULL THEN 'GATTAC' END WHERE id % 74 < 2;
VACUUM words;
SELECT all_agree('VACUUM');
CHECKPOINT;
SELECT is(format_of('words_word_idx'), 1, 'the index keeps its version');

REINDEX TABLE words;
CHECKPOINT;
SELECT is(format_of('words_word_idx'), 2, 'until it is rebuilt');
SELECT all_agree('and then has its NULLs');

SELECT * FROM finish();
