-- Nothing is evaluated that the server alone would not evaluate, unless it is cheap and cannot fail.
\ir helpers.psql
SELECT plan(57);
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 2000);

CREATE TABLE facts AS
SELECT id, id % 2 = 0 AS is_number, CASE WHEN id % 2 = 0 THEN (id % 100)::text ELSE 'x' END AS value,
       'name' || id AS name
FROM generate_series(1, 2000) id;
CREATE INDEX ON facts ((value::int)) WHERE is_number;
CREATE INDEX ON facts (name text_pattern_ops);
ANALYZE facts;
SET enable_seqscan = off;
\set query '$$SELECT count(*) FROM facts WHERE (is_number AND value::int = 42) OR name ~ ''^name19''$$'
SELECT ok(has_node(:query, 'BitmapOr'), 'a bitmap scan of a partial index');
SELECT is(difference(:query), NULL, 'does not run its conditions again');

CREATE EXTENSION pg_trgm SCHEMA test;
CREATE INDEX trigrams ON logs USING gin (line gin_trgm_ops);
SELECT batched($$SELECT id FROM logs WHERE line ~ 'Failed.*user1' ORDER BY id$$,
               'but a trigram index''s recheck is batched');
DROP INDEX trigrams;
RESET enable_seqscan;

CREATE TABLE clashing AS
SELECT id, line, CASE WHEN id = 9 THEN 'a' END COLLATE "C" AS a, 'b' COLLATE "POSIX" AS b FROM logs;
SELECT is(difference(format($$SELECT id FROM clashing WHERE (%s) IS NULL AND line ~ 'for' LIMIT 2$$,
                            comparison)),
          NULL, 'LIMIT stops before collations clash in ' || comparison)
FROM unnest(ARRAY['a = b', 'a < b', 'a ^@ b', 'nullif(a, b)']) comparison;

-- Stable, so that they may run ahead, but they count their calls.
CREATE SEQUENCE ticks;
CREATE FUNCTION noted(value anyelement) RETURNS anyelement LANGUAGE plpgsql STABLE COST 1 AS $$
BEGIN
    PERFORM nextval('ticks');
    RETURN value;
END $$;

CREATE FUNCTION work_of(query text, batching text, OUT calls bigint, OUT buffers bigint)
LANGUAGE plpgsql SET gpugrep.enable_batching = on AS $$
DECLARE
    top jsonb;
BEGIN
    PERFORM set_config('gpugrep.enable_batching', batching, true), setval('ticks', 1);
    top := plan_of(query, 'ANALYZE, BUFFERS') #> '{0, Plan}';
    calls := currval('ticks') - 1;
    buffers := (top ->> 'Shared Hit Blocks')::bigint + (top ->> 'Shared Read Blocks')::bigint;
END $$;

CREATE TABLE few AS SELECT * FROM logs WHERE id <= 400;
ANALYZE few;
SELECT is((outcome(query), (work_of(query, 'on')).calls), ('batched'::text, (work_of(query, 'off')).calls),
          'a text is computed once for each row that needs it: ' || place)
FROM (VALUES
    ('CASE', $$SELECT id FROM few WHERE CASE WHEN noted(id % 3 = 0) THEN noted(line) ~ 'key' END$$),
    ('ELSE', $$SELECT CASE WHEN id % 3 = 0 THEN NULL ELSE noted(line) !~ 'key' END FROM few$$),
    ('CASE x', $$SELECT CASE source WHEN 'cron' THEN noted(line) ~ 'key'
                                    WHEN 'sshd' THEN noted(line) ~ 'for' END FROM few$$),
    ('OR', $$SELECT id FROM few WHERE noted(nullif(id % 3, 1) = 0) OR noted(line) ~ 'key'$$),
    ('AND', $$SELECT noted(nullif(id % 3, 1) = 0) AND noted(line) ~ 'key' FROM few$$),
    ('COALESCE', $$SELECT coalesce(noted(nullif(id % 2 = 0, true)), noted(line) ~ 'key') FROM few$$),
    ('FILTER', $$SELECT count(*) FILTER (WHERE id % 3 = 0 AND noted(line) ~ 'key') FROM few$$),
    ('an argument', $$SELECT sum((noted(line) ~ 'key')::int) FILTER (WHERE noted(id % 3 = 0)) FROM few$$),
    ('a shared FILTER', $$SELECT bool_or(line ~ 'for'), bool_or(line ~ 'key') FILTER (WHERE noted(id % 3 = 0)) AS b
                          FROM few$$),
    ('a condition', $$SELECT id FROM few WHERE source ~ 's' AND noted(line) ~ 'key'$$),
    ('the select list', $$SELECT noted(line) ~ 'key' FROM few WHERE noted(source) ~ 's'$$),
    ('a chain', $$SELECT id FROM few WHERE id % 5 = 0 OR noted(source) ~ 'cron' OR noted(line) ~ 'key'
                  OR noted(line || id) ~ '7$'$$),
    ('two ways', $$SELECT id % 2 = 0 AND noted(line) ~ 'key' AS a, id % 2 = 1 AND noted(line) ~ 'key' AS b
                   FROM few$$),
    ('a recheck', $$SELECT id FROM few WHERE id % 3 = 0 OR noted(line) ILIKE '%DÉLAI%'$$),
    ('a join', $$SELECT a.id FROM few a JOIN few b USING (id)
                 WHERE b.id % 3 = 0 OR noted(a.line || b.source) ~ 'key.*cron'$$),
    ('two texts', $$SELECT CASE WHEN id % 3 = 0 THEN gpu_edit_distance(noted(line), source) END FROM few$$),
    ('a lateral call', $$SELECT id, d.* FROM few, gpu_diff(line, noted(upper(line)), 'word') d$$)
) cases(place, query);

