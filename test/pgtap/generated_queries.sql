-- Generated queries must give the same rows in the same order as with batching off, or fail too.
\ir helpers.psql
\ir chance.psql
SELECT plan(3);
LOAD 'gpugrep';
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 250);
CALL create_logs('few', 12);

BEGIN;
CREATE TABLE indexed AS TABLE logs;
CREATE INDEX ON indexed (id);
CREATE INDEX ON indexed (source);
CREATE TABLE parted (LIKE logs) PARTITION BY LIST (source);
CREATE TABLE part_0 PARTITION OF parted FOR VALUES IN ('sshd');
CREATE TABLE part_1 PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE logs;
CREATE TABLE private AS TABLE logs;
CREATE POLICY own ON private USING (id % 7 <> 2);
ALTER TABLE private ENABLE ROW LEVEL SECURITY;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM logs WHERE id % 7 <> 2;
ANALYZE indexed, parted, private;
CREATE SEQUENCE ticks;
CREATE TABLE results (query text, batched boolean, actual text, expected text);
CREATE ROLE regress_reader;
GRANT ALL ON ALL TABLES IN SCHEMA test TO regress_reader;
GRANT ALL ON ticks TO regress_reader;

-- In these, @ stands for a table's alias. Rows 9, 23 and 240 make some expressions fail.
CREATE FUNCTION a_text() RETURNS text LANGUAGE sql AS $$
    SELECT pick(ARRAY['@.line', '@.line', '@.line', '@.source', 'lower(@.line)', '(@.source || @.line)',
                      $s$coalesce(@.line, 'key')$s$, '@.line::varchar', 'substr(@.line, 3)',
                      format('(@.line || 100 / (@.id - %s))', pick('{9, 23, 240}'))])
$$;

CREATE FUNCTION a_call() RETURNS text LANGUAGE sql AS $$
    SELECT format(pick(ARRAY['(%s ~ %L)', '(%s !~ %L)', '(%s ~* %L)', 'gpu_regex_match(%s, %L)',
                             'gpu_regex_match(%s, (SELECT %L))', $s$regexp_like(%s, %L, 'i')$s$,
                             $s$(%s LIKE '%%' || %L || '%%')$s$, $s$(%s NOT ILIKE '%%' || %L || '%%')$s$,
                             $s$(%s ~ ANY (ARRAY[%L, 'Timed']))$s$, $s$(%s !~ ALL (ARRAY[%L, NULL]))$s$,
                             '(gpu_edit_distance(%s, %L) < 40)']),
                  a_text(),
                  CASE WHEN random() < 0.02 THEN '('
                       ELSE pick(ARRAY['key', 'for', 'é', 'n', '7$', '^$', '(\d)\1', 'absent']) END)
$$;

CREATE FUNCTION a_condition(depth integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE below(CASE WHEN depth > 0 THEN 9 ELSE 4 END)
        WHEN 0 THEN pick(ARRAY['@.id < 100', '@.id > 9', $s$@.source = 'sshd'$s$, '@.id % 3 = 1',
                               '100 / (@.id - 23) < 50', $s$nextval('ticks') % 4 > 0$s$])
        WHEN 4 THEN format('(%s AND %s)', a_condition(depth - 1), a_condition(depth - 1))
        WHEN 5 THEN format('(%s OR %s)', a_condition(depth - 1), a_condition(depth - 1))
        WHEN 6 THEN format(pick('{(NOT %s), (%s IS NOT TRUE)}'), a_condition(depth - 1))
        WHEN 7 THEN format('CASE WHEN %s THEN %s ELSE %s END', a_condition(0), a_call(), a_condition(0))
        WHEN 8 THEN format(pick(ARRAY['EXISTS (SELECT FROM few e WHERE e.id = @.id %% 20 AND %s)',
                                       '(@.id %% 20 NOT IN (SELECT e.id FROM few e WHERE %s))',
                                       '(@.id > (SELECT count(*) FROM logs e WHERE %s))']),
                            replace(a_call(), '@', pick('{e, e, @}')))
        ELSE a_call() END;
END $$;

-- A relation with the columns id, source and line. Each %s is a condition or a relation.
CREATE FUNCTION a_relation(depth integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    condition text := replace(a_condition(2), '@', 'a');
BEGIN
    IF depth = 0 OR random() < 0.25 THEN
        RETURN pick('{logs, logs, few, indexed, indexed, parted, private, barrier}');
    END IF;
    RETURN format(pick(ARRAY[
        '(SELECT * FROM %1$s a WHERE %3$s)',
        '(SELECT * FROM %1$s a WHERE %3$s LIMIT 7)',
        '(SELECT * FROM %1$s a WHERE %3$s OFFSET 0)',
        '(SELECT * FROM %1$s a ORDER BY %3$s, id LIMIT 40)',
        '(SELECT id, (%3$s)::text AS source, line FROM %1$s a)',
        '(SELECT * FROM %1$s a WHERE %3$s UNION ALL SELECT * FROM %2$s b)',
        '(WITH c AS MATERIALIZED (SELECT * FROM %1$s a WHERE %3$s) SELECT * FROM c)',
        '(SELECT id, source, lag(line) OVER (PARTITION BY source ORDER BY id) AS line FROM %1$s a)',
        '(SELECT id, source, line FROM (SELECT id, (%3$s)::text AS source, line,
          row_number() OVER (ORDER BY id) AS n FROM %1$s a) ranked WHERE n <= 9)',
        '(SELECT id %% 30 AS id, max(source) AS source, max(line) FILTER (WHERE %3$s) AS line
          FROM %1$s a GROUP BY 1)',
        '(SELECT a.id, b.source, b.line FROM %1$s a LEFT JOIN %2$s b ON a.id = b.id AND %4$s)',
        '(SELECT b.id, a.source, a.line FROM %1$s a FULL JOIN %2$s b ON a.id = b.id WHERE %3$s OR %4$s)',
        '(SELECT a.id, a.source, b.line FROM %1$s a JOIN %2$s b ON a.id = b.id AND (%3$s OR %4$s))',
        '(SELECT a.id, a.source, b.line FROM few a, LATERAL
          (SELECT * FROM %2$s b WHERE b.id > a.id AND %4$s LIMIT 3) b)']),
        a_relation(depth - 1), a_relation(depth - 1), condition, replace(a_condition(1), '@', 'b'));
