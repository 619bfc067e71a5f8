-- Every function works from any schema, whatever else is on the search path.
\ir helpers.psql
BEGIN;
SET search_path = test, public, pg_catalog, pg_temp;
CREATE TABLE "my ""notes""" ("old line" text, "new.line" varchar);
INSERT INTO "my ""notes""" VALUES ('tea', 'ten'), ('cat', 'cat'), ('sea', 'set');

-- %1$s is the extension's schema and %2$s the table. The queries need nothing from the path.
CREATE TABLE calls (query text, answer text);
INSERT INTO calls VALUES
    ($$SELECT "old line" FROM %2$s WHERE %1$s.gpu_regex_match("old line", 'ea')$$, '(tea)(sea)'),
    ($$SELECT * FROM %1$s.gpu_regex_match(ARRAY['a', 'b'], 'b')$$, '(2,b)'),
    ($$SELECT * FROM %1$s.gpu_regex_match(NULL::%2$s, 'new.line', 'n')$$, '(tea,ten)'),
    ($$SELECT exact FROM %1$s.gpu_regex_explain('(a)\1')$$, '(f)'),
    ($$SELECT %1$s.gpu_regex_which("old line", '{^t,at}') FROM %2$s$$, '({1})({2})({})'),
    ($$SELECT (%1$s.gpu_regex_first("old line", '{^s,e}')).rule FROM %2$s$$, '(2)()(1)'),
    ($$SELECT %1$s.gpu_regex_names('(?<n>a)', 'P')$$, '({n})'),
    ($$SELECT %1$s.gpu_regex_extract("old line", '(.)ea') FROM %2$s$$, '({t})()({s})'),
    ($$SELECT %1$s.gpu_regex_replace("old line", 'a', 'o') FROM %2$s$$, '(teo)(cot)(seo)'),
    ($$SELECT match_start FROM %2$s, %1$s.gpu_regex_find("old line", 't')$$, '(1)(3)'),
    ($$SELECT line_no FROM %2$s, %1$s.gpu_grep("old line", 'ea')$$, '(1)(1)'),
    ($$SELECT %1$s.gpu_sw_score("old line", 'tea') FROM %2$s$$, '(6)(2)(4)'),
    ($$SELECT * FROM %1$s.gpu_sw_score(ARRAY['te'], 'tea')$$, '(1,4)'),
    ($$SELECT score FROM %1$s.gpu_sw_score(NULL::%2$s, 'old line', 'tea')$$, '(6)(2)(4)'),
    ($$SELECT %1$s.gpu_align_score("old line", '', 'infix') FROM %2$s$$, '(0)(0)(0)'),
    ($$SELECT (%1$s.gpu_align("old line", 'tea', 'local')).score FROM %2$s$$, '(6)(2)(4)'),
    ($$SELECT (%1$s.gpu_sw_align("old line", "new.line")).cigar FROM %2$s$$, '(2=)(3=)(2=)'),
    ($$SELECT op FROM %2$s, %1$s.gpu_diff("old line", "new.line")$$, '(-)(+)(=)(-)(+)'),
    ($$SELECT op FROM %1$s.gpu_diff(ARRAY['a'], ARRAY['b'])$$, '(-)(+)'),
    ($$SELECT op FROM %2$s, %1$s.gpu_diff_runs("old line", "new.line")$$, '(-)(+)(=)(-)(+)'),
    ($$SELECT %1$s.gpu_patch('', E'@@ -0,0 +1 @@\n+a\n\\')$$, '(a)'),
    ($$SELECT * FROM %1$s.gpu_merge('a', 'a', 'b')$$, '(b,0)'),
    ($$SELECT %1$s.gpu_sw_bits(NULL, 'PAM30'), %1$s.gpu_sw_evalue(9, 0, 0, 'PAM30')$$, '(,0)'),
    ($$SELECT gaps, %1$s.gpu_reverse_complement('AC') FROM %1$s.gpu_cigar_stats('2I')$$, '(2,GT)'),
    ($$SELECT op FROM %1$s.gpu_diff(NULL::%2$s, 'old line', 'new.line')$$, '(-)(+)(=)(-)(+)'),
    ($$SELECT s.* FROM %2$s, %1$s.gpu_diff_stats("old line", "new.line") s$$, '(1,1)(0,0)(1,1)'),
    ($$SELECT %1$s.gpu_diff_unified("old line", "old line") FROM %2$s$$, '("")("")("")'),
    ($$SELECT %1$s.gpu_edit_distance("old line", "new.line") FROM %2$s$$, '(1)(0)(1)'),
    ($$SELECT %1$s.gpu_edit_distance("old line", 'teapot', 3) FROM %2$s$$, '(3)(4)(4)'),
    ($$SELECT %1$s.gpu_edit_similarity("old line", 'teal') FROM %2$s$$, '(0.75)(0.25)(0.5)'),
    ($$SELECT %1$s.gpu_osa_distance("old line", 'eta') FROM %2$s$$, '(1)(2)(2)'),
    ($$SELECT %1$s.gpu_osa_distance("old line", 'eta', 0) FROM %2$s$$, '(1)(1)(1)'),
    ($$SELECT %1$s.gpu_fuzzy_match("old line", 'eat', 1) FROM %2$s$$, '(t)(t)(t)'),
    ($$SELECT (%1$s.gpu_fuzzy_find("old line", 'ea')).* FROM %2$s$$, '(0,2,3)(1,2,2)(0,2,3)'),
    ($$SELECT %1$s.gpugrep_match_flagged("old line", '{T.A,i}') FROM %2$s$$, '(t)(f)(f)'),
    ($$SELECT "old line" FROM %2$s WHERE "old line" OPERATOR(%1$s.~@) '{S.A,i}'$$, '(sea)'),
    ($$SELECT %1$s.gpugrep_prewarm('test.packed') IS NULL$$, '(f)'),
    ($$SELECT %1$s.gpugrep_stats_reset()$$, '("")'),
    ($$SELECT true FROM %1$s.gpugrep_stats UNION SELECT true$$, '(t)'),
    ($$SELECT true FROM %1$s.gpugrep_devices$$, '(t)');

