-- The node reads ahead of the row that it returns. No error or side effect may reveal that.
\ir helpers.psql
SELECT plan(45);
CALL create_logs('logs', 2000);
CALL create_logs('few', 40);

SELECT batched($$SELECT id FROM logs WHERE 100 / (id - 9) < 0 AND gpu_regex_match(line, 'for')
                 LIMIT 2$$, 'LIMIT stops before a row whose other condition fails');
SELECT batched($$SELECT 100 / (id - 9) FROM logs WHERE gpu_regex_match(line, 'for') LIMIT 2$$,
               'or whose select list fails');
SELECT agrees($$SELECT id FROM few WHERE gpu_regex_match(line || 100 / (id - 9), 'for') LIMIT 2$$,
              'or whose value fails');
SELECT agrees($$SELECT id FROM few WHERE gpu_regex_match(line, CASE id WHEN 9 THEN '(' ELSE 'for' END)
                LIMIT 2$$, 'or whose pattern is bad');
SELECT batched($$SELECT 1 WHERE EXISTS
                 (SELECT FROM logs WHERE 100 / (id - 9) < 0 AND gpu_regex_match(line, 'for'))$$,
               'so does EXISTS');
SELECT throws_ok($$SELECT id FROM logs WHERE 100 / (id - 9) < 0 AND gpu_regex_match(line, 'for')$$,
                 '22012', NULL, 'without LIMIT the error comes');
SELECT batched($$SELECT count(*) FROM logs WHERE gpu_regex_match(line, 'key')
                 AND 100 / (id - 9) + id + id + id > 0$$, 'a call guards a dearer condition');

SELECT batched($$SELECT id FROM logs WHERE gpu_regex_match(line, 'for') LIMIT 10$$, 'LIMIT 10');
SELECT cmp_ok(sum(rows), '<', 500::numeric, 'reads a small part of the table') FROM gpugrep_stats;

SELECT batched($$SELECT id FROM logs WHERE CASE WHEN id < 0 THEN gpu_regex_match(line, '(')
                                                ELSE gpu_regex_match(line, 'key') END$$,
               'CASE guards a bad pattern');
SELECT batched($$SELECT id FROM logs
                 WHERE gpu_regex_match(source, '.') OR gpu_regex_match(line, 'x', 'z')$$,
               'OR guards a bad flag');
SELECT batched($$SELECT id, CASE WHEN id < 0 THEN gpu_regex_match(line, (1 / (SELECT 0))::text) END
                 FROM logs WHERE gpu_regex_match(line, 'key')$$, 'CASE guards a failing argument');
SELECT agrees($$SELECT bool_or(gpu_regex_match(line, '(')) FILTER (WHERE id < 0) FROM logs
                WHERE gpu_regex_match(line, 'key')$$, 'FILTER guards a bad pattern');
SELECT is_empty($$SELECT id FROM logs WHERE gpu_regex_match(line, 'absent')
                  AND gpu_regex_match(line, '(')$$, 'an earlier condition guards a bad pattern');
SELECT is_empty($$SELECT id FROM logs WHERE line IS NULL AND gpu_regex_match(line, '(')$$,
                'a NULL value never compiles the pattern');
SELECT is_empty($$SELECT id FROM logs WHERE NOT gpu_regex_match(line, (SELECT NULL::text))$$,
                'a NULL pattern gives NULL');
SELECT throws_ok($$SELECT id FROM logs WHERE id < 1999 OR gpu_regex_match(line, '(')$$,
                 '2201B', NULL, 'a bad pattern that is reached raises its error');

