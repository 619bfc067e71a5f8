-- The value shape. Each case states its answer, so the queries list only the wrong ones.
BEGIN;
CREATE EXTENSION gpugrep;
SET LOCAL gpugrep.enable_operators = off;

CREATE TABLE cases (value text COLLATE "C", pattern text, flags text, answer boolean);
INSERT INTO cases VALUES
    ('Connection timed out', 'timed? ?out', '', true),
    ('TIMEOUT', 'timed? ?out', '', false),
    ('TIMEOUT', 'timed? ?out', 'i', true),
    ('TIMEOUT', 'timeout', 'ic', false),        -- the last flag wins
    ('TIMEOUT', '(?i)timeout', 'c', true),      -- and an embedded option beats it
    ('Ñ', 'ñ', 'i', false),                     -- "C" folds only ASCII
    ('', '', '', true),
    ('', '.', '', false),
    ('', '^$', '', true),
    (E'done\n', 'done$', '', false),            -- unlike Perl
    (E'done\n', 'done$', 'n', true),
    (E'done\r\n', 'done$', 'n', false),
    (E'a\nb', 'a.b', '', true),
    (E'a\nb', 'a.b', 'p', false),
    (E'a\nb', '^b', 'p', false),
    (E'a\nb', 'a.^b', 'w', true),
    ('one two', '\btwo', '', false),            -- \b is a backspace
    (E'one\btwo', '\btwo', '', true),
    ('one two', '\ytwo\y', '', true),
    ('network', '\mwork', '', false),
    ('a+b', 'a+b', 'q', true),
    ('a+b', '^a+b$', 'b', true),
    ('ab', 'a b # comment', 'x', true),
    ('q', 'long literal|[q]', '', true),        -- a branch without the other's literal
    ('日本語', '^...$', '', true),
    ('😀', '^..', '', false),
    ('book', '(.)\1', '', true),
    ('bake', '(.)\1', '', false),
    ('price: 5', '(?<=: )\d(?!\d)', '', true),
    ('price: 50', '(?<=: )\d(?!\d)', '', false),
    (NULL, 'a', '', NULL),
    ('a', NULL, '', NULL),
    ('a', 'a', NULL, NULL);

SELECT * FROM cases WHERE regexp_like(value, pattern, flags) IS DISTINCT FROM answer;
SELECT * FROM cases WHERE gpu_regex_match(value, pattern, flags) IS DISTINCT FROM answer;

-- The subquery's pattern is fixed for each of its scans, so it is batched.
SELECT * FROM cases c
WHERE (SELECT array_agg(value) FROM cases WHERE gpu_regex_match(value, c.pattern, c.flags))
      IS DISTINCT FROM (SELECT array_agg(value) FROM cases WHERE regexp_like(value, c.pattern, c.flags));

-- A literal is found at every offset, and never across two rows.
CREATE TABLE offsets AS SELECT repeat('-', n) || 'target' AS line FROM generate_series(0, 199) n;
INSERT INTO offsets SELECT unnest(ARRAY[repeat('-', n) || 'tar', 'get']) FROM generate_series(0, 199) n;
SELECT count(*) FROM offsets WHERE gpu_regex_match(line, 'target');
EXPLAIN (COSTS off) SELECT * FROM offsets WHERE gpu_regex_match(line, 'target');

CREATE VIEW halves AS SELECT * FROM offsets WHERE NOT gpu_regex_match(line, 'target');
ALTER TABLE offsets RENAME line TO renamed;
SELECT count(*) FROM halves WHERE line = 'get';

-- Other string types reach the value shape, and char loses its padding as it does for regexp_like.
CREATE DOMAIN label AS text;
CREATE TABLE typed (v varchar(9), c char(9), d label, n name);
INSERT INTO typed VALUES ('abc', 'abc', 'abc', 'abc');
SELECT gpu_regex_match(v, 'c$') AS v, gpu_regex_match(c, 'c$') AS c, gpu_regex_match(d, d) AS d,
       gpu_regex_match(n, 'C$', 'i') AS n, gpu_regex_match('{a}', '^{') AS literal,
       gpu_regex_match(pattern => 'B', flags => 'i', value => v) AS named
FROM typed;
PREPARE untyped AS SELECT gpu_regex_match($1, $2, $3);
EXECUTE untyped('abc', 'B', 'i');

ROLLBACK;
