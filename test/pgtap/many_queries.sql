-- Many alignment queries against one table, as a join or for the best k of each, alone or in workers.
\ir helpers.psql
SELECT plan(37);
LOAD 'gpugrep';

CREATE FUNCTION protein(n integer, residues integer) RETURNS text LANGUAGE sql AS $$
    SELECT left(translate(md5(n::text) || md5((n / 3)::text), '0123456789abcdef', 'ACDEFGHIKLMNPQRW'), residues)
$$;
CREATE TABLE proteins AS
SELECT id, nullif(id % 3, 0) AS species, CASE WHEN id % 29 > 0 THEN protein(id, id % 61) END AS seq
FROM generate_series(1, 240) id;
CREATE TABLE queries AS
SELECT id, 1 + id % 2 AS species, CASE WHEN id <> 4 THEN protein(40 * id, 6 * id - 6) END AS query
FROM generate_series(1, 6) id;
ANALYZE proteins, queries;

-- The oracle scores one pair at a time, on the CPU.
CREATE OR REPLACE PROCEDURE run_stock(command text) LANGUAGE plpgsql
SET gpugrep.enable_batching = off SET gpugrep.device = cpu SET max_parallel_workers_per_gather = 0 AS $$
BEGIN
    EXECUTE command;
END $$;

