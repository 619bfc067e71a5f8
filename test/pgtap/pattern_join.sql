-- The GpuPatternJoin node against the server's nested loop.
\ir helpers.psql
SELECT plan(81);
LOAD 'gpugrep';
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 1000);
CREATE TABLE rules AS
SELECT n AS id, (ARRAY['sshd', 'cron', NULL])[1 + n % 3] AS source, (ARRAY['', 'i', NULL, ''])[1 + n % 4] AS flags,
       CASE n WHEN 1 THEN 'FAILED' WHEN 2 THEN NULL WHEN 3 THEN '^$' WHEN 4 THEN '(\d)\1$' WHEN 5 THEN 'never'
              WHEN 6 THEN 'user7 ' ELSE format('user%s ', n) END AS pattern
FROM generate_series(1, 20) n;
ANALYZE rules;

CREATE FUNCTION join_type(query text) RETURNS text LANGUAGE sql AS $$
    SELECT jsonb_path_query_first(plan_of(query),
        'strict $.** ? (@."Custom Plan Provider" == "GpuPatternJoin")."Join Type"') #>> '{}'
$$;

-- The join's type, if the node gave the right rows on the chosen device.
CREATE FUNCTION joins(query text, type text, description text) RETURNS text LANGUAGE sql AS $$
    SELECT is(coalesce(difference(query), CASE WHEN join_type(query) IS NULL THEN 'stock'
                  WHEN devices_used() <> current_setting('gpugrep.device') THEN 'ran on ' || devices_used()
                  ELSE join_type(query) END), type, description)
$$;

CREATE FUNCTION rows_per_batch() RETURNS numeric LANGUAGE sql AS $$
    SELECT sum(rows) / sum(batches) FROM gpugrep_stats WHERE kernel = 'rules'
$$;

SELECT joins('SELECT l.*, r.id AS rule, r.pattern FROM ' || tables, type, tables) FROM (VALUES
    ('logs l JOIN rules r ON l.line ~ r.pattern', 'Inner'),
    ('rules r, logs l WHERE l.line ~* r.pattern', 'Inner'),
    ('logs l JOIN rules r ON gpu_regex_match(l.line, r.pattern)', 'Inner'),
    ('logs l JOIN rules r ON gpu_regex_match(l.line, r.pattern, r.flags)', 'Inner'),
    ($$logs l JOIN rules r ON regexp_like(upper(l.line), r.pattern || '.', 'i')$$, 'Inner'),
    ($$logs l JOIN rules r ON l.line LIKE '%' || r.pattern || '%'$$, 'Inner'),
    ($$logs l JOIN rules r ON l.line ILIKE '%' || r.pattern || '%'$$, 'Inner'),
    ('logs l JOIN rules r ON l.line ~ r.pattern AND l.source <> r.source', 'Inner'),
    ('logs l LEFT JOIN rules r ON l.line ~ r.pattern', 'Left'),
    ('logs l LEFT JOIN rules r ON l.line ~ r.pattern AND l.id % 2 = 0 AND l.id > r.id', 'Left'),
    ('logs l LEFT JOIN rules r ON l.line ~ r.pattern WHERE r.source IS NULL OR l.id < 50', 'Left'),
    ('rules r LEFT JOIN logs l ON l.line ~ r.pattern', 'Right'),
    ('logs l LEFT JOIN (SELECT id, coalesce(pattern, source) AS pattern FROM rules) r ON l.line ~ r.pattern', 'Left'),
    ('logs l LEFT JOIN rules r ON l.line ~ r.pattern LEFT JOIN rules s ON s.id = r.id + 1', 'Left'),
    ('logs l LEFT JOIN rules r ON l.line ~ r.pattern AND l.id + r.id NOT IN (SELECT id * 3 FROM logs)', 'Left'),
    ('logs l LEFT JOIN (SELECT *, 1 AS one FROM rules) r ON l.line ~ r.pattern WHERE coalesce(one, 2) < l.id', 'Left'),
    ($$(TABLE logs LIMIT 7) l JOIN rules r ON l.line LIKE '%' || r.pattern || '%'$$, 'stock'),
    ('logs l JOIN rules r ON l.line !~ r.pattern', 'stock'),
    ('logs l JOIN rules r ON l.line ~ (r.pattern || l.id % 1) OR r.id = 1', 'stock'),
    ('logs l JOIN rules r ON l.line ~ r.pattern AND random() + l.id + r.id > 0', 'stock'),
    ('logs l JOIN rules r ON l.line ~ r.pattern FOR UPDATE OF l', 'Inner')) c(tables, type);

