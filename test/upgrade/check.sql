-- The indexes of release.psql must serve every search as they are.
\ir ../pgtap/helpers.psql
\ir ../pgtap/index.psql
\ir ../pgtap/index_scan.psql
SELECT plan(21);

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

\set half '$$SELECT count(*) FROM wide WHERE line ~ ''^[0-7]''$$'
\set needles '$$SELECT id FROM wide WHERE line ~ concat_ws(''|'', md5(''1''), md5(''14001''), md5(''29001''))$$'
SELECT indexed(:needles, 'a literal, with no summaries');
SELECT is(fetches_of(:half), 'many', 'a count, with dead rows that nothing marks');
INSERT INTO wide SELECT id, wide_line(id) FROM generate_series(16001, 31000) id;
SELECT indexed(:needles, 'inserts fill a segment and start another');
DELETE FROM wide WHERE id % 3 = 0 AND id < 5000 OR id % 100 = 7;
VACUUM wide;
INSERT INTO wide SELECT id, wide_line(id) FROM generate_series(31001, 32000) id;
SELECT indexed(:needles, 'and reuse pages');
SELECT is(fetches_of(:half), 'many', 'a count still fetches');
CHECKPOINT;
SELECT is(ARRAY(SELECT get_byte(lower, 0) + 256 * get_byte(lower, 1)
                FROM unnest('{0, 1, 257, 513}'::integer[]) block,
                     pg_read_binary_file(pg_relation_filepath('wide_line_idx'), block * 8192 + 12, 2) lower),
          '{48, 1064, 1064, 1064}', 'the metapage and the segments'' pages, old and new, have version 1''s sizes');
REINDEX TABLE wide;
VACUUM wide;
SELECT indexed(:needles, 'rebuilt, it has the same rows');
SELECT is(fetches_of(:half), 'no', 'and a count fetches none');

REINDEX TABLE words;
CHECKPOINT;
SELECT is(format_of('words_word_idx'), 2, 'until it is rebuilt');
SELECT all_agree('and then has its NULLs');

SELECT * FROM finish();
