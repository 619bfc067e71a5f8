-- GpuSimilarityJoin and GpuNearest against the server's nested loop, which calls the functions for each pair.
\ir helpers.psql
\ir chance.psql
SELECT plan(103 + 42 * :rounds);
LOAD 'gpugrep';
CREATE EXTENSION IF NOT EXISTS fuzzystrmatch SCHEMA test;
CREATE EXTENSION IF NOT EXISTS unaccent SCHEMA test;
SET gpugrep.enable_operators = on;

CREATE FUNCTION letters(alphabet text, count integer) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(substr(alphabet, 1 + below(length(alphabet)), 1), ''), '') FROM generate_series(1, count)
$$;

-- Inserts, removes, replaces and swaps.
CREATE FUNCTION mistyped(word text, alphabet text, edits integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    place integer;
BEGIN
    FOR i IN 1..edits LOOP
        place := 1 + below(length(word) + 1);
        word := CASE below(4) WHEN 0 THEN overlay(word PLACING reverse(substr(word, place, 2)) FROM place)
                ELSE overlay(word PLACING letters(alphabet, below(2)) FROM place FOR below(2)) END;
    END LOOP;
    RETURN word;
END $$;

-- Fills a and b with misspellings of the same few words, and some NULLs and empty texts.
CREATE TABLE a (id integer, town integer, name text);
CREATE TABLE b (id integer, town bigint, name varchar);
CREATE PROCEDURE fill(alphabet text, longest integer, a_rows integer, b_rows integer) LANGUAGE plpgsql AS $$
DECLARE
    words text[] := ARRAY(SELECT letters(alphabet, 1 + below(longest)) FROM generate_series(0, b_rows / 5));
BEGIN
    TRUNCATE a, b;
    INSERT INTO a SELECT id, nullif(below(4), 0), CASE WHEN id % 17 = 0 THEN '' WHEN id % 19 <> 0
        THEN mistyped(pick(words), alphabet, below(4)) END FROM generate_series(1, a_rows) id;
    INSERT INTO b SELECT id, nullif(below(4), 0), CASE WHEN id % 31 = 0 THEN '' WHEN id % 23 <> 0
        THEN mistyped(pick(words), alphabet, below(4)) END FROM generate_series(1, b_rows) id;
    ANALYZE a, b;
END $$;

-- The oracle runs on the CPU, and on a plan that holds no node of ours.
CREATE OR REPLACE PROCEDURE run_stock(command text) LANGUAGE plpgsql
SET gpugrep.enable_batching = off SET gpugrep.device = cpu AS $$
BEGIN
    EXECUTE command;
END $$;

CREATE FUNCTION node_of(query text, options text DEFAULT 'COSTS off') RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_path_query_first(plan_of(query, options),
        'strict $.** ? (@."Custom Plan Provider" == "GpuSimilarityJoin" || @."Custom Plan Provider" == "GpuNearest")')
$$;

CREATE FUNCTION searched_on() RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(device, ' '), 'none') FROM gpugrep_stats WHERE kernel = 'similarity' AND batches > 0
$$;

