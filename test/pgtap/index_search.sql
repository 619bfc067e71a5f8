-- What the index answers, against the server's matcher.
\ir helpers.psql
\ir index.psql
SELECT plan(62);

CALL create_logs('logs', 3000);
INSERT INTO logs VALUES (-1, 'x', E'first\nFailed twice\r\n'), (-2, 'x', U&'\FEFFFA\0130L 100%_\\');
CREATE INDEX ON logs USING gpugrep (line);
INSERT INTO logs SELECT id + 3000, source, line FROM logs WHERE id BETWEEN 1 AND 40;

SELECT ok(amvalidate(oid), 'the operator class is valid') FROM pg_opclass WHERE opcname = 'gpugrep_text_ops';

SELECT indexed('SELECT id FROM logs WHERE ' || condition, condition) FROM unnest(ARRAY[
    $$line ~ 'key for user\d '$$, $$line ~ ''$$, $$line ~ '^$'$$, $$line ~ '^\w+ \w+ pour'$$,
    $$line ~ 'd.lai'$$, $$line ~ '[a-m].{30}[0-4]$'$$, $$line ~* 'TIMED|DÉLAI'$$,
    $$line ~ '(\d)\1\1'$$, $$line ~ 'user(?!1)\d\d'$$, $$line SIMILAR TO '%(key|out)%7'$$,
    $$line LIKE 'd_lai%4'$$, $$line LIKE '%100\%\_\\'$$, $$line ILIKE '%fail%'$$,
    $$line ILIKE 'DÉLAI%'$$,
    $$gpu_regex_match(line, 'closed')$$, $$gpu_regex_match(line, 'CLOSED', 'i')$$,
    $$gpu_regex_match(line, '^failed', 'in')$$, $$gpu_regex_match(line, '.0.0.7 ', 'q')$$,
    $$gpu_regex_match(line, 'k e y # a comment', 'x')$$, $$gpu_regex_match(line, '\(0\)\1', 'b')$$,
    $$gpu_regex_match(line, (SELECT 'KEY'), (SELECT 'i'))$$,
    $$line ~ 'key' AND line LIKE '%6' AND line ~ '(\d)\1'$$,
    $$line ~ ANY ('{key, NULL, "(\\d)\\1", é}')$$,
    $$line ILIKE ANY ('{%KEY%, dé%}') AND line ~ ANY ('{1$, 2$}')$$]) condition;

SELECT is(by_index('SELECT id FROM logs WHERE ' || condition, 'Index Scan', 'none'), 'no rows', condition)
FROM unnest(ARRAY[$$line ~ 'absent'$$, $$line ~ (SELECT NULL)$$, $$line ~ ANY ((SELECT '{}')::text[])$$,
                  $$line ~ ANY ((SELECT NULL)::text[])$$,
                  $$gpu_regex_match(line, 'key', (SELECT NULL::text))$$]) condition;

SELECT indexed(format($$SELECT id FROM logs WHERE line LIKE %L$$, repeat('%', 500) || 'key%'),
               'a pattern that is left to the server', 'none');
SELECT is(by_index($$SELECT id FROM logs WHERE line ~ 'key' OR line LIKE '%77'$$, 'BitmapOr',
                   current_setting('gpugrep.device')), 'right', 'OR');
SELECT indexed($$SELECT p, (SELECT count(id) FROM logs WHERE gpu_regex_match(line, p, f))
                 FROM (VALUES ('key', ''), ('^Failed', 'n'), (NULL, ''), ('OUT', 'i')) v (p, f)$$,
               'a rescan with other patterns and flags');

