-- One large value is shared among threads, and cancelling its search leaves nothing behind.
\ir helpers.psql
SELECT plan(7);
SET gpugrep.device = gpu;
CREATE TABLE documents AS SELECT id, repeat('needl', 2000000) || ending AS line
FROM (VALUES (1, 'e'), (2, '')) v(id, ending);

SELECT ok(gpu_is_ready(), 'the GPU is ready');
SELECT counter('launches.regex_dfa_long') AS launches \gset
SELECT results_eq($$SELECT id FROM documents WHERE gpu_regex_match(line, 'needle')$$, ARRAY[1],
                  'a match at the end of 10 MB is found');
SELECT cmp_ok(counter('launches.regex_dfa_long'), '>', :launches::bigint, 'by the kernel for long rows');
SELECT cmp_ok(counter('last_working_threads.regex_dfa_long'), '>=', 128::bigint, 'on many threads');

CREATE FUNCTION is_cancelled(query text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    LOOP
        EXECUTE query;
    END LOOP;
EXCEPTION WHEN query_canceled THEN
    RETURN true;
END $$;

-- The counter is written while a batch still has its memory, so the same batch is run each time.
SELECT gpu_regex_match('a', 'a') \gset
SELECT counter('device_bytes') AS bytes, restarts FROM gpugrep_devices \gset
SET statement_timeout = '500ms';
SELECT is_cancelled($$SELECT id FROM documents WHERE gpu_regex_match(line, '[a-m].{250}[b-y].{50}z')$$) \gset
RESET statement_timeout;
SELECT batched(:search, 'after a cancel the connection still has the GPU');
SELECT gpu_regex_match('a', 'a') \gset
SELECT is(counter('device_bytes'), :bytes::bigint, 'and no device memory is left');
SELECT is(restarts, :restarts, 'without a restart') FROM gpugrep_devices;

SELECT * FROM finish();
