-- Generated rule sets, in every shape, against one call of the server's matcher for each rule.
\ir ../helpers.psql
\ir generator.psql
SELECT plan(10);
LOAD 'gpugrep';

CREATE TABLE rules (id integer, pattern text, wildcards text, flags text);
CREATE TABLE subjects (n serial, value text);
CREATE TABLE results (shape text, query text, devices text, actual text, expected text);
CREATE TABLE reached (engine text, exact boolean, has_literals boolean, matches boolean);

CREATE FUNCTION answer(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE query INTO result;
    RETURN result;
END $$;

-- The second query runs as it would without the extension.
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
    result.devices := (SELECT string_agg(device, ' ') FROM gpugrep_stats WHERE kernel = 'rules' AND rows > 1);
    INSERT INTO results SELECT result.*;
END $$;

-- A LIKE pattern that is likely to match the text, but for its letter case.
CREATE FUNCTION wildcards(value text) RETURNS text LANGUAGE sql AS $$
    SELECT pick('{"", %, %}') || coalesce(string_agg(CASE below(14) WHEN 0 THEN '_' WHEN 1 THEN '%'
               WHEN 2 THEN upper(c) ELSE '\' || c END, ''), '') || pick('{"", %, %}')
    FROM string_to_table(left(value, 20), NULL) c
$$;

CREATE PROCEDURE add_rule(id integer, x piece, flags text, collation_name text) LANGUAGE plpgsql AS $$
BEGIN
    IF answer(format('SELECT count(error) FROM unnest(ARRAY[%L, '''', ''i'']) flags,
                      gpu_regex_explain(%L COLLATE %I, flags)', flags, x.pattern, collation_name)) = '0' THEN
        INSERT INTO rules VALUES (id, x.pattern, wildcards(x.b), pick(ARRAY[flags, '', 'i']));
        INSERT INTO subjects (value) SELECT pick(variants(sample)) FROM unnest(ARRAY[x.a, x.b, x.c]) sample;
    END IF;
END $$;

-- The server keeps only 32 compiled patterns, so its queries go rule by rule, or take fewer rules.
CREATE PROCEDURE run_round(collation_name text, flags text) LANGUAGE plpgsql AS $$
DECLARE
    value text := format('value COLLATE %I', collation_name);
    pairs text := 'SELECT array_agg((n, id) ORDER BY n, id) FROM ';
    operator text;
    patterns text[];
BEGIN
    TRUNCATE rules, subjects;
    INSERT INTO rules VALUES (0);
    INSERT INTO subjects (value) VALUES (NULL), ('');
    FOR id IN 1 .. 40 LOOP
        CALL add_rule(id, generate_pattern(CASE WHEN id % 10 = 0 THEN 3 + below(10) ELSE 15 END), flags,
                      collation_name);
    END LOOP;
    ANALYZE rules, subjects;
    EXECUTE format('INSERT INTO reached SELECT engine, exact, literals <> ''{}'',
                        EXISTS (SELECT FROM subjects WHERE regexp_like(%s, pattern, %L))
                    FROM rules, gpu_regex_explain(pattern COLLATE %I, %2$L)', value, flags, collation_name);

    CALL compare('which',
        pairs || format('(SELECT n, unnest(found) AS id FROM (SELECT n, gpu_regex_which(%s, ARRAY(
            SELECT pattern FROM rules ORDER BY id), %L) AS found FROM subjects OFFSET 0) q) q', value, flags),
        pairs || format('(SELECT row_number() OVER (ORDER BY id) AS id, pattern FROM rules) r,
            LATERAL (SELECT n FROM subjects WHERE regexp_like(%s, pattern, %L) OFFSET 0) q', value, flags));

    -- The planner takes the join node only if it expects many rows.
    UPDATE pg_class SET reltuples = 1e5 WHERE oid = 'subjects'::regclass;
    FOREACH operator IN ARRAY ARRAY['gpu_regex_match(%s, pattern, flags)',
        pick('{"%s ~ pattern", "%s ~* pattern"}'), pick('{"%s LIKE wildcards", "%s ILIKE wildcards"}')]
    LOOP
        CALL compare('join', pairs || 'subjects JOIN rules ON ' || format(operator, value),
            pairs || format('rules, LATERAL (SELECT n FROM subjects WHERE %s OFFSET 0) q',
                            format(replace(operator, 'gpu_regex_match', 'regexp_like'), value)));
    END LOOP;

    FOREACH operator IN ARRAY '{~, ~*, !~, !~*, LIKE, ILIKE, NOT LIKE, NOT ILIKE}'::text[] LOOP
        patterns := ARRAY(SELECT CASE WHEN operator ~ '~' THEN pattern ELSE wildcards END FROM rules
                          WHERE id > 0 ORDER BY random() LIMIT 2 + below(2) * below(20));
        CALL compare('quantifier', format('SELECT array_agg(%s %s %s (%L::text[])) FROM subjects',
            value, operator, pick('{ANY, ALL}'), patterns || pick('{"{}", "{}", "{NULL}"}')::text[]));
    END LOOP;
END $$;

SELECT format('CALL run_round(%L, %L)', name, pick('{"", "", i, n, x}'))
FROM (TABLE collations LIMIT 4) c, generate_series(1, :rounds) \gexec

SELECT is_empty(format('SELECT query, actual, expected FROM results
                        WHERE shape = %L AND actual IS DISTINCT FROM expected LIMIT 3', shape),
                shape || ' agrees with the server')
FROM unnest('{which, join, quantifier}'::text[]) shape;
SELECT is_empty($$SELECT query, devices FROM results
                  WHERE devices IS DISTINCT FROM current_setting('gpugrep.device') OR expected IS NULL$$,
                'each ran as a rule set, on the chosen device, and had matches');
SELECT isnt_empty('SELECT FROM reached WHERE matches AND ' || condition, 'reached ' || condition)
FROM unnest(ARRAY[$$engine = 'dfa' AND has_literals$$, $$engine = 'dfa' AND NOT has_literals$$,
                  $$engine = 'nfa'$$, 'NOT exact']) condition;

-- gpu_grep reads the same texts as lines.
CREATE TABLE lines AS SELECT row_number() OVER (ORDER BY n) AS line_no, rtrim(line, E'\r') AS line
FROM subjects, string_to_table(value, E'\n') line;
SELECT gpugrep_stats_reset() \gset
SELECT set_eq(
    $$SELECT id, line_no, line FROM rules, (SELECT string_agg(line || pick(ARRAY[E'\n', E'\r\n']), ''
      ORDER BY line_no) FROM lines) d(document), gpu_grep(document, pattern, 'i', id % 2 = 0)$$,
    $$SELECT id, line_no, line FROM rules, LATERAL (
      SELECT * FROM lines WHERE regexp_like(line, pattern, 'i') <> (id % 2 = 0) OFFSET 0) l$$,
    'gpu_grep agrees with the server');
SELECT cmp_ok(batches, '>', 20::bigint, 'on the chosen device')
FROM gpugrep_stats WHERE kernel = 'grep' AND device = current_setting('gpugrep.device');

SELECT * FROM finish();
