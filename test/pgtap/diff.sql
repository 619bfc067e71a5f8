-- The diff functions and gpu_edit_distance: formats, shapes, batching, errors and limits.
\ir helpers.psql
SELECT plan(56);

SELECT is(gpu_diff_stats(E'a\nb\n', E'b\na\n')::text, '(1,1)', 'the order of lines counts');
SELECT is(gpu_diff_stats(E'a\r\n', E'a\n')::text, '(1,1)', 'so do their endings');
SELECT is(gpu_diff_stats(E'a\r\n', E'a\n', flags => 'Z')::text, '(0,0)', 'unless Z ignores them');
SELECT is(gpu_diff_stats('a', 'a b c', 'Word')::text, '(4,0)', 'a unit may be in any case');
SELECT is(gpu_edit_distance('kitten', 'sitting'), 3, 'an edit distance');
SELECT is(gpu_edit_distance(repeat('ab', 500), repeat('ba', 500)), 2, 'of long texts');
SELECT is(gpu_edit_distance('한글', '한국어'), 2, 'in characters of three bytes');
SELECT is(gpu_edit_distance('한글🙂', '한국🙃'), 2, 'and of four');
SELECT is(gpu_edit_distance('abc', '', 2147483647), 3, 'with the largest maximum');

SELECT is(gpu_diff_unified(replace(old, '|', E'\n'), replace(new, '|', E'\n'), context, '', 'a', 'b'),
          replace('--- a|+++ b|' || hunks, '|', E'\n'), 'unified: ' || what)
FROM (VALUES
    ('from nothing', '', 'x|', 3, '@@ -0,0 +1 @@|+x|'),
    ('to nothing', 'x|y|', '', 3, '@@ -1,2 +0,0 @@|-x|-y|'),
    ('no context', '1|2|3|', '1|3|4|', 0, '@@ -2 +1,0 @@|-2|@@ -3,0 +3 @@|+4|'),
    ('contexts that touch', 'a|1|2|b|', '1|2|', 1, '@@ -1,4 +1,2 @@|-a| 1| 2|-b|'),
    ('contexts that do not', 'a|1|2|3|b|', '1|2|3|', 1, '@@ -1,2 +1 @@|-a| 1|@@ -4,2 +3 @@| 3|-b|'),
    ('all the context', 'a|1|b|', '1|', 2147483647, '@@ -1,3 +1 @@|-a| 1|-b|'),
    ('no final newline', 'a', 'a|b', 3,
     '@@ -1 +1,2 @@|-a|\ No newline at end of file|+a|+b|\ No newline at end of file|')
) v(what, old, new, context, hunks);
SELECT is(gpu_diff_unified('a', 'A', flags => 'i'), '', 'unified: equal texts');

SELECT is(num_nonnulls(gpu_diff_stats('a', NULL), gpu_diff_unified('a', 'b', NULL),
                       gpu_edit_distance('a', 'b', NULL)), 0, 'a NULL argument gives NULL');
SELECT is_empty($$SELECT gpu_diff(NULL::text, 'a')$$, 'or no rows');
SELECT results_eq(
    $$SELECT ord::integer, op, content FROM gpu_diff('[5:8]={a,NULL,c,d}', '{a,b,NULL,""}'::text[])$$,
    $$VALUES (1, '=', 'a'), (4, '-', 'd')$$, 'NULL elements keep their place');

CREATE TABLE "Odd Names" (t text, gone integer, d varchar, op char(2));
ALTER TABLE "Odd Names" DROP gone;
INSERT INTO "Odd Names" VALUES ('a', 'b', 'c'), (NULL, 'b', 'c');
SELECT results_eq($$SELECT item::text, op, content FROM gpu_diff(NULL::"Odd Names", 't', 'd')$$,
                  $$VALUES ('(a,b,"c ")', '-', 'a'), ('(a,b,"c ")', '+', 'b')$$,
                  'the table shape takes any names');
SELECT is_empty($$SELECT gpu_diff(NULL::"Odd Names", 't', 'd', NULL)$$, 'and a NULL unit');

-- Row n differs in n % 7 lines, by one character each.
CREATE TABLE revisions AS
SELECT n, repeat(E'kept\n', n % 50) || repeat(E'x\n', n % 7) AS old,
       repeat(E'kept\n', n % 50) || repeat(E'y\n', n % 7) AS new
FROM generate_series(1, 300) n;
ANALYZE revisions;

