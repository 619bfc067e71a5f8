-- GPUs that cannot be used, and settings that restart the device process.
\ir helpers.psql
SELECT plan(30);
SET gpugrep.device = cpu;
SELECT batched(:search, 'the CPU works alone');
SELECT is((pg_stat_file('pg_stat_tmp/gpugrep.sock', true)).size, NULL, 'and starts no device process');

CREATE FUNCTION refuse(setting text, state text, reason text, search text DEFAULT :search)
RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    CALL emulate(setting);
    RETURN NEXT matches(d.state || ': ' || d.reason, format('^%s: .*%s', refuse.state, refuse.reason),
                        setting || ': gpugrep_devices says why') FROM gpugrep_devices d;
    SET gpugrep.device = gpu;
    RETURN NEXT throws_matching(search, '^no GPU can be used: .*' || reason, setting || ': so does gpu');
    SET gpugrep.device = auto;
    RETURN NEXT is(coalesce(difference(search), devices_used()), 'cpu', setting || ': auto uses the CPU');
END $$;

-- The library is emptied, since removing it would let a machine's real driver be found.
\set driver `tools/server folder`/driver/libcuda.so.1
\setenv DRIVER_FILE :driver
\! mv "$DRIVER_FILE" "$DRIVER_FILE.kept" && touch "$DRIVER_FILE"
SELECT refuse('fault=none', 'absent', 'no NVIDIA driver');
\! mv "$DRIVER_FILE.kept" "$DRIVER_FILE"

SELECT refuse('fault=no_device', 'absent', 'CUDA_ERROR_NO_DEVICE');
SELECT refuse('devices=0', 'absent', '(CUDA_ERROR_NO_DEVICE|no GPU 0)');
SELECT refuse('compute_capability=7.0', 'absent', 'compute capability 7.0');
SELECT refuse('driver_version=11000', 'absent', 'driver is too old');
SELECT refuse('fault=wrong_answer', 'failed', 'self-check failed');

SET gpugrep.device = gpu;
SELECT throws_ok($$SELECT gpu_regex_match('a', 'a')$$, '55000', NULL, 'a folded constant fails too');
CALL emulate('fault=pinning');
SELECT ok(gpu_is_ready(), 'a mended GPU is taken up');
SELECT isnt((pg_stat_file('pg_stat_tmp/gpugrep.sock', true)).size, NULL, 'has its socket');
SELECT is((device, compute_capability, memory_bytes, cached_bytes)::text, '(0,9.0,8589934592,0)',
          'and is described') FROM gpugrep_devices;

SELECT counter('faults_fired') AS faults \gset
SELECT batched(:search, 'the GPU works when pinning fails');
SELECT ok(counter('faults_fired') > :faults AND counter('pinned_bytes') = 0, 'as it did');

CALL emulate('fault=none');
SELECT restarts FROM gpugrep_devices \gset
ALTER SYSTEM SET gpugrep.pinned_memory = '128kB';
SELECT pg_reload_conf() AND eventually('restarts > ' || :restarts || ' FROM gpugrep_devices') AS restarted \gset
ALTER SYSTEM RESET gpugrep.pinned_memory;
SELECT ok(:'restarted', 'a new gpugrep.pinned_memory restarts the process');
SELECT batched(:search, 'batches larger than that still work');
SET gpugrep.batch_size = '64kB';
SELECT batched(:search, 'and so do smaller ones');
SELECT ok(counter('pinned_bytes') BETWEEN 1 AND 128 * 1024, 'and no more is pinned');

SELECT * FROM finish();
