-- Summaries skip the segments that lack a pattern's literals, and follow every change to the rest.
\ir helpers.psql
\ir index.psql
SELECT plan(45);
SET gpugrep.device = cpu;
SET gpugrep.enable_operators = on;

-- Each row has an id of 12 bytes, and about 1,850 fill a segment. So this is four and a half.
CREATE FUNCTION tag(n integer) RETURNS text LANGUAGE sql IMMUTABLE RETURN left(md5(n::text), 12);
CREATE FUNCTION line(n integer) RETURNS text LANGUAGE sql IMMUTABLE
RETURN 'request ' || tag(n) || ' was served' || repeat('.', 980);
CREATE TABLE logs WITH (vacuum_index_cleanup = on) AS SELECT id, line(id) FROM generate_series(1, 8200) id;
UPDATE logs SET line = line || ' Ошибка подключения' WHERE id = 8200;
CREATE INDEX ON logs USING gpugrep (line);
VACUUM (ANALYZE) logs;

-- If the index gives the right rows, about how many segments it searched before the last.
CREATE FUNCTION segments_read(query text) RETURNS text LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    expected text[] := by_table(query);
    actual text[];
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE format('SELECT ARRAY(SELECT q::text FROM (%s) q ORDER BY 1)', query) INTO actual;
    RETURN CASE WHEN actual <> expected THEN format('%s for %s', actual, expected)
                ELSE (SELECT div(coalesce(sum(bytes), 0), 1700000) FROM gpugrep_stats)::text END;
END $$;

CREATE FUNCTION reads(segments integer, condition text) RETURNS text LANGUAGE sql AS $$
    SELECT is(segments_read('SELECT id FROM logs WHERE ' || condition), segments::text, condition)
$$;

SELECT reads(segments, format(condition, tag(100), tag(4000), upper(tag(100)), tag(0))) FROM (VALUES
    (1, $$line ~ '%s'$$),
    (0, $$line ~ '%4$s'$$),
    (1, $$line ~ 'request %s was'$$),
    (1, $$line ~* '%3$s'$$),
    (1, $$line LIKE '%%%s%%'$$),
    (1, $$line ILIKE 'REQUEST %3$s%%'$$),
    (2, $$line ~ '%s|%s|%4$s'$$),
    (2, $$line ~ 'request (%s|%s) was (not )?served'$$),
    (0, $$line ~ '%s.*%s'$$),
    (0, $$line ~ '%s' AND line ~ '%s'$$),
    (4, $$line ~ '%s|served'$$),
    (4, $$line ~ 'request (%s)?'$$),
    (1, $$line ~ '( )%s\1(?=was)'$$),
    (2, $$line ~ ANY ('{%s, %s, NULL, %4$s}')$$),
    (2, $$line ~* ANY ('{%3$s, %2$s \\w+}')$$),
    (2, $$line ILIKE ANY ('{%%%3$s%%, %%%2$s%%}')$$),
    (4, $$line LIKE ANY ('{%%%s%%, %%served%%}')$$),
    (1, $$line ~ ALL ('{served, %s}')$$),
    (4, $$line !~ '%4$s'$$),
    (4, $$line !~ ALL ('{%s, %s}')$$),
    (1, $$gpu_regex_match(line, '%3$s', 'i')$$),
    (2, $$gpu_regex_which(line, '{%s, %s}') <> '{}'$$),
    (4, $$gpu_regex_which(line, '{%s, %s}') = '{}'$$),
    (0, $$line ILIKE '%%ОШИБКА ПОДКЛЮЧЕНИЯ'$$),
    (0, $$line ~* 'ошибка подключения'$$)
) cases (segments, condition);

SELECT is(segments_read(format('SELECT count(*) FROM logs WHERE line ~ %L', tag(100))), '1', 'a count');
SELECT is(segments_read(format($$SELECT id FROM logs WHERE line LIKE ANY (%L)$$,
                               ARRAY(SELECT 'request ' || tag(n % 4030 + 1) || '%' FROM generate_series(4000, 4030) n))),
          '2', 'the last of many patterns');
SET enable_seqscan = off;
SELECT gpugrep_stats_reset() \gset
SELECT results_eq(format($$SELECT id FROM logs WHERE gpu_regex_match(line, '(?i)\b%s\b', 'P')$$, upper(tag(100))),
                  '{100}'::integer[], 'PCRE''s dialect');
