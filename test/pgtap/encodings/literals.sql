-- Patterns that are not compiled, alternations of many words, and look-ahead, against the server.
\ir ../helpers.psql
\ir generator.psql
SELECT plan(9);
LOAD 'gpugrep';

CREATE TABLE subjects (n serial, value text);
CREATE TABLE words (id integer, word text, wildcards text, regex text);
CREATE TABLE results (shape text, query text, is_ours boolean, actual text, expected text);

CREATE FUNCTION answer(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE query INTO result;
    RETURN result;
END $$;

CREATE PROCEDURE compare(shape text, ours text, stock text DEFAULT NULL) LANGUAGE plpgsql AS $$
DECLARE
    result results := (shape, ours, NULL, NULL, NULL);
BEGIN
    SET gpugrep.enable_batching = off;
    result.expected := answer(coalesce(stock, ours));
    SET gpugrep.enable_batching = on;
    SET gpugrep.enable_operators = on;
    PERFORM gpugrep_stats_reset();
    result.actual := answer(ours);
    SET gpugrep.enable_operators = off;

    -- A GPU's first list of so many pairs is cut short, and the CPU goes on.
    result.is_ours := (SELECT bool_and(device = current_setting('gpugrep.device')
                                       AND (rechecks = 0 OR shape = 'join' AND device = 'gpu'))
                       FROM gpugrep_stats WHERE rows > 1);
    INSERT INTO results SELECT result.*;
END $$;

CREATE FUNCTION quoted(word text) RETURNS text LANGUAGE sql AS $$
    SELECT regexp_replace(word COLLATE "C", '[][\\.^$|()*+?{}]', '\\\&', 'g')
$$;

-- A word with some of its characters replaced, and the others escaped as LIKE or a regex needs.
CREATE FUNCTION blurred(word text, gaps text[], is_like boolean) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(CASE WHEN below(9) = 0 THEN pick(gaps) WHEN is_like THEN '\' || c ELSE quoted(c) END, ''), '')
    FROM string_to_table(word, NULL) c
$$;

-- Few of the words are parts of the rows. The rest only make the set large.
CREATE PROCEDURE make_words(count integer) LANGUAGE sql AS $$
    TRUNCATE subjects, words;
    INSERT INTO subjects (value) SELECT noise(below(60)) FROM generate_series(1, 20) UNION ALL VALUES (''), (NULL);
    INSERT INTO words
    SELECT row_number() OVER (), word,
           pick('{"", %, %, %}') || blurred(word, '{_, %, %_}', true) || pick('{"", %, %, %}'),
           pick('{"", "", ^, \\m, \\y}') || blurred(word, '{., .*, .+, \\y}', false) || pick('{"", "", $, \\M, \\y}')
    FROM (SELECT substr(value, 1 + below(2) * below(length(value)), 1 + below(3) * below(22)) AS word
          FROM subjects, generate_series(1, 3) OFFSET 0) q;
    INSERT INTO words SELECT 100 + n, word, '%' || word || '%', word
    FROM generate_series(1, count) n, left(md5(n::text), 5 + n % 12) word;
    INSERT INTO subjects (value) SELECT pick(ARRAY[upper(value), lower(value)]) FROM subjects;
    INSERT INTO subjects (value) SELECT word FROM words WHERE id % 1000 = 101 OR id < 9;
    ANALYZE subjects, words;
    UPDATE pg_class SET reltuples = 1e5 WHERE oid = 'subjects'::regclass;
$$;

CREATE PROCEDURE compare_joins(value text, conditions text[]) LANGUAGE plpgsql AS $$
DECLARE
    pairs text := 'SELECT array_agg((n, id) ORDER BY n, id) FROM ';
    condition text;
BEGIN
    FOREACH condition IN ARRAY conditions LOOP
        CALL compare('join', pairs || 'subjects JOIN words ON ' || format(condition, value),
                     pairs || format('words, LATERAL (SELECT n FROM subjects WHERE %s OFFSET 0) q', format(condition, value)));
    END LOOP;
END $$;

CREATE PROCEDURE run_round(collation_name text, count integer) LANGUAGE plpgsql AS $$
DECLARE
    value text := format('value COLLATE %I', collation_name);
    each text := 'SELECT array_agg(%s ORDER BY n) FROM subjects';
    pattern text;
BEGIN
    CALL make_words(count);
    CALL compare_joins(value, ARRAY['%s LIKE wildcards', '%s ILIKE wildcards', '%s ~ regex',
        pick(ARRAY['strpos(%s, word) > 0', '0 <> position(word IN (%s))', 'strpos(%s, word) >= 1']),
        pick(ARRAY['starts_with(%s, word)', '%s ^@ word', 'strpos(%s, word) = 1']),
        pick(ARRAY['%s ~* regex', 'regexp_like(%s, word, ''q'')', 'regexp_like(%s, word, ''qi'')'])]);
    CALL compare('quantifier', format(each, value || ' ^@ ANY (ARRAY(SELECT word FROM words))'));
    CALL compare('quantifier', format(each, value || ' ILIKE ANY (ARRAY(SELECT wildcards FROM words
                                                                       WHERE length(word) > 3 ORDER BY id DESC))'));

    pattern := (SELECT string_agg(regex, '|') FROM (SELECT regex FROM words WHERE length(word) > 2
                UNION ALL SELECT 'x' || n || pick('{"", y?, [ab]}') FROM generate_series(1, 260) n LIMIT 330) q);
    pattern := format(pick('{%s, (?i)%s, (%s), ^(?:%s), (%s).$}'), pattern);
    CALL compare('words', format(each, format('%s ~ %L', value, pattern)));

    FOR i IN 1 .. 6 LOOP
        SELECT pick('{"", ^, ^, .}') || string_agg(format(pick('{(?=.*%s), (?!.*%s), (?=%s), (?!%s), (?:(?!%s).)*, %s}'),
                                                          pick(ARRAY[quoted(left(word, 2)), '\w\W', '[a-k]$', '\ma'])), '')
               || pick('{"", "", $, (?=.)}')
        INTO pattern FROM (SELECT word FROM words WHERE id < 100 AND word <> '' ORDER BY random() LIMIT 1 + below(3)) q;
        CALL compare('look-ahead', format(each, format('%s ~ %L', value, pattern)));
    END LOOP;
END $$;

-- The last has enough words for a table of literals, and for the GPU's sparse matrix.
SELECT format('CALL run_round(%L, %s)', name, count) FROM (
    SELECT name, 0 AS count FROM (TABLE collations LIMIT 4) c UNION ALL
    SELECT pick(ARRAY(TABLE collations)), 4200) q, generate_series(1, :rounds) \gexec

SELECT is_empty(format('SELECT query, actual, expected FROM results
                        WHERE shape = %L AND actual IS DISTINCT FROM expected LIMIT 3', shape),
                shape || ' agrees with the server')
FROM unnest('{join, quantifier, words, look-ahead}'::text[]) shape;
SELECT is_empty('SELECT query FROM results WHERE is_ours IS NOT TRUE LIMIT 3',
                'each ran on the chosen device, with no recheck');
SELECT ok(avg((CASE WHEN shape = 'join' THEN expected IS NOT NULL
                    ELSE expected LIKE '%t%' AND expected LIKE '%f%' END)::integer) > 0.3,
          shape || ' had rows that match')
FROM results GROUP BY shape ORDER BY shape;

SELECT * FROM finish();
