-- Faults in the middle of a query. Under auto the CPU takes over, and under gpu the query fails.
\ir helpers.psql
SELECT plan(23);
LOAD 'gpugrep';
SET gpugrep.batch_size = '128kB'; -- so that a query has many batches

CREATE FUNCTION suffer(fault text, error text, reason text, search text DEFAULT :search,
                       slow_search text DEFAULT :slow_search) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    before integer;
BEGIN
    SET gpugrep.device = gpu;
    RETURN NEXT ok(gpu_is_ready(), fault || ': the GPU is ready');
    before := restarts FROM gpugrep_devices;
    CALL emulate('fault=' || fault, 'fault_after=6', 'fault_times=1');
    RETURN NEXT throws_matching(search, '^the GPU failed: .*' || error, fault || ': an error under gpu');
    IF reason IS NULL THEN
        RETURN NEXT is(restarts, before, fault || ': the process lives on') FROM gpugrep_devices;
    ELSE
        RETURN NEXT ok(eventually(format('restarts > %s FROM gpugrep_devices', before)),
                       fault || ': the process is restarted');
        RETURN NEXT matches(d.reason, suffer.reason, fault || ': the reason is shown') FROM gpugrep_devices d;
    END IF;
    RETURN NEXT batched(search, fault || ': the GPU comes back');

    SET gpugrep.device = auto;
    CALL emulate('fault=' || fault, 'fault_after=1', 'fault_times=1', 'speed=1000000');
    RETURN NEXT is(repeat_until(slow_search, 'sum(fallbacks) > 0 FROM gpugrep_stats'),
                   'right answers', fault || ': the CPU takes over under auto');
END $$;

-- That this connection survives shows that the server did not restart.
SELECT suffer('crash', 'the device process ended', 'terminated by signal 9');
SELECT suffer('sticky_error', 'CUDA_ERROR_ILLEGAL_ADDRESS', 'CUDA_ERROR_ILLEGAL_ADDRESS');
SELECT suffer('out_of_memory', 'CUDA_ERROR_OUT_OF_MEMORY', NULL);

ALTER SYSTEM SET gpugrep.hang_timeout = '1s';
SELECT suffer('hang', 'the device process hung', 'hung for 1000 ms');
ALTER SYSTEM RESET gpugrep.hang_timeout;

SELECT * FROM finish();