SELECT joins($$SELECT id FROM logs WHERE EXISTS (SELECT FROM rules WHERE line ~ pattern)$$, 'Semi', 'EXISTS');
SELECT joins($$SELECT id FROM logs WHERE NOT EXISTS (SELECT FROM rules WHERE line ~ pattern)$$, 'Anti', 'NOT EXISTS');
SELECT joins(format('SELECT r.* FROM rules r WHERE %s (SELECT FROM logs l WHERE %s)', test, condition),
             type, format('rules for which %s (%s)', test, condition))
FROM (VALUES ('EXISTS', 'Right Semi'), ('NOT EXISTS', 'Right Anti')) t(test, type),
     unnest(ARRAY['line ~ pattern', 'line ~* pattern AND l.source <> r.source', 'line ~ pattern AND r.id > 9',
                  $$line ~ pattern AND line !~ 'for'$$]) condition;
SELECT joins('SELECT r.id, l.source FROM rules r LEFT JOIN logs l ON line ~ pattern WHERE line IS NULL',
             'Right Anti', 'the same, as a left join');
SELECT joins($$SELECT id FROM rules WHERE id > 6 AND EXISTS (
                   SELECT FROM logs, generate_series(1, 100) WHERE line ~ pattern)$$, 'Right Semi', 'rules that all match');
SELECT cmp_ok(sum(rows), '<', 90000.0, 'end the search') FROM gpugrep_stats WHERE kernel = 'rules';
SELECT joins($$SELECT l, r, l.ctid AS place FROM logs l LEFT JOIN rules r ON line ~ pattern$$, 'Left',
             'whole rows and system columns');
SELECT matches(plan_of($$SELECT (q.pair).source FROM (SELECT l AS pair, l.line FROM (
                           SELECT source, line FROM logs OFFSET 0) l OFFSET 0) q JOIN rules ON line ~ pattern$$,
                       'VERBOSE')::text, '[)][.]source', 'EXPLAIN names the field of a record');
SELECT joins($$SELECT r.id, count(*) FROM logs JOIN rules r ON line ~ pattern GROUP BY 1$$, 'Inner', 'grouped');
SELECT cmp_ok(rows_per_batch(), '>', 100.0, 'in batches');
SELECT joins($$SELECT count(*) FILTER (WHERE line ~ 'key') FROM logs l JOIN rules ON line ~ pattern
               WHERE l.id + 0 > 0$$, 'Inner', 'under a GpuBatch');
SELECT cmp_ok(rows_per_batch(), '>', 100.0, 'still in batches');

CREATE FUNCTION batches_below(query text) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FROM batch_nodes(jsonb_path_query_first(plan_of(query),
        'strict $.** ? (@."Custom Plan Provider" == "GpuPatternJoin")'))
$$;
\set filtered '$$SELECT l.id, r.id AS rule FROM logs l JOIN rules r ON line ~ pattern WHERE line !~ ''key'' AND pattern !~ ''7''$$'
SELECT joins(:filtered, 'Inner', 'searches on both sides');
SELECT is(batches_below(:filtered), 2::bigint, 'are batched too');
SELECT is(coalesce(difference(query), join_type(query)), type, description) FROM (VALUES
    ('logs l LEFT JOIN rules r ON line ~ pattern AND r.id + r.id < 0', 'Left', 'no rules'),
    ('rules r LEFT JOIN logs l ON line ~ pattern AND l.id + l.id < 0', 'Right', 'no rows'),
    ('rules r LEFT JOIN logs l ON line ~ (1 / (r.id - 1))::text AND l.id + l.id < 0', 'Right',
     'with no rows, no pattern is computed'),
    ('rules r LEFT JOIN logs l ON line ~ pattern AND l.id + l.id < 0 WHERE line IS NULL', 'Right Anti',
     'and every rule is unused')) c(tables, type, description),
    concat('SELECT l.id, r.id AS rule FROM ', tables) query;
SELECT is(jsonb_path_query_first(
              plan_of('SELECT FROM logs JOIN rules r ON line ~ pattern AND r.id + r.id < 0', 'ANALYZE'),
              'strict $.** ? (@."Custom Plan Provider" == "GpuPatternJoin").Plans[0]."Actual Rows"')::numeric,
          1.0, 'with no rules, the rows are not read on');
