-- gpu_regex_which, and the server's operators under ANY and ALL.
\ir helpers.psql
SELECT plan(65);
CALL create_logs('logs', 1500);
CREATE TABLE rules AS
SELECT n AS id, CASE n WHEN 1 THEN '(?i)FAILED password.*port \d+7$' WHEN 2 THEN '^$' WHEN 3 THEN NULL
                       WHEN 4 THEN '(\d)\1$' WHEN 5 THEN '^\w+ \w+ pour' WHEN 6 THEN '[a-f].{20}9'
                       ELSE format('user%s from .*\.%s', n, n % 10) END AS pattern
FROM generate_series(1, 120) n;
\set patterns '(ARRAY(SELECT pattern FROM rules ORDER BY id))'

CREATE TABLE classified AS
SELECT l.id, CASE WHEN line IS NOT NULL THEN coalesce(found, '{}') END AS found
FROM logs l LEFT JOIN (
    SELECT m.id, array_agg(r.id ORDER BY r.id) AS found
    FROM rules r, LATERAL (SELECT id FROM logs WHERE line ~ pattern OFFSET 0) m GROUP BY 1) m USING (id);

CREATE FUNCTION work() RETURNS gpugrep_stats LANGUAGE sql AS $$
    SELECT * FROM gpugrep_stats WHERE kernel = 'rules' AND device = current_setting('gpugrep.device')
$$;

SELECT is(gpu_regex_which('a', '{}'), '{}', 'no rules');
SELECT is(gpu_regex_which('ab', ARRAY['b', NULL, 'c', '', 'b']), '{1,4,5}', 'positions');
SELECT is(gpu_regex_which('a', '{NULL}'), '{}', 'a NULL pattern never matches');
SELECT is(gpu_regex_which('ab', '[5:6]={c,b}'), '{2}', 'lower bounds are ignored');
SELECT is(gpu_regex_which('AB', '{b,(?c)b}', 'i'), '{1}', 'flags apply to every rule');
SELECT is(gpu_regex_which(E'a\r\nb', '{^b,a$,a\\r$}', 'n'), '{1,3}', 'as they do in regexp_like');
SELECT is(num_nulls(gpu_regex_which(NULL, '{a}'), gpu_regex_which('a', NULL), gpu_regex_which('a', '{a}', NULL)),
          3, 'a NULL argument gives NULL');
SELECT is(gpu_regex_which(repeat('x', 100000) || 'needle' || repeat('y', 100000), ARRAY['needle', 'needles', 'x$', 'e.{30}y']),
          '{1,4}', 'a long row');

SELECT throws_ok($$SELECT gpu_regex_which('a', '{a,NULL,b(,c(}')$$, '2201B',
                 'pattern 3, "b(": invalid regular expression: parentheses () not balanced',
                 'a bad pattern is named');
SELECT throws_ok($$SELECT gpu_regex_which('a', '{a}', 'z')$$, '22023', NULL, 'a bad flag');
SELECT throws_ok($$SELECT gpu_regex_which('a', '{{a},{b}}')$$, '2202E', NULL, 'two dimensions');
SELECT throws_ok($$SELECT gpu_regex_which('a', array_fill('('::text, '{100001}'))$$, '54000',
                 'pattern 100001, "(": more than the limit of 100000 patterns need compiling',
                 'too many regexes are refused before one is compiled');
SELECT is(gpu_regex_which('a', array_fill(NULL::text, '{4999999}') || '{a}'), '{5000000}', 'the limit on all patterns');
SELECT throws_ok($$SELECT gpu_regex_which('a', array_fill(NULL::text, '{5000001}'))$$, '54000',
                 '5000001 patterns are more than the limit of 5000000', 'and one more');
SELECT lives_ok($$SELECT gpu_regex_which(line, '{(}') FROM logs WHERE id < 0$$, 'no row, no error');

