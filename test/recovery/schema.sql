CREATE EXTENSION gpugrep;

CREATE TABLE logs (id bigserial PRIMARY KEY, line text) WITH (vacuum_truncate = off);

-- A few lines are NULL, not ASCII, or long enough to be stored in pieces.
CREATE FUNCTION new_line(n bigint) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN n % 50 > 0 THEN
        md5(n::text) || repeat(' filler', CASE WHEN n % 211 = 0 THEN n % 4000 ELSE n % 70 END::integer)
        || CASE WHEN n % 17 = 0 THEN ' é' ELSE ' e' END || n % 7 END
$$;

-- What fills three segments.
INSERT INTO logs (line) SELECT new_line(n) FROM generate_series(1, 15000) n;
CREATE INDEX ON logs USING gpugrep (line);

CREATE TABLE at_first AS
SELECT pg_relation_size('logs') AS table_bytes, pg_relation_size('logs_line_idx') AS index_bytes;

CREATE FUNCTION was_space_reused() RETURNS boolean LANGUAGE sql AS $$
    SELECT pg_relation_size('logs') / table_bytes::float8 < growth * 0.9 AND
           pg_relation_size('logs_line_idx') / index_bytes::float8 < growth * 0.9
    FROM at_first, (SELECT max(id) / 15000.0 FROM logs) AS without_reuse (growth)
$$;

CREATE UNLOGGED TABLE scratch AS SELECT 'lost' AS line;
CREATE INDEX ON scratch USING gpugrep (line);

CREATE FUNCTION unlogged_matches() RETURNS bigint LANGUAGE sql SET enable_seqscan = off AS $$
    INSERT INTO scratch VALUES ('kept');
    SELECT count(*) FROM scratch WHERE line ~ 't';
$$;

-- Being stable, this has one snapshot throughout. The index scan rests after its first row, so
-- that segments change between the GPU's answer and the reading of their TIDs.
CREATE FUNCTION compare(choice integer, device_number integer, rest float8) RETURNS void
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET gpugrep.enable_operators = off AS $$
DECLARE
    pattern text := (ARRAY['^[0-3].* e[12]$', ' \w3$', 'ab', '', '^(.)\1'])[choice];
    chosen text := (current_setting('gpugrep_test.devices')::text[])[device_number + 1];
    search refcursor;
    found_id bigint;
    actual bigint[] := '{}';
    expected bigint[];
    used record;
BEGIN
    PERFORM set_config('gpugrep.device', chosen, true), gpugrep_stats_reset();
    OPEN search NO SCROLL FOR SELECT id FROM logs WHERE line ~ pattern;
    LOOP
        FETCH search INTO found_id;
        EXIT WHEN NOT FOUND;
        actual := actual || found_id;
        IF cardinality(actual) = 1 THEN
            PERFORM pg_sleep(rest);
        END IF;
    END LOOP;
    CLOSE search;

    SELECT sum(rows) AS rows, sum(copied_bytes) < sum(bytes) / 2 AS warm INTO used
    FROM gpugrep_stats WHERE device = chosen;
    expected := ARRAY(SELECT id FROM logs WHERE regexp_like(line, pattern) ORDER BY id);
    actual := ARRAY(SELECT unnest(actual) ORDER BY 1);
    IF actual <> expected OR expected = '{}' OR used.rows < 10000 THEN
        RAISE '% on %: % rows for %, with % searched there',
            pattern, chosen, cardinality(actual), cardinality(expected), used.rows;
    END IF;
    RAISE LOG 'compared on %, %', chosen, CASE WHEN used.warm THEN 'warm' ELSE 'cold' END;
END $$;

-- The same for GpuIndexScan, which gives every NULL and then the rows furthest from a text. It
-- rests in the search for NULLs, and again between a round and the fetching of its rows.
CREATE FUNCTION compare_best(device_number integer, rest float8) RETURNS void
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_sort = off AS $$
DECLARE
    chosen text := (current_setting('gpugrep_test.devices')::text[])[device_number + 1];
    nulls bigint[] := ARRAY(SELECT id FROM logs WHERE line IS NULL ORDER BY id);
    search refcursor;
    best record;
    actual_nulls bigint[] := '{}';
    actual integer[] := '{}';
    expected integer[];
    searched numeric;