SET cpu_tuple_cost = 1; -- so that the node pays for few rows
SELECT joins($$SELECT n, (SELECT count(*) FROM logs l JOIN rules r ON line ~ pattern
                          WHERE r.id <> n AND l.id + 0 < 5 * n) FROM generate_series(3, 7) n$$, 'Inner', 'rescans');
SELECT joins($$SELECT n, (SELECT count(*) FROM logs l JOIN rules r ON line ~ pattern
                          AND (l.id + r.id) % 7 NOT IN (SELECT id FROM rules WHERE id < n))
               FROM generate_series(1, 6) n$$, 'Inner', 'with a hashed subplan that changes');
SELECT joins($$SELECT n, (SELECT count(*) FROM logs l JOIN rules r ON line ~ pattern
                          WHERE line !~ n::text AND pattern !~ (n + 1)::text) FROM generate_series(3, 7) n$$,
             'Inner', 'with batched searches that change');
SELECT joins($$SELECT n, ARRAY(SELECT id FROM rules r WHERE id > 4 * n AND NOT EXISTS (
                   SELECT FROM logs l WHERE line ~ pattern AND l.id + 0 > 400 * n)) FROM generate_series(0, 3) n$$,
             'Right Anti', 'of the rules that are unused');
RESET cpu_tuple_cost;

SELECT is(difference($$SELECT l.id, r.id AS rule FROM logs l JOIN rules r
                       ON l.id % 60 > r.id AND line || 1 / (l.id % 60) ~ pattern$$),
          NULL, 'an earlier condition guards a text');
SELECT is(difference($$SELECT l.id, r.id AS rule FROM logs l JOIN rules r
                       ON l.id < 99 * (r.id - 1) AND line ~ (pattern || repeat('x', 0 / (r.id - 1)))$$),
          NULL, 'and a pattern that cannot be computed');

CREATE INDEX ON logs (id);
SELECT joins($$SELECT array_agg(id) FROM (SELECT l.id FROM logs l JOIN rules r ON line ~ pattern
                                          ORDER BY l.id DESC LIMIT 300) q$$, 'Inner', 'the outer order is kept');
DROP INDEX logs_id_idx;

BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT l.id FROM logs l JOIN rules r ON line ~ pattern;
MOVE 100 IN c;
FETCH c \gset forward_
MOVE 50 IN c;
FETCH RELATIVE -50 IN c \gset backward_
COMMIT;
SELECT is(:backward_id, :forward_id, 'a cursor can go backwards');

-- The text of a row past the limit cannot be computed. For so few, the node must be made to pay.
SET cpu_tuple_cost = 1;
SELECT joins($$SELECT l.id FROM logs l LEFT JOIN rules r ON line || 1 / (60 - l.id) ~ pattern LIMIT 50$$,
             'Left', 'LIMIT reaches no later error');
RESET cpu_tuple_cost;
SELECT joins($$SELECT l.id FROM logs l LEFT JOIN rules r ON line ~ pattern LIMIT 800$$, 'Left', 'LIMIT');
SELECT cmp_ok(rows_per_batch(), '>', 20.0, 'still batches what is harmless');

-- The insert works in the slot that the node returns.
CREATE TABLE pairs (line text, pattern text);
CREATE VIEW pair_view AS TABLE pairs;
CREATE FUNCTION add_pair() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pairs SELECT NEW.*;
    RETURN ('changed'::text, 'changed'::text);
END $$;
CREATE TRIGGER add_pair INSTEAD OF INSERT ON pair_view FOR EACH ROW EXECUTE FUNCTION add_pair();
\set pairs 'SELECT line, pattern FROM logs JOIN rules ON line ~ pattern'
INSERT INTO pair_view :pairs;
SELECT bag_eq('TABLE pairs', :'pairs', 'a trigger may change the row that it is given');

