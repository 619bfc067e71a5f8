-- Runs in a restored copy of objects.psql's database.
SET check_function_bodies = off; -- the helpers do not have the extension on their path
\ir ../pgtap/helpers.psql
SELECT plan(19);
SET search_path = test, public, "Text Search";

SELECT set_eq('TABLE ' || name, ARRAY[10, 12, 14, 16, 18], 'the view ' || name)
FROM unnest(ARRAY['by_value', 'by_operator', 'by_table', 'kept']) name;
SET enable_indexscan = off;
SET enable_bitmapscan = off;
SELECT batched('TABLE by_value', 'a view is still batched');
RESET enable_indexscan;
RESET enable_bitmapscan;
SELECT is((alignment).cigar, '1=1X4=', 'a view with a column of a gpugrep type')
FROM alignments WHERE id = 1;
SELECT set_eq('SELECT op || content FROM edits WHERE id = 9', ARRAY['=Failed', '= ', '-9', '+7'],
              'a view with a lateral call');

INSERT INTO notes VALUES (1001, 'Failed 1099');
SELECT results_eq('SELECT failed, rules::text, score, change::text FROM notes
                   WHERE id IN (7, 8, 1001) ORDER BY id',
                  $$VALUES (true, '{2}', 12, '(0,0)'), (false, '{1}', 0, '(2,2)'),
                           (true, '{3}', 12, '(1,1)')$$,
                  'generated columns, in old rows and a new one');
SELECT throws_ok($$INSERT INTO notes VALUES (0, 'ok ')$$, '23514', NULL, 'a check constraint');

CREATE FUNCTION index_finds(index text, condition text, oracle text) RETURNS SETOF text
LANGUAGE sql SET enable_seqscan = off AS $$
    SELECT ok(jsonb_path_exists(plan_of('SELECT id FROM notes WHERE ' || condition),
                                '$.** ? (@."Index Name" == $name)', jsonb_build_object('name', index)),
              'the index ' || index || ' is used')
    UNION ALL
    SELECT bag_eq('SELECT id FROM notes WHERE ' || condition, 'SELECT id FROM notes WHERE ' || oracle,
                  'and finds the right rows')
$$;
ANALYZE notes;
SELECT index_finds('partial', $$gpu_regex_match(line, '99$')$$, $$right(line, 2) = '99'$$);
SELECT index_finds('expression', $$gpu_edit_distance(line, 'ok 1000') = 0$$, 'id = 1000');
SELECT index_finds('packed', $$gpu_regex_match(upper(line), '^OK \s 1 .. 0 $', 'x')$$, 'id = 1000');
SELECT index_finds('named_class', $$upper(line) COLLATE "C" ~ 'D 7$' AND line ~@ '{^f, i}'$$, 'id = 7');
SET enable_seqscan = off;
SELECT matches(plan_of('TABLE ' || name)::text, '"Index Name": "plain"', name || ' uses the gpugrep index')
FROM unnest(ARRAY['by_value', 'by_operator']) name;

SELECT * FROM finish();
