-- The planner treats gpu_regex_match as it does ~.
\ir helpers.psql
SELECT plan(8);
CALL create_logs('logs', 3000);
CREATE EXTENSION pg_trgm SCHEMA test;

CREATE FUNCTION estimate(condition text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT plan_of('SELECT FROM logs WHERE ' || condition, 'COSTS') #> '{0, Plan, Plan Rows}'
$$;

SELECT is(estimate(call), estimate(operator), 'the estimate of ' || operator) FROM (VALUES
    ($$gpu_regex_match(line, 'key')$$, $$line ~ 'key'$$),
    ($$gpu_regex_match(line, '^Failed')$$, $$line ~ '^Failed'$$),
    ($$gpu_regex_match(line, 'TIMED', 'i')$$, $$line ~* 'TIMED'$$),
    ($$gpu_regex_match(source, 'absent')$$, $$source ~ 'absent'$$)) cases(call, operator);

CREATE INDEX ON logs USING gin (line gin_trgm_ops);
SET enable_seqscan = off;
SELECT ok(has_node(query, 'Bitmap Index Scan') AND difference(query) IS NULL, 'pg_trgm serves ' || call)
FROM unnest(ARRAY[$$gpu_regex_match(line, 'user12 from')$$, $$gpu_regex_match(line, 'TIMED', 'i')$$]) call,
     concat('SELECT id FROM logs WHERE ', call) query;
SELECT is(difference($$SELECT id FROM logs WHERE gpu_regex_match(line, 'user 12 \s from', 'x')$$), NULL,
          'a flag that no operator has is not lost');
SELECT lives_ok($$SELECT FROM logs WHERE id < 0 AND gpu_regex_match(line, '(')$$,
                'planning does not raise a bad pattern''s error');

SELECT * FROM finish();
