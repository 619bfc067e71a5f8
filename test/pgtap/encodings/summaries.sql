-- No summary loses a row, whatever the encoding, the collation and the letters' case.
\ir ../helpers.psql
\ir generator.psql
SELECT plan(3);
SET gpugrep.device = cpu;
SET gpugrep.enable_operators = on;
SET enable_seqscan = off;

-- Letters with two plain cases or none, and then each that some language maps oddly.
SELECT characters('{201, 233, 255, 181, 321, 322, 302, 381, 913, 940, 962, 963, 1025, 1046, 1056, 1078,
                    1088, 1105, 1488, 12354, 26085}') AS plain \gset
CREATE TABLE subjects AS
SELECT string_agg(pick(CASE WHEN random() < share THEN :'plain'::text[] ELSE '{i, I, k, K, s, S, a, 7}' END), '') AS value
FROM generate_series(1, :rounds) n, unnest('{0.1, 0.3, 0.6, 1}'::float8[]) share, generate_series(1, 11) letter
GROUP BY n, share
UNION ALL
SELECT 'kissI' || odd || 'risks'
FROM unnest(characters('{204, 223, 304, 305, 383, 775, 7296, 8490, 8491, 64257}')) odd;

-- Each is alone in a segment, so that no other row's keys can hide a loss. The filler is dead.
CREATE UNLOGGED TABLE alone (value text) WITH (vacuum_index_cleanup = on);
CREATE INDEX ON alone USING gpugrep (value);
CREATE TABLE outcomes (query text, matches boolean, found boolean, searched boolean);

CREATE PROCEDURE try(value text) LANGUAGE plpgsql AS $$
DECLARE
    name text;
    pattern text;
    condition text;
    outcome outcomes;
BEGIN
    FOR name IN TABLE collations LOOP
        FOR pattern IN EXECUTE format('VALUES (lower($1 COLLATE %I)), (upper($1 COLLATE %1$I)), ($2)', name)
                       USING value, 'not in any row' LOOP
            FOREACH condition IN ARRAY $a${"%s ~* %L", "%s ILIKE %L", "%s ILIKE ANY (ARRAY[%L])",
                                           "%s ~* ANY (ARRAY[%L])", "upper(%s) LIKE %L"}$a$::text[] LOOP
                condition := format(condition, format('value COLLATE %I', name), pattern);
                outcome.query := condition || ' for ' || value;
                EXECUTE format('SELECT %s FROM (SELECT $1 AS value) v', condition) INTO outcome.matches USING value;
                PERFORM gpugrep_stats_reset();
                EXECUTE format('SELECT count(*) > 0 FROM alone WHERE %s', condition) INTO outcome.found;
                outcome.searched := devices_used() <> 'none';
                INSERT INTO outcomes SELECT outcome.*;
            END LOOP;
        END LOOP;
    END LOOP;
END $$;

SELECT 'TRUNCATE alone', format($$INSERT INTO alone VALUES (%L), (repeat('.', 1900000))$$, value),
       $$DELETE FROM alone WHERE length(value) > 100$$, 'VACUUM alone', format('CALL try(%L)', value)
FROM subjects \gexec

SELECT is_empty('SELECT query FROM outcomes WHERE found <> matches', 'the index finds just the matches');
SELECT cmp_ok(count(*), '>', 20::bigint, 'of which there are many') FROM outcomes WHERE matches;
SELECT cmp_ok(count(*), '>', 3::bigint, 'and summaries rule others out') FROM outcomes WHERE NOT searched;

SELECT * FROM finish();
