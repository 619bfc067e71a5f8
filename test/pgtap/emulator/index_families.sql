-- Every family over segments that the GPU holds: what is copied and read, a small cache, and faults.
\ir helpers.psql
\ir ../index_scan.psql
SELECT plan(59);
SET gpugrep.device = gpu;

-- Three segments, of which VACUUM leaves 200 kB each.
CREATE TABLE spread WITH (vacuum_index_cleanup = on) AS
SELECT id, CASE WHEN id % 20 = 0 THEN repeat('.', 18000) ELSE word(id) || md5(id::text) || repeat('-', 60) END AS line
FROM generate_series(1, 6000) id;
CREATE INDEX ON spread USING gpugrep (line);
DELETE FROM spread WHERE id % 20 = 0;
VACUUM ANALYZE spread;
SELECT sum(length(line)) AS text_bytes FROM spread \gset

CREATE TABLE rules AS SELECT n, left(md5((n * 101)::text), 8) || '.*-$' AS pattern FROM generate_series(1, 20) n;
ANALYZE rules;
CREATE TABLE searches AS
SELECT family, format(query, (SELECT array_agg(pattern) FROM rules), (SELECT line FROM spread WHERE id = 4321)) AS query, use
FROM (VALUES
    ('distance', 'SELECT id FROM spread ORDER BY gpu_edit_distance(line, left(%2$L, 40)), id LIMIT 3', 'ranked'),
    ('bound', 'SELECT id FROM spread WHERE gpu_edit_distance(line, %2$L, 3) <= 3', 'searched'),
    ('score', 'SELECT id FROM spread ORDER BY gpu_sw_score(line, ''GATTACA'') DESC NULLS LAST, id LIMIT 3', 'ranked'),
    ('ALL', 'SELECT id FROM spread WHERE line ~ ALL (''{^GAT, a1}'')', 'searched'),
    ('LIKE', 'SELECT id FROM spread WHERE line LIKE ALL (''{GAT%%, %%a1%%}'')', 'searched'),
    ('which', 'SELECT id, gpu_regex_which(line, %1$L) FROM spread WHERE gpu_regex_which(line, %1$L) <> ''{}''', 'searched'),
    ('join', 'SELECT id, n FROM spread JOIN rules ON line ~ pattern', 'searched')) v (family, query, use);
ALTER TABLE searches ADD expected text[];
UPDATE searches SET expected = plain_rows_of(query);
SELECT ok(bool_and(expected <> '{}'), 'each search has rows to find') FROM searches;
SET enable_seqscan = off;
SET enable_sort = off;

-- Its counters if a search is right, and otherwise NULLs.
CREATE FUNCTION run(name text, OUT copied numeric, OUT jobs numeric, OUT fallbacks numeric, OUT devices text)
LANGUAGE plpgsql AS $$
DECLARE
    search searches := s FROM searches s WHERE family = name;
BEGIN
    PERFORM gpugrep_stats_reset();
    IF rows_of(search.query) = search.expected AND use_of_index(search.query) = search.use THEN
        SELECT sum(s.copied_bytes), sum(s.batches), sum(s.fallbacks), devices_used()
        INTO copied, jobs, fallbacks, devices FROM gpugrep_stats s;
    END IF;
END $$;

SELECT cmp_ok(copied, '>', :text_bytes::numeric, 'a cold search copies the text') FROM run('distance');
SELECT cached_bytes AS segment_bytes FROM gpugrep_devices \gset
SELECT ok(copied < :text_bytes / 2 AND devices = 'gpu', family || ' finds it there') FROM searches, run(family);
SELECT is((copied < 40000, jobs, devices)::text, '(t,1,gpu)', family || ' then takes one small job')
FROM searches, run(family);
SELECT cmp_ok((plan_of(query, 'ANALYZE, BUFFERS') #>> '{0, Plan, Shared Hit Blocks}')::integer, '<', 150,
              family || ' reads few of the 770 pages') FROM searches;

-- The emulated driver divides the times that it reports by `speed`.
CALL emulate('speed=1000000');
SET gpugrep.device = auto;
SELECT is(devices, 'gpu', family || ' uses the cache under auto') FROM searches, run(family);

CREATE FUNCTION suffer(name text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    fault text[] := '{speed=1000000, fault=out_of_memory, fault_after=1, fault_times=1}';
    query text := query FROM searches WHERE family = name;
BEGIN
    SET gpugrep.device = gpu;
    CALL emulate(VARIADIC fault);
    IF name IN ('ALL', 'LIKE', 'join') THEN
        RETURN NEXT ok(fallbacks > 0, name || ': an operator survives a fault under gpu') FROM run(name);
    ELSE
        RETURN NEXT throws_matching(query, '^the GPU failed: .*OUT_OF_MEMORY', name || ': a fault is an error under gpu');
    END IF;
    SET gpugrep.device = auto;
    CALL emulate(VARIADIC fault);
    RETURN NEXT ok(fallbacks > 0 AND devices ~ 'cpu', name || ': the CPU takes over under auto') FROM run(name);
END $$;
SELECT suffer(family) FROM searches;

-- The device process is lost after one segment of a cold pass.
CREATE FUNCTION restart() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    CALL emulate('fault=crash', 'fault_times=1');
    PERFORM gpu_answers();
    RETURN gpu_is_ready();
END $$;
SELECT ok(restart(), 'the cache is emptied');
SELECT counter('faults_fired') AS fired \gset
CALL emulate('speed=1000000', 'fault=crash', 'fault_after=2', 'fault_times=1');
SELECT ok(fallbacks > 0 AND devices = 'cpu gpu', 'best k survives a crash in mid-pass') FROM run('distance');
CALL emulate('fault=none');

SET gpugrep.device = gpu;
SELECT ok(gpu_is_ready(), 'the GPU comes back');
SELECT restarts FROM gpugrep_devices \gset
SELECT :segment_bytes * 3 / 4 / 1024 AS kilobytes \gset
ALTER SYSTEM SET gpugrep.cache_size = :kilobytes;
SELECT ok(pg_reload_conf() AND eventually(format('restarts > %s AND state = ''ready'' FROM gpugrep_devices', :restarts)),
          'the cache is made smaller than the index');
SELECT ok(copied > :text_bytes / 6 AND devices = 'gpu', family || ' streams what does not fit') FROM searches, run(family);
SELECT cached_bytes AS kept FROM gpugrep_devices \gset
SELECT ok(:kept BETWEEN :segment_bytes / 2 AND :kilobytes * 1024, 'the rest stays');

-- Their machines take more than the segments have left.
SELECT ARRAY(SELECT format('%s[a-f]{2}.{3}%s', n, md5(n::text)) FROM generate_series(1, 30) n) AS patterns \gset
SELECT count(*) FROM logs WHERE id < 50 AND gpu_regex_which(line, :'patterns') <> '{}' \gset
SELECT cmp_ok(cached_bytes, '<', :kept::bigint, 'rule machines share the budget') FROM gpugrep_devices;
ALTER SYSTEM RESET gpugrep.cache_size;

-- Last, since the connection remembers it.
SELECT ok(devices = 'gpu', 'the index is on the card') FROM run('distance');
CALL emulate('speed=0.001');
SET gpugrep.device = auto;
SELECT ok(eventually($$devices = 'cpu' FROM run('distance')$$), 'auto leaves a card that is slower than the CPU');
CALL emulate('speed=1');

SELECT * FROM finish();