SET enable_seqscan = off;
SELECT is((plan_of($$SELECT FROM logs WHERE line ~ '^\w+ \w+ \w+ user1 '$$, 'ANALYZE')
           #>> '{0, Plan, Rows Removed by Index Recheck}')::integer, 0, 'exact matches are not rechecked');
SELECT indexed($$SELECT id FROM logs WHERE line ~ '(\d)\1\1'$$, 'inexact ones are');
SELECT cmp_ok(sum(rechecks), '>=', cardinality(by_table($$SELECT FROM logs WHERE line ~ '(\d)\1\1'$$))::numeric,
              'and are counted') FROM gpugrep_stats;
SELECT throws_ok($$SELECT FROM logs WHERE gpu_regex_match(line, '(')$$, '2201B',
                 'invalid regular expression: parentheses () not balanced', 'a bad pattern');
SELECT throws_ok($$SELECT FROM logs WHERE gpu_regex_match(line, 'a', 'z')$$, '22023', NULL, 'a bad flag');
SELECT lives_ok('SELECT FROM logs WHERE ' || condition, 'a bad pattern that no row reaches: ' || condition)
FROM unnest(ARRAY[$$line ~ ANY ((SELECT '{"", (}')::text[])$$,
                  $$line ~ 'absent' AND gpu_regex_match(line, '(', 'n')$$]) condition;
SELECT throws_ok($$SELECT FROM logs WHERE line ~@ '{a}'$$, '22023', NULL, 'an array without flags');

BEGIN;
DECLARE backwards SCROLL CURSOR FOR SELECT id FROM logs WHERE line ~ 'port 100\d$';
MOVE LAST IN backwards;
FETCH PRIOR FROM backwards \gset
SELECT is(:id, 1008, 'a cursor can be fetched backwards, in the table''s order');
COMMIT;
RESET enable_seqscan;

-- Every length around a page's room and its doubles, with a mark at each end and in the middle.
CREATE TABLE documents (id integer, body text);
CREATE INDEX inserted ON documents USING gpugrep (body);
INSERT INTO documents
SELECT n, 'a' || repeat('-', n / 2) || n % 3 || 'é' || repeat('-', n - n / 2) || 'z' || n % 2
FROM (SELECT generate_series(8125, 8165) UNION ALL SELECT generate_series(16270, 16300)
      UNION ALL SELECT generate_series(0, 3000, 37) UNION ALL VALUES (2500001), (70000)) lengths (n);
CREATE FUNCTION long_values(how text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT indexed('SELECT id FROM documents WHERE body ~ ' || quote_literal(pattern), how || pattern)
    FROM unnest(ARRAY['^a-*1.-*z1$', '[02]\w-+z0']) pattern
$$;
SELECT long_values('long values, inserted: ');
REINDEX INDEX inserted;
SELECT long_values('long values, built: ');

CREATE TABLE empties AS SELECT id, CASE WHEN id % 1500 = 0 THEN 'x' ELSE '' END::varchar(9) AS line
FROM generate_series(1, 5000) id;
CREATE INDEX ON empties USING gpugrep (line);
SELECT indexed($$SELECT id FROM empties WHERE line ~ 'x'$$, 'varchar, and pages full of empty values');

CREATE TABLE shapes AS TABLE logs;
CREATE INDEX ON shapes USING gpugrep (upper(line));
CREATE INDEX ON shapes USING gpugrep (line) WHERE source = 'cron';
CREATE INDEX ON shapes USING gpugrep (line COLLATE "C");
SELECT indexed($$SELECT id FROM shapes WHERE upper(line) ~ 'KEY'$$, 'an expression index');
SELECT indexed($$SELECT id FROM shapes WHERE source = 'cron' AND line ~ 'key'$$, 'a partial index');
SELECT indexed($$SELECT id FROM shapes WHERE line COLLATE "C" ~ '^d\Wlai'$$, 'another collation');

CREATE TABLE parts (LIKE logs) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE INDEX ON parts USING gpugrep (line);
INSERT INTO parts TABLE logs;
SELECT indexed($$SELECT id FROM parts WHERE gpu_regex_match(line, 'key', 'n')$$, 'a partitioned table');

SELECT throws_ok(statement, NULL, NULL, 'refused: ' || statement) FROM unnest(ARRAY[
    'CREATE INDEX ON logs USING gpugrep (id)', 'CREATE INDEX ON logs USING gpugrep (line, source)',
    'CREATE UNIQUE INDEX ON logs USING gpugrep (line)', 'CLUSTER logs USING logs_line_idx',
    'ALTER TABLE logs ADD EXCLUDE USING gpugrep (line WITH ~)',
    'CREATE INDEX ON logs USING gpugrep (line) INCLUDE (id)',
    'CREATE INDEX ON logs USING gpugrep (line) WITH (fillfactor = 50)']) statement;

CREATE INDEX by_id ON logs (id);
SELECT throws_ok($$SELECT gpugrep_prewarm('by_id')$$, '42809', NULL, 'prewarm refuses a B-tree');
SELECT throws_ok($$SELECT gpugrep_prewarm('logs')$$, '42809', NULL, 'and a table');
BEGIN;
CREATE ROLE index_stranger;
SET LOCAL ROLE index_stranger;
SELECT throws_ok($$SELECT gpugrep_prewarm('logs_line_idx')$$, '42501',
                 'permission denied for table logs', 'and a user who cannot read the table');
RESET ROLE;
GRANT SELECT ON logs TO index_stranger;
SET LOCAL ROLE index_stranger;
SELECT is(gpugrep_prewarm('logs_line_idx') > 0, state = 'ready', 'but serves one who can')
FROM gpugrep_devices;
RESET ROLE;
DROP OWNED BY index_stranger;
DROP ROLE index_stranger;
COMMIT;

SELECT * FROM finish();