END $$;

CREATE FUNCTION a_query() RETURNS text LANGUAGE sql AS $$
    SELECT replace(format(pick(ARRAY[
        'SELECT a::text FROM %s a WHERE %s',
        'SELECT a::text FROM %s a WHERE %s LIMIT 2',
        'SELECT concat(id, %3$s) FROM %1$s a WHERE %2$s',
        'SELECT concat(id, %3$s) FROM %1$s a LIMIT 8',
        'SELECT concat(count(*) FILTER (WHERE %2$s), bool_or(%3$s) FILTER (WHERE id > 23)) FROM %1$s a',
        'SELECT concat(%2$s, count(*)) FROM %1$s a GROUP BY a.id, a.source, a.line LIMIT 5',
        'SELECT concat(source, sum(%3$s::integer)) FROM %1$s a GROUP BY source LIMIT 1']),
        a_relation(2), a_condition(2), a_call()), '@', 'a')
$$;

CREATE FUNCTION rows_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE query;
END $$;

-- Where several rows would fail, SQL leaves open whose error comes first.
CREATE FUNCTION answer(query text, batching text, device text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('ticks', 1), set_config('gpugrep.enable_batching', batching, true),
            set_config('gpugrep.device', device, true);
    RETURN ARRAY(SELECT rows_of(query))::text || currval('ticks');
EXCEPTION WHEN division_by_zero OR invalid_regular_expression THEN
    RETURN 'error';
END $$;

CREATE PROCEDURE try(query text, device text DEFAULT current_setting('gpugrep.device'))
LANGUAGE plpgsql AS $$
DECLARE
    result results := (query, NULL, NULL, NULL);
BEGIN
    PERFORM set_config('enable_' || method, (random() < 0.75)::text, true)
    FROM unnest('{seqscan, indexscan, hashjoin, mergejoin, hashagg, material}'::text[]) method;
    result.expected := answer(query, 'off', 'cpu');
    PERFORM gpugrep_stats_reset();
    result.actual := answer(query, 'on', device);
    result.batched := sum(rows) > sum(batches) FROM gpugrep_stats s WHERE s.device = try.device;
    INSERT INTO results SELECT result.*;
END $$;

SET ROLE regress_reader;
SELECT format('CALL try(%L)', a_query()) FROM generate_series(1, 300 * :rounds) \gexec
RESET ROLE;

SELECT is_empty($$SELECT query, left(actual, 200), left(expected, 200) FROM results
                  WHERE actual <> expected ORDER BY length(query) LIMIT 3$$, 'batching changes nothing');
SELECT unnest(ARRAY[
       ok(avg((batched IS TRUE)::integer) > 0.5, format('%s of %s were batched', count(*) FILTER (WHERE batched), count(*))),
       ok(avg((expected = 'error')::integer) BETWEEN 0.05 AND 0.5,
          format('%s failed', count(*) FILTER (WHERE expected = 'error')))])
FROM results;

SELECT * FROM finish();
ROLLBACK;
