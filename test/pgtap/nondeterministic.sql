-- Nondeterministic collations, which a server has only if it was built with ICU.
\ir helpers.psql
SELECT to_regcollation('"und-x-icu"') IS NOT NULL AS has_icu \gset
SELECT plan(CASE WHEN :'has_icu' THEN 5 ELSE 1 END);

\if :has_icu
CREATE COLLATION loose (provider = icu, locale = 'und', deterministic = false);
CREATE TABLE logs AS SELECT 1 AS id, 'a' COLLATE loose AS line;
SELECT throws_ok(query, '0A000',
                 'nondeterministic collations are not supported for regular expressions', query)
FROM unnest(ARRAY[$$SELECT regexp_like(line, 'a') FROM logs$$,
                  $$SELECT FROM logs WHERE gpu_regex_match(line, 'a')$$,
                  $$SELECT gpu_regex_match(line || id, 'a') FROM logs$$,
                  $$SELECT gpu_regex_match(ARRAY[line], 'a') FROM logs$$,
                  $$SELECT gpu_regex_match(NULL::logs, 'line', 'a')$$]) query;
\else
SELECT skip('this server has no ICU');
\endif

SELECT * FROM finish();
