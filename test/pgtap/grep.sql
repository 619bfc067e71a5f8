-- gpu_grep against GNU grep, and on text as people save it.
\ir helpers.psql
SELECT plan(25);
CALL create_logs('logs', 1200);

CREATE FUNCTION grep(document text, pattern text, invert boolean = false, context integer = 0)
RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(line_no || CASE WHEN matched THEN ':' ELSE '-' END || line, ' '), '')
    FROM gpu_grep(document, pattern, '', invert, context)
$$;

SELECT is(grep(document, pattern), expected, description) FROM (VALUES
    (E'ok\r\nno\r\nok', 'ok$', '1:ok 3:ok', 'CRLF, and no last line end'),
    ('', '', '', 'an empty value has no lines'),
    (E'\n', '^$', '1:', 'a line end makes one'),
    (E'a\n\n', '', '1:a 2:', 'but starts none'),
    (E'a\rb\r\r\nc\r', '\r$', E'1:a\rb\r 2:c\r', 'any other CR is part of its line'),
    (U&'\FEFFa\000A\FEFFa', '^a', '1:a', 'only a leading byte-order mark is skipped'),
    (U&'\FEFF', '', '', 'a byte-order mark is no line'),
    (E'nee\ndle', 'nee.?dle', '', 'no match spans two lines'),
    (E'aa\nab\nbb', '(.)\1', '1:aa 3:bb', 'a back-reference'),
    (E'né\nn-\n日本\r\n', '^\w\w$', '1:né 3:日本', 'characters, not bytes')) c(document, pattern, expected, description);
SELECT is(grep(E'a\nb\nc\nd', 'c', context => 2147483647), '1-a 2-b 3:c 4-d', 'any amount of context');
SELECT is_empty($$SELECT gpu_grep(NULL, 'a') UNION ALL SELECT gpu_grep('a', NULL)
                  UNION ALL SELECT gpu_grep('a', 'a', context => NULL)$$, 'a NULL argument gives no rows');
SELECT throws_ok($$SELECT gpu_grep('a', 'a', context => -1)$$, '22023', 'context must be 0 or more, not -1');
SELECT throws_ok($$SELECT gpu_grep('', '(')$$, '2201B', 'invalid regular expression: parentheses () not balanced');

-- The document is some three pieces long.
SET gpugrep.batch_size = '64kB';
CREATE TABLE documents AS SELECT string_agg(coalesce(line, '') || E'\n', '' ORDER BY id) AS document
FROM (SELECT id, line FROM logs UNION ALL SELECT id + 1200, line FROM logs WHERE id < 600) l;
CREATE TABLE cases AS
SELECT row_number() OVER () AS id, *,
       format('%s %s -C%s', CASE flags WHEN 'i' THEN '-i' END, CASE WHEN invert THEN '-v' END, context) AS options
FROM (VALUES ('failed.*[05]$', 'i'), ('user(7|11) ', ''), ('^$', ''), ('port 1$|port 599$', ''), ('nowhere', ''),
             ('([0-9])\1\1', ''), ('^[[:alpha:]]{5} .*9', '')) p(pattern, flags),
     (VALUES (false, 0), (true, 0), (false, 2), (true, 1), (false, 700)) o(invert, context);
CREATE VIEW trials AS SELECT * FROM cases, documents;
CREATE TABLE expected (id bigint, line_no bigint, matched boolean, line text);
\setenv PGDATABASE :DBNAME
\copy expected FROM PROGRAM 'test/bin/judge-greps test.trials'

-- Each form of the document is searched both in memory and from a table that stores it in chunks.
CREATE TABLE forms (name text, document text);
ALTER TABLE forms ALTER document SET STORAGE EXTERNAL;
INSERT INTO forms SELECT name, form FROM documents, LATERAL (VALUES
    ('LF', document), ('CRLF', replace(document, E'\n', E'\r\n')), ('a byte-order mark', U&'\FEFF' || document),
    ('no final newline', left(document, -1))) f(name, form);

SELECT gpugrep_stats_reset() \gset
SELECT bag_eq(
    format($$SELECT id, ordinality, line_no, matched, line FROM cases, forms,
                 gpu_grep(%s, pattern, flags, invert, context) WITH ORDINALITY
             WHERE name = %L AND %s$$, argument, name, chosen),
    'SELECT id, rank() OVER (PARTITION BY id ORDER BY line_no), line_no, matched, line
     FROM expected WHERE ' || chosen, format('%s, %s', name, place))
FROM forms, (VALUES ('in memory', $$document || ''$$, 0), ('stored', 'document', 1)) p(place, argument, turn),
     format(CASE name WHEN 'LF' THEN 'true' ELSE 'id %% 6 = %s' END, turn) chosen;
SELECT ok(devices_used() = device AND bytes / batches <= 32768 AND rechecks > 0,
          'in pieces, on the chosen device, with rechecks')
FROM gpugrep_stats WHERE kernel = 'grep' AND device = current_setting('gpugrep.device');

INSERT INTO forms VALUES ('long', E'a\n' || repeat('x', 100000) || E'b\r\nb\n' || repeat('y', 70000));
SELECT results_eq($$SELECT line_no, length(line), matched FROM forms, gpu_grep(document, 'xb$|^y+$', context => 1)
                    WHERE name = 'long'$$,
                  'VALUES (1::bigint, 1, false), (2, 100001, true), (3, 1, false), (4, 70000, true)',
                  'lines longer than a piece');
RESET gpugrep.batch_size;
SELECT results_eq($$SELECT line_no FROM forms, gpu_grep(document, 'x$|^y') WHERE name = 'long'$$,
                  'VALUES (4::bigint)', 'lines too long for one thread');

SELECT * FROM finish();
