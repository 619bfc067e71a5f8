-- The flag P: its errors, limits and plans. test/bin/pcre.test compares its answers with PCRE2's.
\ir helpers.psql
SELECT plan(66);

SELECT is(gpu_regex_match(value, pattern, flags), answer, format('%s with %s on %s', pattern, flags, to_json(left(value, 9))))
FROM (VALUES
    ('a b', '\bb', 'P', true),
    (E'2\n', '2$', 'P', true),
    (E'2\n', '2\z', 'P', false),
    (E'a\nb', 'a.b', 'P', false),
    (E'a\nb', 'a.b', 'sP', true),
    (E'a\n', '^$', 'Pm', false),
    ('ab', 'a b # c', 'Px', true),
    ('aa', '(?>a+)a', 'P', false),
    (repeat('a', 301), '^a{300}$', 'P', false),
    (U&'\212A', 'k', 'Pi', true),
    ('é', '\w', 'P', false),
    ('é', '(*UCP)\w', 'P', true)) cases (value, pattern, flags, answer);

SELECT is(gpu_regex_extract('abcd', 'a|ab|abc', 'P'), '{a}', 'the first alternative wins');
SELECT is(gpu_regex_replace('ab', '|a', '<\&>', 'Pg'), '<><a><>b<>',
          'after an empty match, a longer one is tried in the same place');
SELECT is(gpu_regex_replace(E'\r\n', '(*ANY)', '-', 'Pg'), E'-\r\n-', 'and a newline is not split');
SELECT results_eq($$SELECT match_start, match_end, content FROM gpu_regex_find('é=1 b=22', '=\K\d+', 'P')$$,
                  $$VALUES (3, 3, '1' COLLATE "default"), (7, 8, '22')$$, '\K moves the start');
SELECT results_eq($$SELECT ord FROM gpu_regex_match(ARRAY['ab', 'a b'], '\bb', 'P')$$,
                  'VALUES (2::bigint)', 'the array shape');

SELECT is(gpu_regex_names('(?<user>\w+)@(\w+)(?:\.(?P<été>\w+))', 'P'), '{user,NULL,été}', 'names');
SELECT is(gpu_regex_names('(?J)(?<n>a)|(?<n>b)', 'P'), '{n,n}', 'a name that is used twice');
SELECT is(gpu_regex_names('a', 'P'), '{}', 'no groups');
SELECT is(gpu_regex_names('(a)(?:b)(c)'), '{NULL,NULL}', 'the server''s groups have no names');

SELECT is((gpu_regex_explain(pattern, 'P')).exact, exact, pattern || CASE WHEN exact THEN ' needs no' ELSE ' needs a' END || ' recheck')
FROM (VALUES
    ('(?i)\b(?<name>[\p{L} ]+?)/\d{1,3}$', true),
    ('.{0,200}Teams/\d{1,100}', true),
    ('a.{0,200}b', false),
    ('a(?!b)', false),
    ('(a)\1', false)) cases (pattern, exact);
SELECT is((gpu_regex_explain('a(*ACCEPT)b', 'P')).engine, 'pcre2', 'a pattern with no filter');
SELECT matches((gpu_regex_explain(pattern, 'P')).literals::text, '^{u?ser=}$', pattern || ' has a literal')
FROM unnest(ARRAY['(?<!x)user=\w++', '(?<=user=)\w+', '^(?=.*user=)(?=.*\d).*$']) pattern;