BEGIN
    PERFORM set_config('gpugrep.device', chosen, true), gpugrep_stats_reset();
    OPEN search NO SCROLL FOR EXECUTE format(
        $q$SELECT id, gpu_edit_distance(line, 'l') FROM logs ORDER BY 2 DESC LIMIT %s$q$, cardinality(nulls) + 100);
    LOOP
        FETCH search INTO best;
        EXIT WHEN NOT FOUND;
        IF best.gpu_edit_distance IS NULL AND actual = '{}' THEN
            actual_nulls := actual_nulls || best.id;
        ELSE
            actual := actual || best.gpu_edit_distance;
        END IF;
        IF cardinality(actual_nulls) = 1 OR cardinality(actual) = 1 THEN
            PERFORM pg_sleep(rest);
        END IF;
    END LOOP;
    CLOSE search;

    searched := sum(rows) FROM gpugrep_stats WHERE device = chosen;
    expected := ARRAY(SELECT length(line) - (strpos(line, 'l') > 0)::integer FROM logs
                      WHERE line IS NOT NULL ORDER BY 1 DESC LIMIT 100);
    actual_nulls := ARRAY(SELECT unnest(actual_nulls) ORDER BY 1);
    IF actual_nulls <> nulls OR actual <> expected OR searched < 10000 THEN
        RAISE 'best rows on %: % NULLs for %, and % for %, with % searched there',
            chosen, cardinality(actual_nulls), cardinality(nulls), actual, expected, searched;
    END IF;
    RAISE LOG 'ranked on %', chosen;
END $$;

-- Its rows stay put but for a few near the end, so most of its segments are wholly visible.
CREATE TABLE archive WITH (vacuum_truncate = off) AS
SELECT n AS id, new_line(n) AS line FROM generate_series(1, 12000) n;
CREATE INDEX ON archive USING gpugrep (line);
CREATE INDEX ON archive (id);
VACUUM archive;

-- The same for count(*), which fetches only the rows that the visibility map leaves in doubt.
CREATE FUNCTION compare_counts(device_number integer) RETURNS void
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET gpugrep.enable_operators = off AS $$
DECLARE
    chosen text := (current_setting('gpugrep_test.devices')::text[])[device_number + 1];
    name text;
    expected bigint;
    actual bigint;
    fetched bigint;
BEGIN
    PERFORM set_config('gpugrep.device', chosen, true);
    FOREACH name IN ARRAY '{logs, archive}'::text[] LOOP
        fetched := pg_stat_get_xact_tuples_fetched((name || '_line_idx')::regclass);
        EXECUTE format($q$SELECT count(*) FROM %I WHERE line ~ '^[0-b]'$q$, name) INTO actual;
        fetched := pg_stat_get_xact_tuples_fetched((name || '_line_idx')::regclass) - fetched;
        EXECUTE format($q$SELECT count(*) FILTER (WHERE ascii(line) <= ascii('b')) FROM %I$q$, name) INTO expected;
        IF actual <> expected OR expected = 0 THEN
            RAISE 'a count of % on %: % for %', name, chosen, actual, expected;
        END IF;
        RAISE LOG 'counted % on %, % fetched', name, chosen, CASE WHEN fetched < actual / 2 THEN 'few' ELSE 'most' END;
    END LOOP;
END $$;

-- The same for rows that summaries must let through: the newest, and others from anywhere.
CREATE FUNCTION compare_needles(device_number integer) RETURNS void
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET gpugrep.enable_operators = off AS $$
DECLARE
    chosen text := (current_setting('gpugrep_test.devices')::text[])[device_number + 1];
    wanted record;
    is_found boolean;
    least_searched numeric;
BEGIN
    PERFORM set_config('gpugrep.device', chosen, true);
    FOR wanted IN SELECT id, left(line, 20) AS needle FROM logs
                  WHERE line IS NOT NULL AND (random() < 0.0003 OR id % 40 = 1 AND id > (SELECT max(id) - 200 FROM logs))
    LOOP
        PERFORM gpugrep_stats_reset();
        EXECUTE format('SELECT $1 = ANY (ARRAY(SELECT id FROM logs WHERE line ~ %L))', wanted.needle)
        INTO is_found USING wanted.id;
        IF NOT is_found THEN
            RAISE 'row % was not found on % by %', wanted.id, chosen, wanted.needle;
        END IF;
        least_searched := least(least_searched, coalesce(sum(rows), 0)) FROM gpugrep_stats;
    END LOOP;
    RAISE LOG 'needles on %, % skipped', chosen, CASE WHEN least_searched < 12000 THEN 'some' ELSE 'none' END;
END $$;

-- Once VACUUM has run and writes have stopped, no summary may be left outdated.
CREATE FUNCTION all_are_summarised() RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = off SET gpugrep.device = cpu AS $$
BEGIN
    PERFORM gpugrep_stats_reset();
    PERFORM FROM logs WHERE line ~ 'a literal that is in no row at all';
    RETURN coalesce(sum(bytes), 0) < 2000000 FROM gpugrep_stats;
END $$;
