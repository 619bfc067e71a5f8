-- Workers share an index's segments, in scans and in counts.
\ir helpers.psql
\ir index.psql
SELECT plan(23);
SELECT current_setting('gpugrep.device') AS device \gset

-- Three segments and a tail.
CREATE TABLE logs AS
SELECT id, CASE WHEN id % 1000 > 0 THEN wide_line(id) END AS line FROM generate_series(1, 30000) id;
CREATE INDEX ON logs USING gpugrep (line);
INSERT INTO logs VALUES (0, 'abc');
VACUUM (ANALYZE) logs;
DELETE FROM logs WHERE id BETWEEN 100 AND 999;
SELECT count(line) + 900 AS lines FROM logs \gset

CREATE TABLE parted (LIKE logs) PARTITION BY RANGE (id);
CREATE TABLE large PARTITION OF parted FOR VALUES FROM (0) TO (20000);
CREATE TABLE small PARTITION OF parted FOR VALUES FROM (20000) TO (21000);
CREATE TABLE unindexed PARTITION OF parted FOR VALUES FROM (21000) TO (22000) WITH (parallel_workers = 0);
INSERT INTO parted SELECT * FROM logs WHERE id < 22000;
CREATE INDEX ON large USING gpugrep (line);
CREATE INDEX ON small USING gpugrep (line);
VACUUM (ANALYZE) parted;

SET gpugrep.device = cpu;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET enable_bitmapscan = off;

CREATE FUNCTION parallel_nodes(plan jsonb) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(DISTINCT coalesce(node ->> 'Custom Plan Provider', node ->> 'Node Type'), ', ')
    FROM jsonb_path_query(plan, 'strict $.** ? (@."Parallel Aware" == true ||
                                                @."Custom Plan Provider" == "GpuIndexCount")') node
$$;

CREATE FUNCTION shared_by(query text, nodes text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    expected text[] := by_table(query);
    actual text[];
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE 'CREATE TEMP TABLE actual AS ' || query;
    EXECUTE 'SELECT ARRAY(SELECT q::text FROM actual q ORDER BY 1)' INTO actual;
    DROP TABLE actual;
    RETURN is(CASE WHEN actual <> expected OR expected = '{}' THEN 'wrong rows'
                   WHEN NOT has_node(query, 'Gather') THEN 'serial'
                   ELSE parallel_nodes(plan_of(query)) END, nodes, description);
END $$;

\set scan '$$SELECT id FROM logs WHERE line ~ ''abc''$$'
\set count '$$SELECT count(*) FROM logs WHERE line ~ ''^[0-a]''$$'
SELECT shared_by(:scan, 'Index Scan', 'an ordinary scan');
SELECT is(sum(rows), :lines::numeric, 'searches each row once') FROM gpugrep_stats;
SELECT shared_by(:count, 'GpuIndexCount, GpuIndexScan', 'a count');
SELECT is(sum(rows), :lines::numeric, 'likewise') FROM gpugrep_stats;

SET parallel_leader_participation = off;
SELECT shared_by(:scan, 'Index Scan', 'workers alone');
SELECT shared_by(:count, 'GpuIndexCount, GpuIndexScan', 'and counting');
SELECT is((node -> 'Rows Counted', node -> 'Rows Batched', (node ->> 'Heap Fetches')::integer BETWEEN 1 AND 1000)::text,
          (count, :lines, true)::text, 'EXPLAIN has their work')
FROM jsonb_path_query(plan_of(:count, 'ANALYZE'), 'strict $.** ? (exists(@."Rows Counted"))', silent => true) node,
     (SELECT count(*) FROM logs WHERE ascii(line) <= ascii('a')) expected;
RESET parallel_leader_participation;

SET gpugrep.enable_operators = on;
SET enable_seqscan = off;
SELECT shared_by($$SELECT id FROM logs WHERE line !~ '[1-5]\.'  AND line !~ '^[1-9]'$$, 'GpuIndexScan',
                 'a negated pattern');
SELECT shared_by($$SELECT id FROM logs WHERE line ~ ALL ((SELECT '{}'::text[])::text[])$$, 'GpuIndexScan',
                 'one process finds the NULLs');
RESET enable_seqscan;
SELECT shared_by($$SELECT count(*) FROM logs WHERE line ~ '^(.)\1' AND line LIKE '%a%'$$,
                 'GpuIndexCount, GpuIndexScan', 'a count with rechecks');
SET gpugrep.enable_operators = off;
SELECT shared_by($$SELECT count(*) FROM (SELECT id FROM logs WHERE line ~ 'abc' LIMIT 150) q$$,
                 'Index Scan', 'workers that are stopped early');
SELECT shared_by($$SELECT count(*) FROM parted WHERE line ~ 'abc'$$, 'Append, GpuIndexCount, GpuIndexScan',
                 'partitions, one with no index and no workers');
SELECT shared_by($$SELECT id FROM parted WHERE line ~ 'abc'$$, 'Append, Index Scan', 'and their rows');

SET enable_material = off;
\set again ' RIGHT JOIN (VALUES (1), (2), (3)) v(n) ON true'
SELECT shared_by('SELECT * FROM (' || :count || ') q' || :'again', 'GpuIndexCount, GpuIndexScan', 'a count again');
SELECT is(sum(rows), 3.0 * :lines, 'reads the index each time') FROM gpugrep_stats;
SELECT shared_by($$SELECT * FROM (SELECT sum(id) FROM logs WHERE line ~ 'abc') q$$ || :'again', 'Index Scan',
                 'a scan again');
SELECT is(sum(rows), 3.0 * :lines, 'does too') FROM gpugrep_stats;
RESET enable_material;

SET max_parallel_workers = 0;
SELECT shared_by(:count, 'GpuIndexCount, GpuIndexScan', 'no worker to be had');
RESET max_parallel_workers;

-- A plan that was made for the CPU may meet a GPU.
PREPARE counting AS SELECT count(*) FROM logs WHERE line ~ '^[0-a]';
SELECT is(parallel_nodes(plan_of('EXECUTE counting')), 'GpuIndexCount, GpuIndexScan', 'a prepared count');
SET gpugrep.device = :device;
SELECT gpugrep_stats_reset() \gset
EXECUTE counting \gset
SELECT is((:count, devices_used())::text, (count(*), :'device')::text, 'runs on the device of the day')
FROM logs WHERE ascii(line) <= ascii('a');
SET gpugrep.device = cpu;

RESET parallel_setup_cost;
SELECT ok(NOT has_node($$SELECT count(*) FROM logs WHERE line ~ 'abc'$$, 'Gather'), 'a short pass starts no worker');

-- LIMIT reads no further than it must.
SET max_parallel_workers_per_gather = 0;
SET enable_seqscan = off;
SET gpugrep.enable_operators = on;
SELECT cmp_ok((plan_of(query, 'ANALYZE, BUFFERS') #>> '{0, Plan, Shared Hit Blocks}')::integer, '<', 20,
              'LIMIT stops ' || scans_of(query))
FROM (VALUES ($$SELECT id FROM logs WHERE line ~ 'a' LIMIT 5$$),
             ($$SELECT id FROM logs WHERE line !~ 'a' LIMIT 5$$)) queries (query);

SELECT * FROM finish();
