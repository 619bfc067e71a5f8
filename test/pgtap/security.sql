-- No kernel sees a row that a policy or a security barrier hides: gpugrep_stats would reveal it.
\ir helpers.psql
CALL create_logs('logs', 300);
SELECT count(line) AS visible FROM logs WHERE source = 'sshd' \gset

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
GRANT SELECT ON barrier, simple, intricate, searched TO regress_reader;
SET ROLE regress_reader;

SELECT batched($$SELECT * FROM simple WHERE gpu_regex_match(line, 'key')$$, 'a policy allows batching');
SELECT searches_only(:visible, format(query, relation))
FROM unnest(ARRAY['simple', 'intricate', 'barrier']) relation,
     unnest(ARRAY[$$SELECT id FROM %s WHERE gpu_regex_match(line, 'key')$$,
                  $$SELECT count(*) FROM %s WHERE gpu_regex_match(line, 'key')$$,
                  $$SELECT id, gpu_regex_match(line, 'key') FROM %s$$]) query;
SELECT is_empty(format($$SELECT FROM %s WHERE id = 1 AND gpu_regex_match(line, '(')$$, relation),
                'a hidden row raises no error in ' || relation)
FROM unnest(ARRAY['simple', 'intricate', 'barrier']) relation;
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
