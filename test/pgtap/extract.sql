-- Where the functions that extract are batched, and their limits. encodings/extract.sql has their values.
\ir helpers.psql
SELECT plan(70);
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 600);

CREATE FUNCTION counted(counter text) RETURNS bigint LANGUAGE sql AS $$
    SELECT sum((to_jsonb(s) ->> counter)::numeric) FROM gpugrep_stats s WHERE kernel = 'extract'
$$;

-- Batched, and with no row left to the server's matcher.
CREATE FUNCTION extracted(query text, description text) RETURNS text LANGUAGE sql AS $$
    SELECT is(outcome(query) || ', ' || counted('rechecks'), 'batched, 0', description)
$$;

SELECT extracted(replace(query, '@', $$'(\w+) from ([\d.]+)'$$), query) FROM unnest(ARRAY[
    'SELECT regexp_match(line, @) FROM logs',
    'SELECT (regexp_match(lower(line), @))[2] FROM logs',
    'SELECT id FROM logs WHERE substring(line FROM @) > ''user5''',
    'SELECT regexp_substr(line, @) FROM logs WHERE line ~ ''Failed''',
    'SELECT CASE WHEN id % 2 = 0 THEN regexp_instr(line, @) END FROM logs',
    'SELECT source, sum(regexp_count(line, @)) FROM logs GROUP BY 1',
    'SELECT substring(line FROM @), count(*) FROM logs GROUP BY 1',
    'SELECT regexp_split_to_array(line, @) FROM logs LIMIT 300',
    'SELECT substring(line SIMILAR ''%#"user[0-9]+#"%'' ESCAPE ''#'') FROM logs',
    'SELECT id, regexp_matches(line, @, ''g'') FROM logs',
    'SELECT regexp_matches(line, ''\d+'', ''g''), regexp_split_to_table(line, @) FROM logs',
    'SELECT unnest(regexp_split_to_array(line, @)) FROM logs',
    'SELECT regexp_count(line, @), generate_series(1, id % 3) FROM logs',
    'SELECT id, piece FROM logs, unnest(regexp_split_to_array(line, @)) piece',
    'SELECT id, m FROM logs, regexp_match(line, @) m',
    'SELECT id, m, n FROM logs, regexp_matches(line, ''\d+'', ''g'') WITH ORDINALITY u(m, n)',
    'SELECT id, m FROM logs LEFT JOIN LATERAL regexp_matches(upper(line), (SELECT ''P\w+''), ''g'') m ON true',
    'SELECT id, piece FROM logs, regexp_split_to_table(line, '' '') piece',
    'SELECT id, f.* FROM logs, gpu_regex_find(line, @) f']) query;

-- A query's first call may be its only one that is batched.
CREATE FUNCTION rows_searched(query text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(difference(query), round(counted('rows') / count(line)::numeric, 1)::text) FROM logs
$$;
SELECT is(rows_searched(query), passes, description) FROM (VALUES
    ($$SELECT (regexp_match(line, '(\w+) (\w+)'))[1] a, (regexp_match(line, '(\w+) (\w+)'))[2] b FROM logs$$,
     '1.0', 'several subscripts share one call'),
    ($$SELECT max((regexp_match(line, '(\w+) (\w+)'))[1]), min((regexp_match(line, '(\w+) (\w+)'))[2]) FROM logs$$,
     '1.0', 'in aggregates too'),
    ($$SELECT regexp_replace(regexp_replace(regexp_replace(line, '\d', '#'), 'o', '0', 'g'), '#', '') FROM logs$$,
     '3.0', 'each of a chain of calls is ours'),
    ($$SELECT regexp_replace(regexp_replace(line, '\d', '#'), 'o', '0') FROM logs WHERE line !~ 'xyz'$$,
     '2.0', 'behind a search too'),
    ($$SELECT ARRAY(SELECT regexp_split_to_table(line, ' ') LIMIT 2) FROM logs WHERE id < 56$$,
     '0.1', 'a set that is cut short starts afresh for the next row'),
    ($$SELECT ARRAY(SELECT m[1] FROM regexp_matches(line, (SELECT 'user' || id)) m) FROM logs$$,
     '0.0', 'the server keeps a pattern from a subquery that reads the row'),
    ('SELECT ' || repeat('regexp_replace(', 9) || 'line' || repeat($$, '\d', '#')$$, 9) || ' FROM logs',
     '9.0', 'a long chain is ours to its end'),
    ($$SELECT regexp_matches(line, source) FROM logs UNION ALL SELECT '{}'$$,
     '0.0', 'a pattern that changes by row is left to the server')) v(query, passes, description);

