-- The memory files in which a connection gathers text for the GPU.
\ir helpers.psql
SELECT plan(9);
SET gpugrep.device = gpu;
SET max_parallel_workers_per_gather = 0;

-- Several chunks' worth, from a source that has to copy its text.
CREATE TABLE wide AS SELECT id, repeat(line || ' ', 12) AS line FROM logs;
\set count '$$SELECT count(*) FROM (SELECT line || id AS line FROM wide OFFSET 0) w WHERE gpu_regex_match(line, ''key'')$$'
SET gpugrep.batch_size = '4MB';

CREATE VIEW files AS
SELECT array_agg(inode ORDER BY inode) AS inodes, sum(bytes) AS bytes
FROM string_to_table(pg_read_file('/proc/self/maps'), E'\n') line,
     regexp_match(line, '^(\w+)-(\w+) \S+ \S+ \S+ (\d+) .*gpugrep column') part,
     LATERAL (SELECT part[3], ('x' || lpad(part[2], 16, '0'))::bit(64)::bigint -
                              ('x' || lpad(part[1], 16, '0'))::bit(64)::bigint) f(inode, bytes)
WHERE part IS NOT NULL;

SELECT batched(:count, 'a search through shared columns');
SELECT inodes FROM files \gset
SELECT ok(bytes BETWEEN 1 AND counter('pinned_bytes'), 'which are kept, and pinned') FROM files;
SELECT batched(:count, 'a second search');
SELECT is(inodes, :'inodes', 'uses the same ones') FROM files;

CALL emulate('fault=crash', 'fault_times=1');
SELECT throws_matching(:count, 'the device process ended', 'a search loses its device process');
SELECT ok(gpu_is_ready(), 'another starts');
SELECT batched(:count, 'and searches');
SELECT is(inodes, :'inodes', 'the same ones') FROM files;

-- The rows' ends add a quarter.
SELECT cmp_ok(bytes, '<=', 2 * 4 * 1.25 * 1024 * 1024, 'no more is kept than two batches') FROM files;

SELECT * FROM finish();
