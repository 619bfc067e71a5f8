-- Edit distances and alignment scores through the index, as conditions and as the best k.
\ir helpers.psql
\ir index_scan.psql
SELECT plan(105);

CALL create_words('words', 1200);
\set distance 'gpu_edit_distance(word, ''GATTACA'')'
\set score 'gpu_sw_score(word, ''GATTACA'')'

-- Conditions
SELECT searched(format('SELECT id, %1$s FROM words WHERE ' || condition, call))
FROM (VALUES (:'distance'), (:'score')) calls (call),
     unnest(ARRAY['%1$s < 4', '%1$s <= 4', '%1$s = 4', '%1$s >= 7', '%1$s > 7', '4 > %1$s', '7 <= %1$s']) condition;
SELECT searched('SELECT id FROM words WHERE ' || format(condition, :'distance')) FROM unnest(ARRAY[
    '4 >= %s', '4 = %s', '7 < %s', '%s BETWEEN 3 AND 4', '%s <> 5', '%s IN (2, 3)', '%s + 1 < 5', '%s IS NULL',
    '%s < 4::smallint', '4::bigint > %s', '%s < 3.5', '%s < (SELECT 4)', 'NOT %s > 3',
    '%s <= 2147483647', '%s < 9223372036854775807', '%s > -2147483648', '%s >= -9223372036854775808',
    '%s < 4 AND id %% 2 = 0']) condition;
SELECT gives('searched, no rows', 'SELECT id FROM words WHERE ' || format(condition, :'distance')) FROM unnest(ARRAY[
    '%s < 0', '%s > 2147483647', '%s >= 4294967299', '%s = 4294967299', '%s <= -2147483648',
    '%s < -9223372036854775808', '%s < (SELECT NULL::integer)', '%1$s < 3 AND %1$s > 5']) condition;
SELECT searched(query) FROM (VALUES
    ($$SELECT id FROM words WHERE gpu_edit_distance('GATTACA', word) < 4$$),
    ($$SELECT id FROM words WHERE gpu_sw_score('GATTACA', word) > 8$$),
    ($$SELECT id, gpu_edit_distance(word, 'GATTACA', 3) FROM words WHERE gpu_edit_distance(word, 'GATTACA', 3) <= 3$$),
    ($$SELECT id FROM words WHERE gpu_edit_distance(word, 'GATTACA', 3) = 4$$),
    ($$SELECT id FROM words WHERE gpu_edit_distance(word, '') = 0$$),
    ($$SELECT id FROM words WHERE gpu_sw_score(word, 'GATTACA', 'blosum62', 5) > 22$$),
    ($$SELECT id FROM words WHERE gpu_edit_distance(word, 'GATTACA') < id / 200$$),
    ($$SELECT id FROM words WHERE gpu_edit_distance(word, 'GATTACA') < 5 AND gpu_sw_score(word, 'TAC') = 6$$),
    ($$SELECT count(*) FROM words WHERE gpu_edit_distance(word, 'GATTACA') < 5$$),
    ($$SELECT min(gpu_edit_distance(word, 'GATTACA')), count(*) FROM words$$),
    ($$SELECT id, gpu_sw_score(word, 'GATTACA') FROM words$$)) queries (query);

-- Best k
SELECT ranked(format('SELECT id, %1$s FROM words ORDER BY %1$s %2$s, id LIMIT 45', call, direction))
FROM (VALUES (:'distance'), (:'score')) calls (call),
     unnest(ARRAY['ASC', 'DESC', 'NULLS FIRST', 'DESC NULLS LAST']) direction;
