-- Cursors, which leave the node suspended in the middle of a batch.
\ir helpers.psql
SELECT plan(41);
CALL create_logs('logs', 3000);

CREATE FUNCTION fetch_ids(command text) RETURNS integer[] LANGUAGE plpgsql AS $$
DECLARE
    ids integer[] := '{}';
    id integer;
BEGIN
    FOR id IN EXECUTE 'FETCH ' || command LOOP
        ids := ids || id;
    END LOOP;
    RETURN ids;
END $$;

CREATE FUNCTION ids_matching(pattern text) RETURNS integer[] LANGUAGE sql AS $$
    SELECT array_agg(id ORDER BY id) FROM logs WHERE line ~ pattern
$$;

CREATE FUNCTION scroll(query text, steps text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    fetched text;
BEGIN
    EXECUTE 'DECLARE scroller SCROLL CURSOR FOR ' || query;
    fetched := string_agg(fetch_ids(step || ' scroller')::text, ' ') FROM unnest(steps) step;
    EXECUTE 'CLOSE scroller';
    RETURN fetched;
END $$;

CALL create_logs('few', 150);
SELECT is(scroll(query, steps), scroll(replace(query, 'gpu_regex_match', 'regexp_like'), steps),
          format('SCROLL by %s: %s', steps, left(query, 70)))
FROM (VALUES ('{200, BACKWARD 150, LAST, PRIOR, ABSOLUTE 3, BACKWARD ALL, ALL}'::text[]),
             ('{ALL, PRIOR, BACKWARD 30, 9, RELATIVE 0, BACKWARD ALL, 2, FIRST, 50, PRIOR, NEXT}'),
             ('{NEXT, PRIOR, PRIOR, 40, BACKWARD 20}')) moves(steps),
     unnest(ARRAY[
    $$SELECT id FROM few WHERE gpu_regex_match(line, 'key') AND 1000 / id > 7$$,
    $$SELECT id * gpu_regex_match(line, 'key')::integer FROM few LIMIT 60 OFFSET 3$$,
    $$SELECT id FROM few WHERE gpu_regex_match(line, 'key') UNION ALL
      SELECT -id FROM few WHERE gpu_regex_match(line, 'Failed')$$,
    $$SELECT id FROM few WHERE gpu_regex_match(lower(line), 'key')$$,
    $$SELECT id FROM few WHERE gpu_regex_match(lower(line), 'key') ORDER BY line$$,
    $$SELECT * FROM (SELECT id FROM few WHERE gpu_regex_match(lower(line), 'key') FOR UPDATE) q$$,
    $$SELECT n FROM generate_series(1, 99) n WHERE gpu_regex_match(n::text, '7')$$]) query;

BEGIN;
SELECT gpugrep_stats_reset() \gset
DECLARE plain CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'key');
MOVE 200 plain;
SELECT ok(sum(rows) > 10 * sum(batches), 'a cursor that might go back is batched') FROM gpugrep_stats;
SELECT is(fetch_ids('BACKWARD 1 plain'), (ids_matching('key'))[199:199],
          'and can go back');
COMMIT;

BEGIN;
DECLARE held CURSOR WITH HOLD FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'key');
MOVE 10 held;
COMMIT;
SELECT is(fetch_ids('ALL held'), (ids_matching('key'))[11:], 'WITH HOLD');
CLOSE held;

-- More cursors than a backend has buffers for the GPU, each with a batch under way.
CREATE FUNCTION take_turns(patterns text[]) RETURNS TABLE (pattern text, ids integer[])
LANGUAGE plpgsql AS $$
DECLARE
    found jsonb := '{}';
BEGIN
    FOREACH pattern IN ARRAY patterns LOOP
        EXECUTE format('DECLARE %1$I CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, %1$L)',
                       pattern);
    END LOOP;
    RETURN QUERY
        SELECT p, array_agg(id ORDER BY turn, place)
        FROM (SELECT turn, p, fetch_ids(format('100 %I', p)) AS fetched
              FROM (SELECT turn, unnest(patterns) AS p FROM generate_series(1, 10) turn) turns) q,
             unnest(fetched) WITH ORDINALITY u(id, place)
        GROUP BY p;
END $$;
SELECT gpugrep_stats_reset() \gset
SELECT is(ids, ids_matching(pattern), 'cursors that take turns: ' || pattern)
FROM take_turns(ARRAY['key', 'Failed', 'é', '7$', '(\d)\1$']);
SELECT is(devices_used(), current_setting('gpugrep.device'), 'on the chosen device');

BEGIN;
DECLARE survivor NO SCROLL CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'key');
MOVE 30 survivor;
SAVEPOINT before_error;
MOVE 30 survivor;
DECLARE doomed CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'Failed');
MOVE 30 doomed;
ROLLBACK TO before_error;
SELECT throws_ok($$SELECT 1 / (id - 501) FROM logs WHERE gpu_regex_match(line, 'key')$$, '22012');
SELECT is(fetch_ids('ALL survivor'), (ids_matching('key'))[61:],
          'a cursor outlives a rollback, and an error in another scan');
COMMIT;

BEGIN;
DECLARE fenced NO SCROLL CURSOR FOR
SELECT id FROM (TABLE logs OFFSET 0) q WHERE gpu_regex_match(line, 'key');
MOVE 5 fenced;
SELECT results_eq('UPDATE logs SET id = id WHERE CURRENT OF fenced RETURNING id',
                  (ids_matching('key'))[5:5], 'WHERE CURRENT OF through a subquery');
COMMIT;

CREATE TABLE parted (LIKE logs) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (1) TO (400);
CREATE TABLE late PARTITION OF parted FOR VALUES FROM (400) TO (MAXVALUE);
INSERT INTO parted TABLE logs;
CREATE INDEX ON parted (id, line);
VACUUM ANALYZE parted;

CREATE FUNCTION current_of(columns text) RETURNS SETOF text LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    walker refcursor;
    fetched record;
BEGIN
    OPEN walker NO SCROLL FOR EXECUTE
        format($q$SELECT %s FROM parted WHERE gpu_regex_match(line, 'key') ORDER BY id$q$, columns);
    PERFORM gpugrep_stats_reset();
    FOR turn IN 1..2 LOOP
        MOVE 50 FROM walker;
        FETCH walker INTO fetched;
        RETURN NEXT results_eq(format('UPDATE parted SET id = id WHERE CURRENT OF %I RETURNING id', walker),
                               ARRAY[fetched.id], 'WHERE CURRENT OF an index scan for ' || columns);
    END LOOP;
    RETURN NEXT ok(sum(rows) > 4 * sum(batches), 'which is batched') FROM gpugrep_stats;
END $$;
SELECT current_of('id');
SELECT current_of('id, source');
DROP TABLE logs;
CALL create_logs('logs', 3000);

BEGIN;
SELECT ids_matching('key') AS ids \gset
DECLARE walker CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'key');
MOVE 150 walker;
UPDATE logs SET line = 'changed' WHERE CURRENT OF walker;
SELECT is(ids_matching('changed'), (:'ids'::integer[])[150:150], 'WHERE CURRENT OF');
DELETE FROM logs;
SELECT is(fetch_ids('ALL walker'), (:'ids'::integer[])[151:], 'a cursor keeps its snapshot');
COMMIT;

SELECT * FROM finish();