SELECT gpugrep_stats_reset() \gset
CREATE TABLE actual AS SELECT id, gpu_regex_which(line, :patterns) AS found FROM logs;
SELECT bag_eq('TABLE actual', 'TABLE classified', 'a table is classified');
SELECT ok(rows = (SELECT count(line) FROM logs) AND batches < rows / 50 AND rechecks BETWEEN 1 AND rows - 1
          AND devices_used() = device, 'in batches, on the chosen device, with rechecks only for some')
FROM work();

UPDATE actual SET found = NULL WHERE id <= 100;
UPDATE actual a SET found = gpu_regex_which(line, :patterns) FROM logs l WHERE a.id = l.id AND a.id <= 100;
SELECT bag_eq('TABLE actual', 'TABLE classified', 'and so is an update');

-- Arrays of one size that replace each other, and may well have one address.
SELECT results_eq($$SELECT gpu_regex_which('2', ARRAY[(n % 3)::text]) FROM generate_series(1, 5) n$$,
                  $$VALUES ('{}'::integer[]), ('{1}'), ('{}'), ('{}'), ('{1}')$$, 'patterns that vary by row');
SELECT results_eq($$SELECT (SELECT gpu_regex_which('2', ARRAY(SELECT n::text))) FROM generate_series(1, 3) n$$,
                  $$VALUES ('{}'::integer[]), ('{1}'), ('{}')$$, 'patterns from a correlated subquery');
CREATE FUNCTION one_by_one() RETURNS SETOF integer[] LANGUAGE plpgsql AS $$
DECLARE
    patterns text[];
BEGIN
    FOR n IN 1 .. 3 LOOP
        patterns := ARRAY[n::text];
        RETURN NEXT gpu_regex_which('2', patterns);
    END LOOP;
END $$;
SELECT results_eq('SELECT one_by_one()', $$VALUES ('{}'::integer[]), ('{1}'), ('{}')$$, 'patterns in a variable');

CREATE TABLE stored (id integer, patterns text[]);
ALTER TABLE stored ALTER patterns SET STORAGE EXTERNAL;
INSERT INTO stored SELECT s, ARRAY(SELECT 'port ' || 1000 * s + n || '$' FROM generate_series(1, 400) n)
FROM generate_series(0, 1) s;
SELECT results_eq($$SELECT gpu_regex_which('port 1007', patterns) FROM stored, generate_series(1, 2) n
                    ORDER BY id$$, $$VALUES ('{}'::integer[]), ('{}'), ('{7}'), ('{7}')$$, 'patterns in a column');
