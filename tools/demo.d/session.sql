-- Runs before each numbered section, in the same connection.

\set SHOW_CONTEXT never

-- One backend against one backend, with PostgreSQL's own operators left as they are.
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SET gpugrep.enable_operators = off;

-- Runs a query that returns one number. The second of two runs is the one timed, so that the table
-- is as warm for the first query as for the last.
CREATE FUNCTION pg_temp.timed(query text, OUT result bigint, OUT ms numeric, OUT device text)
LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz;
BEGIN
    EXECUTE query;
    PERFORM gpugrep_stats_reset();
    started := clock_timestamp();
    EXECUTE query INTO result;
    ms := round(1000 * extract(epoch FROM clock_timestamp() - started), 1);
    SELECT coalesce(string_agg(DISTINCT s.device, ' and '), 'cpu') INTO device
    FROM gpugrep_stats AS s WHERE s.rows > 0;
END $$;
