-- Generated patterns and texts, in every function that extracts, against the server's own.
-- A case is one call on one text, and a round has about 50,000. With more gpugrep_test.texts for each
-- pattern than 300, a case takes less time.
\ir ../helpers.psql
\ir generator.psql
SELECT plan(6);
SET gpugrep.enable_operators = on;

-- Over so few letters, most texts match in several ways, of which the server's must be chosen.
CREATE FUNCTION ambiguous(depth integer, rare text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    kind integer := CASE WHEN depth = 0 THEN below(8) ELSE 6 + below(20) END;
    repeats constant text[] := '{*, +, ?, *?, +?, ??, "{2}", "{0,2}", "{0,3}?", "{1,3}", "{2,}?", "{1,1}?", "{0}"}';
    letters constant text[] := ARRAY['a', 'a', 'b', 'b', '.', '.', '[ab]', '[^a]', '\w', '\s', 'c', rare];
BEGIN
    RETURN CASE
        WHEN kind < 3 THEN pick(letters)
        WHEN kind < 7 THEN pick(letters) || pick(repeats)
        WHEN kind < 8 THEN pick(ARRAY['^', '$', '\m', '\M', '\y', '\Y', '', '()', 'ab', 'ba'])
        WHEN kind < 15 THEN ambiguous(depth - 1, rare) || ambiguous(depth - 1, rare)
        WHEN kind < 18 THEN '(' || ambiguous(depth - 1, rare) || ')' || ambiguous(depth - 1, rare)
        WHEN kind < 22 THEN pick('{(, (, (?:}') || ambiguous(depth - 1, rare) || '|' || ambiguous(depth - 1, rare)
                            || CASE below(4) WHEN 0 THEN '|' || ambiguous(0, rare) ELSE '' END
                            || ')' || CASE below(2) WHEN 0 THEN pick(repeats) ELSE '' END
        ELSE pick('{(, (, (, (?:}') || ambiguous(depth - 1, rare) || ')' || pick(repeats) END;
END $$;

-- v is the text, $1 the pattern and $2 the flags. Each # becomes a small number, now and then a bad one.
CREATE TABLE calls (call text, stock text, weight integer);
INSERT INTO calls VALUES
    ('regexp_match(v, $1, $2)', NULL, 6),
    ('regexp_match(v, $1)', NULL, 1),
    ('gpu_regex_extract(v, $1, $2)', 'regexp_match(v, $1, $2)', 3),
    ('regexp_matches(v, $1)', NULL, 1),
    ($$regexp_matches(v, $1, $2 || 'g')$$, NULL, 6),
    ('(gpu_regex_find(v, $1, $2)).groups', $$regexp_matches(v, $1, $2 || 'g')$$, 2),
    ('substring(v FROM $1)', NULL, 2),
    ('regexp_substr(v, $1)', NULL, 1),
    ('regexp_substr(v, $1, #)', NULL, 1),
    ('regexp_substr(v, $1, #, #)', NULL, 1),
    ('regexp_substr(v, $1, #, #, $2)', NULL, 1),
    ('regexp_substr(v, $1, #, #, $2, # - 1)', NULL, 2),
    ('regexp_instr(v, $1)', NULL, 1),
    ('regexp_instr(v, $1, #)', NULL, 1),
    ('regexp_instr(v, $1, #, #)', NULL, 1),
    ('regexp_instr(v, $1, #, #, # / 2)', NULL, 1),
    ('regexp_instr(v, $1, #, #, # / 2, $2)', NULL, 1),
    ('regexp_instr(v, $1, #, #, # / 2, $2, # - 1)', NULL, 2),
    ('regexp_count(v, $1)', NULL, 1),
    ('regexp_count(v, $1, #)', NULL, 1),
    ('regexp_count(v, $1, #, $2)', NULL, 1),
    ('regexp_replace(v, $1, $3)', NULL, 1),
    ($$regexp_replace(v, $1, $3, $2 || 'g')$$, NULL, 4),
    ('regexp_replace(v, $1, $3, #)', NULL, 1),
    ('regexp_replace(v, $1, $3, #, # - 1)', NULL, 1),
    ('regexp_replace(v, $1, $3, #, # - 1, $2)', NULL, 1),
    ('gpu_regex_replace(v, $1, $3, $2)', 'regexp_replace(v, $1, $3, $2)', 1),
    ($$gpu_regex_replace(v, $1, $3, $2 || 'g')$$, $$regexp_replace(v, $1, $3, $2 || 'g')$$, 2),
    ('regexp_split_to_array(v, $1)', NULL, 1),
    ('regexp_split_to_array(v, $1, $2)', NULL, 1),
    ('regexp_split_to_table(v, $1)', NULL, 1),
    ('regexp_split_to_table(v, $1, $2)', NULL, 1);
CREATE TABLE deck AS SELECT row_number() OVER () AS card, call, coalesce(stock, call) AS stock
FROM calls, generate_series(1, weight);

CREATE TABLE short_texts (n integer, value text);
CREATE TABLE samples (n integer, value text);
CREATE TABLE outcomes (call text, pattern text, flags text, cases integer, is_error boolean,
                       batched bigint, rechecked bigint, difference text);

CREATE FUNCTION values_of(call text, source text, collation_name text, pattern text, flags text,
                          replacement text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT (n, x)::text FROM (SELECT n, %s AS x
                                 FROM (SELECT n, value COLLATE %I AS v FROM %I) t) q)',
                   call, collation_name, source)
    INTO result USING pattern, flags, replacement;
    RETURN result;
