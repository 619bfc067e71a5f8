-- Generated patterns and texts, in every shape of call, against regexp_like.
\ir ../helpers.psql
\ir generator.psql
SELECT plan(25);

CREATE TABLE cases (id serial, pattern text, flags text, collation_name text, plan gpu_regex_plan,
                    error text, matches integer, misses integer);
CREATE TABLE subjects (case_id integer, n integer, value text, expected boolean);
CREATE TABLE differences (shape text, case_id integer, detail text);

-- A query's one value, or its error.
CREATE FUNCTION answer(query text, c cases) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format(query, c.collation_name) INTO result USING c.id, c.pattern, c.flags;
    RETURN result;
EXCEPTION WHEN invalid_regular_expression OR invalid_parameter_value THEN
    RETURN SQLSTATE || ': ' || SQLERRM;
END $$;

CREATE FUNCTION expect(shape text, c cases, actual text, expected text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO differences SELECT shape, c.id, format('%s, not %s', actual, expected)
    WHERE actual IS DISTINCT FROM expected
$$;

-- The server can take quadratic time over back-references and look-around, so long rows go only
-- to exact patterns. One of them is compressed, and the other is stored outside the table.
CREATE FUNCTION add_case(x piece, flags text, collation_name text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    c cases := (nextval('cases_id_seq'), x.pattern, flags, collation_name, NULL, NULL, NULL, NULL);
    texts text[] := ARRAY[NULL, '', x.pattern] || variants(x.a) || variants(x.b) || variants(x.c);
BEGIN
    EXECUTE format('SELECT gpu_regex_explain($1 COLLATE %I, $2)', collation_name)
    INTO c.plan USING c.pattern, c.flags;
    IF (c.plan).exact AND below(4) = 0 THEN
        texts := texts || ARRAY[
            repeat('~' || rare_character(), 1500 + below(4000)) || x.b || repeat('~', below(2) * 5000),
            (SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 300)) || x.c];
    END IF;
    INSERT INTO cases SELECT c.*;
    INSERT INTO subjects SELECT c.id, n, value FROM unnest(texts) WITH ORDINALITY u(value, n);
END $$;

CREATE PROCEDURE compare(c cases) LANGUAGE plpgsql AS $$
DECLARE
    condition constant text := 'SELECT array_agg(n ORDER BY n) FROM subjects WHERE case_id = $1 AND ';
    call constant text := 'gpu_regex_match(value COLLATE %1$I, $2, $3)';
    matching text := answer(condition || 'regexp_like(value COLLATE %I, $2, $3)', c);
    chosen text := CASE (c.plan).engine WHEN 'server' THEN 'cpu' ELSE current_setting('gpugrep.device') END;
    error text := CASE WHEN matching NOT LIKE '{%' THEN matching END;
BEGIN
    PERFORM expect('explained', c, (c.plan).error, substr(error, 8));
    PERFORM gpugrep_stats_reset();
    PERFORM expect('batched', c, answer(condition || call, c), matching);
    INSERT INTO differences SELECT 'batched', c.id, 'not batched on the ' || chosen FROM gpugrep_stats
    HAVING error IS NULL AND (sum(rows) <= sum(batches) OR devices_used() <> chosen);
    PERFORM expect('array', c, answer($q$SELECT array_agg(ord) FROM gpu_regex_match(ARRAY(
        SELECT value COLLATE %I FROM subjects WHERE case_id = $1 ORDER BY n), $2, $3)$q$, c), matching);
    IF error IS NOT NULL THEN
        PERFORM expect('unbatched', c, answer($q$SELECT gpu_regex_match('' COLLATE %I, $2, $3)$q$, c), error);
        UPDATE cases SET error = matching WHERE id = c.id;
        DELETE FROM subjects WHERE case_id = c.id;
        RETURN;
    END IF;

    UPDATE subjects SET expected = n = ANY (coalesce(matching, '{}')::integer[])
    WHERE case_id = c.id AND value IS NOT NULL;
    UPDATE cases SET (matches, misses) = (
        SELECT count(*) FILTER (WHERE expected), count(*) FILTER (WHERE NOT expected)
        FROM subjects WHERE case_id = c.id) WHERE id = c.id;

    -- On the GPU each single call is a round trip, so these take a sample of the rows.
    SET gpugrep.enable_batching = off;
    PERFORM expect('unbatched', c,
                   answer(condition || 'n %% 8 = $1 %% 8 AND ' || call || ' IS DISTINCT FROM expected', c),
                   NULL);
    RESET gpugrep.enable_batching;
END $$;

CREATE PROCEDURE compare_varying(collation_name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$
        INSERT INTO differences SELECT 'varying', id, 'row ' || n
        FROM (SELECT * FROM cases JOIN subjects ON case_id = id
              WHERE collation_name = %1$L AND (n + id) %% 10 = 0 ORDER BY n / 10, id OFFSET 0) q
        WHERE gpu_regex_match(value COLLATE %1$I, pattern, flags) IS DISTINCT FROM expected$q$,
        collation_name);
END $$;

CREATE FUNCTION compare_indexed(c cases) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    condition constant text := 'SELECT array_agg(n ORDER BY n) FROM indexed WHERE ';
BEGIN
    EXECUTE format('CREATE TEMP TABLE indexed AS SELECT n, value COLLATE %I FROM subjects WHERE case_id = %s;
                    CREATE INDEX ON indexed USING gpugrep (value)', c.collation_name, c.id);
    PERFORM expect('indexed', c, answer(condition || 'gpu_regex_match(value, $2, $3)', c),
                   (SELECT array_agg(n ORDER BY n)::text FROM subjects WHERE case_id = c.id AND expected));
    PERFORM expect('indexed', c, pg_stat_get_xact_numscans('indexed_value_idx'::text::regclass)::text, '1');
    DROP TABLE indexed;
END $$;

CREATE PROCEDURE run_round(many text[]) LANGUAGE plpgsql AS $$
DECLARE
    names text[] := ARRAY(TABLE collations);
    first_id integer := (SELECT coalesce(max(id), 0) + 1 FROM cases);
    c cases;
    name text;
BEGIN
    TRUNCATE subjects;
    PERFORM add_case(generate_pattern(number), CASE WHEN number > 12 THEN generate_flags() ELSE '' END,
                     pick(names))
    FROM generate_series(1, 150) number;

    -- The automaton has symbols for only 128 groups of non-ASCII characters.
    PERFORM add_case((string_agg(x || i % 10, '|'), many[1] || 1, many[cardinality(many)] || 5,
                      pick(many) || below(10)), '', pick(names)),
            add_case((string_agg(x, ''), string_agg(x, ''), string_agg(x, '' ORDER BY i DESC),
                      string_agg(many[least(i, cardinality(many) - 1)], '')), '', pick(names))
    FROM unnest(many) WITH ORDINALITY u(x, i);

    FOR c IN SELECT * FROM cases WHERE id >= first_id LOOP
        CALL compare(c);
    END LOOP;
    PERFORM compare_indexed(cases) FROM cases WHERE id >= first_id AND id % 3 = 0 AND error IS NULL;
    FOREACH name IN ARRAY names LOOP
        CALL compare_varying(name);
    END LOOP;
END $$;

SELECT characters(ARRAY(SELECT generate_series(128, 255) WHERE pg_encoding_max_length(encoding) = 1
                        UNION ALL SELECT generate_series(1040, 1103)
                        UNION ALL SELECT generate_series(12353, 12435))) AS many
FROM pg_database WHERE datname = current_database() \gset
SELECT format('CALL run_round(%L)', :'many')
FROM generate_series(1, :rounds) \gexec

SELECT is_empty(format('SELECT pattern, flags, collation_name, detail FROM differences
                        JOIN cases ON id = case_id WHERE shape = %L LIMIT 5', shape),
                shape || ' calls agree with regexp_like')
FROM unnest('{batched, unbatched, array, varying, indexed, explained}'::text[]) shape;

-- The comparison is worth only as much as it reached.
SELECT isnt_empty('SELECT FROM cases, LATERAL (SELECT (plan).*) p WHERE matches > 0 AND misses > 0 AND '
                  || condition, 'reached ' || condition)
FROM unnest(ARRAY[
    $$engine = 'dfa' AND states <= 128$$, $$engine = 'dfa' AND states > 240$$,
    $$engine = 'nfa' AND states <= 64$$, $$engine = 'nfa' AND states BETWEEN 65 AND 128$$,
    $$engine = 'nfa' AND states BETWEEN 129 AND 256$$, $$engine = 'nfa' AND states > 256$$,
    $$engine = 'server'$$, $$engine <> 'server' AND NOT exact$$,
    $$engine = 'dfa' AND literals = '{}'$$, $$engine = 'dfa' AND cardinality(literals) > 1$$,
    $$engine = 'nfa' AND literals = '{}'$$, $$engine = 'nfa' AND literals <> '{}'$$,
    $$flags = 'i' AND literals <> '{}'$$, $$pattern LIKE '%\\1'$$]) condition;
SELECT unnest(ARRAY[
       ok(least(sum(matches), sum(misses)) > sum(matches + misses) / 4,
          format('%s rows matched and %s did not', sum(matches), sum(misses))),
       ok(count(error) BETWEEN count(*) / 50 AND count(*) / 4,
          format('%s of %s patterns were invalid', count(error), count(*))),
       ok(count(DISTINCT collation_name) = (SELECT count(*) FROM collations),
          'collations: ' || string_agg(DISTINCT collation_name, ', '))])
FROM cases;
SELECT ok(bool_or(pg_column_compression(value) IS NOT NULL) AND bool_or(pg_column_size(value) > 8192)
          AND avg((octet_length(value) > 40)::integer) > 0.15, 'compressed, external and long rows')
FROM subjects;
SELECT CASE WHEN pg_encoding_max_length(encoding) = 1 THEN skip('a single-byte encoding')
            ELSE cmp_ok(cardinality(:'many'::text[]), '>', 128, 'many distinct characters') END
FROM pg_database WHERE datname = current_database();

SELECT * FROM finish();
