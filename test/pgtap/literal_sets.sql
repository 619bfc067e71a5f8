-- Large sets of literals, alternations of many words, rechecks, and what a bad rule's error says.
\ir helpers.psql
\ir chance.psql
SELECT plan(64);
LOAD 'gpugrep';
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 400);

-- Each line that has a port has the literal of its number, and no other.
CREATE TABLE indicators AS
SELECT n AS id, CASE WHEN n <= 400 THEN format('0.%s port %s', n % 256, n) ELSE md5(n::text) END AS v
FROM generate_series(1, 120000) n;
CREATE TABLE wanted AS SELECT l.id, i.id AS indicator FROM logs l, (TABLE indicators LIMIT 400) i
WHERE strpos(line, v) + 0 > 0;
ANALYZE indicators;

CREATE FUNCTION ran_as_set() RETURNS boolean LANGUAGE sql AS $$
    SELECT bool_and(device = current_setting('gpugrep.device')) AND sum(rechecks) = 0
    FROM gpugrep_stats WHERE kernel = 'rules' AND batches > 0
$$;
CREATE FUNCTION gives(query text, expected text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    is_right boolean;
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE format('SELECT ARRAY(SELECT q FROM (%s) q ORDER BY q)::text = ARRAY(SELECT q FROM (%s) q ORDER BY q)::text',
                   query, expected) INTO is_right;
    RETURN ok(is_right AND ran_as_set(), description);
END $$;

SELECT gives(format('SELECT l.id, i.id FROM logs l JOIN indicators i ON %s', condition), 'TABLE wanted', condition)
FROM unnest(ARRAY[$$line LIKE '%' || v || '%'$$, $$line ILIKE '%' || upper(v) || '%'$$, 'position(v IN line) > 0',
                  $$gpu_regex_match(line, v, 'q')$$]) condition;
SELECT cmp_ok(max(total_bytes) / 120000, '<', 220::bigint, 'in little memory for each')
FROM pg_backend_memory_contexts WHERE name = 'gpugrep rules';
SELECT gives('SELECT id FROM logs WHERE EXISTS (SELECT FROM indicators WHERE strpos(line, v) > 0)',
             'SELECT DISTINCT id FROM wanted', 'EXISTS');
SELECT gives('SELECT id FROM indicators WHERE EXISTS (SELECT FROM logs WHERE strpos(line, v) > 0)',
             'SELECT DISTINCT indicator FROM wanted', 'the literals that occur');
SELECT gives($$SELECT id FROM logs WHERE line LIKE ANY (ARRAY(SELECT '%' || v || '%' FROM indicators ORDER BY -id))$$,
             'SELECT DISTINCT id FROM wanted', 'ANY');
SELECT gives($$SELECT id, unnest(gpu_regex_which(line, ARRAY(SELECT v FROM indicators ORDER BY id), 'q')) FROM logs$$,
             'TABLE wanted', 'gpu_regex_which');
SELECT is(gpu_regex_which(string_agg(v, ' ' ORDER BY id) FILTER (WHERE id % 100 = 0 AND id > 400),
                          array_agg(v ORDER BY id) FILTER (WHERE id > 400)),
          ARRAY(SELECT generate_series(100, 119600, 100)), 'a row with many of them') FROM indicators;
SELECT ok(plan_of(format('SELECT FROM logs JOIN indicators ON %s', condition))::text NOT LIKE '%GpuPatternJoin%',
          condition || ' is no search')
FROM unnest(ARRAY['strpos(line, v) = 0', 'strpos(line, v) > 1', '0 > strpos(line, v)']) condition;

SELECT gpugrep_stats_reset() \gset
SELECT current_setting('gpugrep.device') AS device \gset
SET gpugrep.device = auto;
SELECT ok(difference($$SELECT id FROM logs WHERE id < 30 AND line ILIKE ANY (
                           ARRAY(SELECT '%' || v FROM indicators WHERE id < 300) || '%DÉPASSÉ%'::text)$$) IS NULL
          AND (SELECT sum(rechecks) = 0 AND sum(rows) > 0 FROM gpugrep_stats), 'ILIKE ANY runs from its first row');
SET gpugrep.device = :device;

-- One regex of many words. The planner tries it with the server's matcher, which from 16 on refuses 3,000.
SELECT '\m(' || string_agg(replace(v, '.', '\.'), '|') || ')\M' AS words FROM indicators WHERE id % 7 = 0 AND id < 10500 \gset
\set with_words 'SELECT id FROM logs WHERE line <> '''' AND id % 7 = 0'
SELECT is((engine, exact), ('rules'::text, true), 'an alternation is a rule set') FROM gpu_regex_explain(:'words');
SELECT gpugrep_stats_reset() \gset
SELECT bag_eq(format('SELECT id FROM logs WHERE line ~ %L', :'words'), :'with_words', 'for ~');
SELECT ok(devices_used() = current_setting('gpugrep.device') AND sum(rechecks) = 0, 'on the chosen device') FROM gpugrep_stats;
SELECT bag_eq(format($$SELECT id FROM logs WHERE gpu_regex_which(line, ARRAY['never', %L]) = '{2}'$$, :'words'),
              :'with_words', 'as one rule of a set');
SELECT bag_eq(format($$SELECT line_no::integer FROM gpu_grep(
                           (SELECT string_agg(coalesce(line, ''), E'\n' ORDER BY id) FROM logs), %L)$$, :'words'),
              :'with_words', 'and for gpu_grep');
SELECT string_agg('word' || n || CASE WHEN n > 300 THEN repeat(md5(n::text), 15) ELSE '' END, '|') AS long_words
FROM generate_series(1, 350) n \gset
SELECT is(regexp_like('ab', pattern), gpu_regex_match('ab', pattern), 'nor is a pattern misread: ' || shape)
FROM unnest(ARRAY['^(%s|a|b)+$', '^(%s|a|b){2}$', '(%s|a)\1', '^(%s|[|a])b', '(%s|A)(?:b|c)|c', '^((%s|a|b))+$',
                  '^(x?(%s|a|b)){2}$', '^(?!%s|a)', '^(?!(%s|a))', '^(.(?<!%s|a))b', '^(%s|[[:alpha:]|]b)']) shape,
     format(shape, :'long_words') pattern;
SELECT is((engine, ARRAY(SELECT gpu_regex_match(v, pattern, flags) FROM unnest(subjects) v))::text,
          ('rules', ARRAY(SELECT v ~ pattern FROM unnest(subjects) v))::text, format('%s is split under "%s"', shape, flags))
FROM unnest(ARRAY['((%s))', '^(?:.*(?:%s).*)$', '(^|\W)(%s)(\W|$)', '[[:<:]](%s)[[:>:]]', '^(a|x){1,2}(%s)(s|ed)?$',
                  '^\d{2}(%s)\d{2}$', '(?<![a-z])(?:%s)(?![a-z])', '^(?!x)(a(%s)s)', '(%s|)s$']) shape,
     format(shape, :'long_words') pattern,
     unnest('{"", P}'::text[]) flags, gpu_regex_explain(pattern, flags),
     CAST('{word7, a word300., xword1, aword22s, 12word534, word301, 1word, s}' AS text[]) subjects;
SELECT throws_ok(format('SELECT gpu_regex_match(''a'', %L)', :'words' || '|***=a'), '2201B', NULL, 'a bad one still fails');

SELECT is(engine, 'dfa', 'short words, which most rows hold, keep their one machine')
FROM gpu_regex_explain((SELECT '^\d+\.(' || string_agg(n::text, '|') || ')$' FROM generate_series(0, 999) n));
SELECT is(engine, 'dfa', 'and so do a few hundred between other groups')
FROM gpu_regex_explain((SELECT '(^|\W)(' || string_agg('word' || n, '|') || ')(\W|$)' FROM generate_series(1, 300) n));
SELECT ok(gpu_regex_match('a', format('(?=a)(%s|b?a)', :'long_words'), 'P'), 'PCRE2 is asked about the whole pattern');
SELECT is((gpu_regex_match(E'a\n' || upper(md5('7')), pattern, flags), engine), (flags = 'Pim', 'rules'::text),
          'more words than PCRE2 can hold, under ' || flags)
FROM (SELECT '^(' || string_agg(md5(n::text), '|') || ')' AS pattern FROM generate_series(1, 1100) n) q,
     unnest('{Pim, Pi}'::text[]) flags, gpu_regex_explain(pattern, flags);
SELECT count(gpu_regex_which('a', ARRAY[(SELECT string_agg(set || v, '|') FROM indicators WHERE id > 400)]))
FROM generate_series(1, 6) set \gset
SELECT cmp_ok(sum(total_bytes), '<', 90e6, 'the words of its rules count against the sets that are kept')
FROM pg_backend_memory_contexts WHERE name = 'gpugrep rules';

SELECT is((pattern, exact), (pattern, true), 'look-ahead needs no recheck')
FROM unnest(ARRAY['(?=.*Failed)(?=.*port 1)', '^(?!.*key)']) pattern, gpu_regex_explain(pattern);

-- The server keeps 32 patterns compiled.
CREATE TABLE rechecked AS SELECT n AS id, format('(\d)\1 .*|^(x)\2%s', n) AS pattern FROM generate_series(1, 40) n;
ANALYZE rechecked;
SELECT bag_eq('SELECT l.id, r.id AS rule FROM logs l JOIN rechecked r ON line ~ pattern',
              $$SELECT l.id, r.id AS rule FROM logs l, rechecked r WHERE line ~ '(\d)\1 '$$, 'many rules that need a recheck');

CREATE FUNCTION complaint(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    context text;
BEGIN
    EXECUTE query;
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS context = PG_EXCEPTION_CONTEXT;
    RETURN SQLERRM || ' / ' || split_part(context, E'\n', 1);
END $$;
INSERT INTO rechecked VALUES (41, 'a(');
SELECT is(complaint(query), 'invalid regular expression: parentheses () not balanced / pattern 41, "a("', query)
FROM unnest(ARRAY['SELECT count(*) FROM logs JOIN rechecked ON line ~ pattern',
                  'SELECT count(*) FROM logs WHERE line ~ ANY (ARRAY(SELECT pattern FROM rechecked))']) query;
SELECT is(complaint($$SELECT count(*) FROM logs WHERE line LIKE ANY (ARRAY(VALUES ('x'), ('%key\')))$$),
          'LIKE pattern must not end with escape character / pattern 2, "%key\"', 'a bad LIKE pattern is named too');

SET gpugrep.device = cpu;

-- The planner takes these 2.3 GB for a few kB. The set lasts until the transaction ends.
SELECT :rounds > 1 AS is_long_run \gset
\if :is_long_run
CREATE TABLE long_needles AS SELECT repeat('x', 10000000) AS v;
INSERT INTO long_needles SELECT v FROM long_needles, generate_series(2, 230);
INSERT INTO long_needles VALUES ('port 1'), (NULL);
ANALYZE long_needles;
BEGIN;
SET LOCAL enable_nestloop = off;
SELECT is(count(*), 1::bigint, 'patterns past the limit on memory are tried one by one')
FROM (SELECT 'port 12' AS line OFFSET 0) l JOIN long_needles ON strpos(line, v) > 0;
SELECT ok(max(total_bytes) BETWEEN 1e9 AND 2.2e9, 'and are not copied')
FROM pg_backend_memory_contexts WHERE name = 'gpugrep rules';
COMMIT;
\else
SELECT skip('filling 2 GB needs gpugrep_test.rounds above 1', 2);
\endif

SET statement_timeout = '100ms';
SELECT is_cancelled($$SELECT gpu_regex_which(repeat('a', 30000000), ARRAY[repeat('a.', 4000) || 'b', 'c'])$$, 'a long search for wildcards');
RESET statement_timeout;

SELECT * FROM finish();
