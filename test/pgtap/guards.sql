-- Nothing is evaluated that the server alone would not evaluate, unless it is cheap and cannot fail.
\ir helpers.psql
SELECT plan(7);
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 2000);

CREATE TABLE facts AS
SELECT id, id % 2 = 0 AS is_number, CASE WHEN id % 2 = 0 THEN (id % 100)::text ELSE 'x' END AS value,
       'name' || id AS name
FROM generate_series(1, 2000) id;
CREATE INDEX ON facts ((value::int)) WHERE is_number;
CREATE INDEX ON facts (name text_pattern_ops);
ANALYZE facts;
SET enable_seqscan = off;
\set query '$$SELECT count(*) FROM facts WHERE (is_number AND value::int = 42) OR name ~ ''^name19''$$'
SELECT ok(has_node(:query, 'BitmapOr'), 'a bitmap scan of a partial index');
SELECT is(difference(:query), NULL, 'does not run its conditions again');

CREATE EXTENSION pg_trgm SCHEMA test;
CREATE INDEX trigrams ON logs USING gin (line gin_trgm_ops);
SELECT batched($$SELECT id FROM logs WHERE line ~ 'Failed.*user1' ORDER BY id$$,
               'but a trigram index''s recheck is batched');
DROP INDEX trigrams;
RESET enable_seqscan;

CREATE TABLE clashing AS
SELECT id, line, CASE WHEN id = 9 THEN 'a' END COLLATE "C" AS a, 'b' COLLATE "POSIX" AS b FROM logs;
SELECT is(difference(format($$SELECT id FROM clashing WHERE (%s) IS NULL AND line ~ 'for' LIMIT 2$$,
                            comparison)),
          NULL, 'LIMIT stops before collations clash in ' || comparison)
FROM unnest(ARRAY['a = b', 'a < b', 'a ^@ b', 'nullif(a, b)']) comparison;

SELECT * FROM finish();