SELECT ranked(format(query, :'distance')) FROM (VALUES
    ($$SELECT %s FROM words ORDER BY 1 LIMIT 5$$),
    ($$SELECT %s FROM words ORDER BY 1 DESC LIMIT 50$$),
    ($$SELECT %s FROM words ORDER BY 1 LIMIT 2000$$),
    ($$SELECT %s FROM words ORDER BY 1 LIMIT 5 OFFSET 700$$),
    ($$SELECT %s FROM words ORDER BY 1 LIMIT 9223372036854775807$$),
    ($$SELECT %s FROM words ORDER BY 1 LIMIT (SELECT 400)$$),
    ($$SELECT id FROM words ORDER BY %s, word DESC, id DESC LIMIT 70$$),
    ($$SELECT id FROM (SELECT id FROM words ORDER BY %s FETCH FIRST 20 ROWS WITH TIES) best ORDER BY id$$),
    ($$SELECT id FROM words WHERE %1$s > 4 ORDER BY %1$s, id LIMIT 5$$),
    ($$SELECT id FROM words WHERE %1$s BETWEEN 2 AND 3 ORDER BY %1$s DESC, id LIMIT 500$$),
    ($$SELECT id FROM words WHERE length(word) + 0 < 2 ORDER BY %s, id LIMIT 1$$),
    ($$SELECT id FROM words WHERE word IS NULL ORDER BY %s, id LIMIT 3$$),
    ($$SELECT id FROM words WHERE word IS NOT NULL ORDER BY %s DESC, id LIMIT 3$$),
    ($$SELECT id, gpu_sw_score(word, 'TAC'), gpu_sw_align(word, 'TAC'), gpu_diff_stats(word, 'TAC', 'char')
       FROM words WHERE gpu_regex_match(word, '^[AG]') ORDER BY %s, id LIMIT 9$$),
    ($$SELECT min(%1$s), max(%1$s) FROM words$$),
    ($$SELECT ctid AS place, words::text FROM words ORDER BY %s, id LIMIT 5$$),
    ($$SELECT id, rank() OVER (ORDER BY %s) FROM words ORDER BY 2, 1 LIMIT 15$$),
    ($$SELECT DISTINCT %s FROM words ORDER BY 1 LIMIT 3$$),
    ($$SELECT %s, count(*) FROM words GROUP BY 1 ORDER BY 1 LIMIT 3$$),
    ($$SELECT id FROM words ORDER BY gpu_edit_distance('GATTACA', word), id LIMIT 5$$),
    ($$SELECT id FROM words ORDER BY gpu_edit_distance(word, 'GATTACA', 2), id LIMIT 30$$),
    ($$SELECT id FROM words ORDER BY gpu_sw_score('GATTACA', word) DESC NULLS LAST, id LIMIT 5$$)) queries (query);

-- Where the query comes from
CREATE TABLE probes AS SELECT * FROM (VALUES (1, 'GATTACA'), (2, NULL), (3, ''), (4, 'CCCGGG'), (5, 'GATTACA')) v (n, probe);
ANALYZE probes;
SELECT ranked(query) FROM (VALUES
    ($$SELECT id FROM words ORDER BY gpu_edit_distance(word, (SELECT probe FROM probes WHERE n = 4)), id LIMIT 5$$),
    ($$SELECT n, id, d FROM probes, LATERAL (SELECT id, gpu_edit_distance(word, probe) d FROM words ORDER BY 2, 1 LIMIT 3) best
       ORDER BY n, id$$),
    ($$SELECT n, id, s FROM probes, LATERAL (SELECT id, gpu_sw_score(word, probe) s FROM words ORDER BY 2 DESC, 1 LIMIT 35) best
       ORDER BY n, id$$),
    ($$SELECT n, (SELECT id FROM words ORDER BY gpu_edit_distance(word, probe, n), id LIMIT 1) FROM probes ORDER BY n$$)
    ) queries (query);
SELECT searched(query) FROM (VALUES
    ($$SELECT n, id FROM probes JOIN words ON gpu_edit_distance(word, probe) <= 2$$),
    ($$SELECT n, id FROM probes LEFT JOIN words ON gpu_edit_distance(probe, word, 2) < n AND n < 4$$),
    ($$SELECT n, id, gpu_sw_score(word, probe) FROM probes JOIN words ON gpu_sw_score(word, probe) >= 9$$),
    ($$SELECT n FROM probes WHERE EXISTS (SELECT FROM words WHERE gpu_edit_distance(word, probe) = 0)$$),
    ($$SELECT n FROM probes WHERE NOT EXISTS (SELECT FROM words WHERE gpu_edit_distance(word, probe) = 0)$$),
    ($$SELECT n, (SELECT count(*) FROM words WHERE gpu_edit_distance(word, probe) < n) FROM probes$$)) queries (query);
