-- Rule sets through the index: ANY and ALL, the pattern join, and gpu_regex_which.
\ir helpers.psql
\ir index_scan.psql
SELECT plan(75);

CALL create_logs('logs', 900);
CREATE INDEX ON logs USING gpugrep (line);
INSERT INTO logs VALUES (0, 'cron', 'Failed password for user7 in the tail'), (-1, 'cron', NULL);
DELETE FROM logs WHERE id % 17 = 1;
CREATE TABLE rules AS SELECT * FROM (VALUES (1, 'Failed.*user7\M'), (2, 'port 1\d$'), (3, NULL), (4, 'absent'),
    (5, 'dépassé pour user1 '), (6, 'user(\d)\1 '), (7, '^$'), (8, 'port 1\d$')) v (n, pattern);
ANALYZE logs, rules;
SELECT array_agg(pattern ORDER BY n) AS patterns FROM rules \gset
\set likes '{%user7 %, Timed%1_, %DÉLAI%user2 %}'

-- The operator class takes ~, ~*, LIKE and ILIKE with ANY, so either kind of index scan will do.
CREATE FUNCTION by_any_scan(condition text) RETURNS text LANGUAGE sql SET enable_seqscan = off AS $$
    SELECT is(regexp_replace(through_index(query), '^(searched|ordinary)', '') ||
              CASE WHEN plan_of(query)::text !~ 'logs_line_idx' THEN 'no index' ELSE '' END, '', condition)
    FROM concat('SELECT id FROM logs WHERE ', condition) query
$$;
SELECT by_any_scan(format(condition, :'patterns', :'likes')) FROM unnest(ARRAY[
    'line ~ ANY (%1$L)', 'line ~* ANY (%1$L)', 'line LIKE ANY (%2$L)', 'line ILIKE ANY (%2$L)',
    'line ~ ANY (ARRAY(SELECT pattern FROM rules))', 'line ~ ANY (%1$L) AND line LIKE ANY (%2$L)',
    'line ~ ALL (''{Failed, user7}'')', 'line !~ ALL (''{Failed, user7, (\\d)\\1}'')', 'line !~ ANY (''{Failed, user7, NULL}'')',
    'NOT line ~ ANY (''{Failed, user7}'')', 'line NOT LIKE ALL (%2$L)', 'line NOT ILIKE ANY (%2$L)',
    'line LIKE ALL (''{%%key%%, %%6}'')', 'line !~ ''for''', 'line NOT LIKE ''%%for%%''']) condition;
SELECT is(rows_of(query), plain_rows_of(query), query)
FROM unnest(ARRAY['line ~ ALL (''{}'')', 'line !~ ALL (''{}'')', 'line ~ ANY (''{}'')', 'line ~ ALL ((SELECT ''{}'')::text[])',
                  'line ~ ALL (''{Failed, NULL}'')', 'line !~ ALL (''{Failed, NULL}'')', 'line ~ ANY ((SELECT NULL)::text[])',
                  'line ~ ANY (''{Failed, (}'')', 'line ~ ANY ((SELECT ''{"", (}'')::text[])',
                  'line !~ ALL (''{Failed, (}'')', 'id > 5000 AND line !~ ALL (''{(}'')',
                  'id > 5000 AND line !~ ''(''', 'line NOT LIKE ALL (''{"F\\"}'')',
                  '(line ~ ANY (''{Failed, NULL}'')) IS NULL']) condition,
     concat('SELECT id FROM logs WHERE ', condition) query, set_config('enable_seqscan', 'off', true);

-- gpu_regex_which
SELECT searched(format('SELECT id, %1$s FROM logs WHERE ' || condition, format('gpu_regex_which(line, %L)', :'patterns')), condition)
FROM unnest(ARRAY['%1$s <> ''{}''', '%1$s = ''{}''', 'cardinality(%1$s) > 1', 'cardinality(%1$s) = 0', '%1$s && ''{1, 6}''',
                  '%1$s @> ''{2}''', '%1$s <@ ''{7}''', '(%1$s)[1] = 6', '(%1$s)[1] IS NULL', '(%1$s)[2] IS NOT NULL',
                  '%1$s IS NULL', '%1$s IS NOT NULL', '5 = ANY (%1$s)', '6 <> ALL (%1$s)', 'array_length(%1$s, 1) > 0',
                  '%1$s <> ''{}'' AND source = ''cron''', 'true']) condition;
