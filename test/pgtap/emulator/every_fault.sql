-- Each fault at the driver calls of each family's work, and at those of starting up. Each round
-- takes one more call, chosen at random, so enough rounds take them all.
\ir helpers.psql
\ir ../chance.psql
\set rows 400
\ir workload.psql
CREATE EXTENSION dblink;
LOAD 'gpugrep';
ALTER SYSTEM SET gpugrep.hang_timeout = '1s';

-- A row longer than a page moves the tail, which takes its segment out of the GPU's cache.
INSERT INTO workload
SELECT 'cold index', format($$WITH added AS (INSERT INTO test.indexed VALUES (0, repeat('z', 8200)) RETURNING 1)
                              %s FROM added$$, query), answer
FROM workload WHERE family = 'index';

CREATE TABLE faults (fault text, cause text);
INSERT INTO faults VALUES
    ('out_of_memory', 'CUDA_ERROR_OUT_OF_MEMORY'), ('sticky_error', 'CUDA_ERROR_ILLEGAL_ADDRESS'),
    ('crash', 'terminated by signal 9'), ('hang', 'hung for');

-- A new connection has no buffers yet, and under auto no memory of earlier faults.
CREATE PROCEDURE reconnect() LANGUAGE sql AS $$
    SELECT dblink_disconnect(name) FROM unnest(dblink_get_connections()) name;
    SELECT dblink_connect('client', format('host=%L dbname=%L user=%L options=%L',
                                           current_setting('unix_socket_directories'),
                                           current_database(), user, '-c gpugrep.round_trip_time=0'));
$$;

CREATE FUNCTION ask(query text, device text) RETURNS text LANGUAGE sql AS $$
    SELECT answer FROM dblink('client', format('SELECT test.attempt(%L, %L)', query, device)) r(answer text)
$$;

CREATE FUNCTION calls_made_by(query text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    CALL reconnect();
    CALL emulate('fault=crash', 'fault_call=any', 'fault_times=0');
    PERFORM ask(query, 'gpu');
    RETURN counter('fault_calls');
END $$;

-- What went wrong, or NULL.
CREATE FUNCTION suffer(work workload, f faults, call bigint, device text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    fired bigint := counter('faults_fired');
    deadline timestamptz := clock_timestamp() + '60 s';
    answer text;
BEGIN
    CALL reconnect();
    CALL emulate('fault=' || f.fault, 'fault_call=any', 'fault_after=' || call, 'fault_times=1',
                 'speed=1000000');
    WHILE counter('faults_fired') = fired LOOP
        answer := ask(work.query, device);
        IF clock_timestamp() > deadline THEN
            RETURN 'the fault never came';
        ELSIF answer <> work.answer AND (device = 'auto' OR answer !~ f.cause) THEN
            RETURN answer;
        END IF;
    END LOOP;

    -- Memory that cannot be pinned is still used, so that alone is no failure.
    IF (f.fault <> 'out_of_memory' OR answer <> work.answer
        OR ask('SELECT sum(fallbacks) FROM public.gpugrep_stats', device) <> '0')
       AND NOT eventually(format('reason ~ %L FROM gpugrep_devices', f.cause)) THEN
        RETURN 'the reason is ' || coalesce(reason, 'NULL') FROM gpugrep_devices;
    END IF;
    RETURN CASE WHEN NOT eventually(format('gpu_is_ready() AND attempt(%L, ''gpu'') = %L', work.query, work.answer))
                THEN 'the GPU did not come back' END;
END $$;

-- The least of three counts leaves out calls that tidy up after the connection before.
SELECT gpu_is_ready() AS is_ready \gset
CREATE TABLE cases AS
SELECT *, row_number() OVER (PARTITION BY family, fault ORDER BY random()) AS round
FROM (SELECT family, min(calls_made_by(query)) AS calls
      FROM workload, generate_series(1, 3) GROUP BY family ORDER BY family) counted,
     generate_series(0, calls - 1) call, faults, unnest('{auto, gpu}'::text[]) device;

CREATE TABLE starts AS
SELECT *, row_number() OVER (PARTITION BY fault ORDER BY random()) + (fault = 'hang')::integer AS round
FROM faults, unnest('{cuInit, cuDriverGetVersion, cuDeviceGetCount, cuDeviceGet, cuDeviceGetName,
                      cuDeviceTotalMem, cuDeviceGetAttribute, cuDevicePrimaryCtxRetain,
                      cuCtxSetCurrent, cuStreamCreate, cuDeviceGetDefaultMemPool,
                      cuMemPoolSetAttribute, cuModuleLoadData, cuModuleGetFunction,
                      cuDevicePrimaryCtxSetFlags, cuMemHostAlloc, cuEventCreate,
                            cuLaunchKernel, cuLaunchHostFunc, cuEventQuery}'::text[]) function;

SELECT plan(2 + count(*)::integer)
FROM (SELECT round FROM cases UNION ALL SELECT round FROM starts) chosen WHERE round <= :rounds;
SELECT ok(:'is_ready', 'the GPU is ready');
SELECT ok(count(DISTINCT family) = (SELECT count(*) FROM workload), count(*) || ' cases in all') FROM cases;

SELECT format($$SELECT is(suffer(w, f, %s, %L), NULL, %L) FROM workload w, faults f
                WHERE family = %L AND fault = %L$$, call, device,
              format('%s: %s at call %s of %s, under %s', family, fault, call + 1, calls, device),
              family, fault)
FROM cases WHERE round <= :rounds ORDER BY round, family, fault \gexec

-- A changed setting restarts the process, and its successor meets the fault.
CREATE FUNCTION suffer_at_start(f faults, function text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    work workload := w FROM workload w LIMIT 1;
BEGIN
    CALL emulate('fault=' || f.fault, 'fault_call=' || function);
    PERFORM pg_reload_conf();
    IF NOT eventually(format($q$state <> 'ready' AND reason ~ %L FROM gpugrep_devices$q$, f.cause)) THEN
        RETURN 'the reason is ' || coalesce(reason, 'NULL') FROM gpugrep_devices;
    ELSIF attempt(work.query, 'auto') <> work.answer OR attempt(work.query, 'gpu') !~ f.cause THEN
        RETURN attempt(work.query, 'auto') || ', and ' || attempt(work.query, 'gpu');
    END IF;
    CALL emulate('fault=none');
    RETURN CASE WHEN NOT gpu_is_ready() THEN 'the GPU did not come back' END;
END $$;

SELECT format('ALTER SYSTEM SET gpugrep.pinned_memory = %s', 100000 + row_number() OVER ()),
       format('SELECT is(suffer_at_start(f, %L), NULL, %L) FROM faults f WHERE fault = %L',
              function, format('starting: %s at %s', fault, function), fault)
FROM starts WHERE round <= :rounds ORDER BY round, fault \gexec

ALTER SYSTEM RESET gpugrep.hang_timeout;
ALTER SYSTEM RESET gpugrep.pinned_memory;
SELECT * FROM finish();