SELECT plan(8 + 6 * (3 + count(*)::integer)) FROM calls;

CREATE VIEW functions AS
SELECT p.* FROM pg_proc p JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = p.oid
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'gpugrep')
  AND 'internal'::regtype <> ALL (proargtypes);
SELECT is_empty($$SELECT proname FROM functions
                  WHERE NOT EXISTS (SELECT FROM calls WHERE query ~ (proname || '\M'))$$,
                'every function is called');

-- The traps have the names of the extension's functions and types, and of the server's own
-- functions, operators and types for text and numbers.
CREATE SCHEMA trap;
CREATE PROCEDURE set_trap(name name, arguments oidvector) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$CREATE OR REPLACE FUNCTION trap.%I(%s) RETURNS boolean LANGUAGE plpgsql
                        AS 'BEGIN RAISE ''trapped''; END'$sql$, name, oidvectortypes(arguments));
END $$;
SELECT format('CALL set_trap(%L, %L)', proname, proargtypes) FROM functions \gexec
SELECT format('CALL set_trap(%L, %L)', proname, proargtypes) FROM pg_proc
WHERE proname IN ('regexp_like', 'lower', 'texteq', 'textregexeq', 'text')
  AND pronamespace = 'pg_catalog'::regnamespace AND 'text'::regtype = ANY (proargtypes) \gexec
SELECT format('CALL set_trap(%L, %L)', 'operator', oprleft || ' ' || oprright),
       format('CREATE OPERATOR trap.%s (FUNCTION = trap.operator, LEFTARG = %s, RIGHTARG = %s)',
              oprname, oprleft::regtype, oprright::regtype)
FROM pg_operator WHERE oprleft = oprright AND oprleft::regtype::text IN ('text', 'integer', 'oid') \gexec
SELECT format('CREATE DOMAIN %s.%I AS boolean CHECK (false)', schema, typname)
FROM pg_type, unnest(ARRAY['trap', 'pg_temp']) schema
WHERE typname ~ '^(gpu.*|text|name|int[48]|bool|regclass)$' \gexec

CREATE FUNCTION run_among_traps(query text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_temp, trap, pg_catalog AS $$
DECLARE
    found pg_catalog.record;
    answer pg_catalog.text;
BEGIN
    FOR found IN EXECUTE query LOOP
        answer := pg_catalog.concat(answer, found);
    END LOOP;
    RETURN answer;
END $$;

CREATE PROCEDURE install_among_traps(schema text)
LANGUAGE plpgsql SET search_path = pg_temp, trap, pg_catalog AS $$
BEGIN
    DROP EXTENSION gpugrep CASCADE;
    EXECUTE pg_catalog.format('CREATE EXTENSION gpugrep SCHEMA %I', schema);
END $$;

CREATE FUNCTION try_schema(schema text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    call record;
BEGIN
    IF to_regnamespace(quote_ident(schema)) IS NULL THEN
        EXECUTE format('CREATE SCHEMA %I', schema);
    END IF;
    CALL install_among_traps(schema);
    CREATE INDEX packed ON "my ""notes""" USING gpugrep ("new.line");
    FOR call IN SELECT format(query, quote_ident(schema), 'test."my ""notes"""') AS query, answer
                FROM calls LOOP
        RETURN NEXT is(run_among_traps(call.query), call.answer, call.query);
    END LOOP;
    RETURN NEXT isnt_empty(format('SELECT batch_nodes(plan_of(%L))', format(
        $sql$SELECT FROM "my ""notes""" WHERE %I.gpu_regex_match("old line", 'a')$sql$, schema)),
        'calls are batched in ' || schema);

    EXECUTE format($sql$CREATE VIEW sets AS SELECT "old line" FROM "my ""notes"""
                        WHERE %I.gpu_regex_match("new.line", 's e t', 'x')$sql$, schema);
    SET LOCAL enable_seqscan = off;
    RETURN NEXT matches(run_among_traps('EXPLAIN TABLE test.sets'), 'packed',
                        'a view uses the index in ' || schema);
    RETURN NEXT is(run_among_traps('TABLE test.sets'), '(sea)', 'and is right');
    SET LOCAL enable_seqscan = on;
END $$;

SELECT throws_ok(format('SELECT run_among_traps(%L)', query), 'trapped', 'a trap catches ' || query)
FROM unnest(ARRAY[$$SELECT gpu_regex_explain('a', '')$$, $$SELECT 1 + 1$$]) query;
SET LOCAL gpugrep.enable_operators = on;
SELECT throws_ok($$SELECT run_among_traps('SELECT FROM test."my ""notes""" WHERE "old line" ~ ''a''')$$,
                 'trapped', 'another ~ is not batched as if it were the server''s');

SELECT try_schema(schema)
FROM unnest(ARRAY['public', 'Text Search', 'select', 'a.b; %s', 'données', repeat('x', 63)]) schema;

-- PostgreSQL refuses these for any script that names its own schema.
SELECT throws_like(format('SELECT try_schema(%L)', schema), 'invalid % in extension%',
                   'a schema cannot be named ' || schema)
FROM unnest(ARRAY['a"b', 'a''b', 'a$b', 'a\b']) schema;

SELECT * FROM finish();
ROLLBACK;