SELECT is(outcome(format('SELECT regexp_match(line, %L) FROM logs', pattern)) || ', ' || counted('rechecks'),
          'batched, ' || (SELECT count(*) FROM logs WHERE line ~ filter),
          'the server gets only the rows that may match ' || pattern)
FROM (VALUES ('(s)\1word', 'ssword'), ('(?<=\w+)(ccepted)', 'ccepted')) v(pattern, filter);
SELECT is((SELECT batch_nodes(plan_of($$SELECT regexp_match(line, '(s)\1word') FROM logs$$, 'ANALYZE'))) ->> 'Rows Rechecked',
          (SELECT count(*)::text FROM logs WHERE line ~ 'ssword'), 'EXPLAIN ANALYZE counts them');

CREATE TABLE rounds AS SELECT 'abcd' AS value FROM generate_series(1, 5);
SELECT is(outcome($$SELECT regexp_match(value, '^(a|ab|bcd|c|d){0,2}$') FROM rounds$$) || ', ' || counted('rechecks'),
          'batched, 5', 'so it does the rows whose best cuts make too many rounds');
SELECT extracted($$SELECT regexp_replace(repeat(line, 3) || 'x', '(.{20})x|[a-c](.{20})', '\1\2', 'g') FROM logs$$,
                 'a pattern whose starts take too large a DFA');

CREATE TABLE redacted AS TABLE logs;
SELECT gpugrep_stats_reset() \gset
UPDATE redacted SET line = regexp_replace(line, '\d+(\.\d+){3}', 'x', 'g');
SELECT is(counted('rows') || ' on ' || devices_used(), count(line) || ' on ' || current_setting('gpugrep.device'),
          'an UPDATE is batched') FROM logs;
SET gpugrep.enable_operators = off;
SELECT set_eq('TABLE redacted', $$SELECT id, source, regexp_replace(line, '\d+(\.\d+){3}', 'x', 'g') FROM logs$$,
              'and writes the server''s values');
SELECT is(outcome($$SELECT regexp_matches(line, 'o') FROM logs$$), 'ran on none', 'the setting turns it off');
SET gpugrep.enable_operators = on;

SET max_parallel_workers_per_gather = 1;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
SELECT is(rows_searched($$SELECT regexp_matches(regexp_replace(line, 'o', '0'), '\d+', 'g') FROM logs$$), '2.0',
          'a parallel worker does the same');
SET max_parallel_workers_per_gather = 0;

-- Unless a device is chosen, a small statement compiles nothing until it has met enough text.
CREATE FUNCTION rows_searched_by_default(query text) RETURNS text LANGUAGE sql SET gpugrep.device = auto AS $$
    SELECT coalesce(difference(query), coalesce(counted('rows'), 0)::text)
$$;
CREATE TABLE few AS SELECT id, 'a1 b22' AS line, repeat('a1 ', 20000) AS page FROM generate_series(1, 300) id;
ANALYZE few;
SELECT is(rows_searched_by_default(query), rows, query) FROM (VALUES
    ($$SELECT regexp_match(line, '\d') FROM few LIMIT 5$$, '0'),
    ($$SELECT regexp_matches(line, '\d', 'g') FROM few WHERE id < 5$$, '0'),
    ($$SELECT m FROM few, regexp_match(line, '\d') m WHERE id < 5$$, '0'),
    ($$SELECT regexp_count(line, '\d') FROM few$$, '44'),
    ($$SELECT ARRAY(SELECT regexp_split_to_table(line, '') LIMIT 2) FROM few$$, '44'),
    ($$SELECT regexp_count(page, '\d') FROM few WHERE id = 1$$, '1'),
    ($$SELECT regexp_split_to_table(page, ' ') FROM few WHERE id = 1$$, '1')) v(query, rows);

-- Through an index
CREATE INDEX packed ON logs USING gpugrep (line);
SET enable_seqscan = off;
SELECT is(coalesce(difference(query), devices_used()) || ', ' || (plan_of(query) @? '$.**."Index Search"'),
          current_setting('gpugrep.device') || ', true', 'through an index: ' || query)