-- Writes and locks. concurrent_join.spec has their rechecks.
CREATE TABLE parts (LIKE logs) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts TABLE logs;
ANALYZE parts;
CREATE FUNCTION undone(command text, batching boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    ids text;
BEGIN
    PERFORM set_config('gpugrep.enable_batching', batching::text, true), plan_of(command, 'VERBOSE');
    EXECUTE format('WITH w AS (%s) SELECT array_agg(id ORDER BY id) FROM w', command) INTO ids;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN ids;
END $$;
SELECT ok(undone(command, true) = undone(command, false) AND join_type(command) IS NOT DISTINCT FROM type, command)
FROM (VALUES
    ('UPDATE logs l SET source = pattern FROM rules WHERE line ~ pattern RETURNING l.id', 'Inner'),
    ('UPDATE rules r SET flags = NULL WHERE EXISTS (SELECT FROM parts WHERE line ~ pattern) RETURNING id', 'Right Semi'),
    ('DELETE FROM logs WHERE NOT EXISTS (SELECT FROM rules WHERE line ~ pattern) RETURNING id', 'Anti'),
    ('DELETE FROM logs WHERE id IN (SELECT p.id FROM parts p, rules WHERE line ~ pattern OFFSET 0) RETURNING id', 'Inner'),
    ('SELECT p.id FROM parts p JOIN rules ON line ~ pattern FOR UPDATE', 'Inner'),
    ('DELETE FROM part1 p USING rules WHERE line ~ pattern RETURNING p.id', 'Inner'),
    ('DELETE FROM parts p USING rules WHERE line ~ pattern RETURNING p.id', NULL),
    ('DELETE FROM logs USING (TABLE rules OFFSET 0) r WHERE line ~ pattern RETURNING logs.id', NULL)) c(command, type);

CREATE VIEW barrier WITH (security_barrier) AS :pairs;
SELECT is(join_type('TABLE barrier'), NULL, 'not inside a security-barrier view');

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
\set query '$$SELECT l.id, r.id AS rule FROM logs l LEFT JOIN rules r ON line ~ pattern$$'
SELECT joins(:query, 'Left', 'in parallel');
SELECT ok(has_node(:query, 'Gather'), 'under a Gather');
SELECT joins('SELECT id FROM rules WHERE NOT EXISTS (SELECT FROM logs WHERE line ~ pattern)', 'Right Anti',
             'no worker decides that a rule is unused');
SELECT joins(:filtered, 'Inner', 'with searches on both sides');
SELECT ok(has_node(:filtered, 'Gather') AND batches_below(:filtered) = 2, 'which the workers batch');
SET max_parallel_workers_per_gather = 0;

SET gpugrep.enable_operators = off;
SELECT is(join_type(:query), NULL, 'enable_operators keeps it from ~');
SET gpugrep.enable_operators = on;

-- The planner expects 1000 rows of a series whose end it cannot see.
SELECT joins($$SELECT l.id, r.n FROM logs l JOIN (
                   SELECT n, CASE WHEN n > 99998 THEN 'key' END AS pattern
                   FROM generate_series(1, (SELECT 100003)) n OFFSET 0) r ON line ~ pattern
               WHERE l.id + 0 < 9$$,
             'Inner', 'more rules than a set may have');

INSERT INTO rules VALUES (21, 'wrong', '', 'a(');
SELECT throws_ok('SELECT count(*) FROM logs JOIN rules ON line ~ pattern', '2201B',
                 'invalid regular expression: parentheses () not balanced', 'a bad pattern fails as ever');
SELECT joins($$SELECT l.id, r.id AS rule FROM logs l JOIN rules r ON l.source > r.source AND line ~ pattern$$,
             'Inner', 'but not if another condition guards it');
SELECT joins($$SELECT l.id, r.id AS rule FROM logs l JOIN rules r ON line ~ pattern AND l.source = r.source$$,
             'Inner', 'as a hash join''s key would, wherever it is written');
UPDATE rules SET pattern = 'a', flags = 'z' WHERE id = 21;
SELECT throws_ok('SELECT count(*) FROM logs JOIN rules ON gpu_regex_match(line, pattern, flags)', '22023',
                 NULL, 'and so does a bad flag');

-- A hidden rule is bad, and a hidden row would fail in the join's other condition.
UPDATE rules SET pattern = 'secret(' WHERE id = 21;
DROP ROLE IF EXISTS join_reader;
CREATE ROLE join_reader;
GRANT SELECT ON logs, rules TO join_reader;
ALTER TABLE logs ENABLE ROW LEVEL SECURITY;
ALTER TABLE rules ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON logs USING (source <> 'cron');
CREATE POLICY visible ON rules USING (source IS DISTINCT FROM 'wrong');
SET ROLE join_reader;
SELECT joins($$SELECT l.id, r.id AS rule FROM logs l JOIN rules r
               ON line ~ pattern AND r.id / (l.id % 3 - 1) <> 0$$, 'Inner', 'row-level security comes first');
SELECT is(sum(rows), (SELECT count(line) FROM logs)::numeric, 'and hidden rows are never searched')
FROM gpugrep_stats WHERE kernel = 'rules';
RESET ROLE;
DROP OWNED BY join_reader;
DROP ROLE join_reader;

SELECT * FROM finish();
