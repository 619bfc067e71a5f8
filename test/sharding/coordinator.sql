-- Runs on the coordinator of docs/sharding.md, with the shards on :device.
\ir ../pgtap/helpers.psql
SELECT plan(26);
SELECT format('ALTER SERVER %I OPTIONS (SET options %L)', srvname, '-c gpugrep.device=' || :'device')
FROM pg_foreign_server \gexec

CALL create_logs('whole', 1000);
TRUNCATE logs;
INSERT INTO logs SELECT id, line FROM whole;

CREATE VIEW shard_stats AS
SELECT 1 AS shard, * FROM shard1_stats UNION ALL SELECT 2, * FROM shard2_stats;

CREATE TABLE rules AS VALUES ('key'), ('port');

-- 'Timed out' scores 18 against itself, and no other line comes near that.
CREATE TABLE searches (name text, condition text, oracle text);
INSERT INTO searches VALUES
    ('gpu_regex_match', $$gpu_regex_match(line, '^FAILED.*7$', 'i')$$, $$line ~* '^FAILED.*7$'$$),
    ('gpu_regex_which', $$gpu_regex_which(line, ARRAY['key', 'é', '7$']) = '{2,3}'$$,
     $$line LIKE '%é%7'$$),
    ('gpu_regex_which', $$1 = ANY (gpu_regex_which(line, ARRAY(TABLE rules)))$$, $$line LIKE '%key%'$$),
    ('gpu_sw_score', $$gpu_sw_score(line, 'Timed out') >= 18$$, $$line LIKE '%Timed out%'$$);

CREATE FUNCTION search_shards(name text, condition text, oracle text, device text)
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    query text := 'SELECT id FROM logs WHERE ' || condition;
BEGIN
    RETURN NEXT is(count(*), 2::bigint, name || ' is sent to both shards, asynchronously')
    FROM jsonb_path_query(plan_of(query, 'VERBOSE'), 'strict $.** ? (exists (@."Remote SQL"))') scan
    WHERE (scan -> 'Async Capable')::boolean AND NOT scan ? 'Filter'
      AND scan ->> 'Remote SQL' LIKE '%WHERE%public.' || name || '(line, %';

    CREATE TEMP TABLE earlier AS TABLE shard_stats;
    PERFORM gpugrep_stats_reset();
    RETURN NEXT bag_eq(query, 'SELECT id::bigint FROM whole WHERE ' || oracle, 'finds the right rows');
    RETURN NEXT is(devices_used(), 'none', 'leaves the coordinator no work');

    CREATE TEMP TABLE work AS
    SELECT shard, s.device, sum(s.rows - coalesce(e.rows, 0)) AS rows,
           sum(s.batches - coalesce(e.batches, 0)) AS batches
    FROM shard_stats s LEFT JOIN earlier e USING (shard, kernel, device) GROUP BY 1, 2;
    RETURN NEXT bag_eq(
        'SELECT shard, device, rows FROM work WHERE rows > 0',
        format($sql$SELECT right(tableoid::regclass::text, 1)::integer, %L, count(line)::numeric
                    FROM logs GROUP BY 1$sql$, device),
        'has each shard search its own rows on the ' || device);
    RETURN NEXT is_empty('SELECT * FROM work WHERE batches > rows / 10', 'in batches');
    DROP TABLE earlier, work;
END $$;
SELECT search_shards(name, condition, oracle, :'device') FROM searches;

CREATE TABLE parent (id bigint, line text);
CREATE FOREIGN TABLE child () INHERITS (parent) SERVER shard1
    OPTIONS (schema_name 'public', table_name 'logs');
WITH changed AS (UPDATE parent SET id = CASE WHEN gpu_regex_match(line, 'key') THEN id ELSE id + 0 END
                 RETURNING id)
SELECT is(count(DISTINCT id), count(*), 'a shard''s own UPDATE returns each of its rows') FROM changed;

CREATE FOREIGN TABLE meetings1 (name text, patience interval) SERVER shard1
    OPTIONS (schema_name 'public', table_name 'meetings');
CREATE FOREIGN TABLE meetings2 (name text, patience interval) SERVER shard2
    OPTIONS (schema_name 'public', table_name 'meetings');

CREATE FUNCTION meet_during(condition text, patience interval) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    meeting text := gen_random_uuid();
BEGIN
    TRUNCATE meetings1, meetings2;
    INSERT INTO meetings1 VALUES (meeting, patience);
    INSERT INTO meetings2 VALUES (meeting, patience);
    RETURN 'SELECT id FROM logs WHERE ' || condition;
END $$;

BEGIN;
ALTER FOREIGN TABLE logs1 OPTIONS (SET table_name 'logs_after_meeting');
ALTER FOREIGN TABLE logs2 OPTIONS (SET table_name 'logs_after_meeting');
SELECT lives_ok(meet_during(condition, '1 min'), name || ' runs on both shards at the same time')
FROM searches;

ALTER FOREIGN TABLE logs1 OPTIONS (ADD async_capable 'false');
ALTER FOREIGN TABLE logs2 OPTIONS (ADD async_capable 'false');
SELECT throws_ok(meet_during(condition, '0.1 s'), 'the other shard did not come',
                 'which it would not without async_capable')
FROM searches LIMIT 1;

SELECT * FROM finish();
ROLLBACK;