SET enable_hashagg = off;
SELECT lives_ok($$DO 'DECLARE r record; BEGIN
    SELECT id, sum(CASE WHEN gpu_regex_match(line, ''.'') THEN 100 / (id - 2) END) INTO r
    FROM few GROUP BY id ORDER BY id; END'$$, 'a sorted aggregate whose client takes one group');
SELECT batched($$SELECT source, count(*) FILTER (WHERE gpu_regex_match(line, 'key')) FROM logs GROUP BY 1$$,
               'a bare search in a sorted aggregate');
RESET enable_hashagg;

ALTER TABLE few ADD PRIMARY KEY (id);
SELECT count(set_config('enable_' || method, 'off', false))
FROM unnest('{hashjoin, mergejoin, indexscan, bitmapscan, material}'::text[]) method \gset
SELECT agrees($$SELECT count(*) FROM (SELECT * FROM logs WHERE id <= 2 OFFSET 0) a JOIN few b
                ON a.id = b.id AND gpu_regex_match(a.line || b.source, 'for')
                WHERE 100 / (b.id - 3) <> 0$$, 'a nested loop that stops at its one match');

RESET enable_indexscan;

-- The first 900 rows are easy to find, and the next is at the far end, if anywhere.
CREATE TABLE lopsided WITH (autovacuum_enabled = off) AS
SELECT id, (id > 900)::integer AS late, rpad('key', 200) AS line FROM generate_series(1, 30000) id;
CREATE INDEX ON lopsided (id);
CREATE TABLE keyed AS TABLE lopsided;
CREATE INDEX ON keyed (id, late, line);
CREATE TABLE sparse WITH (autovacuum_enabled = off) AS TABLE lopsided;
DELETE FROM sparse WHERE id BETWEEN 901 AND 29999;
ANALYZE lopsided, keyed;

CREATE FUNCTION buffers_of(query text, batching text) RETURNS numeric LANGUAGE sql AS $$
    SELECT set_config('gpugrep.enable_batching', batching, true);
    SELECT plan_of(query, 'ANALYZE');
    SELECT (top -> 'Shared Hit Blocks')::numeric + (top -> 'Shared Read Blocks')::numeric
    FROM jsonb_extract_path(plan_of(query, 'ANALYZE, BUFFERS'), '0', 'Plan') top
$$;

SET enable_sort = off;
SELECT cmp_ok(buffers_of(query, 'on'), '<=', 2 * buffers_of(query, 'off') + 16,
              'reading ahead does not search far: a heap''s filter')
FROM format($$SELECT gpu_regex_match(line, 'key') FROM lopsided WHERE late = 0 LIMIT 899$$) query;

SET gpugrep.device = cpu; -- these batches are too many to emulate
SELECT cmp_ok(buffers_of(query, 'on'), '<=', 2 * buffers_of(query, 'off') + 16,
              'reading ahead does not search far: ' || place)
FROM (VALUES
    ('a sparse heap', 'sparse'),
    ('a sparse heap below the node', 'sparse WHERE gpu_regex_match(lower(line), ''k'')'),
    ('an index scan''s filter', 'lopsided WHERE late = 0 ORDER BY id'),
    ('an index''s later column', 'keyed WHERE late = 0 ORDER BY id'),
    ('a join', 'lopsided l WHERE EXISTS (SELECT FROM logs WHERE logs.id >= l.id + 1100)')) cases(place, rest),
    format($$SELECT gpu_regex_match(line, 'key') FROM %s LIMIT 899$$, rest) query;
SELECT batched($$SELECT id, gpu_regex_match(line, 'key') FROM lopsided WHERE late = 0 ORDER BY id LIMIT 899$$,
               'an index scan with a filter is still batched');
SELECT batched($$SELECT id, gpu_regex_match(line, 'key') FROM lopsided WHERE late = 0 OR id < late OR id > 29990
                 ORDER BY id LIMIT 905$$, 'and goes on where it paused');
SELECT is(jsonb_build_array((scan -> 'Actual Rows')::numeric, (scan -> 'Rows Removed by Filter')::numeric),
          '[900, 29100]', 'with the right counts')
FROM jsonb_extract_path(plan_of($$SELECT gpu_regex_match(line, 'key') FROM lopsided WHERE late = 0
                                  ORDER BY id LIMIT 901$$, 'ANALYZE'), '0', 'Plan', 'Plans', '0', 'Plans', '0') scan;
SELECT batched($$SELECT id FROM sparse WHERE gpu_regex_match(line, 'key') LIMIT 999$$, 'so does a sparse heap');
SELECT batched($$SELECT n, (SELECT sum(id) FROM (SELECT id FROM sparse WHERE gpu_regex_match(line, 'key') LIMIT n) q)
                 FROM unnest('{500, 999, 100}'::integer[]) n$$, 'which starts at its start again');
SELECT batched($$SELECT n, id FROM unnest('{300, 800, 100}'::integer[]) n,
                 LATERAL (SELECT id FROM sparse WHERE id > n AND gpu_regex_match(lower(line), 'key') LIMIT n) q$$,
               'below the node too');
RESET gpugrep.device;
RESET enable_sort;

SELECT batched(format(query, $$SELECT a.id FROM few a, few b WHERE gpu_regex_match(a.line || b.source, 'key.*n$')$$),
               'a join is read ahead where all its rows are needed: ' || place)
FROM (VALUES ('WITH', 'WITH found AS MATERIALIZED (%s) SELECT count(*) FROM found'),
             ('ARRAY', 'SELECT cardinality(ARRAY(%s))'),
             ('NOT IN', 'SELECT id FROM logs WHERE id NOT IN (%s)')) cases(place, query);
SELECT agrees($$WITH found AS MATERIALIZED (SELECT id FROM logs WHERE 100 / (id - 9) < 0 AND gpu_regex_match(line, 'for'))
                SELECT CASE WHEN id < 0 THEN (SELECT count(*) FROM found) END FROM found LIMIT 2$$,
              'but WITH is not, for a reader that never runs');
SELECT agrees($$WITH found AS MATERIALIZED (SELECT id FROM logs WHERE 100 / (id - 9) < 0 AND gpu_regex_match(line, 'for')),
                     passed AS MATERIALIZED (TABLE found)
                SELECT count(*) FROM (TABLE passed LIMIT 2) q$$, 'or one that is cut short itself');

CREATE FUNCTION first_joined(pattern text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    first integer;
BEGIN
    SELECT a.id + 1 INTO first FROM few a, few b
    WHERE a.id > 3 AND 100 / (a.id + b.id - 70) < 0 AND (a.line || b.source) ~ pattern;
    RETURN first;
END $$;
SELECT first_joined('key.*n$') AS expected \gset
SET gpugrep.enable_operators = on;
SELECT gpugrep_stats_reset() \gset
SELECT is(first_joined('key.*n$'), :expected, 'a join whose client takes one row');
SELECT is(devices_used(), 'none', 'is left to the server');
SET gpugrep.enable_operators = off;

-- Counts its calls.
CREATE SEQUENCE ticks;
CREATE FUNCTION ticks_of(query text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('ticks', 1);
    EXECUTE query;
    RETURN currval('ticks') - 1;
END $$;

SELECT is(ticks_of(query), ticks_of(replace(query, 'gpu_regex_match', 'regexp_like')),
          'nothing volatile runs ahead: ' || place)
FROM (VALUES
    ('a condition', $$SELECT FROM logs WHERE nextval('ticks') > 0
                      AND (gpu_regex_match(line, 'key') OR id + id < 0) LIMIT 3$$),
    ('the select list', $$SELECT nextval('ticks') FROM logs
                          WHERE gpu_regex_match(line, 'key') LIMIT 3$$),
    ('a value', $$SELECT FROM logs WHERE gpu_regex_match(line || nextval('ticks'), 'key') LIMIT 3$$),
    ('a pattern', $$SELECT FROM logs WHERE gpu_regex_match(line, 'key|x' || nextval('ticks'))
                    LIMIT 3$$)) cases(place, query);

SELECT is(ticks_of($$SELECT (SELECT nextval('ticks') WHERE id > 0) FROM logs
                     ORDER BY gpu_edit_distance(line, 'key') LIMIT 2$$),
          (SELECT count(*) FROM logs), 'rows that cannot be the best still run a volatile subquery');

SELECT setval('ticks', 1) \gset
SELECT is(count(*) FILTER (WHERE id + 1 <> tick), 0::bigint,
          'under an aggregate, volatile expressions still run in step')
FROM (SELECT id, currval('ticks') AS tick FROM logs
      WHERE nextval('ticks') > 0 AND gpu_regex_match(line, 'key')) q;

SELECT * FROM finish();