FROM unnest(ARRAY[
    $$SELECT id, regexp_match(line, 'Failed (\w+)(x)?') FROM logs WHERE regexp_match(line, 'Failed (\w+)(x)?') IS NOT NULL$$,
    $$SELECT id FROM logs WHERE (gpu_regex_extract(line, 'user(\d+)'))[1]::integer = 7$$,
    $$SELECT id FROM logs WHERE substring(line FROM '(s)\1word') = 's'$$,
    $$SELECT id FROM logs WHERE regexp_count(line, 's+') > 2$$,
    $$SELECT id FROM logs WHERE substring(line FROM 'F.') IN ('Fa', 'Fo')$$,
    $$SELECT id FROM logs WHERE regexp_instr(line, 'word') = 0$$,
    $$SELECT id FROM logs WHERE regexp_substr(line, 'word') IS NULL$$,
    $$SELECT id, gpu_regex_replace(line, '\d+', '#', 'g') FROM logs$$]) query;
SET gpugrep.enable_operators = off;
CREATE TABLE unlisted AS SELECT id FROM logs WHERE (substring(line FROM 'F.') = ANY ('{}')) = (id < 300);
SET gpugrep.enable_operators = on;
SELECT set_eq($$SELECT id FROM logs WHERE (substring(line FROM 'F.') = ANY ('{}')) = (id < 300)$$, 'TABLE unlisted',
              'ANY of an empty array is false of a row without a match, and not NULL');
RESET enable_seqscan;
DROP INDEX packed;

-- Our own functions
SELECT results_eq($$SELECT * FROM gpu_regex_find('é 12 ü3', '(\d)(\d)?|$')$$,
                  $$VALUES (3, 4, '12', '{1,2}'::text[]), (7, 7, '3', '{3,NULL}'), (8, 7, '', '{NULL,NULL}')$$,
                  'positions count characters, and an empty match ends before it starts');
SELECT is_empty($$SELECT gpu_regex_find(NULL, 'a') UNION ALL SELECT gpu_regex_find('b', 'a')$$, 'no match, no rows');
SELECT is(gpu_regex_extract('b', 'a'), NULL, 'no match, no array');
SELECT throws_ok(call, code, message, call) FROM (VALUES
    ($$SELECT gpu_regex_extract('a', 'a', 'g')$$, '22023', 'regexp_match() does not support the "global" option'),
    ($$SELECT gpu_regex_replace('a', 'a', 'b', 'gz')$$, '22023', 'invalid regular expression option: "z"'),
    ($$SELECT gpu_regex_find('a', 'a', 'z')$$, '22023', 'invalid regular expression option: "z"'),
    ($$SELECT gpu_regex_find('a', '(')$$, '2201B', 'invalid regular expression: parentheses () not balanced'),
    ($$SELECT regexp_match(line, 'a', 'P') FROM logs$$, '22023', 'invalid regular expression option: "P"'),
    ($$SELECT regexp_split_to_table(line, 'a', 'g') FROM logs$$, '22023',
     'regexp_split_to_table() does not support the "global" option'),
    ($$SELECT FROM logs, regexp_substr(line, 'a', 0)$$, '22023', 'invalid value for parameter "start": 0')
) v(call, code, message);
SELECT lives_ok($$SELECT CASE WHEN id < 0 THEN regexp_match(line, '(') END, regexp_count(line, 'a', -1)
                  FROM logs WHERE line IS NULL$$, 'a call that is never made raises no error');

-- Large values
CREATE TABLE large AS SELECT repeat('a=1 é ', 200000) AS pairs, repeat('a', 3000) AS letters;
SELECT is(difference(query) IS NULL AND counted('rows') = 1 AND counted('rechecks') = rechecks, true, query)
FROM (VALUES ($$SELECT md5(regexp_replace(pairs, '(\w)=(\w)', '\2=\1', 'g')) FROM large$$, 0),
             ($$SELECT count(m) FROM large, regexp_matches(pairs, '\d', 'g') m$$, 0),
             ($$SELECT regexp_instr('<' || pairs || '>', '<.*>') FROM large$$, 0),
             ($$SELECT regexp_count(letters, 'a|a.*b') FROM large$$, 1)) v(query, rechecks);
SELECT throws_ok($$SELECT regexp_replace(pairs, 'a', repeat('b', 6000), 'g') FROM large$$, '54000', NULL,
                 'a text past 1 GB is refused');
SELECT throws_ok($$SELECT regexp_match(repeat(pairs, 8), repeat('(', 100) || '.*' || repeat(')', 100)) FROM large$$,
                 '54000', 'array size exceeds the maximum allowed (1073741823)', 'and so is an array');
SET statement_timeout = '100ms';
SELECT is_cancelled($$SELECT regexp_count(repeat(letters, 300), 'a|a.*b') FROM large$$, 'a quadratic search');
RESET statement_timeout;

SELECT * FROM finish();
