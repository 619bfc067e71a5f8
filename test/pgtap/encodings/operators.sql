-- The server's own operators give the same answers and errors when they are batched.
\ir ../helpers.psql
\ir generator.psql
SELECT plan(14 + count(*)::integer) FROM collations;
LOAD 'gpugrep';

CREATE TABLE subjects (n serial, value text);
CREATE TABLE results (operator text, query text, batched boolean, actual text, expected text);

CREATE FUNCTION answer(query text, batching text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM set_config('gpugrep.enable_operators', batching, true);
    EXECUTE query INTO result;
    RETURN result;
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    RETURN SQLSTATE || ': ' || SQLERRM;
END $$;

-- A LIKE pattern that is likely to match the text, but for its letter case.
CREATE FUNCTION like_pattern(value text) RETURNS text LANGUAGE sql AS $$
    SELECT pick('{"", %, %}') || coalesce(string_agg(CASE below(14)
               WHEN 0 THEN '_' WHEN 1 THEN '%' WHEN 2 THEN '%_' WHEN 3 THEN '\' || c
               WHEN 4 THEN upper(c) WHEN 5 THEN lower(c) ELSE c END, ''), '')
           || CASE WHEN random() < 0.03 THEN '\' ELSE pick('{"", %, %}') END
    FROM string_to_table(value, NULL) c
$$;

CREATE PROCEDURE try(operator text, collation_name text, folding text DEFAULT '') LANGUAGE plpgsql AS $$
DECLARE
    x piece := generate_pattern(13);
    result results := (ltrim(folding || ' ' || operator), NULL, NULL, NULL, NULL);
    texts text[];
BEGIN
    IF operator NOT LIKE '%~%' THEN
        x := (NULL::text, noise(below(5)), noise(below(3)) || pick('{I, i, k, K, s, %, \\}'), noise(20));
        x.pattern := like_pattern(pick(ARRAY[x.a, x.b, x.b]));
    END IF;
    IF folding <> '' THEN
        EXECUTE format('SELECT %s($1 COLLATE %I)', folding, collation_name) INTO x.pattern USING x.pattern;
    END IF;
    texts := ARRAY[NULL, '', x.pattern, upper(x.b), lower(x.b)] || variants(x.a) || variants(x.b) || x.c;
    DELETE FROM subjects;
    INSERT INTO subjects (value) SELECT unnest(texts);
    result.query := format(
        'SELECT array_agg(%s) FROM subjects',
        format(folding || '(value COLLATE %I) ' || operator, collation_name, x.pattern, pick(texts[2:])));
    result.expected := answer(result.query, 'off');
    PERFORM gpugrep_stats_reset();
    result.actual := answer(result.query, 'on');
    result.batched := devices_used() = current_setting('gpugrep.device');
    INSERT INTO results SELECT result.*;
END $$;

SELECT format('CALL try(%L, %L)', operator, pick(ARRAY(TABLE collations)))
FROM unnest(ARRAY['~ %L', '~* %L', '!~ %L', '!~* %L', 'LIKE %L', 'NOT LIKE %L', 'ILIKE %L', 'ILIKE %L',
                  'NOT ILIKE %L', $$LIKE %L ESCAPE 'a'$$, 'SIMILAR TO %L']) operator,
     generate_series(1, 12 * :rounds) \gexec
SELECT format('CALL try(%L, %L, %L)', operator, pick(ARRAY(TABLE collations)), folding)
FROM (VALUES ('LIKE %L', 'upper'), ('NOT LIKE %L', 'lower'), ('NOT LIKE %L', 'upper')) cases(operator, folding),
     generate_series(1, 12 * :rounds) \gexec

SELECT is_empty('SELECT query, actual, expected FROM results WHERE actual <> expected LIMIT 5',
                'batching changes nothing');
SELECT ok(avg((batched AND expected LIKE '{%t%' AND expected LIKE '{%f%')::integer) > 0.2,
          operator || ' was batched over rows that match and rows that do not')
FROM results GROUP BY operator ORDER BY operator;

-- Letters whose lower case is ASCII, and one whose lower case in Turkish is not.
DELETE FROM subjects;
INSERT INTO subjects (value)
SELECT 'FA' || c || 'L' FROM unnest(characters('{73, 105, 304, 305}')) c UNION ALL
SELECT unnest(characters('{75, 107, 8490}'));
SELECT is(answer(query, 'on'), answer(query, 'off'), 'odd case pairs under ' || name)
FROM collations, format($$SELECT array_agg((value COLLATE %1$I ILIKE '%%fail%%', value COLLATE %1$I ILIKE 'FAIL',
                                            value COLLATE %1$I ILIKE 'k', upper(value COLLATE %1$I) LIKE 'FAIL',
                                            lower(value COLLATE %1$I) LIKE 'fail')) FROM subjects$$, name) query;

SELECT * FROM finish();
