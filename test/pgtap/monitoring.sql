-- gpugrep_stats and EXPLAIN ANALYZE.
\ir helpers.psql
SELECT plan(17);
CALL create_logs('logs', 3000);
SELECT count(line) AS lines, sum(octet_length(line)) AS bytes,
       count(*) FILTER (WHERE line ~ 'key') AS keys, current_setting('gpugrep.device') AS device
FROM logs \gset
CREATE VIEW counted AS SELECT * FROM gpugrep_stats WHERE kernel = 'regex' AND batches > 0;

\set query '$$SELECT id FROM logs WHERE gpu_regex_match(line, ''key'')$$'
SELECT batched(:query, 'an exact pattern');
SELECT is((rows, bytes, rechecks, fallbacks, total_ms > 0)::text, (:lines, :bytes, 0, 0, true)::text,
          'has its rows and bytes counted') FROM counted;
SELECT ok(CASE device WHEN 'gpu' THEN copied_bytes >= bytes ELSE copied_bytes = 0 END,
          'only the GPU needs a copy') FROM counted;

SELECT batches FROM counted \gset
SELECT node FROM batch_nodes(plan_of(:query, 'ANALYZE')) node \gset
SELECT is((:'node'::jsonb ->> key)::numeric, value, 'EXPLAIN ANALYZE: ' || key)
FROM (VALUES ('Batched Calls', 1.0), ('Rows Batched', :lines), ('Bytes', :bytes), ('Fallbacks', 0),
             ('Rows Rechecked', 0), ('Actual Rows', :keys), ('Rows Removed by Filter', 3000 - :keys),
             ('CPU Batches', CASE :'device' WHEN 'cpu' THEN :batches ELSE 0 END),
             ('GPU Batches', CASE :'device' WHEN 'gpu' THEN :batches ELSE 0 END)) facts(key, value);
SELECT ok(:'node'::jsonb ?& ARRAY['Packing Time', 'Copying Time', 'Kernel Time'], 'it shows times');
SELECT ok(NOT node ? 'Kernel Time', 'but not with TIMING off')
FROM batch_nodes(plan_of(:query, 'ANALYZE, TIMING off')) node;

SELECT batched($$SELECT id FROM logs WHERE gpu_regex_match(line, 'key for user\d+(?<=user1\d)')$$, 'look-behind');
SELECT is(rechecks, :keys::bigint, 'rechecks only the rows that pass the automaton') FROM counted;

SELECT gpugrep_stats_reset() \gset
SELECT plan_of(:query) \gset
SELECT is(devices_used(), 'none', 'a reset clears the counts, and EXPLAIN alone runs nothing');

SELECT * FROM finish();
