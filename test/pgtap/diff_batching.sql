-- Diffs are batched across the outer rows of a lateral call, and above window functions.
\ir helpers.psql
\ir diff_pairs.psql
SELECT plan(22);
CALL add_pairs(200, 6);
INSERT INTO pairs (old, new) VALUES (NULL, 'a'), ('a', NULL), ('same', 'again'), ('same', 'again');
INSERT INTO pairs (old, new) SELECT string_agg(md5(n::text), E'\n'), repeat(E'packed\n', 1000)
FROM generate_series(1, 300) n;
CREATE TABLE revisions AS SELECT id % 9 AS doc, id AS version, new AS body FROM pairs;
ANALYZE pairs, revisions;

-- Like outcome(), but against the same query on the CPU with batching off, and in order.
CREATE FUNCTION batching_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    device text := current_setting('gpugrep.device');
    verdict text;
BEGIN
    SET gpugrep.device = cpu;
    SET gpugrep.enable_batching = off;
    EXECUTE 'CREATE TEMP TABLE expected AS ' || query;
    RESET gpugrep.enable_batching;
    PERFORM set_config('gpugrep.device', device, false);
    PERFORM gpugrep_stats_reset();
    EXECUTE 'CREATE TEMP TABLE actual AS ' || query;
    EXECUTE $sql$
        SELECT CASE
            WHEN NOT EXISTS (TABLE expected) THEN 'no rows to compare'
            WHEN ARRAY(SELECT (r.*)::text FROM actual r) <> ARRAY(SELECT (r.*)::text FROM expected r)
                THEN 'other rows'
            WHEN devices_used() <> current_setting('gpugrep.device') THEN 'ran on ' || devices_used()
            WHEN rows > 5 * batches THEN 'batched'
            ELSE format('%s rows in %s batches', rows, batches) END
        FROM (SELECT sum(rows) AS rows, sum(batches) AS batches FROM gpugrep_stats) s$sql$
    INTO verdict;
    DROP TABLE actual, expected;
    RETURN verdict;
END $$;

SELECT is(batching_of(query), 'batched', what) FROM (VALUES
    ('above a window function', $$
        SELECT doc, gpu_diff_unified(lag(body, 1, '') OVER (PARTITION BY doc ORDER BY version), body)
        FROM revisions$$),
    ('above one that gives NULLs', $$
        SELECT gpu_edit_distance(lag(body) OVER (ORDER BY version), body) FROM revisions$$),
    ('a lateral call', $$
        SELECT p.id, d.* FROM pairs p, gpu_diff(p.old, p.new, 'word') d WHERE d.op <> '='$$),
    ('with ordinality', $$SELECT id, d.* FROM pairs, gpu_diff(old, new) WITH ORDINALITY d$$),
    ('in a left join', $$
        SELECT id, d.* FROM pairs LEFT JOIN gpu_diff(old, new) d ON d.op = '+'$$),
    ('with a constant text', $$SELECT id, d.* FROM pairs, gpu_diff(E'a\nab\n', new) d$$),
    ('behind a filter', $$SELECT id, d.* FROM pairs, gpu_diff(old, new) d WHERE id % 3 > 0$$),
    ('on a self-join', $$
        SELECT a.version, d.* FROM revisions a JOIN revisions b ON b.version = a.version + 9,
            gpu_diff(a.body, b.body) d$$),
    ('on a window function', $$
        SELECT version, d.*
        FROM (SELECT *, lag(body) OVER (PARTITION BY doc ORDER BY version) FROM revisions) r,
            gpu_diff(lag, body) d$$),
    ('two that differ in an option', $$
        SELECT id, a.op, b.content FROM pairs, gpu_diff(old, new) a, gpu_diff(old, new, flags => 'w') b
        WHERE a.old_no = 1$$),
    ('in ROWS FROM', $$
        SELECT id, a, b FROM pairs,
            ROWS FROM (gpu_diff(old, new), gpu_diff(new, old)) r(a, a2, a3, a4, a5, b, b2, b3, b4, b5)$$),
    ('lateral stats', $$SELECT id, s.* FROM pairs, gpu_diff_stats(old, new, 'char') s$$),
    ('in an aggregate', $$SELECT sum(gpu_edit_distance(old, new)) FROM pairs$$),
    ('a lateral alignment', $$SELECT id, a.* FROM pairs, gpu_sw_align(old, new) a WHERE id <= 200$$),
    ('the table shape', $$
        SELECT (item).id, op, content FROM gpu_diff(NULL::pairs, 'old', 'new')$$)
) v(what, query);

-- These may take either plan.
SELECT matches(batching_of(query), '^(batched|\d+ rows in \d+ batches)$', what) FROM (VALUES
    ('in the select list', $$SELECT id, gpu_diff(old, new)::text FROM pairs$$),
    ('with an option from the row', $$
        SELECT id, d.* FROM pairs, gpu_diff(old, new, ('{line,word,char}'::text[])[1 + id % 3]) d$$),
    ('with computed texts', $$SELECT id, d.* FROM pairs, gpu_diff(upper(old), new || 'x') d$$),
    ('in EXISTS', $$
        SELECT id FROM pairs WHERE EXISTS (SELECT FROM gpu_diff(old, new) WHERE op = '-')$$),
    ('in a rescanned subquery', $$
        SELECT n, (SELECT count(*) FROM pairs, gpu_diff(old, new) WHERE id % 3 = n AND op = '+')
        FROM generate_series(0, 2) n$$)
) v(what, query);

SET gpugrep.max_cells = 1e4;
SELECT lives_ok($$SELECT d.* FROM pairs, gpu_diff(old, new) d LIMIT 500$$,
                'an outer row that is never reached raises nothing');
SELECT throws_ok($$SELECT d.* FROM pairs, gpu_diff(old, new) d$$, '54000', NULL, 'and one that is, does');

SELECT * FROM finish();
