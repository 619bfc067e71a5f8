-- No kernel sees a row that a policy or a security barrier hides: gpugrep_stats would reveal it.
\ir helpers.psql
SELECT plan(55);
SET gpugrep.enable_operators = on;
CALL create_logs('logs', 300);
SELECT count(line) AS visible, sum(octet_length(line)) AS visible_bytes FROM logs WHERE source = 'sshd' \gset

CREATE FUNCTION searches_only(count numeric, query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN NEXT agrees(query, query);
    RETURN NEXT is(sum(rows), count, 'searches only the visible rows') FROM gpugrep_stats;
END $$;

BEGIN;
CREATE ROLE regress_reader;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM logs WHERE source = 'sshd';
CREATE TABLE simple AS TABLE logs;
CREATE POLICY own ON simple USING (source = 'sshd');
CREATE TABLE intricate AS TABLE logs;
CREATE POLICY own ON intricate USING (upper(source) IN (SELECT 'SSHD' FROM generate_series(1, 2)));
CREATE TABLE searched AS TABLE logs;
CREATE POLICY own ON searched USING (gpu_regex_match(source, '^sshd$'));
ALTER TABLE simple ENABLE ROW LEVEL SECURITY;
ALTER TABLE intricate ENABLE ROW LEVEL SECURITY;
ALTER TABLE searched ENABLE ROW LEVEL SECURITY;
CREATE INDEX ON simple (id) WHERE gpu_regex_match(line, 'key');
CREATE VIEW probing WITH (security_barrier) AS SELECT id FROM logs a
WHERE (SELECT count(*) FROM logs b WHERE b.id = a.id AND gpu_regex_match(b.line, 'public')) > 0;
GRANT SELECT ON probing, barrier, simple, intricate, searched TO regress_reader;
SET ROLE regress_reader;
SET enable_indexscan = off;
SET enable_bitmapscan = off;

SELECT batched($$SELECT * FROM simple WHERE gpu_regex_match(line, 'key')$$, 'a policy allows batching');
SELECT searches_only(:visible, format(query, relation))
FROM unnest(ARRAY['simple', 'intricate', 'barrier']) relation,
     unnest(ARRAY[$$SELECT id FROM %s WHERE gpu_regex_match(line, 'key')$$,
                  $$SELECT count(*) FROM %s WHERE gpu_regex_match(line, 'key')$$,
                  $$SELECT id, gpu_regex_match(line, 'key') FROM %s$$,
                  $$SELECT count(*) FILTER (WHERE gpu_regex_match(line, 'key')) FROM %s$$,
                  $$SELECT id FROM %s WHERE gpu_regex_match(line || 1 / (1 - id %% 3 %% 2), 'key')$$]) query;

-- Row 1 is hidden, and is the first that would divide by zero.
SELECT ok(coalesce(sum((node ->> 'Rows Batched')::integer), 0) <= :visible
          AND coalesce(sum((node ->> 'Bytes')::integer), 0) <= :visible_bytes,
          'EXPLAIN counts no hidden row: ' || query)
FROM unnest(ARRAY['simple', 'intricate', 'searched', 'barrier']) relation,
     unnest(ARRAY[$$SELECT id FROM %s WHERE line ~ 'key'$$,
                  $$SELECT id FROM %s WHERE line ILIKE '%%key%%' LIMIT 20$$,
                  $$SELECT id FROM %s WHERE substr(line, 1 / (1 - id %% 3 %% 2)) LIKE '%%key%%'$$,
                  $$SELECT count(*) FROM %s a JOIN (VALUES (0), (1)) v(n) ON n = a.id %% 2
                    WHERE substr(line, n) ~ 'key'$$]) shape,
     format(shape, relation) query
     LEFT JOIN LATERAL batch_nodes(plan_of(query, 'ANALYZE')) node ON true
GROUP BY query ORDER BY query;
SET gpugrep.enable_operators = off;
SELECT is_empty(format($$SELECT FROM %s WHERE id = 1 AND gpu_regex_match(line, '(')$$, relation),
                'a hidden row raises no error in ' || relation)
FROM unnest(ARRAY['simple', 'intricate', 'barrier']) relation;
SET enable_seqscan = off;
RESET enable_bitmapscan;
SELECT is(coalesce(sum((node ->> 'Bytes')::integer), 0), 0::bigint, 'no hidden length: ' || place)
FROM (VALUES ('a partial index', $$SELECT FROM simple WHERE id = 1 AND gpu_regex_match(line, 'key')$$),
             ('a view''s subquery', 'SELECT (SELECT count(*) FROM probing WHERE id = 1)')) cases(place, query)
     LEFT JOIN LATERAL batch_nodes(plan_of(query, 'ANALYZE')) node ON true
GROUP BY place;
RESET enable_indexscan;
RESET enable_seqscan;
SELECT set_eq($$SELECT id FROM searched WHERE gpu_regex_match(line, 'key')$$,
              $$SELECT id FROM simple WHERE line ~ 'key'$$, 'a policy may itself be a search');
SELECT set_eq($$SELECT id FROM gpu_regex_match(NULL::simple, 'line', 'key')$$,
              $$SELECT id FROM simple WHERE line ~ 'key'$$, 'the table shape obeys the policy');

RESET ROLE;
REVOKE EXECUTE ON FUNCTION gpu_regex_match(text, text, text) FROM PUBLIC;
SET ROLE regress_reader;
SELECT throws_ok($$SELECT * FROM simple WHERE gpu_regex_match(line, 'key')$$, '42501', NULL,
                 'a batched call needs the right to execute the function');

SELECT * FROM finish();
ROLLBACK;
