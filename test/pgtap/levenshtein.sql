-- fuzzystrmatch's functions are batched and use the index, with their own results and errors.
\ir helpers.psql
\ir index_scan.psql
SELECT plan(38);

CALL create_words('words', 1200);
UPDATE words SET word = replace(word, 'C', 'é') WHERE id % 3 = 0;
CREATE TABLE pairs AS SELECT id, word AS a, word(id / 2) AS b FROM words;
INSERT INTO pairs VALUES (0, repeat('é', 255), 'éa'), (-1, repeat('a', 300), ''), (-2, '', repeat('é', 2000));
ANALYZE pairs;

SELECT batched(format('SELECT id, %s FROM pairs', call), call) FROM unnest(ARRAY[
    'levenshtein(a, b)', 'levenshtein(a, b, 1, 1, 1)', 'levenshtein('''', a)',
    'levenshtein_less_equal(a, b, 0)', 'levenshtein_less_equal(a, b, 3)', 'levenshtein_less_equal(a, b, -1)',
    'levenshtein_less_equal(a, b, 2147483647)', 'levenshtein_less_equal(a, b, 1, 1, 1, 4)',
    'levenshtein_less_equal(b, '''', 2)', 'levenshtein(lower(a), b)']) call;
SELECT batched(query, query) FROM (VALUES
    ($$SELECT id, levenshtein_less_equal(a, 'GATTACA', 4) FROM pairs WHERE id >= 0$$),
    ($$SELECT id FROM pairs WHERE levenshtein(a, b) <= 2$$),
    ($$SELECT id FROM pairs WHERE levenshtein_less_equal(a, b, 2) > 3$$),
    ($$SELECT id FROM pairs ORDER BY levenshtein(a, b) DESC NULLS LAST, id LIMIT 5$$),
    ($$SELECT id, CASE WHEN length(a) < 256 THEN levenshtein(a, 'GATTACA') END FROM pairs$$)) queries (query);

CREATE FUNCTION is_left_alone(call text, description text) RETURNS text LANGUAGE sql AS $$
    SELECT is(outcome(format('SELECT id, %s FROM pairs', call)), 'ran on none', description)
$$;
CREATE SCHEMA other;
CREATE FUNCTION other.levenshtein(text, text) RETURNS integer LANGUAGE plpgsql IMMUTABLE STRICT AS 'BEGIN RETURN 7; END';
CREATE FUNCTION other.levenshtein_less_equal(text, text) RETURNS integer
    AS '$libdir/fuzzystrmatch', 'difference' LANGUAGE C IMMUTABLE STRICT;
CREATE FUNCTION other.renamed(text, text) RETURNS integer AS 'fuzzystrmatch', 'levenshtein' LANGUAGE C IMMUTABLE STRICT;
SELECT is_left_alone('levenshtein(a, b, 1, 1, 2)', 'other costs are left to the extension');
SELECT is_left_alone('levenshtein(a, b, 1, 1, id % 2)', 'and costs that vary');
SELECT is_left_alone('other.levenshtein(a, b)', 'a function that only has the name');
SELECT is_left_alone('other.levenshtein_less_equal(a, b)', 'and another of that library');
SELECT batched('SELECT id, other.renamed(a, b) FROM pairs', 'but not one that only has another name');
DROP SCHEMA other CASCADE;
SET gpugrep.enable_operators = off;
SELECT is_left_alone('levenshtein(a, b)', 'gpugrep.enable_operators turns it off');
SET gpugrep.enable_operators = on;
SET gpugrep.max_cells = 1;
SELECT batched('SELECT id, levenshtein(a, b) FROM pairs', 'gpugrep.max_cells refuses none');
RESET gpugrep.max_cells;

\set too_long 'levenshtein argument exceeds maximum length of 255 characters'
SELECT throws_ok(query, '22023', :'too_long', query) FROM (VALUES
    ($$SELECT levenshtein(a, 'x') FROM pairs$$),
    ($$SELECT id FROM pairs WHERE levenshtein_less_equal('x', b, 1) <= 1$$),
    ($$SELECT id FROM pairs WHERE levenshtein(a, 'x') < 2 AND levenshtein(b, 'x') > 99 AND b <> 'GA'$$),
    ($$SELECT id FROM pairs WHERE (levenshtein(a, 'x') < 2 AND levenshtein(b, '') > 0) OR levenshtein(b, '') < 0$$),
    ($$SELECT id FROM pairs ORDER BY levenshtein(a, 'x') LIMIT 1$$)) queries (query);

-- Through the index
SELECT searched(query) FROM (VALUES
    ($$SELECT id FROM words WHERE levenshtein(word, 'GATTACA') <= 3$$),
    ($$SELECT id, levenshtein_less_equal('GAéTA', word, 2) FROM words WHERE levenshtein_less_equal('GAéTA', word, 2) <= 2$$),
    ($$SELECT id FROM words WHERE levenshtein_less_equal(word, 'GATTACA', 2) > 3$$),
    ($$SELECT count(*) FROM words WHERE levenshtein(word, 'GATTACA', 1, 1, 1) < 5$$)) queries (query);
SELECT ranked($$SELECT id, levenshtein(word, 'GATTACA') FROM words ORDER BY 2, id LIMIT 10$$);
INSERT INTO words VALUES (0, repeat('A', 256));
SELECT gives(use || ', error 22023', query) FROM (VALUES
    ('searched', $$SELECT id FROM words WHERE levenshtein(word, 'GATTACA') <= 3$$),
    ('ranked', $$SELECT id FROM words ORDER BY levenshtein(word, 'GATTACA') LIMIT 1$$)) queries (use, query);
SELECT searched($$SELECT id FROM words WHERE length(word) < 256 AND levenshtein(word, 'GATTACA') <= 3$$,
                'a long text that an earlier condition drops is no error');
DELETE FROM words WHERE id = 0;
SELECT ranked($$SELECT id FROM words ORDER BY levenshtein(word, 'GATTACA'), id LIMIT 3$$, 'nor is a dead one');

CREATE ROLE regress_speller;
GRANT SELECT ON words TO regress_speller;
REVOKE EXECUTE ON FUNCTION levenshtein(text, text) FROM PUBLIC;
SET ROLE regress_speller;
SELECT throws_ok(query, '42501', NULL, 'the right to call it is checked: ' || query) FROM (VALUES
    ($$SELECT levenshtein(word, 'x') FROM words$$),
    ($$SELECT count(*) FROM words WHERE levenshtein(word, 'x') < 2$$)) queries (query);
RESET ROLE;
DROP OWNED BY regress_speller;
DROP ROLE regress_speller;

SELECT * FROM finish();
