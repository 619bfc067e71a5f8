-- What only the emulated driver can show of rule sets, gpu_grep and recoding.
\ir helpers.psql
\ir ../index.psql
SELECT plan(12);
SET gpugrep.device = gpu;
SELECT ARRAY(SELECT format('user%s from.*port \d*%s$', n, n % 10) FROM generate_series(1, 90) n) AS patterns \gset
CREATE TABLE expected AS SELECT l.id, n::integer
FROM unnest(:'patterns'::text[]) WITH ORDINALITY p(pattern, n),
     LATERAL (SELECT id FROM logs WHERE id < 500 AND line ~ pattern OFFSET 0) l;
CREATE VIEW actual AS SELECT id, unnest(found) AS n
FROM (SELECT id, gpu_regex_which(line, :'patterns') AS found FROM logs WHERE id < 500 OFFSET 0) q;

-- The bytes that classifying sends, if it is right and the GPU does it all.
CREATE FUNCTION bytes_sent() RETURNS numeric LANGUAGE sql AS $$
    SELECT gpugrep_stats_reset();
    CREATE TEMP TABLE got AS TABLE actual;
    SELECT sum(copied_bytes) FROM gpugrep_stats WHERE kernel = 'rules'
    HAVING devices_used() = 'gpu' AND sum(rechecks) = 0;
$$;
CREATE FUNCTION classify() RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    bytes numeric := bytes_sent();
    agrees boolean := ARRAY(SELECT (id, n) FROM got ORDER BY 1) = ARRAY(SELECT (id, n) FROM expected ORDER BY 1);
BEGIN
    DROP TABLE got;
    RETURN CASE WHEN agrees THEN bytes END;
END $$;

SELECT classify() AS first \gset
SELECT cmp_ok(classify(), '<', :first - 50000.0, 'the machines are sent only once');
SELECT cmp_ok(counter('last_working_threads.rules_verify_dfa'), '>', 50::bigint, 'each candidate has a thread');

CALL emulate('fault=crash', 'fault_times=1');
SELECT throws_like('TABLE actual', 'the GPU failed%', 'the device process is lost');
SELECT ok(gpu_is_ready(), 'and starts again');
SELECT isnt(classify(), NULL, 'the machines are sent again unasked');

SELECT is(count(*), (SELECT count(*) FROM logs WHERE line ~ 'key'), 'gpu_grep finds its lines')
FROM gpu_grep((SELECT string_agg(line, E'\n') FROM logs), 'key');
SELECT is(counter('last_working_threads.grep_dfa'), count(line), 'with a thread for each') FROM logs;

CREATE TABLE notes AS
SELECT id, format('%s %s', (ARRAY['ошибка диска', 'ошибка сети', '磁盘错误', 'noon', 'none'])[id % 5 + 1], id) AS line
FROM generate_series(1, 3000) id;
CREATE INDEX ON notes USING gpugrep (line);
SELECT gpugrep_prewarm('notes_line_idx') \gset

SELECT is(by_index($$SELECT id FROM notes WHERE line ~ 'ошибка [а-д]|错.\s\d*7$'$$, 'Index Scan', 'gpu'), 'right',
          'a regex tells Russian and Chinese characters apart in resident text');
SELECT cmp_ok(counter('last_working_threads.regex_dfa_mixed'), '>', 100::bigint, 'which the GPU recodes');

SELECT counter('launches.rules_conclude') AS passes \gset
SELECT is(by_index($$SELECT id FROM notes WHERE line ~ ANY (ARRAY['n(.)\1n 1', 'one 2', NULL])$$, 'Index Scan', 'gpu'),
          'right', 'ANY runs over resident text');
SELECT is(counter('launches.rules_conclude') - :passes, 1::bigint, 'in one pass');
SELECT is(sum(rechecks), (SELECT count(*) FROM notes WHERE left(line, 6) = 'noon 1')::numeric,
          'and rechecks only the candidates of its back-reference')
FROM gpugrep_stats;

SELECT * FROM finish();
