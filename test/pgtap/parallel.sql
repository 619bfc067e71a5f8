-- Parallel scans, and the counts that workers report.
\ir helpers.psql
SELECT plan(11);
CALL create_logs('logs', 6000);
CALL create_logs('few', 40);
CREATE TABLE parted (LIKE logs) PARTITION BY HASH (id);
CREATE TABLE even PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE odd PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE logs;
ANALYZE parted;
SELECT count(line) AS lines, sum(octet_length(line)) AS bytes FROM logs \gset

SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;

CREATE FUNCTION batched_in_parallel(query text, description text) RETURNS text LANGUAGE sql AS $$
    SELECT is(outcome(query) || ', parallel: ' || (node ->> 'Parallel Aware'),
              'batched, parallel: true', description)
    FROM (SELECT) one LEFT JOIN (SELECT batch_nodes(plan_of(query)) AS node LIMIT 1) nodes ON true
$$;

\set query '$$SELECT * FROM logs WHERE gpu_regex_match(line, ''key'')$$'
SELECT batched_in_parallel(:query, 'the leader and its workers share a scan');

SET parallel_leader_participation = off;
SELECT batched_in_parallel(:query, 'workers alone');
SELECT is((sum(rows), sum(bytes))::text, (:lines, :bytes)::text, 'gpugrep_stats has their work')
FROM gpugrep_stats;
SELECT is((node -> 'Rows Batched', node -> 'Bytes')::text, (:lines, :bytes)::text, 'so has EXPLAIN')
FROM batch_nodes(plan_of(:query, 'ANALYZE')) node;

SELECT batched_in_parallel($$SELECT source, count(*) FROM parted WHERE gpu_regex_match(line, 'key')
                             GROUP BY source$$, 'partitions');
SELECT batched_in_parallel($$SELECT id, gpu_regex_match(line, (SELECT 'key')) FROM logs
                             ORDER BY id LIMIT 100$$, 'the select list, with a parameter');
SELECT batched_in_parallel($$SELECT count(*) FROM
                             (SELECT id FROM logs WHERE gpu_regex_match(line, 'for') LIMIT 5) q$$,
                           'workers that are stopped early');
SELECT unbatched($$SELECT id FROM few WHERE gpu_regex_match(line, source || '|key')$$,
                 'calls outside the node are counted too');

SET enable_material = off;
\set rescan '$$SELECT * FROM (SELECT count(*) FROM logs WHERE gpu_regex_match(line, ''key'')) q RIGHT JOIN (VALUES (1), (2), (3)) v(n) ON true$$'
SELECT batched_in_parallel(:rescan, 'a rescan');
SELECT is(sum(rows), 3.0 * :lines, 'reads the table each time') FROM gpugrep_stats;

SET max_parallel_workers = 0;
SELECT batched_in_parallel(:rescan, 'no worker to be had');

SELECT * FROM finish();
