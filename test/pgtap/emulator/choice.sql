-- auto settles on the faster device. The emulated driver divides the times it reports by `speed`.
\ir helpers.psql
SELECT plan(8);
SET gpugrep.device = auto;
SET gpugrep.batch_size = '256kB';

-- Runs a query many times, and gives the GPU's share of the rows.
CREATE FUNCTION gpu_share(query text) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    PERFORM gpugrep_stats_reset();
    FOR i IN 1 .. 5 LOOP
        EXECUTE query;
    END LOOP;
    RETURN (SELECT coalesce(sum(rows) FILTER (WHERE device = 'gpu'), 0) / sum(rows) FROM gpugrep_stats);
END $$;

-- On a loaded machine one slow batch may mislead auto for a while, hence the patience.
CALL emulate('speed=1000000');
SELECT is(repeat_until(:slow_search, $$devices_used() = 'cpu gpu'$$), 'right answers',
          'the GPU gets a trial in the middle of a query');
SELECT ok(eventually(format('gpu_share(%L) > 0.8', :slow_search)), 'a faster GPU takes the work');

SELECT gpugrep_stats_reset() \gset
SELECT count(gpu_regex_match(line, 'key' || id % 2)) FROM logs \gset
SELECT is(devices_used(), 'cpu', 'but short single values stay on the CPU');

SET gpugrep.round_trip_time = '1h';
SELECT is(gpu_share(:slow_search), 0.0, 'and so do batches that take less than a round trip');
SELECT ok(eventually(format('gpu_share(%L) > 0', $$SELECT gpu_regex_match(repeat('line', 300000), '\d')$$)),
          'unless they hold a megabyte');
SET work_mem = '64MB';
SELECT is(gpu_share($$SELECT count(*) FROM generate_series(1, 20) a, LATERAL (
                          SELECT FROM generate_series(1, 40000) b
                          ORDER BY gpu_edit_distance(md5((-a)::text), md5(b::text)) LIMIT 1) n$$),
          0.0, 'a table that the card would keep does not count towards that');
SET gpugrep.round_trip_time = 0;
SELECT ok(eventually(format('gpu_share(%L) > 0.8', :slow_search)), 'or the trip is free');

CALL emulate('speed=0.01');
SELECT ok(eventually(format('gpu_share(%L) < 0.1', :slow_search)), 'a slower GPU loses it');

SELECT * FROM finish();
