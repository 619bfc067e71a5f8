-- A connection's first query is batched, though the library is not loaded when planning starts.
\ir helpers.psql
CALL create_logs('logs', 500);

\connect
SELECT count(*) AS matches FROM test.logs WHERE gpu_regex_match(line, 'key') \gset
SELECT sum(rows) > sum(batches) AS condition_batched FROM gpugrep_stats \gset
\connect
CREATE TEMP TABLE verdicts AS SELECT gpu_regex_match(line, 'key') FROM test.logs;
SELECT sum(rows) > sum(batches) AS select_list_batched FROM gpugrep_stats \gset

SELECT plan(5);
SELECT is(current_setting('shared_preload_libraries'), '', 'nothing is preloaded');
SELECT is(:matches::bigint, count(*), 'the answer is right') FROM test.logs WHERE line ~ 'key';
SELECT ok(:'condition_batched', 'a condition is batched');
SELECT ok(:'select_list_batched', 'the select list is batched');
SELECT is(test.devices_used(), current_setting('gpugrep.device'), 'on the chosen device');
