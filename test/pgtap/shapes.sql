-- Calls are batched wherever rows flow, as functions and as the server's own operator.
\ir helpers.psql
SELECT plan(65);
LOAD 'gpugrep';
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 2000);
CALL create_logs('few', 30);
CREATE TABLE events AS
SELECT id, jsonb_build_object('message', line) AS payload, line::varchar(200) AS short FROM logs;
CREATE TABLE indexed AS TABLE logs;
CREATE INDEX ON indexed (id);
CREATE INDEX ON indexed (source);
CREATE TABLE parted (LIKE logs) PARTITION BY HASH (id);
CREATE TABLE part_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE logs;
ANALYZE events, indexed, parted;

CREATE FUNCTION both_ways(query text, description text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT batched(replace(query, 'MATCH', 'gpu_regex_match'), description) UNION ALL
    SELECT batched(regexp_replace(query, $r$MATCH\((.+?), ('.*?')\)$r$, '((\1) ~ \2)', 'g'),
                   description || ', with ~')
$$;

SELECT both_ways(query, description) FROM (VALUES
    ('AND, OR and NOT', $$SELECT id FROM logs WHERE NOT (MATCH(line, 'key') OR MATCH(source, '^c'))
                          OR (MATCH(line, '7$') AND id > 100)$$),
    ('CASE', $$SELECT id, CASE WHEN MATCH(line, 'key') THEN 1 WHEN MATCH(line, 'Fail') THEN 2 END FROM logs$$),
    ('an aggregate''s argument', $$SELECT sum(MATCH(line, 'key')::integer), bool_and(MATCH(line, '.')) FROM logs$$),
    ('FILTER', $$SELECT source, count(*) FILTER (WHERE MATCH(line, 'key')) FROM logs GROUP BY 1$$),
    ('FILTER over partitions', $$SELECT count(*) FILTER (WHERE MATCH(line, 'key')) FROM parted$$),
    ('FILTER over a join', $$SELECT count(*) FILTER (WHERE MATCH(b.line, 'key'))
                             FROM few a JOIN logs b USING (source)$$),
    ('a GROUP BY key', $$SELECT MATCH(line, 'key'), count(*) FROM logs GROUP BY 1$$),
    ('grouping sets', $$SELECT MATCH(line, 'key'), source, count(*) FROM logs GROUP BY CUBE (1, 2)$$),
    ('HAVING', $$SELECT id % 100 FROM logs GROUP BY 1 HAVING MATCH(max(line), 'user9')$$),
    ('DISTINCT', $$SELECT DISTINCT MATCH(line, 'key') FROM logs$$),
    ('an ORDER BY key', $$SELECT id FROM logs ORDER BY MATCH(line, 'key'), id LIMIT 20$$),
    ('a JSON field', $$SELECT id FROM events WHERE MATCH(payload ->> 'message', 'key')$$),
    ('a JSON field under LIMIT', $$SELECT id FROM events WHERE MATCH(payload ->> 'message', 'key') LIMIT 9$$),
    ('an expression that might fail', $$SELECT id FROM logs WHERE MATCH(substr(line, id % 7), '^ccep')$$),
    ('varchar', $$SELECT id FROM events WHERE MATCH(short, 'key')$$),
    ('a cross join', $$SELECT a.id, b.id AS other FROM few a CROSS JOIN few b
                       WHERE MATCH(a.line || b.source, '[37]sshd')$$),
    ('an outer join', $$SELECT a.id, MATCH(b.line, 'key') FROM logs a LEFT JOIN few b USING (id)$$),
    ('a window', $$SELECT id, MATCH(lag(line) OVER (ORDER BY id), 'key') FROM logs$$),
    ('a subquery', $$SELECT id FROM few WHERE id IN (SELECT id / 9 FROM logs WHERE MATCH(line, 'key'))$$),
    ('a correlated subquery', $$SELECT (SELECT count(*) FROM logs WHERE id > few.id AND MATCH(line, 'key')) FROM few$$),
    ('a CTE', $$WITH c AS MATERIALIZED (TABLE logs) SELECT id FROM c WHERE MATCH(line, 'key')$$),
    ('a function''s rows', $$SELECT n FROM generate_series(1, 500) n WHERE MATCH(n::text, '77')$$),
    ('UNION', $$SELECT id FROM logs WHERE MATCH(line, 'key') UNION SELECT id FROM few WHERE MATCH(line, 'e')$$)
) shapes(description, query);

SELECT batched($$SELECT a.id, b.id AS other, gpu_sw_score(a.line, b.line) FROM few a CROSS JOIN few b$$,
               'pairwise scores');

SELECT agrees($$SELECT * FROM (SELECT line, gpu_regex_match(line, 'key'), row_number() OVER w AS n,
                                      sum(id) OVER w FROM logs WINDOW w AS (ORDER BY id)) q WHERE n <= 3$$,
              'a window that stops early');

SET enable_seqscan = off;
\set query '$$SELECT * FROM indexed WHERE id < 500 AND MATCH(line, ''key'')$$'
SELECT both_ways(:query, 'above an index scan');
SELECT ok(has_node(replace(:query, 'MATCH', 'gpu_regex_match'), 'Index Scan'), 'which stays');
SET enable_indexscan = off;
SELECT both_ways(:query, 'above a bitmap scan');
SELECT ok(has_node(replace(:query, 'MATCH', 'gpu_regex_match'), 'Bitmap Heap Scan'), 'which stays');
RESET enable_indexscan;
RESET enable_seqscan;

-- Whether a command is batched, and leaves `result` with the rows that match.
CREATE FUNCTION stores_matches(command text, expected text DEFAULT 'batched') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    outcome text;
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE command;
    outcome := CASE WHEN sum(rows) > sum(batches) THEN 'batched' ELSE 'stock plan' END FROM gpugrep_stats;
    IF ARRAY(SELECT id FROM result ORDER BY id) <>
       ARRAY(SELECT id FROM logs WHERE strpos(line, 'key') > 0 AND id <= 200 ORDER BY id) THEN
        outcome := 'wrong rows';
    END IF;
    RETURN is(outcome, expected, command);
END $$;

SELECT stores_matches($$CREATE MATERIALIZED VIEW result AS SELECT id FROM logs WHERE id <= 200 AND line ~ 'key'$$);
SELECT stores_matches('REFRESH MATERIALIZED VIEW result');
DROP MATERIALIZED VIEW result;
CREATE TABLE result (LIKE logs);
SELECT stores_matches($$INSERT INTO result SELECT * FROM logs WHERE id <= 200 AND line ~ 'key'$$);

SET plan_cache_mode = force_generic_plan;
PREPARE fill(text) AS INSERT INTO result SELECT * FROM logs WHERE id <= 200 AND line ~ $1;
EXECUTE fill('another pattern');
TRUNCATE result;
SELECT stores_matches($$EXECUTE fill('key')$$);
RESET plan_cache_mode;

SELECT stores_matches($$UPDATE result SET id = 0 WHERE line !~ 'key'$$, 'batched');
SELECT stores_matches($$DELETE FROM result WHERE NOT gpu_regex_match(line, 'key')$$, 'batched');
SELECT stores_matches($$SELECT FROM result WHERE gpu_regex_match(line, 'key') FOR UPDATE$$, 'batched');

\set one '$$SELECT count(*) FROM logs WHERE line ~ ''key''$$'
\set three '$$SELECT count(*) FROM logs WHERE line ~ ''key'' OR line LIKE ''%Fail%'' OR line ~ ''7$''$$'
CREATE FUNCTION copied_bytes(query text) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE query;
    RETURN sum(copied_bytes) FROM gpugrep_stats;
END $$;
SET gpugrep.batch_size = '256kB';
CALL create_logs('many', 40000);
SELECT CASE WHEN current_setting('gpugrep.device') = 'cpu' THEN skip('nothing is packed for the CPU')
            ELSE cmp_ok(copied_bytes(replace(:three, 'logs', 'many')), '<',
                        2 * copied_bytes(replace(:one, 'logs', 'many')),
                        'three conditions on a column send it once') END;
RESET gpugrep.batch_size;

SELECT is((batch_nodes(plan_of($$SELECT FROM logs WHERE gpu_regex_match(line, 'key') AND id <= 10$$, 'ANALYZE'))
           ->> 'Rows Batched')::integer, 10, 'a cheap condition runs first, wherever it is written');

SELECT is_empty(format('SELECT batch_nodes(plan_of(%L))', $$SELECT FROM few WHERE line LIKE 'F%'$$),
                'LIKE on a tiny table is left to the server');

SET gpugrep.enable_operators = off;
SELECT is_empty(format('SELECT batch_nodes(plan_of(%L))', :one), 'operators can be left alone');

SELECT * FROM finish();
