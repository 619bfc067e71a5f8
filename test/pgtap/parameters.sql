-- Parameters, rescans and subplans.
\ir helpers.psql
SELECT plan(20);
CALL create_logs('logs', 1000);
CREATE TABLE rules (pattern text, flags text, least_id integer);
INSERT INTO rules VALUES ('key', '', 0), ('KEY', 'i', 500), ('KEY', '', 0), (NULL, '', 0),
                         ('7$', NULL, 0), ('(\d)\1$', '', 100), ('key', '', 900);
ANALYZE rules;

SELECT batched($$SELECT *, (SELECT count(*) FROM logs WHERE id > least_id
                            AND gpu_regex_match(line, pattern, flags)) FROM rules$$,
               'each rescan sees new parameters');
SELECT batched($$SELECT * FROM rules, LATERAL (SELECT id FROM logs WHERE id > least_id
                 AND gpu_regex_match(line, pattern, flags) LIMIT 3) q$$,
               'a rescan in the middle of a batch');
SELECT batched($$SELECT *, (SELECT count(*) FROM logs TABLESAMPLE BERNOULLI (50) REPEATABLE (least_id)
                            WHERE id > least_id AND gpu_regex_match(line, pattern, flags)) FROM rules$$,
               'a rescan of a child plan');
SELECT batched($$SELECT *, (SELECT count(*) FROM logs WHERE gpu_regex_match(line, (SELECT pattern)))
                 FROM rules$$, 'a pattern from a subquery that depends on the outer row');
SELECT batched($$WITH RECURSIVE chain(n) AS (SELECT 1 UNION ALL SELECT id FROM chain, LATERAL
                     (SELECT id FROM logs WHERE gpu_regex_match(line, 'port ' || n || '\d$') LIMIT 1) q)
                 TABLE chain$$, 'a recursive query');

SELECT batched($$SELECT id FROM logs WHERE gpu_regex_match(line, (SELECT max(pattern) FROM rules))$$,
               'a pattern from a subquery');
SELECT batched($$SELECT id FROM logs WHERE gpu_regex_match(line, 'key')
                 AND id NOT IN (SELECT least_id + 1 FROM rules)$$, 'a hashed subplan');
SELECT batched($$SELECT id, (SELECT count(*) FROM rules WHERE least_id < id) FROM logs
                 WHERE gpu_regex_match(line, 'key') OR id = (SELECT max(least_id) FROM rules
                                                             WHERE least_id <= id)$$,
               'correlated subplans');
SELECT batched($$SELECT id, gpu_regex_match(line, '1$') IN (SELECT least_id > id FROM rules)
                 FROM logs WHERE gpu_regex_match(line, 'key.*user1')$$, 'a call in a subplan''s test');

SET plan_cache_mode = force_generic_plan;
PREPARE search(text, text, integer) AS
    SELECT id FROM logs WHERE gpu_regex_match(line, $1, $2) AND id % 7 <> $3;
SELECT isnt_empty($$SELECT batch_nodes(plan_of('EXECUTE search(''a'', '''', 1)'))$$, 'a generic plan');
SELECT results_eq(format('EXECUTE search(%L, %L, 3)', pattern, flags),
                  format('SELECT id FROM logs WHERE regexp_like(line, %L, %L) AND id %% 7 <> 3',
                         pattern, flags), format('runs with %L, %L', pattern, flags))
FROM rules;

CREATE FUNCTION count_each() RETURNS TABLE (ours bigint, stock bigint) LANGUAGE plpgsql AS $$
DECLARE
    rule rules;
    divisor integer := 1;
BEGIN
    FOR rule IN TABLE rules LOOP
        divisor := divisor + 1;
        SELECT count(*) INTO ours FROM logs
        WHERE gpu_regex_match(line, rule.pattern, rule.flags) AND id % divisor + id - id = 0;
        SELECT count(*) INTO stock FROM logs
        WHERE regexp_like(line, rule.pattern, rule.flags) AND id % divisor = 0;
        RETURN NEXT;
    END LOOP;
END $$;
SELECT gpugrep_stats_reset() \gset
SELECT is(array_agg(ours), array_agg(stock), 'PL/pgSQL variables') FROM count_each();
SELECT ok(sum(rows) > sum(batches), 'are batched') FROM gpugrep_stats;

CREATE FUNCTION change_pattern_in_loop() RETURNS SETOF integer LANGUAGE plpgsql AS $$
DECLARE
    pattern text := 'key';
    found integer;
BEGIN
    FOR found IN SELECT id FROM logs WHERE id < 500 AND id % 2 = 0 OR gpu_regex_match(line, pattern) LOOP
        pattern := '(';
        RETURN NEXT found;
    END LOOP;
END $$;
SELECT results_eq('SELECT change_pattern_in_loop()',
                  $$SELECT id FROM logs WHERE id < 500 AND id % 2 = 0 OR line ~ 'key'$$,
                  'a loop''s query keeps the values that it began with');

SELECT * FROM finish();