-- The join's type, or Nearest, if the node gave the right rows on the chosen device.
CREATE FUNCTION how(query text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(difference(query), CASE WHEN node_of(query) IS NULL THEN 'stock'
        WHEN searched_on() <> current_setting('gpugrep.device') THEN 'ran on ' || searched_on()
        ELSE coalesce(node_of(query) ->> 'Join Type', 'Nearest') END)
$$;

-- The server's own plan may make a job of each pair, which the emulator would take minutes over.
CREATE FUNCTION how_on_cpu(query text) RETURNS text LANGUAGE sql SET gpugrep.device = cpu AS 'SELECT how(query)';

CREATE FUNCTION runs_as(query text, type text) RETURNS text LANGUAGE sql AS $$
    SELECT is(CASE type WHEN 'stock' THEN how_on_cpu(query) ELSE how(query) END, type, query)
$$;

CALL fill('abcdeéfghiklmnoprstuAB ', 14, 60, 150);

-- Bounds, written in each way.
SELECT runs_as('SELECT a.*, b.id AS b FROM a JOIN b ON ' || condition, type) FROM (VALUES
    ('gpu_edit_distance(a.name, b.name) <= 2', 'Inner'),
    ('3 > gpu_edit_distance(b.name, a.name)', 'Inner'),
    ('gpu_edit_distance(a.name, b.name) = 1', 'Inner'),
    ('gpu_edit_distance(a.name, b.name) BETWEEN 1 AND 2::bigint', 'Inner'),
    ('gpu_edit_distance(a.name, b.name) <= length(a.name) / 4', 'Inner'),
    ('levenshtein(a.name, b.name) <= length(a.name) * 0.25', 'Inner'),
    ('sqrt(length(b.name)) > levenshtein(a.name, b.name)', 'Inner'),
    ('levenshtein(a.name, b.name) < 2.000000000000000000001', 'Inner'),
    ('levenshtein(a.name, b.name) < 1e-400', 'Inner'),
    ('levenshtein(a.name, b.name) < 1e400', 'Inner'),
    ($$levenshtein(a.name, b.name) < 'NaN'::numeric$$, 'Inner'),
    ('gpu_edit_distance(a.name, b.name) <= (SELECT min(town) FROM b)', 'Inner'),
    ('gpu_edit_distance(a.name, b.name, 1) <= 2', 'Inner'),
    ('gpu_osa_distance(a.name, b.name, 2) < 2', 'Inner'),
    ('gpu_edit_similarity(a.name, b.name) >= 0.8', 'Inner'),
    ('0.75::real < gpu_edit_similarity(a.name, b.name)', 'Inner'),
    ('gpu_edit_similarity(a.name, b.name) >= 0', 'Inner'),
    ('levenshtein(a.name, b.name) <= 2', 'Inner'),
    ('levenshtein(a.name, b.name, 1, 1, 1) <= 2', 'Inner'),
    ('levenshtein_less_equal(a.name, b.name, 2) <= 2', 'Inner'),
    ('levenshtein_less_equal(a.name, b.name, 1) <= 3', 'Inner'),
    ('levenshtein_less_equal(a.name, b.name, -1) <= 1', 'Inner'),
    ('gpu_edit_distance(a.name, b.name) <= 2 AND a.town = b.town', 'Inner'),
    ('a.id < b.id AND gpu_edit_distance(lower(unaccent(a.name)), lower(unaccent(b.name))) <= 2', 'Inner'),
    ('a.town = b.town AND levenshtein(lower(unaccent(a.name)), lower(unaccent(b.name))) <= 2', 'Inner'),
    ('levenshtein(a.name, b.name, 1, 1, 2) <= 2', 'stock'),
    ('gpu_edit_distance(a.name, b.name) >= 9', 'stock'),
    ('gpu_edit_similarity(a.name, b.name) <= 0.1', 'stock'),
    ('gpu_edit_distance(a.name, b.name, a.town) <= 1', 'stock'),
    ('gpu_edit_distance(a.name, b.name) <= 1 OR a.id = b.id', 'stock'),
    ('gpu_edit_distance(a.name, b.name) <= 1 AND random() + a.id + b.id > 0', 'stock'),
    ('a.town = b.town AND gpu_edit_distance(a.name, left(b.name, 30 / coalesce(b.town, 0)::integer)) <= 2', 'stock')
) c(condition, type);

-- Kinds of join, and the places where the value is used.
CREATE TABLE shapes (query text, type text);
INSERT INTO shapes VALUES
    ('SELECT a.*, b.id AS b, levenshtein(a.name, b.name) FROM a JOIN b ON levenshtein(a.name, b.name) <= 2', 'Inner'),
    ('SELECT x.id, y.id AS y FROM b x JOIN b y ON x.id < y.id AND gpu_osa_distance(x.name, y.name) <= 1', 'Inner'),
    ('SELECT a.*, b.id AS b, gpu_edit_similarity(a.name, b.name) FROM a LEFT JOIN b ON gpu_edit_similarity(a.name, b.name) > 0.7', 'Left'),
    ('SELECT a.*, b.id AS b FROM b RIGHT JOIN a ON a.id % 2 = 0 AND a.town = b.town AND levenshtein(a.name, b.name) < 3', 'Left'),
    ($$SELECT a.id, b.id AS b, levenshtein(a.name, coalesce(b.name, 'ab')) FROM a
       LEFT JOIN b ON levenshtein(a.name, coalesce(b.name, 'ab')) < 2$$, 'Left'),
    ('SELECT a.id, b.id AS b FROM a LEFT JOIN b ON levenshtein(a.name, b.name) < 3 WHERE levenshtein(a.name, b.name) IS DISTINCT FROM 1', 'Left'),
    ('SELECT * FROM a WHERE EXISTS (SELECT FROM b WHERE gpu_edit_distance(a.name, b.name) <= 1)', 'Semi'),
    ('SELECT * FROM a WHERE EXISTS (SELECT FROM b WHERE gpu_edit_distance(a.name, b.name) <= 7 AND (a.id + b.id) % 50 = 0)', 'Semi'),
    ('SELECT * FROM a WHERE NOT EXISTS (SELECT FROM b WHERE gpu_edit_similarity(a.name, b.name) >= 0.8 AND a.town <> b.town)', 'Anti'),
    ('SELECT a.id, min(gpu_edit_distance(a.name, b.name)) FROM a JOIN b ON gpu_edit_distance(a.name, b.name) <= 3 GROUP BY a.id', 'Inner'),
    ('SELECT a.id, n.* FROM a, LATERAL (SELECT b.id AS b, levenshtein(a.name, b.name) AS d FROM b WHERE b.id <> a.id ORDER BY d, b.id DESC LIMIT 3) n', 'Nearest'),
    ('SELECT id, (SELECT id FROM b ORDER BY gpu_osa_distance(b.name, a.name) LIMIT 1) AS b FROM a', 'Nearest');
SELECT runs_as(query, type) FROM shapes;

SELECT runs_as('SELECT a.id, n.* FROM a LEFT JOIN LATERAL (SELECT b.id AS b FROM ' || rest || ') n ON true', type) FROM (VALUES
    ('b ORDER BY gpu_edit_distance(a.name, b.name) FETCH FIRST 2 ROWS WITH TIES', 'Nearest'),
    ('b ORDER BY gpu_edit_similarity(a.name, b.name) DESC, b.id LIMIT 9', 'Nearest'),
    ('b ORDER BY gpu_edit_similarity(a.name, b.name) DESC NULLS LAST, b.id LIMIT 2 OFFSET 3', 'Nearest'),
    ('b ORDER BY gpu_edit_distance(lower(a.name), lower(b.name)), b.id LIMIT nullif(a.id % 5, 3)', 'Nearest'),
    ('b ORDER BY levenshtein_less_equal(a.name, b.name, 2), b.id LIMIT 3', 'Nearest'),
    ('b WHERE b.id > 20 AND b.id % 9 = a.id % 9 + 0 * b.town ORDER BY levenshtein(a.name, b.name), b.id LIMIT 2', 'Nearest'),
    ('b WHERE b.town = a.town ORDER BY levenshtein(a.name, b.name), b.id LIMIT 40', 'Nearest'),
    ('b WHERE abs(b.id - a.id) < 2 ORDER BY levenshtein(a.name, b.name), b.id LIMIT 3', 'Nearest'),
    ('b WHERE abs(b.id - a.id) < 2 ORDER BY levenshtein(a.name, b.name) NULLS FIRST, b.id LIMIT 1', 'Nearest'),
    ('b WHERE levenshtein(a.name, b.name) <= 2 AND a.id > 9 ORDER BY levenshtein(a.name, b.name), b.id LIMIT 2', 'Nearest'),
    ('b JOIN a c USING (id) ORDER BY levenshtein(a.name, b.name || c.name), b.id LIMIT 1', 'Nearest'),
    ('b ORDER BY levenshtein(a.name, b.name) DESC, b.id LIMIT 1', 'stock'),
    ('b ORDER BY b.town, levenshtein(a.name, b.name), b.id LIMIT 1', 'stock'),
    ('b GROUP BY b.id, b.name HAVING count(*) = 1 ORDER BY levenshtein(a.name, b.name), b.id LIMIT 1', 'stock'),
    ('(SELECT * FROM b WHERE town = a.town OFFSET 0) b ORDER BY levenshtein(a.name, b.name), b.id LIMIT 1', 'stock')
) c(rest, type);

SELECT runs_as($$SELECT t, (SELECT count(*) FROM a JOIN b ON levenshtein(a.name, b.name) <= t WHERE b.town <> t)
                 FROM generate_series(0, 3) t$$, 'Inner');
SELECT runs_as($$WITH c AS MATERIALIZED (TABLE b) SELECT a.id, n.* FROM a, LATERAL (
                 SELECT c.id AS c FROM c WHERE c.town = a.town ORDER BY levenshtein(a.name, c.name), 1 LIMIT 1) n$$, 'Nearest');
SELECT runs_as($$SELECT n, a.id FROM generate_series(1, 5500) n LEFT JOIN (TABLE a LIMIT 9) a
                 ON levenshtein(to_hex(n * n), a.name) <= 4$$, 'Left');
BEGIN;
CREATE TABLE nested AS SELECT a.id, count(b.id) AS partners FROM a LEFT JOIN b ON levenshtein(a.name, b.name) + 0 <= 1 GROUP BY 1;
DELETE FROM a USING b WHERE levenshtein(a.name, b.name) <= 1;
SELECT ARRAY(SELECT id FROM a ORDER BY 1) = ARRAY(SELECT id FROM nested WHERE partners = 0 ORDER BY 1) AS deleted_rightly \gset
ROLLBACK;
SELECT ok(:'deleted_rightly', 'a DELETE finds its rows');
SELECT runs_as('SELECT a.id, b.id AS b FROM a JOIN b ON levenshtein(a.name, b.name) <= 1 FOR UPDATE', 'Inner');
SELECT is_empty(format('SELECT FROM a JOIN b ON gpu_edit_distance(a.name, b.name%s', rest), 'no pair passes ' || rest)
FROM unnest(ARRAY[') < 0', ') < (SELECT NULL::integer)', ', (SELECT NULL::integer)) < 3']) rest;

-- What is computed, and how often.
SET track_functions = 'all';
CREATE FUNCTION tidied(name text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN lower(name); END';
CREATE FUNCTION calls_of(function regproc, query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before bigint := coalesce(pg_stat_get_xact_function_calls(function), 0);
BEGIN
    PERFORM gpugrep_stats_reset();
    EXECUTE query;
    RETURN coalesce(pg_stat_get_xact_function_calls(function), 0) - before;
END $$;
SELECT is(calls_of('tidied', 'SELECT FROM a JOIN b ON a.id < b.id AND levenshtein(tidied(a.name), tidied(b.name)) < 2'),
          210::bigint, 'a join computes each text once');
SELECT is(calls_of('tidied', 'SELECT (SELECT id FROM b ORDER BY levenshtein(tidied(a.name), tidied(b.name)) LIMIT 1) FROM a'),
          210::bigint, 'and so does a search for the nearest');
SELECT is(calls_of('gpu_edit_similarity', format('SELECT %s FROM a JOIN b ON gpu_edit_similarity(a.name, b.name) > 0.7', list))
          + (SELECT count(*) FROM gpugrep_stats WHERE kernel = 'distance' AND rows > 0), 0::bigint, list || ' is not computed again')
FROM unnest(ARRAY['gpu_edit_similarity(a.name, b.name)', 'avg(1 - gpu_edit_similarity(a.name, b.name))']) list;
RESET track_functions;

-- Errors are the function's own.
SELECT throws_ok('SELECT FROM a JOIN b ON gpu_edit_distance(a.name, b.name, -1) < 2', 'max_distance must not be negative');
BEGIN;
INSERT INTO b VALUES (0, 9, repeat('é', 256));
SELECT throws_ok(query, '22023', 'levenshtein argument exceeds maximum length of 255 characters', query) FROM unnest(ARRAY[
    'SELECT count(*) FROM a JOIN b ON levenshtein(a.name, b.name) < 2',
    'SELECT count(a.id) FROM b LEFT JOIN a ON levenshtein_less_equal(a.name, b.name, 1) < 2',
    'SELECT max((SELECT id FROM b ORDER BY levenshtein(a.name, b.name) LIMIT 1)) FROM a']) query;
SELECT runs_as('SELECT a.id, b.id AS b FROM a JOIN b ON a.id < b.id AND levenshtein(a.name, b.name) < 2', 'Inner');
SELECT runs_as('SELECT a.id, b.id AS b FROM a JOIN b ON a.town = b.town AND levenshtein(a.name, b.name) < 2', 'Inner');
SELECT runs_as('SELECT a.id, b.id AS b FROM b LEFT JOIN a ON levenshtein(left(a.name, 0), b.name) <= 256', 'Left');
SELECT runs_as('SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE levenshtein(a.name, b.name) < 9) AND length(name) < 9', 'Semi');
SELECT runs_as('SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE levenshtein(a.name, b.name) < 9) AND coalesce(length(name), 0) < 9', 'Anti');
DELETE FROM b WHERE id = 0;
COMMIT;
CREATE ROLE similarity_user;
GRANT SELECT ON a, b TO similarity_user;
REVOKE EXECUTE ON FUNCTION levenshtein(text, text) FROM PUBLIC;
SET ROLE similarity_user;
SELECT throws_ok('SELECT FROM a JOIN b ON levenshtein(a.name, b.name) < 2', '42501');
RESET ROLE;
DROP OWNED BY similarity_user;
DROP ROLE similarity_user;

-- In workers.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;
ALTER TABLE a SET (fillfactor = 10);
ALTER TABLE b SET (fillfactor = 10);
VACUUM (FULL, ANALYZE) a, b;
SELECT is(how(query) || ' ' || jsonb_path_exists(plan_of(query), '$.** ? (@."Node Type" == "Gather").**."Custom Plan Provider"'),
          type || ' true', 'in parallel: ' || query)
FROM shapes WHERE query ~ '^SELECT (a\.\*|\* FROM|a\.id, n)';
SET max_parallel_workers_per_gather = 0;
ALTER TABLE a RESET (fillfactor);
ALTER TABLE b RESET (fillfactor);

-- In passes.
CALL fill('abcdefgh', 12, 40, 2500);
SET work_mem = '64kB';
SET gpugrep.batch_size = '64kB';
SELECT is(how(query) || ' ' || ((node_of(query, 'ANALYZE') ->> 'Passes')::integer > 1), type || ' true', 'in passes: ' || query)
FROM shapes WHERE type IN ('Left', 'Semi', 'Anti');

-- A planner that foresaw them would leave the nearest rows to the server.
CREATE FUNCTION all_of_b() RETURNS SETOF b LANGUAGE plpgsql STABLE ROWS 200 AS 'BEGIN RETURN QUERY TABLE b; END';
SELECT is(how(query) || ' ' || ((node_of(query, 'ANALYZE') ->> 'Passes')::integer > 1), 'Nearest true', 'the nearest, in passes')
FROM (SELECT replace(query, 'FROM b', 'FROM all_of_b() b') AS query FROM shapes WHERE query ~ 'LATERAL') s;
RESET work_mem;
RESET gpugrep.batch_size;

-- Where an index leads to a row's few candidates, the nodes must not test them all.
CREATE INDEX ON b (id);
CREATE TABLE c AS SELECT id, id / 3 AS street, name FROM b;
CREATE INDEX ON c (street);
ANALYZE c;
SELECT is(node_of(query) IS NOT NULL, is_ours, query) FROM (VALUES
    ('SELECT FROM a JOIN b ON b.id BETWEEN a.id - 2 AND a.id + 2 AND levenshtein(a.name, b.name) <= 1', true),
    ('SELECT FROM a JOIN b ON b.id BETWEEN a.id - 2 AND a.id + 2 AND levenshtein(a.name, b.name) <= 9', false),
    ('SELECT FROM c, LATERAL (SELECT FROM b WHERE b.id BETWEEN c.id - 2 AND c.id + 2 ORDER BY levenshtein(c.name, b.name) LIMIT 1) n', false),
    ('SELECT FROM b, LATERAL (SELECT FROM c WHERE c.street = b.id ORDER BY levenshtein(c.name, b.name) LIMIT 1) n', true),
    ('SELECT FROM b, LATERAL (SELECT FROM c WHERE c.street = b.id ORDER BY levenshtein(c.name, b.name) LIMIT 1) n LIMIT 5', false)
) q(query, is_ours);
DROP TABLE c;
DROP INDEX b_id_idx;

-- More pairs than one search has room for.
SELECT runs_as('SELECT count(*), sum(a.id * b.id * levenshtein(a.name, b.name)) FROM a JOIN b ON levenshtein(a.name, b.name) < 13', 'Inner');

SET statement_timeout = '200ms';
SELECT is_cancelled($$SELECT count(*) FROM generate_series(1, 30000) x JOIN generate_series(1, 30000) y
                      ON gpu_edit_distance(md5(x::text), md5((-y)::text)) <= 20$$, 'a long join');
RESET statement_timeout;

-- Generated joins, over alphabets and lengths that choose other features and other engines.
CREATE FUNCTION generated_joins() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    sample record;
    call text;
    bound text;
BEGIN
    FOR sample IN SELECT * FROM (VALUES ('acgt', 24), ('ab', 9), ('abcdefghijklmnopqrstuvwxyz ', 40), ('абвгдежз°ұ ab', 20),
                                        ('一丁七万丈三上下亀企伀侀', 6), ('acgté', 150), ('etaoin shrdlu', 400)) s(alphabet, longest) LOOP
        CALL fill(sample.alphabet, sample.longest, 25, 90);
        FOREACH call IN ARRAY ARRAY['gpu_edit_distance', 'gpu_osa_distance', 'gpu_edit_similarity'] LOOP
            bound := CASE WHEN call ~ 'similarity' THEN pick('{>=,>}') || pick('{0.5,0.75,0.8,0.9}') ELSE '<=' || pick('{1,2,3,5,12}') END;
            RETURN NEXT runs_as(format('SELECT a.id, b.id AS b, %1$s(a.name, b.name) FROM a LEFT JOIN b ON %1$s(a.name, b.name) %2$s %3$s',
                                       call, bound, pick('{"",AND a.town = b.town}')), 'Left');
            RETURN NEXT runs_as(format('SELECT a.id, n.* FROM a, LATERAL (SELECT b.id AS b, %s(a.name, b.name) AS v FROM b ORDER BY v %s, 1 LIMIT %s) n',
                                       call, CASE WHEN call ~ 'similarity' THEN 'DESC NULLS LAST' END, 1 + below(4)), 'Nearest');
        END LOOP;
    END LOOP;
END $$;
SELECT generated_joins() FROM generate_series(1, :rounds);

SELECT * FROM finish();
