-- Cursors, which leave the node suspended in the middle of a batch.
\ir helpers.psql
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

BEGIN;
DECLARE ours SCROLL CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'key');
DECLARE stock SCROLL CURSOR FOR SELECT id FROM logs WHERE regexp_like(line, 'key');
SELECT is(fetch_ids(step || ' ours'), fetch_ids(step || ' stock'), 'SCROLL: FETCH ' || step)
FROM unnest(ARRAY['200', 'BACKWARD 150', 'LAST', 'PRIOR', 'ABSOLUTE 3', 'BACKWARD ALL', 'ALL']) step;

DECLARE plain CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'key');
MOVE 200 plain;
SELECT is(fetch_ids('BACKWARD 1 plain'), (ids_matching('key'))[199:199],
          'a cursor that could go back without SCROLL still can');
COMMIT;

BEGIN;
DECLARE held NO SCROLL CURSOR WITH HOLD FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'key');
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
        EXECUTE format('DECLARE %1$I NO SCROLL CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, %1$L)',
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
DECLARE doomed NO SCROLL CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'Failed');
MOVE 30 doomed;
ROLLBACK TO before_error;
SELECT throws_ok($$SELECT 1 / (id - 501) FROM logs WHERE gpu_regex_match(line, 'key')$$, '22012');
SELECT is(fetch_ids('ALL survivor'), (ids_matching('key'))[61:],
          'a cursor outlives a rollback, and an error in another scan');
COMMIT;

BEGIN;
SELECT ids_matching('key') AS ids \gset
DECLARE walker NO SCROLL CURSOR FOR SELECT id FROM logs WHERE gpu_regex_match(line, 'key');
MOVE 150 walker;
UPDATE logs SET line = 'changed' WHERE CURRENT OF walker;
SELECT is(ids_matching('changed'), (:'ids'::integer[])[150:150], 'WHERE CURRENT OF');
DELETE FROM logs;
SELECT is(fetch_ids('ALL walker'), (:'ids'::integer[])[151:], 'a cursor keeps its snapshot');
COMMIT;

SELECT * FROM finish();