EXCEPTION WHEN invalid_regular_expression OR invalid_parameter_value THEN
    RETURN ARRAY['error', SQLSTATE, SQLERRM];
END $$;

CREATE PROCEDURE compare(pattern text, flags text, source text, count integer) LANGUAGE plpgsql AS $$
DECLARE
    card deck := (SELECT deck FROM deck ORDER BY random() LIMIT 1);
    call text := card.call;
    collation_name text := (SELECT name FROM collations ORDER BY random() LIMIT 1);
    replacement text := pick(ARRAY['', '-', '<\&>', '[\1|\2|\3|\9]', '\2\1', '\\\1\\1\0\', rare_character() || '\1']);
    actual text[];
    expected text[];
BEGIN
    WHILE strpos(call, '#') > 0 LOOP
        call := overlay(call PLACING (below(4) + (below(30) > 0)::integer * (1 - below(2) * below(2)))::text
                        FROM strpos(call, '#') FOR 1);
    END LOOP;
    SET gpugrep.enable_batching = off;
    expected := values_of(CASE WHEN card.stock = card.call THEN call ELSE card.stock END,
                          source, collation_name, pattern, flags, replacement);
    SET gpugrep.enable_batching = on;
    PERFORM gpugrep_stats_reset();
    actual := values_of(call, source, collation_name, pattern, flags, replacement);
    INSERT INTO outcomes
    SELECT card.call, pattern, flags, count, expected[1] IS NOT DISTINCT FROM 'error',
           sum(rows) FILTER (WHERE device = current_setting('gpugrep.device')), sum(rechecks),
           CASE WHEN actual IS DISTINCT FROM expected THEN
               (SELECT format('%s under %s gives %s, not %s', call, collation_name, a, e)
                FROM unnest(actual, expected) u(a, e) WHERE a IS DISTINCT FROM e LIMIT 1) END
    FROM gpugrep_stats WHERE kernel = 'extract';
END $$;

CREATE PROCEDURE run_round() LANGUAGE plpgsql AS $$
DECLARE
    rare text := rare_character();
    letters text[] := ARRAY['a', 'a', 'a', 'b', 'b', 'c', ' ', E'\n', 'A', rare];
    count integer := coalesce(current_setting('gpugrep_test.texts', true), '300');
    x piece;
BEGIN
    TRUNCATE short_texts, samples;
    INSERT INTO short_texts
    SELECT n, CASE WHEN n > 0 THEN array_to_string(ARRAY(
        SELECT letters[1 + below(5 + n % 6)] FROM generate_series(1, n % 13)), '') END
    FROM generate_series(0, count - 1) n;
    FOR i IN 1 .. 165 LOOP
        CALL compare(ambiguous(1 + below(4), rare), CASE below(3) WHEN 0 THEN generate_flags() ELSE '' END,
                     'short_texts', count);
    END LOOP;

    -- These have every class, flag and syntax, look-around, back-references and very large DFAs.
    FOR i IN 1 .. 20 LOOP
        x := generate_pattern(CASE WHEN i = 1 THEN 1 + below(6) ELSE 20 END);
        DELETE FROM samples;
        INSERT INTO samples SELECT n, value
        FROM unnest(variants(x.a) || variants(x.b) || variants(x.c || x.a)) WITH ORDINALITY u(value, n);
        CALL compare(x.pattern, generate_flags(), 'samples', 24);
    END LOOP;
END $$;

SELECT 'CALL run_round()' FROM generate_series(1, :rounds) \gexec

SELECT is_empty('SELECT pattern, flags, difference FROM outcomes WHERE difference IS NOT NULL LIMIT 5',
                format('%s cases agree with the server', sum(cases) FILTER (WHERE NOT is_error)))
FROM outcomes;

-- The comparison is worth only as much as it reached.
SELECT is_empty('SELECT call, pattern FROM outcomes WHERE cases > 24 AND NOT is_error AND batched < cases - 1',
                'each text was batched on the chosen device');
SELECT unnest(ARRAY[
    cmp_ok(sum(rechecked) / sum(batched), '<', 0.02, 'our own engines found nearly all the offsets'),
    cmp_ok(sum(rechecked), '>', 0.0, 'the server found some'),
    ok(avg(is_error::integer) BETWEEN 0.01 AND 0.3, 'some calls were errors'),
    cmp_ok(count(DISTINCT call), '>', 24::bigint, 'most kinds of call were made')])
FROM outcomes;

SELECT * FROM finish();