SELECT gives('ranked, on none', format('SELECT id FROM words ORDER BY %s, id LIMIT 40', call))
FROM unnest(ARRAY['gpu_sw_score(word, NULL) DESC', 'gpu_edit_distance(word, (SELECT NULL))']) call;
SELECT gives('searched, no rows', $$SELECT id FROM words WHERE gpu_sw_score(word, NULL) > 0$$);

SELECT is(use_of_index(format('SELECT id FROM words ORDER BY %s LIMIT 5', :'distance')), 'ranked',
          'the planner chooses it unasked');
SET enable_indexscan = off;
SELECT is(use_of_index(format('SELECT id FROM words ORDER BY %s LIMIT 5', :'distance')), 'ordinary',
          'unless index scans are off');
RESET enable_indexscan;

SET plan_cache_mode = force_generic_plan;
PREPARE nearest (text, integer, integer) AS
SELECT id FROM words WHERE gpu_edit_distance(word, $1) >= $2 ORDER BY gpu_edit_distance(word, $1), id LIMIT $3;
SET enable_seqscan = off;
SET enable_sort = off;
SELECT is(use_of_index($$EXECUTE nearest ('A', 0, 1)$$), 'ranked', 'a generic plan');
SELECT is(rows_of(format('EXECUTE nearest (%L, %L, %L) -- ORDER BY', probe, low, k)),
          plain_rows_of(format('SELECT id FROM words WHERE gpu_edit_distance(word, %1$L) >= %2$L
                                ORDER BY gpu_edit_distance(word, %1$L), id LIMIT %3$L', probe, low, k)),
          format('takes %L, %L and %L', probe, low, k))
FROM (VALUES ('GATTACA', 0, 3), ('CCC', 2, 500), (NULL, 0, 3), ('CCC', NULL, 3), ('T', 9, NULL)) v (probe, low, k);
RESET plan_cache_mode;

BEGIN;
DECLARE best SCROLL CURSOR FOR SELECT id, :distance FROM words ORDER BY 2, 1 LIMIT 300;
DECLARE kept CURSOR WITH HOLD FOR SELECT :distance FROM words ORDER BY 1 LIMIT 300;
DECLARE near NO SCROLL CURSOR FOR SELECT id FROM words WHERE :distance < 4;
CREATE FUNCTION fetched(command text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[] := '{}';
    r record;
BEGIN
    FOR r IN EXECUTE command LOOP
        result := result || r::text;
    END LOOP;
    RETURN result;
END $$;
SELECT plain_rows_of(format('SELECT id, %s FROM words ORDER BY 2, 1 LIMIT 300', :'distance')) AS expected \gset
SELECT is(fetched('FETCH 200 best') || fetched('FETCH ABSOLUTE 1 best') || fetched('FETCH LAST best'),
          e[:200] || e[1] || e[300], 'a cursor goes to and fro') FROM CAST(:'expected' AS text[]) e;
SELECT fetched('FETCH 7 kept') AS before \gset
MOVE 2 near;
FETCH near \gset
UPDATE words SET edits = 1 WHERE CURRENT OF near;
SELECT is(array_agg(id), ARRAY[:id], 'WHERE CURRENT OF finds the row') FROM words WHERE edits = 1;
COMMIT;
SELECT is(:'before'::text[] || fetched('FETCH ALL kept'),
          plain_rows_of(format('SELECT %s FROM words ORDER BY 1 LIMIT 300', :'distance')), 'a cursor outlives its transaction');
CLOSE kept;

SELECT * FROM finish();