\set query '$$SELECT id FROM logs WHERE CASE WHEN id % 3 = 0 THEN gpu_regex_match(line, ''key'') END$$'
SELECT batched(:query, 'a guarded call on a column');
SELECT is(sum(rows), (SELECT count(line) FROM logs WHERE id % 3 = 0)::numeric,
          'runs on just the rows that reach it') FROM gpugrep_stats;

SELECT batched($$SELECT id FROM few WHERE id > 390 OR upper(line) ~ 'KEY' LIMIT 30$$,
               'a harmless guard runs ahead under LIMIT');
SELECT batched($$SELECT id FROM few WHERE source ~ 'cron' OR upper(line) ~ 'KEY' LIMIT 30$$,
               'and so does a search');
SELECT is(difference(format('SELECT id FROM few WHERE %s LIMIT 2', condition)), NULL,
          'but not one that may fail: ' || condition)
FROM unnest(ARRAY[$$100 / (id - 9) > 0 OR upper(line) ~ 'FOR'$$,
                  $$id > 5 OR (line || 100 / (id - 9)) ~ 'for'$$,
                  $$(id > 8 AND source ~ ('(' || (SELECT ''))) OR upper(line) ~ 'FOR'$$]) condition;

CREATE TABLE documents (id integer, title text, body text);
ALTER TABLE documents ALTER body SET STORAGE external;
INSERT INTO documents
SELECT id, CASE WHEN id % 4 = 0 THEN 'wanted' ELSE 'not' END, repeat(md5(id::text), 100)
FROM generate_series(1, 200) id;
ANALYZE documents;
SELECT count(*) FROM documents WHERE body ~ 'warm' \gset
SELECT collect_tap(
           is(outcome(query), 'batched', 'a toasted text behind ' || place),
           cmp_ok((work_of(query, 'on')).buffers, '<=', (work_of(query, 'off')).buffers + 10,
                  'is fetched only for the rows that need it'))
FROM (VALUES
    ('CASE', $$SELECT id FROM documents WHERE CASE WHEN id % 4 = 0 THEN body ~ 'a.*b' END$$),
    ('OR', $$SELECT id FROM documents WHERE title = 'not' OR body ~ 'a.*b'$$),
    ('another search', $$SELECT id FROM documents WHERE title ~ 'want' AND body ~ 'a.*b'$$),
    ('a search and OR', $$SELECT id FROM documents WHERE title ~ 'not' OR body ~ 'a.*b'$$),
    ('COALESCE', $$SELECT coalesce(nullif(id % 4 = 0, true), body ~ 'a.*b') FROM documents$$),
    ('FILTER', $$SELECT bool_or(body ~ 'a.*b') FILTER (WHERE id % 4 = 0) FROM documents$$),
    ('WHERE', $$SELECT body ~ 'a.*b' FROM documents WHERE title ~ 'want'$$),
    ('a computed text', $$SELECT count(*) FILTER (WHERE id % 4 = 0 AND upper(body) ~ 'A') FROM documents$$)
) cases(place, query);

\set query '$$SELECT id FROM documents WHERE id % 40 = 0 AND gpu_regex_match(body, ''a.*b'') LIMIT 4$$'
SELECT cmp_ok((work_of(:query, 'on')).buffers, '<=', (work_of(:query, 'off')).buffers + 10,
              'nor for rows that a condition is yet to reject under LIMIT');

SET gpugrep.batch_size = '64kB';
\set query '$$SELECT id FROM documents WHERE id % 9 = 0 OR noted(repeat(body, 1 + id % 50 / 49 * 20)) ~ ''^a'' OR noted(body) ~ ''^b''$$'
SELECT is((outcome(:query), (work_of(:query, 'on')).calls), ('batched'::text, (work_of(:query, 'off')).calls),
          'texts that overflow a batch');
RESET gpugrep.batch_size;

UPDATE documents SET body = body || 'é';
VACUUM documents;
\set query '$$SELECT id FROM documents WHERE body ILIKE ''%AB%''$$'
SELECT cmp_ok((work_of(:query, 'on')).buffers, '<=', (work_of(:query, 'off')).buffers * 5 / 4,
              'a text that the server must recheck is not fetched again');

SELECT batched($$SELECT id FROM logs WHERE upper(line) LIKE '%KEY%'$$, 'upper(x) LIKE');
SELECT ok(bool_and(node ? 'Relation Name'), 'reads the column itself, and computes no text')
FROM batch_nodes(plan_of($$SELECT id FROM logs WHERE upper(line) LIKE '%KEY%'$$)) node;

SET gpugrep.device = cpu;
SELECT batched($$SELECT id FROM logs WHERE source ~ 's|x' OR line ~ 'key'$$, 'a search behind another');
SELECT cmp_ok(sum(rows), '<', 2000 * 1.6, 'skips the rows that the first decides') FROM gpugrep_stats;

SELECT is(difference($$SELECT (SELECT count(*) FROM logs WHERE id BETWEEN few.id AND few.id + span
                                                         AND line ~ ('user' || few.id))
                       FROM few, LATERAL (SELECT CASE WHEN few.id = 50 THEN 1500 ELSE 3 END) s(span)
                       WHERE few.id <= 100$$), NULL, 'a pattern that changes on each rescan');
SELECT cmp_ok(sum(batches), '<', 50::numeric, 'is compiled only for a long scan') FROM gpugrep_stats;
SELECT is(difference($$SELECT n, q.id FROM unnest('{1999, 1998, 1, 1997}'::integer[]) n, LATERAL
                       (SELECT id FROM logs WHERE id > n AND (line || '.') ~ ('port|' || n) LIMIT 1900) q$$),
          NULL, 'which goes on in batches from the row that it has reached');

SELECT * FROM finish();