CREATE FUNCTION all_batched(condition text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    matches integer;
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE 'SELECT count(*) FROM revisions WHERE ' || condition INTO matches;
    RETURN NEXT is(matches, 300, condition);
    RETURN NEXT ok(sum(rows) > 10 * sum(batches) AND devices_used() = current_setting('gpugrep.device'),
                   'in batches on the chosen device') FROM gpugrep_stats;
END $$;

SELECT all_batched('(gpu_diff_stats(old, new)).added = n % 7');
SELECT all_batched($$(gpu_diff_stats(E'kept\n', new)).removed = (n % 50 = 0)::integer$$);
SELECT all_batched($$regexp_count(gpu_diff_unified(old, new), '\+y') = n % 7$$);
SELECT all_batched('gpu_edit_distance(old, new, 3) = least(n % 7, 4)');
SELECT all_batched($$gpu_edit_distance(new, E'\n') = abs(length(new) - 1)$$);

SELECT throws_ok(query, state, message, message) FROM (VALUES
    ($$SELECT gpu_diff('a', 'b', 'lines')$$, '22023', 'unknown diff unit "lines"'),
    ($$SELECT gpu_diff_stats('a', 'b', flags => 'iz')$$, '22023', 'unknown diff flag "z"'),
    ($$SELECT gpu_diff_unified('a', 'a', flags => 'é')$$, '22023', 'unknown diff flag "é"'),
    ($$SELECT gpu_diff('a', 'b', 'word', 'wZ')$$, '22023', 'diff flag "Z" needs the unit "line"'),
    ($$SELECT gpu_diff_unified('a', 'b', -1)$$, '22023', 'context must not be negative'),
    ($$SELECT gpu_edit_distance('a', 'b', -1)$$, '22023', 'max_distance must not be negative'),
    ($$SELECT gpu_diff_unified('a', 'b', new_label => E'b\n@@')$$, '22023',
     'new_label must not contain a newline or a carriage return'),
    ($$SELECT gpu_diff(ARRAY['a'], ARRAY['a', 'b'])$$, '2202E',
     'the arrays must have the same length, not 1 and 2'),
    ($$SELECT gpu_diff(ARRAY['a'], ARRAY[['a']])$$, '2202E',
     'the array must have one dimension, not 2'),
    ($$SELECT gpu_diff(NULL::revisions, 'old', 'n')$$, '42804',
     'column "n" of relation "revisions" has type integer, not text')
) v(query, state, message);

-- 8 tokens, of which a diff changes 4, and an edit distance 2.
SET gpugrep.max_cells = 32;
SELECT is(gpu_diff_stats('abcd', 'axcy', 'char')::text, '(2,2)', 'work up to max_cells is done');
SET gpugrep.max_cells = 15;
SELECT throws_ok(query, '54000', 'the texts differ too much for gpugrep.max_cells', query) FROM (VALUES
    ($$SELECT gpu_diff_stats('abcd', 'axcy', 'char')$$),
    ($$SELECT gpu_diff('abcd', 'badc', 'char')$$),
    ($$SELECT gpu_diff_unified(old, new) FROM revisions$$),
    ($$SELECT gpu_edit_distance('abcd', 'axcy')$$),
    ($$SELECT gpu_edit_distance('abcd', 'axcy', 5)$$)
) v(query);
SELECT is(gpu_edit_distance('abcd', 'axcy', 1), 2, 'max_distance keeps the work within it');
SELECT lives_ok($$SELECT gpu_diff_stats(old, new), gpu_edit_distance(old, new) FROM revisions LIMIT 1$$,
                'a row that is never reached raises nothing');

SET gpugrep.max_cells = 1e18;
CREATE TABLE endless AS
SELECT string_agg(md5(n::text), E'\n') AS old, string_agg(md5((-n)::text), E'\n') AS new
FROM generate_series(1, 60000) n;

-- The second pair would take minutes, if it were compared because its neighbours are.
CREATE TABLE mixed AS
SELECT 1 AS id, 'ab' AS old, 'b' AS new UNION ALL
SELECT 2, repeat(old, 2), repeat(new, 4) FROM endless UNION ALL
SELECT 3, repeat('A', 400000), repeat('a', 100000) UNION ALL
SELECT 4, repeat('a', 400000), repeat('a', 100000);
SET gpugrep.batch_size = '32MB';
SET statement_timeout = '30s';
SELECT results_eq($$SELECT CASE WHEN id IN (1, 4) THEN gpu_edit_distance(old, new) END,
                           CASE WHEN id <> 2 THEN (gpu_diff_stats(old, new, 'char', 'i')).removed END
                    FROM mixed$$,
                  'VALUES (1, 1), (NULL, NULL), (NULL, 300000), (300000, 300000)',
                  'a large pair is compared only if it is reached');
SELECT results_eq($$SELECT op, count(*) FROM mixed, gpu_diff(old, new, 'char', 'i')
                    WHERE id = 3 GROUP BY op ORDER BY 2$$,
                  $$VALUES ('=', 100000::bigint), ('-', 300000)$$, 'and then has its whole script');
SELECT is(sum(gpu_edit_distance((SELECT old FROM endless), word, 3)), 4 * 50000::bigint,
          'max_distance spares reading a long text for each short one')
FROM (SELECT n::text FROM generate_series(1, 50000) n OFFSET 0) words (word);
RESET statement_timeout;
RESET gpugrep.batch_size;

SET statement_timeout = '200ms';
SELECT is_cancelled($$SELECT gpu_diff(old, new, 'char') FROM endless$$, 'a diff');
SELECT is_cancelled($$SELECT gpu_diff_stats(old, new, 'char') FROM endless$$, 'its length');
SELECT is_cancelled('SELECT gpu_edit_distance(old, new) FROM endless', 'an edit distance');
RESET statement_timeout;

SELECT * FROM finish();