SELECT searched(format(query, format('gpu_regex_which(line, %L)', :'patterns')), query) FROM (VALUES
    ($$SELECT (%s)[1], count(*) FROM logs GROUP BY 1$$),
    ($$SELECT sum(cardinality(%s)), count(*) FROM logs$$),
    ($$SELECT id, unnest(%s) FROM logs$$),
    ($$SELECT id FROM logs WHERE gpu_regex_which(line, '{FAILED, KEY}', 'i') <> '{}'$$),
    ($$SELECT id FROM logs WHERE gpu_regex_which(line, ARRAY(SELECT pattern FROM rules)) <> '{}'$$),
    ($$SELECT id, gpu_edit_distance(line, 'port') FROM logs WHERE %s <> '{}' AND line || '' ~ '7'$$)) queries (query);
SELECT searched($$SELECT id, gpu_regex_which(line, ARRAY['(\d)\1']) FROM logs$$, 'an inexact rule');
SELECT is((sum(batches) < 20, sum(rechecks) > 400)::text, '(t,t)', 'has rechecks, with no batch for each') FROM gpugrep_stats;
SELECT is(use_of_index($$SELECT id FROM logs WHERE gpu_regex_which(line, '{key}') <> '{}'$$), 'searched',
          'the planner chooses it unasked');
SELECT gives('searched, on none', $$SELECT id, gpu_regex_which(line, (SELECT NULL::text[])) FROM logs$$);
SELECT is(rows_of(query), plain_rows_of(query), query)
FROM unnest(ARRAY['{}', '{NULL}']) patterns, format('SELECT id, gpu_regex_which(line, %L) FROM logs', patterns) query,
     set_config('enable_seqscan', 'off', true);

-- The pattern join. So few rules could as well each have an index scan of their own.
SET enable_nestloop = off;
SELECT searched(query) FROM (VALUES
    ($$SELECT id, n FROM logs JOIN rules ON line ~ pattern$$),
    ($$SELECT id, n FROM logs JOIN rules ON line ~* pattern AND id % 2 = n % 2 WHERE source <> 'cron'$$),
    ($$SELECT id, n FROM logs JOIN rules ON gpu_regex_match(line, pattern, 'i')$$),
    ($$SELECT id, n FROM logs JOIN rules ON line ILIKE '%USER' || n || ' %'$$),
    ($$SELECT id FROM logs WHERE EXISTS (SELECT FROM rules WHERE line ~ pattern)$$),
    ($$SELECT id FROM logs WHERE EXISTS (SELECT FROM generate_series(10, 49) n WHERE line ~ ('port ' || n || '$'))$$),
    ($$SELECT n, count(id) FROM rules LEFT JOIN logs ON line ~ pattern GROUP BY n$$),
    ($$SELECT n FROM rules WHERE EXISTS (SELECT FROM logs WHERE line ~ pattern)$$),
    ($$SELECT n FROM rules WHERE NOT EXISTS (SELECT FROM logs WHERE line ~ pattern)$$),
    ($$SELECT id, n, gpu_edit_distance(line, 'port') FROM logs JOIN rules ON line ~ pattern WHERE line !~ 'key'$$),
    ($$SELECT k, (SELECT count(*) FROM logs JOIN rules ON line ~ pattern WHERE n > k) FROM generate_series(0, 8, 2) k$$),
    ($$SELECT k, (SELECT count(*) FROM logs JOIN rules ON line ~ pattern WHERE id > k) FROM generate_series(0, 900, 300) k$$),
    ($$SELECT k, EXISTS (SELECT FROM logs JOIN rules ON line ~ pattern WHERE id + n > k OFFSET 0) FROM generate_series(0, 1200, 400) k$$)
    ) queries (query);
SELECT gives('ordinary', query) FROM (VALUES
    ($$SELECT id, n FROM logs LEFT JOIN rules ON line ~ pattern$$),
    ($$SELECT id FROM logs WHERE NOT EXISTS (SELECT FROM rules WHERE line ~ pattern)$$)) queries (query);

INSERT INTO rules VALUES (9, '(');
SELECT gives('searched, error 2201B', $$SELECT id, n FROM logs JOIN rules ON line ~ pattern$$, 'a bad rule');
SELECT gives('searched, no rows', $$SELECT id, n FROM logs JOIN rules ON line ~ pattern WHERE id + 0 > 5000$$,
             'that no text reaches');

SELECT * FROM finish();
