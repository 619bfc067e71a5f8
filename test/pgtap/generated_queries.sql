-- Generated queries must give the rows and errors that they give with the library off, for not much
-- more work. Work is counted by the server's statistics, never by a clock.
\ir helpers.psql
\ir chance.psql
\ir queries/tables.psql
\ir queries/grammar.psql
\ir queries/run.psql

-- Fewer for the GPU, since many calls are batches of one row there, which the emulator is slow at.
CREATE TABLE queries AS
SELECT * FROM generate_queries(:rounds * CASE current_setting('gpugrep.device') WHEN 'gpu' THEN 3 ELSE 12 END);
SELECT plan(9);
SET gpugrep.enable_operators = on;
SET track_functions = pl;

BEGIN;
CREATE TYPE work AS (buffers bigint, detoasts bigint, calls bigint, leakproof_calls bigint);
CREATE TYPE outcome AS (answer text, error text, work work);
CREATE TABLE results (kind text, keeps_plan boolean, query text, disabled text[], batched boolean,
                      has_merge_append boolean, stock outcome, loaded outcome, allowed work);

-- Fetching a toasted value is one scan of the TOAST table's index.
CREATE TABLE relations AS
SELECT oid, false AS is_toast FROM pg_class
WHERE relnamespace IN ('test'::regnamespace, pg_my_temp_schema()) AND relkind IN ('r', 'i')
UNION ALL
SELECT indexrelid, true FROM pg_index JOIN pg_class t ON indrelid = reltoastrelid
WHERE t.oid = 'toasted'::regclass;

CREATE FUNCTION work_so_far() RETURNS work LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT (sum(pg_stat_get_xact_blocks_fetched(oid)) FILTER (WHERE NOT is_toast),
                    sum(pg_stat_get_xact_numscans(oid)) FILTER (WHERE is_toast),
                    coalesce(pg_stat_get_xact_function_calls('costly'::regproc), 0),
                    coalesce(pg_stat_get_xact_function_calls('leakproof'::regproc), 0))::work
            FROM relations);
END $$;

CREATE FUNCTION observe(query text, side text, is_ordered boolean) RETURNS outcome LANGUAGE plpgsql AS $$
DECLARE
    statement text := set_up(query, side);
    before work := work_so_far();
    result record := attempt(statement);
    after work := work_so_far();
    rows text[] := result.rows;
BEGIN
    IF NOT is_ordered THEN
        rows := ARRAY(SELECT unnest(rows) ORDER BY 1);
    END IF;
    IF strpos(query, 'target') > 0 THEN
        rows := rows || ARRAY(SELECT t::text FROM target t ORDER BY id);
    END IF;
    RETURN (md5(rows::text || currval('ticks')), result.error,
            (after.buffers - before.buffers, after.detoasts - before.detoasts,
             after.calls - before.calls, after.leakproof_calls - before.leakproof_calls)::work)::outcome;
END $$;

-- Reading ahead may cost a small multiple. A function that might fail gets no call to spare.
CREATE FUNCTION allowance(usual work) RETURNS work LANGUAGE sql AS $$
    SELECT 4 * usual.buffers + 16, 4 * usual.detoasts + 16, usual.calls, 4 * usual.leakproof_calls + 16
$$;

CREATE PROCEDURE try(kind text, keeps_plan boolean, query text) LANGUAGE plpgsql AS $$
DECLARE
    device text := current_setting('gpugrep.device');
    methods text[] := '{seqscan, indexscan, hashjoin, mergejoin, hashagg, material}';
    result results;
BEGIN
    SELECT kind, keeps_plan, query INTO result.kind, result.keeps_plan, result.query;
    result.disabled := ARRAY(SELECT m FROM unnest(methods) m WHERE random() < 0.2 AND keeps_plan);
    PERFORM set_config('enable_' || m, (m <> ALL (result.disabled))::text, true) FROM unnest(methods) m;
    PERFORM set_config('gpugrep.batch_size', pick('{64kB, 16MB, 16MB}'), true);
    SET LOCAL gpugrep.device = cpu;
    result.stock := observe(query, 'stock', keeps_plan);
    result.allowed := allowance(CASE kind WHEN 'gpugrep_index' THEN (observe(query, 'unindexed', false)).work
                                          ELSE (result.stock).work END);
    PERFORM set_config('gpugrep.device', device, true), gpugrep_stats_reset();
    result.loaded := observe(query, 'loaded', keeps_plan);
    result.batched := sum(rows) > sum(batches) FROM gpugrep_stats s
                      WHERE s.device = current_setting('gpugrep.device');
    IF kind = 'merge_append' AND (result.stock).error IS NULL THEN
        result.has_merge_append := has_node(query, 'Merge Append');
    END IF;
    INSERT INTO results SELECT result.*;
END $$;

CREATE ROLE regress_reader;
GRANT ALL ON ALL TABLES IN SCHEMA test TO regress_reader;
GRANT ALL ON ticks, scratch TO regress_reader;
SET ROLE regress_reader;
SELECT format('CALL try(%L, %L, %L)', kind, keeps_plan, query) FROM queries \gexec
RESET ROLE;

-- Shows the shortest query of each kind for which a condition holds.
CREATE FUNCTION never(condition text, description text) RETURNS text LANGUAGE sql AS $$
    SELECT is_empty(format($q$
        SELECT DISTINCT ON (kind) kind, count(*) OVER (PARTITION BY kind), query, disabled,
               (stock).error, (stock).work, (loaded).error, (loaded).work
        FROM results WHERE %s ORDER BY kind, length(query)$q$, condition), description)
$$;

-- PostgreSQL 17 reads ahead in each unfinished scan of a temporary table, and can run out by itself.
DELETE FROM results WHERE (stock).error = 'no empty local buffer available';

SELECT never($$(stock).error IS DISTINCT FROM (loaded).error OR (stock).error <> 'provoked'$$,
             'the same queries fail');
DELETE FROM results WHERE (stock).error IS DISTINCT FROM (loaded).error;
SELECT ok(avg(((stock).error IS NOT NULL)::integer) BETWEEN 0.01 AND 0.4,
          format('%s of %s fail', count((stock).error), count(*))) FROM results;

DELETE FROM results WHERE (stock).error IS NOT NULL;
SELECT never('(stock).answer <> (loaded).answer', 'the others give the same rows');
SELECT never('(loaded).work.buffers > (allowed).buffers', 'from not many more buffers');
SELECT never('(loaded).work.detoasts > (allowed).detoasts', 'with not many more detoasts');
SELECT never('(loaded).work.calls > (allowed).calls', 'with no more calls of a function that may fail');
SELECT never('(loaded).work.leakproof_calls > (allowed).leakproof_calls', 'and not many more of another');

SELECT ok(least(sum(buffers), sum(detoasts), sum(calls), sum(leakproof_calls)) > 0,
          'each kind of work is counted')
FROM (SELECT (stock).work.* FROM results) w;

-- Reading ahead is unsafe for two kinds. A sort's input and an INSERT's are like any other query.
-- The GPU gets so few of each kind that all those of a kind or two may give nothing to batch.
SELECT is_empty($$SELECT kind FROM kinds WHERE kind NOT IN ('sparse', 'collation') EXCEPT
                  SELECT kind FROM results
                  WHERE batched AND (kind <> 'merge_append' OR has_merge_append)
                    AND NOT starts_with(query, 'INSERT')
                  OFFSET CASE current_setting('gpugrep.device') WHEN 'gpu' THEN 2 ELSE 0 END$$,
                'queries of each other kind are batched');

SELECT * FROM finish();
ROLLBACK;
