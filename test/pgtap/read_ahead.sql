-- The node reads ahead of the row that it returns. No error or side effect may reveal that.
\ir helpers.psql
SELECT plan(26);
CALL create_logs('logs', 2000);
CALL create_logs('few', 40);

SELECT batched($$SELECT id FROM logs WHERE 100 / (id - 9) < 0 AND gpu_regex_match(line, 'for')
                 LIMIT 2$$, 'LIMIT stops before a row whose other condition fails');
SELECT batched($$SELECT 100 / (id - 9) FROM logs WHERE gpu_regex_match(line, 'for') LIMIT 2$$,
               'or whose select list fails');
SELECT agrees($$SELECT id FROM few WHERE gpu_regex_match(line || 100 / (id - 9), 'for') LIMIT 2$$,
              'or whose value fails');
SELECT agrees($$SELECT id FROM few WHERE gpu_regex_match(line, CASE id WHEN 9 THEN '(' ELSE 'for' END)
                LIMIT 2$$, 'or whose pattern is bad');
SELECT batched($$SELECT 1 WHERE EXISTS
                 (SELECT FROM logs WHERE 100 / (id - 9) < 0 AND gpu_regex_match(line, 'for'))$$,
               'so does EXISTS');
SELECT throws_ok($$SELECT id FROM logs WHERE 100 / (id - 9) < 0 AND gpu_regex_match(line, 'for')$$,
                 '22012', NULL, 'without LIMIT the error comes');
SELECT batched($$SELECT count(*) FROM logs WHERE gpu_regex_match(line, 'key')
                 AND 100 / (id - 9) + id + id + id > 0$$, 'a call guards a dearer condition');

SELECT batched($$SELECT id FROM logs WHERE gpu_regex_match(line, 'for') LIMIT 10$$, 'LIMIT 10');
SELECT cmp_ok(sum(rows), '<', 500::numeric, 'reads a small part of the table') FROM gpugrep_stats;

SELECT batched($$SELECT id FROM logs WHERE CASE WHEN id < 0 THEN gpu_regex_match(line, '(')
                                                ELSE gpu_regex_match(line, 'key') END$$,
               'CASE guards a bad pattern');
SELECT batched($$SELECT id FROM logs
                 WHERE gpu_regex_match(source, '.') OR gpu_regex_match(line, 'x', 'z')$$,
               'OR guards a bad flag');
SELECT batched($$SELECT id, CASE WHEN id < 0 THEN gpu_regex_match(line, (1 / (SELECT 0))::text) END
                 FROM logs WHERE gpu_regex_match(line, 'key')$$, 'CASE guards a failing argument');
SELECT agrees($$SELECT bool_or(gpu_regex_match(line, '(')) FILTER (WHERE id < 0) FROM logs
                WHERE gpu_regex_match(line, 'key')$$, 'FILTER guards a bad pattern');
SELECT is_empty($$SELECT id FROM logs WHERE gpu_regex_match(line, 'absent')
                  AND gpu_regex_match(line, '(')$$, 'an earlier condition guards a bad pattern');
SELECT is_empty($$SELECT id FROM logs WHERE line IS NULL AND gpu_regex_match(line, '(')$$,
                'a NULL value never compiles the pattern');
SELECT is_empty($$SELECT id FROM logs WHERE NOT gpu_regex_match(line, (SELECT NULL::text))$$,
                'a NULL pattern gives NULL');
SELECT throws_ok($$SELECT id FROM logs WHERE id < 1999 OR gpu_regex_match(line, '(')$$,
                 '2201B', NULL, 'a bad pattern that is reached raises its error');

SET enable_hashagg = off;
SELECT lives_ok($$DO 'DECLARE r record; BEGIN
    SELECT id, sum(CASE WHEN gpu_regex_match(line, ''.'') THEN 100 / (id - 2) END) INTO r
    FROM few GROUP BY id ORDER BY id; END'$$, 'a sorted aggregate whose client takes one group');
SELECT batched($$SELECT source, count(*) FILTER (WHERE gpu_regex_match(line, 'key')) FROM logs GROUP BY 1$$,
               'a bare search in a sorted aggregate');
RESET enable_hashagg;

ALTER TABLE few ADD PRIMARY KEY (id);
SELECT count(set_config('enable_' || method, 'off', false))
FROM unnest('{hashjoin, mergejoin, indexscan, bitmapscan, material}'::text[]) method \gset
SELECT agrees($$SELECT count(*) FROM (SELECT * FROM logs WHERE id <= 2 OFFSET 0) a JOIN few b
                ON a.id = b.id AND gpu_regex_match(a.line || b.source, 'for')
                WHERE 100 / (b.id - 3) <> 0$$, 'a nested loop that stops at its one match');

-- Counts its calls.
CREATE SEQUENCE ticks;
CREATE FUNCTION ticks_of(query text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('ticks', 1);
    EXECUTE query;
    RETURN currval('ticks') - 1;
END $$;

SELECT is(ticks_of(query), ticks_of(replace(query, 'gpu_regex_match', 'regexp_like')),
          'nothing volatile runs ahead: ' || place)
FROM (VALUES
    ('a condition', $$SELECT FROM logs WHERE nextval('ticks') > 0
                      AND (gpu_regex_match(line, 'key') OR id + id < 0) LIMIT 3$$),
    ('the select list', $$SELECT nextval('ticks') FROM logs
                          WHERE gpu_regex_match(line, 'key') LIMIT 3$$),
    ('a value', $$SELECT FROM logs WHERE gpu_regex_match(line || nextval('ticks'), 'key') LIMIT 3$$),
    ('a pattern', $$SELECT FROM logs WHERE gpu_regex_match(line, 'key|x' || nextval('ticks'))
                    LIMIT 3$$)) cases(place, query);

SELECT is(ticks_of($$SELECT (SELECT nextval('ticks') WHERE id > 0) FROM logs
                     ORDER BY gpu_edit_distance(line, 'key') LIMIT 2$$),
          (SELECT count(*) FROM logs), 'rows that cannot be the best still run a volatile subquery');

SELECT setval('ticks', 1) \gset
SELECT is(count(*) FILTER (WHERE id + 1 <> tick), 0::bigint,
          'under an aggregate, volatile expressions still run in step')
FROM (SELECT id, currval('ticks') AS tick FROM logs
      WHERE nextval('ticks') > 0 AND gpu_regex_match(line, 'key')) q;

SELECT * FROM finish();