\set stored '$$SELECT gpu_regex_which(line, patterns) FROM logs, stored s WHERE s.id = 0 AND logs.id <= 200$$'
SELECT plan_of(:stored, 'ANALYZE') \gset
SELECT cmp_ok((plan_of(:stored, 'ANALYZE, BUFFERS') #>> '{0,Plan,Shared Hit Blocks}')::integer, '<', 100,
              'are not fetched again for each row');

SELECT is((SELECT sum(cardinality(gpu_regex_which(line, array_fill(''::text, '{3000}')))) FROM logs WHERE id <= 300),
          (SELECT 3000 * count(line) FROM logs WHERE id <= 300), 'more matches than a batch can hold');
SELECT is(cardinality(gpu_regex_which(U&'\+01F600\+01F600\FF21\FF21\00E9',
                                      array_fill('^\W\W\w{3}$'::text, '{1800}'))), 1800,
          'rules that all meet characters with high codes');
SELECT cmp_ok(max(total_bytes), '<', 100e6::bigint, 'do not each remember all of Unicode')
FROM pg_backend_memory_contexts WHERE name = 'gpugrep rules';
SELECT is_empty($$SELECT n FROM generate_series(1, 600) n
                  WHERE gpu_regex_which(chr(19968 + n) || chr(128512 + n % 64), ARRAY(
                            SELECT format('^[%s-%s]\W', chr(19968 + 10 * r - 9), chr(19968 + 10 * r))
                            FROM generate_series(1, 60) r)) <> ARRAY[(n + 9) / 10]$$,
                'more rules than the server keeps compiled still tell new characters apart');
SELECT is(count(gpu_regex_which('a', ARRAY[n::text])), 80::bigint, 'many sets') FROM generate_series(1, 80) n;
SELECT cmp_ok(count(*), '<', 40::bigint, 'are not all kept')
FROM pg_backend_memory_contexts WHERE name = 'gpugrep rules';
SELECT bag_eq(format('SELECT id, gpu_regex_which(line, %s) FROM logs', :'patterns'), 'TABLE classified',
              'and an old one comes back');

SET gpugrep.enable_operators = on;
SELECT batched(format('SELECT id, line %s %s (%L::text[]) FROM logs WHERE id < 200', operator, quantifier, patterns),
               format('%s %s (%s)', operator, quantifier, patterns))
FROM (VALUES ('~', '{key,user1,(\\d)\\1}'), ('!~', '{port,o,NULL}'), ('~*', '{{KEY},{NULL}}'),
             ('!~*', '{DÉLAI,FROM}'), ('LIKE', '{%key%,%1,""}'), ('NOT LIKE', '{%for%,NULL}'),
             ('ILIKE', '{failed%,%DÉPASSÉ%}'), ('NOT ILIKE', '{%PORT%,%_,NULL}')) o(operator, patterns),
     unnest('{ANY, ALL}'::text[]) quantifier;
SELECT batched($$SELECT id, line ~ ANY ('{key,NULL}') FROM logs$$, 'a NULL pattern');
SELECT is(rechecks, 0::bigint, 'needs no recheck') FROM work();
SELECT batched(format('SELECT id FROM logs WHERE %s', condition), condition)
FROM unnest(ARRAY[$$line ~ ANY ('{key,NULL}')$$, $$NOT line ~ ALL ('{key,NULL}')$$,
                  $$line !~ ANY ('{key,NULL}') OR line ~ ANY ('{"^T",^s}')$$,
                  $$line ~ ANY (ARRAY(SELECT pattern FROM rules WHERE id < 30))$$,
                  $$line::varchar LIKE ANY ('{%key%,%7}'::varchar[])$$,
                  $$line LIKE ANY (ARRAY(SELECT '%user' || n || ' %' FROM generate_series(1, 40) n))$$]) condition;
SELECT cmp_ok(rechecks, '<', rows, 'many LIKE patterns are compiled once the rows are many') FROM work();
SELECT current_setting('gpugrep.device') AS device \gset
SET gpugrep.device = auto;
SELECT is(difference($$SELECT (SELECT count(*) FROM logs WHERE id < 30 AND line LIKE ANY (ARRAY['%key%', '%' || n]))
                       FROM generate_series(1, 5) n$$), NULL, 'an array for each outer row');
SELECT ok(sum(rechecks) = sum(rows) AND sum(rows) > 0, 'is not compiled for a few rows') FROM gpugrep_stats;
SET gpugrep.device = :device;
SELECT is(difference(format('SELECT id, %s FROM logs', condition)), NULL, condition)
FROM unnest(ARRAY[$$line ~ ANY ('{}')$$, $$line ~ ALL ('{}')$$, 'line ~ ANY (NULL::text[])',
                  $$line ~ ANY ('{"",(}')$$, $$line LIKE ANY ('{%,%\\}')$$,
                  $$line ~ ANY (array_fill('a*'::text, '{100001}')) AND id = 1$$]) condition;
SELECT is(coalesce(difference($$SELECT id, line !~ ALL ('{NULL,NULL}') FROM logs$$), devices_used()),
          'none', 'patterns that are all NULL need no text');
SELECT throws_ok($$SELECT count(*) FROM logs WHERE line ~ ANY ('{key,(}')$$, '2201B',
                 'invalid regular expression: parentheses () not balanced', 'a bad pattern that is reached');

SELECT * FROM finish();