-- Errors
CREATE FUNCTION hint_for(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE query;
    RETURN 'no error';
EXCEPTION WHEN invalid_regular_expression THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN hint;
END $$;

SELECT throws_ok($$SELECT gpu_regex_match('a', 'é(a', 'P')$$, '2201B',
                 'invalid regular expression: missing closing parenthesis at offset 3');
SELECT throws_like($$SELECT gpu_regex_match('a', '\C', 'P')$$, '%\\C is disabled%');
SELECT throws_like($$SELECT gpu_regex_first('a', '{a,(}', 'P')$$, '%2, "(": %parenthesis at offset 1');
SELECT throws_ok($$SELECT gpu_regex_match('a', 'a', 'Pq')$$, '22023',
                 'invalid regular expression option: "q"');
SELECT throws_ok($$SELECT gpu_regex_extract('a', 'a', 'Pg')$$, '22023');
SELECT matches(hint_for(format('SELECT %s', format(call, '(?<n>a)'))), 'flag P', call || ' names the flag')
FROM unnest(ARRAY[$$gpu_regex_match('a', %L)$$, $$gpu_grep('a', %L)$$, $$gpu_regex_names(%L)$$,
                  $$gpu_regex_which('a', ARRAY[%L])$$, $$gpu_regex_first('a', ARRAY[%L])$$,
                  $$gpu_regex_extract('a', %L)$$, $$gpu_regex_replace('a', %L, '')$$,
                  $$gpu_regex_find('a', %L)$$]) call;
SELECT is(hint_for($$SELECT gpu_regex_match('a', '(')$$), '', 'no hint if PCRE2 would refuse it too');

CALL create_logs('logs', 3000);
CREATE TABLE rules AS SELECT id, '\buser' || id || '\b(?! to)' AS pattern, 'P' AS flags FROM generate_series(1, 96) id;
ANALYZE rules;

SET gpugrep.enable_operators = on;
SELECT is(hint_for($$SELECT count(*) FROM logs WHERE line ~ '(?<n>a)'$$), '', 'no hint for ~');
SELECT throws_ok(query, '22023', 'invalid regular expression option: "P"', query)
FROM unnest(ARRAY[$$SELECT count(*) FROM logs WHERE regexp_like(line, 'a', 'P')$$,
                  $$SELECT count(regexp_match(line, 'a', 'P')) FROM logs$$,
                  $$SELECT count(*) FROM logs JOIN rules ON regexp_like(line, pattern, flags)$$]) query;
SET gpugrep.enable_operators = off;

-- Plans
CREATE FUNCTION rechecks() RETURNS bigint LANGUAGE sql AS 'SELECT sum(rechecks) FROM gpugrep_stats';

SELECT gpugrep_stats_reset() \gset
SELECT is((SELECT count(*) FROM gpu_regex_match(NULL::logs, 'line', '\buser7\b', 'P')),
          (SELECT count(*) FROM logs WHERE line LIKE '% user7 %'), 'the table shape');
SELECT is((devices_used(), rechecks())::text, format('(%s,0)', current_setting('gpugrep.device')),
          'our engines alone answer an exact pattern');

SELECT gpugrep_stats_reset() \gset
SELECT is((SELECT count(*) FROM logs WHERE gpu_regex_match(line, '(?<!closed for )user7\b', 'P')),
          (SELECT count(*) FROM logs WHERE line ~ '(?<!closed for )user7 '), 'a look-behind');
SELECT is(rechecks(), (SELECT count(*) FROM logs WHERE line LIKE '%user7 %'),
          'PCRE2 sees only the rows that the filter passes');

\set join 'SELECT l.id, r.id AS rule FROM logs l JOIN rules r ON gpu_regex_match(line, pattern, flags)'
SELECT matches(plan_of(:'join')::text, 'GpuPatternJoin', 'a join is a rule set');
SELECT bag_eq(:'join', $$SELECT id, id % 97 AS rule FROM logs WHERE line <> '' AND id % 97 > 0$$, 'its rows');

CREATE INDEX ON logs USING gpugrep (line);
SET enable_seqscan = off;
\set search 'SELECT id FROM logs WHERE gpu_regex_match(line, ''(?<=DÉPASSÉ pour )user[0-9] '', ''Pi'')'
SELECT matches(plan_of(:'search')::text, 'logs_line_idx', 'the index serves P');
SELECT bag_eq(:'search', $$SELECT id FROM logs WHERE line LIKE '%dépassé pour user_ %'$$, 'its rows');
RESET enable_seqscan;

-- Limits
SELECT throws_ok($$SELECT gpu_regex_match(repeat('a', 60) || 'bc', '^(a|aa)+\1c', 'P')$$, '54000',
                 'regular expression failed: match limit exceeded');
SELECT throws_like($$SELECT gpu_regex_match('a', repeat('a', 2000000), 'P')$$, '%longer than the limit%');
SELECT is((gpu_regex_explain('^(?:(?:[a-f]{100}){100}){9}$', 'P')).engine, 'dfa', 'nested repeats are widened');
SELECT ok(NOT gpu_regex_match(repeat('a', 60) || 'bc', '^(a|aa)+c', 'P'),
          'an exact pattern never backtracks');
SELECT ok(NOT repeat('a', 60) || 'bc' ~@ '{^(a|aa)+c,P}', 'nor does it as an index condition');
SELECT is(gpu_regex_extract(repeat('ab', 500000), '^(a|b)*$', 'P'), '{b}', 'a deep stack');
SELECT ok(gpu_regex_match(string_agg(chr(19968 + i), ''), string_agg(chr(19968 + i), ''), 'P')
          AND NOT gpu_regex_match(string_agg(chr(19968 + i % 128), ''), string_agg(chr(19968 + i), ''), 'P'),
          'more letters than there are symbols')
FROM generate_series(0, 199) i;

SET gpugrep.device = cpu;
CREATE TABLE long AS
SELECT repeat('a', 1000000) || '-b' AS value, string_agg(md5(i::text), '|') AS words FROM generate_series(1, 400) i;
SET statement_timeout = '300ms';
SELECT is_cancelled($$SELECT gpu_regex_match(value, '(?=a*+b)', 'P') FROM long$$, 'a scan from every place');
SELECT is_cancelled($$SELECT gpu_regex_match(value, '^(?:(?!a*+b)a)*+c?(?!-)', 'P') FROM long$$, 'many scans from one place');
SELECT is_cancelled($$SELECT gpu_regex_match(value, '(?=a*+b)|' || words, 'P') FROM long$$, 'a long pattern');
RESET statement_timeout;

SELECT * FROM finish();
