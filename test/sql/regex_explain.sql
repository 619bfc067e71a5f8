BEGIN;
CREATE EXTENSION gpugrep;

SELECT pattern, engine, exact, states > 0 AS has_states
FROM unnest(ARRAY['Failed password for \w+', '', 'a.{20}b', '(\w+) \1', 'user(?!name)',
                  'a.{255}b.{255}c.{255}d']) pattern,
     gpu_regex_explain(pattern);

-- A matching row must hold one of the literals.
SELECT pattern, ARRAY(SELECT unnest(literals) ORDER BY 1) AS literals
FROM unnest(ARRAY['\d+ segfault', 'denied|refused', '\w+\s\w+', 'denied|\w']) pattern,
     gpu_regex_explain(pattern);

-- Mistakes are reported, not raised.
SELECT pattern, flags, error, engine
FROM (VALUES ('(a', ''), ('a', 'z'), ('(a', 'q'), (NULL, '')) rules(pattern, flags),
     gpu_regex_explain(pattern, flags);

CREATE VIEW explained AS SELECT gpu_regex_explain('a') AS plan;
SELECT pg_typeof(plan), (plan).engine FROM explained;

ROLLBACK;
