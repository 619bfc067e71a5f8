-- Searches that take several rounds: for the best k, and for more answers than the GPU lists at once.
\ir helpers.psql
\ir index_scan.psql
SELECT plan(9);

CREATE FUNCTION rows_searched() RETURNS numeric LANGUAGE sql AS 'SELECT sum(rows) FROM gpugrep_stats';

-- A first round keeps fewer than 100 rows and their ties, and a second 65,536.
CREATE TABLE steps AS
SELECT id, CASE WHEN id <= 100 THEN '' WHEN id <= 66000 THEN 'a' ELSE repeat('a', 2 + id % 3) END AS word
FROM generate_series(1, 66010) id;
CREATE INDEX ON steps USING gpugrep (word);
SET enable_seqscan = off;
SET enable_sort = off;

-- The first row that passes, and how many times the index was searched for it.
CREATE FUNCTION first_of(condition text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    query text := format($q$SELECT id FROM steps WHERE %s ORDER BY gpu_edit_distance(word, '') LIMIT 1$q$, condition);
    result text[];
BEGIN
    PERFORM gpugrep_stats_reset();
    result := rows_of(query);
    RETURN format('%s %s in %s on %s', use_of_index(query), result, div(rows_searched()::numeric, 66010), devices_used());
END $$;
SELECT is(first_of(condition), format('ranked %s in %s on %s', result, rounds, current_setting('gpugrep.device')), condition)
FROM (VALUES ('id + 0 > 99', '{(100)}', 1), ('id + 0 > 100', '{(101)}', 2), ('id + 0 > 66000', '{(66003)}', 3),
             ('id + 0 < 0', '{}', 3)) cases (condition, result, rounds);
RESET enable_sort;

-- Each row matches all its rules. Long values that are then removed spread the rows over segments.
CREATE TABLE many WITH (vacuum_index_cleanup = on) AS
SELECT id, CASE WHEN id % 10 = 0 THEN repeat('.', 20000) ELSE 'ab' END AS line FROM generate_series(1, 3000) id;
CREATE INDEX ON many USING gpugrep (line);
DELETE FROM many WHERE line <> 'ab';
VACUUM ANALYZE many;

CREATE FUNCTION all_listed(rules integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT count(*), sum(id) AS ids, sum(cardinality(gpu_regex_which(line, %L)))
                          FROM many', ARRAY(SELECT 'ab|' || n FROM generate_series(1, rules) n));
    result text[];
BEGIN
    PERFORM gpugrep_stats_reset();
    result := rows_of(query);
    RETURN is(format('%s %s on %s', use_of_index(query), result, devices_used()),
              format('searched {"(2700,4050000,%s)"} on %s', 2700 * rules, current_setting('gpugrep.device')),
              format('%s matches', 2700 * rules));
END $$;

-- Cold; then too many for a round; then too many for one segment.
SELECT all_listed(1);
SELECT all_listed(110);
SELECT is(rows_searched() > 2700, current_setting('gpugrep.device') = 'gpu', 'the GPU''s round was cut short');
SELECT all_listed(320);

-- New rows take the room in every segment, between the GPU's answers and the reading of their TIDs.
CREATE FUNCTION ids_despite_inserts() RETURNS SETOF integer LANGUAGE plpgsql AS $$
DECLARE
    next_id integer;
BEGIN
    FOR next_id IN SELECT id FROM many WHERE gpu_regex_which(line, '{x, b}') = '{2}' LOOP
        INSERT INTO many SELECT 0, 'b' || repeat('.', 20000) FROM generate_series(1, 280) WHERE next_id = 1;
        RETURN NEXT next_id;
    END LOOP;
END $$;
SELECT bag_eq('SELECT ids_despite_inserts()', 'SELECT id FROM many WHERE id > 0', 'segments change under a scan');

SELECT * FROM finish();