CREATE FUNCTION nodes_of(query text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(DISTINCT name #>> '{}', ' ' ORDER BY name #>> '{}'), 'none')
    FROM jsonb_path_query(plan_of(query), 'strict $.**."Custom Plan Provider" ? (@ != "GpuBatch")', silent => true) name
$$;

CREATE FUNCTION runs_in(nodes text, query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN is(coalesce(difference(query), nodes_of(query)), nodes, regexp_replace(query, '\s+', ' ', 'g'));
END $$;

\set score 'gpu_sw_score(seq, query, ''BLOSUM62'')'
\set join 'SELECT q.id, p.id AS hit, ' :score ' FROM queries q JOIN proteins p ON ' :score ' >= 25'
\set best 'SELECT q.id, h.* FROM queries q, LATERAL (SELECT id AS hit, ' :score ' AS score FROM proteins p '

SELECT runs_in('GpuSimilarityJoin', :'join');
SELECT runs_in('GpuSimilarityJoin', 'SELECT q.id, p.id AS hit FROM queries q ' || format(clause, :'score')) FROM unnest(ARRAY[
    'JOIN proteins p ON 25 < %s', 'JOIN proteins p ON %s = 20', 'JOIN proteins p ON %s > 5 * q.id',
    'JOIN proteins p ON %s > -9223372036854775808', 'JOIN proteins p ON %s BETWEEN 20 AND 22',
    'JOIN proteins p ON p.species = q.species AND %s > 20', 'JOIN proteins p ON p.id <> 40 * q.id AND %s > 20',
    'LEFT JOIN proteins p ON %s > 60', 'JOIN proteins p ON gpu_sw_score(query, lower(seq), ''BLOSUM62'', 5) > 25',
    'JOIN proteins p ON gpu_align_score(seq, query, ''global'', ''BLOSUM62'') > -12',
    'JOIN proteins p ON gpu_align_score(query, seq, ''infix'') >= 2']) clause;
SELECT runs_in('GpuNearest', :'best' || clause || ') h') FROM unnest(ARRAY[
    'ORDER BY score DESC NULLS LAST, id LIMIT 3', 'ORDER BY score DESC, id LIMIT 12',
    'ORDER BY score DESC NULLS LAST FETCH FIRST 2 ROWS WITH TIES',
    'WHERE p.species = q.species ORDER BY score DESC NULLS LAST, id LIMIT 2 OFFSET 1',
    'WHERE p.id <> 40 * q.id AND seq <> '''' ORDER BY score DESC, id LIMIT 1',
    'WHERE ' || :'score' || ' > 24 ORDER BY score DESC, id LIMIT 100']) clause;

-- These spare most pairs their alignment, or want the worst.
SELECT runs_in('none', query) FROM (VALUES
    (:'join' || ' AND abs(length(seq) - length(query)) < 9'),
    (replace(:'join', '>= 25', '< 3')),
    (:'best' || 'WHERE p.id BETWEEN 9 * q.id AND 10 * q.id ORDER BY score DESC, id LIMIT 2) h')) queries (query);

SELECT gpugrep_stats_reset() \gset
SELECT count(*) FROM (:join) pairs \gset
SELECT is(format('%s batches, %s rows, on %s', sum(batches), sum(rows), devices_used()),
          '5 batches, ' || 5 * 232 || ' rows, on ' || current_setting('gpugrep.device'),
          'each query takes the table as one batch') FROM gpugrep_stats;

-- A pair that is too large fails only if the query reaches it.
SET gpugrep.max_cells = 1500;
SELECT throws_ok(:'join', '54000', NULL, 'gpugrep.max_cells holds');
SELECT runs_in('GpuSimilarityJoin', :'join' || ' AND q.id < 6');
RESET gpugrep.max_cells;
SELECT throws_ok(replace(:'join', 'BLOSUM62', 'BLOSUM63'), '22023', NULL, 'a bad matrix is an error');

-- Several slices for each query, and then several passes
CREATE TABLE reads AS SELECT id, protein(id, 20 + id % 9) AS seq FROM generate_series(1, 3000) id;
ANALYZE reads;
SET gpugrep.batch_size = '128kB';
SELECT runs_in('GpuNearest', replace(:'best', 'proteins', 'reads') || 'ORDER BY score DESC, id LIMIT 4) h WHERE q.id IN (2, 3)');
SET gpugrep.batch_size = '64kB';
SET work_mem = '64kB';
SELECT runs_in('GpuSimilarityJoin', replace(:'join', 'proteins', 'reads') || ' AND q.id IN (2, 3)');
RESET work_mem;
RESET gpugrep.batch_size;

SELECT gpugrep_stats_reset() \gset
SELECT count(*) FROM queries q JOIN reads p ON gpu_sw_score(seq, left(query, 2)) > 9 \gset
SELECT cmp_ok(sum(copied_bytes), '<', 3 * 3000 * 40::numeric, 'five queries do not send the table five times') FROM gpugrep_stats;

-- Workers take single queries, though all lie on one page.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
\set shared_best :best 'ORDER BY score DESC NULLS LAST, id LIMIT 3) h'
SELECT runs_in('GpuSharedRows GpuSimilarityJoin', :'join');
SELECT runs_in('GpuNearest GpuSharedRows', :'shared_best');
SET parallel_leader_participation = off;
SELECT runs_in('GpuNearest GpuSharedRows', :'shared_best');
SELECT runs_in('GpuNearest GpuSharedRows', replace(:'shared_best', 'queries q', source)) FROM (VALUES
    ($$(VALUES (1, 'WKLM'), (2, NULL), (3, 'ACDEFGH')) q (id, query)$$),
    ('(SELECT id, query || ''W'' AS query FROM queries WHERE id > 1) q'),
    ($$unnest('{WKLM, ACDEFGH, PQR}'::text[]) WITH ORDINALITY q (query, id)$$)) sources (source);
RESET parallel_leader_participation;

SET gpugrep.device = cpu;
SELECT runs_in('GpuNearest GpuSharedRows', $$
    SELECT q.id, h.* FROM reads q, LATERAL (SELECT p.id AS hit FROM proteins p WHERE p.id < 120
    ORDER BY gpu_sw_score(p.seq, left(q.seq, 3)) DESC, p.id LIMIT 1) h WHERE q.id < 2200$$);
RESET gpugrep.device;
SET max_parallel_workers_per_gather = 0;
SELECT runs_in('GpuNearest', :'shared_best');

SET statement_timeout = '300ms';
SET gpugrep.device = cpu;
SELECT is_cancelled($$SELECT count(*) FROM reads a JOIN reads b ON gpu_sw_score(repeat(a.seq, 99), repeat(b.seq, 99)) > 9999$$, 'a long join');
RESET statement_timeout;

SELECT * FROM finish();