SELECT cmp_ok(sum(rows), '<', 3000.0, 'skips too') FROM gpugrep_stats;
SELECT throws_like(format($$SELECT FROM logs WHERE line ~ ANY ('{%s, (}')$$, tag(0)), '%not balanced%',
                   'a bad pattern still meets a row');
RESET enable_seqscan;

CREATE FUNCTION cost_of(pattern text) RETURNS numeric LANGUAGE sql
SET enable_seqscan = off AS $$
    SELECT (plan_of(format('SELECT count(*) FROM logs WHERE line ~ %L', pattern), 'COSTS')
            #> '{0, Plan, Total Cost}')::numeric
$$;
SELECT cmp_ok(cost_of(tag(0)), '<', cost_of('was served') / 2, 'the planner knows what is skipped');

-- The most segments that it takes to find one of a sample of the rows.
CREATE FUNCTION most_read() RETURNS text LANGUAGE sql AS $$
    SELECT max(segments_read(format('SELECT id FROM logs WHERE line LIKE %L', 'request ' || tag(id) || '%')))
    FROM logs WHERE id % 397 = 0
$$;

INSERT INTO logs SELECT id, line(id) FROM generate_series(8201, 12000) id;
SELECT is(most_read(), '1', 'inserts summarise the segments that they fill');

DELETE FROM logs WHERE id % 2 = 1 AND id < 6000;
VACUUM logs;
SELECT is(most_read(), '1', 'VACUUM summarises those that it changes');
SELECT reads(0, format('line ~ %L', tag(101)));

INSERT INTO logs SELECT id, line(id) FROM generate_series(20000, 21500) id;
SELECT is(most_read(), '2', 'one whose room is being reused is searched');
SELECT reads(1, format('line ~ %L', tag(21500)));
INSERT INTO logs SELECT id, line(id) FROM generate_series(21501, 23400) id;
SELECT is(most_read(), '1', 'until the inserts have left it');

-- Its pieces fill two segments, and only the one with its start has the row.
TRUNCATE logs;
INSERT INTO logs SELECT 1, string_agg(tag(n) || repeat('.', 3000), '') FROM generate_series(1, 1500) n;
INSERT INTO logs SELECT id, line(id) FROM generate_series(2000, 4000) id;
CREATE FUNCTION found(n integer) RETURNS bigint LANGUAGE sql SET enable_seqscan = off AS $$
    SELECT count(*) FROM logs WHERE line ~ (tag(n) || '\.{8}')
$$;
SELECT is(sum(found(n)), 20.0, 'a value in pieces is summarised whole') FROM generate_series(1, 1500, 78) n;
SELECT reads(0, format('line ~ %L', tag(0)));
REINDEX TABLE logs;
SELECT is(sum(found(n)), 20.0, 'by a build too') FROM generate_series(1, 1500, 78) n;
SELECT reads(0, format('line ~ %L', tag(0)));

-- The planner reads summaries only if they could change its mind. It meets the newest index first.
DROP INDEX logs_line_idx;
CREATE INDEX ON logs (id);
CREATE INDEX ON logs USING gpugrep (line);
VACUUM ANALYZE logs;
CREATE FUNCTION pages_to_plan(condition text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before bigint := pg_stat_get_xact_blocks_fetched('logs_line_idx'::regclass);
BEGIN
    PERFORM plan_of('SELECT count(*) FROM logs WHERE ' || condition);
    RETURN pg_stat_get_xact_blocks_fetched('logs_line_idx'::regclass) - before;
END $$;
SELECT cmp_ok(pages_to_plan($$line ~ 'was never served'$$), '>', 0::bigint, 'planning a search reads summaries');
SELECT is(pages_to_plan($$line ~ 'was never served' AND id = 2500$$), 0::bigint, 'and a look-up by key does not');

-- This runs twice over 2,000 rows, of which a sixteenth have the 'a'.
SELECT is(fetches_of($$SELECT count(*) FROM logs
                       WHERE line ~ ANY (ARRAY['[0-7] was', '(\d)\1', 'x', 'y']) AND line ~ '^request a'$$),
          'many', 'a count with its costlier condition first');
SELECT cmp_ok(sum(rows), '<', 2 * 2300.0, 'runs that only on the rows that the other leaves') FROM gpugrep_stats;

SELECT * FROM finish();
