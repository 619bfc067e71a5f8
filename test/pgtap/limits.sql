-- Memory stays bounded, and slow work can be cancelled.
\ir helpers.psql
SET temp_buffers = 100;
SELECT plan(24);

CREATE FUNCTION megabytes_held() RETURNS numeric LANGUAGE sql AS $$
    SELECT sum(total_bytes) / 2 ^ 20 FROM pg_get_backend_memory_contexts()
$$;

-- The most that the backend gains while a scan is under way.
CREATE FUNCTION megabytes_to_scan(relation regclass) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    before numeric := megabytes_held();
    most numeric;
BEGIN
    EXECUTE format($sql$SELECT max(megabytes_held()) FROM %s WHERE gpu_regex_match(line, '00$')$sql$,
                   relation) INTO most;
    RETURN most - before;
END $$;

SET gpugrep.batch_size = '1MB';
CALL create_logs('logs', 60000);
CREATE TABLE toasted AS SELECT repeat('é filler ', 2000) || n * 10 AS line FROM generate_series(1, 900) n;
SELECT cmp_ok(megabytes_to_scan('logs'), '<', 2.0, 'a 6 MB table takes little memory');
SELECT cmp_ok(megabytes_to_scan('toasted'), '<', 4.0, 'so do 16 MB of compressed values');

CREATE TABLE parted (LIKE logs) PARTITION BY HASH (id);
SELECT format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES WITH (MODULUS 60, REMAINDER %1$s)', n)
FROM generate_series(0, 59) n \gexec
INSERT INTO parted TABLE logs;
CREATE INDEX ON parted (id);
CREATE VIEW merged AS SELECT * FROM parted WHERE id % 100 = 0 AND gpu_regex_match(line, '00$') ORDER BY id;
SET enable_sort = off;
SELECT cmp_ok(megabytes_to_scan('merged'), '<', 12.0, 'and 60 partitions that are merged');
SELECT batched($$SELECT * FROM parted WHERE gpu_regex_match(line, '00$') ORDER BY id DESC LIMIT 25$$,
               'which are batched under LIMIT');
RESET gpugrep.batch_size;
RESET enable_sort;

-- The server alone leaves about 80 of the 100 buffers pinned: one for each scan, or from version 17
-- two or three. These batches are too many to emulate.
SELECT CASE WHEN current_setting('server_version_num')::integer < 170000 THEN 79 ELSE 29 END AS last \gset
SELECT count(set_config(name, '1', false)) FROM pg_settings WHERE name = 'io_combine_limit' \gset
SET gpugrep.device = cpu;
CREATE TEMP TABLE scratch (part integer, line text) PARTITION BY LIST (part);
SELECT format('CREATE TEMP TABLE scratch_%s PARTITION OF scratch FOR VALUES IN (%1$s)', n)
FROM generate_series(0, :last) n \gexec
INSERT INTO scratch SELECT p, rpad('row ' || n, 900, '.')
FROM generate_series(0, :last) p, generate_series(1, 200) n;
CREATE VIEW unfinished AS
SELECT s.* FROM generate_series(0, :last) p,
     LATERAL (SELECT * FROM scratch WHERE part = p AND gpu_regex_match(line, 'row 1[3-9]\d') LIMIT 1) s;
SELECT batched('TABLE unfinished', 'unfinished scans share a budget of pins');
SELECT throws_ok('SELECT 1 / (part - 25) FROM unfinished', '22012');
SELECT gpugrep_stats_reset() \gset
SELECT count(*) FROM scratch WHERE part < 10 AND gpu_regex_match(line, 'row') \gset
SELECT cmp_ok(sum(rows) / sum(batches), '>', 16.0, 'which they give back after an error') FROM gpugrep_stats;
CREATE INDEX ON scratch USING gpugrep (line);
ANALYZE scratch;
CREATE OR REPLACE VIEW unfinished AS
SELECT s.* FROM generate_series(0, :last) p,
     LATERAL (SELECT * FROM scratch WHERE part = p AND gpu_edit_distance(line, 'x') > 0 OFFSET 129 LIMIT 1) s;
SET enable_seqscan = off;
SELECT is(coalesce(difference('TABLE unfinished'),
                   substring(plan_of('TABLE unfinished')::text, 'GpuIndexScan')), 'GpuIndexScan',
          'scans of an index share it too');
RESET enable_seqscan;
DROP TABLE scratch CASCADE;
RESET gpugrep.device;

SELECT string_agg(format('gpu_regex_match(line, %L)', md5(n::text)), ' OR ') AS many
FROM generate_series(1, 2000) n \gset
SELECT is((batch_nodes(plan_of('SELECT FROM logs WHERE ' || :'many'))
           ->> 'Batched Calls')::integer, 128, 'a node takes only so many calls');

SELECT megabytes_held() AS before \gset
SELECT count(gpu_regex_explain(n || 'a.{8}b')) FROM generate_series(1, 1500) n \gset
SELECT cmp_ok(megabytes_held() - :before, '<', 48.0, 'the cache of patterns is bounded');

CREATE TABLE hard AS
SELECT translate(repeat(md5(n::text), 1 + n % 25), '0123456789cdef', 'aaaaaaabbbbbbb') AS line
FROM generate_series(1, 25) n;
CREATE TABLE pathological AS SELECT unnest(ARRAY[
    'a.{20}b$', '(a|b)*a(a|b){100}$', '^(a*)*(b*)*(a|ab|b)+c|aaaa', '(a{1,30}b?){1,30}$',
    'a.{255}b.{255}a.{100}b']) AS pattern;
SELECT megabytes_held() AS before \gset
SELECT is(difference(format('SELECT line, gpu_regex_match(line, %L) FROM hard', pattern)), NULL, pattern)
FROM pathological;
SELECT cmp_ok(megabytes_held() - :before, '<', 16.0, 'such patterns take little memory');
SELECT throws_ok($$SELECT gpu_regex_match('a', '((a{255}){255}){255}')$$, '2201B',
                 'invalid regular expression: regular expression is too complex');

-- Each of these would run for minutes, and the margin is for a loaded machine.
CREATE TABLE endless AS SELECT repeat('ab', 5000000) AS line;
SET statement_timeout = '200ms';
SELECT is_cancelled($$SELECT count(*) FROM endless, generate_series(1, 10000) n
                      WHERE gpu_regex_match(line, '(a.{200}b|b.{200}a)[^ab]|' || n)$$, 'a wide NFA');
SELECT is_cancelled($$SELECT gpu_regex_match(left(line, 100001), '^(.*)(.*)(.*)\3\2\1$') FROM endless$$,
                    'a recheck');
SELECT is_cancelled($$SELECT count(gpu_regex_explain(n || '|a.{255}b.{255}a.{100}b'))
                      FROM generate_series(1, 100000) n$$, 'compiling');
SELECT is_cancelled($$SELECT gpu_regex_which('a', ARRAY(SELECT 'a.{12}' || n FROM generate_series(1, 99999) n))$$,
                    'compiling a rule set');
SELECT is_cancelled($$SELECT gpu_regex_which(repeat(repeat('ab', 1000), 5000),
                                             array_fill('[a-z][^a-z]'::text, '{1000}'))$$, 'a rule set');
SELECT is_cancelled($$SELECT count(*) FROM gpu_grep(repeat(repeat(E'\n', 1000), 50000), '')$$, 'gpu_grep');
RESET statement_timeout;
SELECT batched($$SELECT * FROM hard WHERE gpu_regex_match(line, '^a')$$, 'the connection carries on');

SELECT * FROM finish();
