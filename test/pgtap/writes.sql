-- Writes and row locks. test/specs has those that meet another transaction.
\ir helpers.psql
SELECT plan(28);
CALL create_logs('logs', 1500);
CALL create_logs('other', 300);
CREATE TABLE target (LIKE logs);

CREATE FUNCTION contents_after(statement text, batching boolean) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE target;
    INSERT INTO target TABLE logs;
    ANALYZE target;
    IF batching THEN EXECUTE statement; ELSE CALL run_stock(statement); END IF;
    RETURN (SELECT md5(string_agg(t::text, ',' ORDER BY t::text)) FROM target t);
END $$;

CREATE FUNCTION writes(statement text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    expected text := contents_after(statement, false);
BEGIN
    PERFORM gpugrep_stats_reset();
    RETURN is(CASE
        WHEN expected = contents_after('SELECT', false) THEN 'nothing to write'
        WHEN expected <> contents_after(statement, true) THEN 'other rows'
        WHEN (SELECT sum(rows) > 4 * sum(batches) FROM gpugrep_stats()) THEN devices_used()
        ELSE 'not batched' END, current_setting('gpugrep.device'), description);
END $$;

SELECT writes($$DELETE FROM target WHERE gpu_regex_match(line, 'key')$$, 'DELETE');
SELECT writes($$UPDATE target SET line = line || ' key' WHERE gpu_regex_match(line, 'key')$$,
              'UPDATE does not meet its own rows');
SELECT writes($$UPDATE target SET source = gpu_regex_match(line, 'key')$$, 'a call in SET');
SELECT writes($$UPDATE target t SET (source, id) = (SELECT max(source), t.id + 1 FROM other WHERE id = t.id)
                WHERE gpu_regex_match(lower(line), 'key')$$, 'several columns from a subquery');
SELECT writes($$UPDATE target t SET source = t::text || ctid || (tableoid = 'target'::regclass)
                WHERE gpu_regex_match(line, 'key')$$, 'whole rows and system columns');
SELECT writes($$DELETE FROM target t USING other o WHERE t.id = o.id AND gpu_regex_match(o.line, 'key')$$,
              'the other side of a join');
SELECT writes($$UPDATE target t SET source = o.line FROM other o
                WHERE t.id = o.id + 1 AND gpu_regex_match(t.line || o.source, 'key.*n$')$$,
              'a join''s condition');
SELECT writes($$MERGE INTO target t USING (SELECT * FROM other WHERE gpu_regex_match(line, 'key')) o
                ON t.id = o.id * 9 WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (-o.id)$$, 'MERGE');
SELECT writes($$WITH gone AS (DELETE FROM target WHERE gpu_regex_match(line, 'key') RETURNING *)
                INSERT INTO target SELECT -id FROM gone LIMIT 2$$, 'a write in WITH');
SELECT writes($$DELETE FROM target WHERE id IN
                (SELECT id FROM target WHERE gpu_regex_match(line, 'key') LIMIT 90 FOR UPDATE SKIP LOCKED)$$,
              'a queue');

CREATE FUNCTION count_marked(integer) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT count(*) FROM target WHERE source IN ('true', 'false'));
END $$;
SELECT writes($$UPDATE target SET source = gpu_regex_match(line, 'key')
                WHERE id < 100 AND (SELECT count_marked(id)) < 30$$, 'a subquery that sees the writes so far');

CREATE INDEX ON target (id);
SET enable_seqscan = off;
SELECT writes($$UPDATE target SET id = id + 7 WHERE id > 100 AND gpu_regex_match(line, 'key')$$,
              'the key of the index that is scanned');
RESET enable_seqscan;

CREATE FUNCTION add_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO target SELECT -OLD.id, count(*), 'key' FROM target WHERE id < 0;
    UPDATE target SET line = 'key' WHERE id = OLD.id + 1;
    RETURN OLD;
END $$;
CREATE TRIGGER adding BEFORE DELETE ON target FOR EACH ROW EXECUTE FUNCTION add_row();
SELECT writes($$DELETE FROM target WHERE gpu_regex_match(line, 'key')$$, 'a trigger that writes ahead of the scan');
SELECT throws_ok($$DELETE FROM target WHERE gpu_regex_match(line, 'for')$$, '27000', NULL,
                 'and one that changes a row that is yet to be deleted');

DROP TABLE target;
CREATE TABLE target (LIKE logs) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF target FOR VALUES FROM (MINVALUE) TO (700);
CREATE TABLE late (line text, source text, id integer);
ALTER TABLE target ATTACH PARTITION late DEFAULT;
SELECT writes($$UPDATE target SET id = id + 600 WHERE gpu_regex_match(line, 'key')$$,
              'rows that move to a later partition');

SELECT batched(format($$SELECT id FROM other WHERE gpu_regex_match(line, 'key') FOR %s$$, strength),
               'FOR ' || strength)
FROM unnest(ARRAY['UPDATE', 'KEY SHARE']) strength;
SELECT batched($$SELECT a.id FROM other a JOIN other b USING (id) WHERE gpu_regex_match(b.line, 'key')
                 FOR UPDATE OF a$$, 'a lock on the other side of a join');

CALL create_logs('locked', 300);
SELECT count(*) FROM (SELECT FROM locked WHERE gpu_regex_match(line, 'key') LIMIT 20 FOR UPDATE) q \gset
SELECT is(count(*), 20::bigint, 'rows that are read ahead are not locked') FROM locked WHERE xmax <> 0;
SELECT count(*) FROM (SELECT FROM (SELECT * FROM logs OFFSET 0 FOR UPDATE) q
                      WHERE gpu_regex_match(line, 'port 51$') LIMIT 1) q \gset
SELECT is(count(*), 51::bigint, 'nor is a lock taken ahead') FROM logs WHERE xmax <> 0;

BEGIN;
SELECT array_agg(id ORDER BY id) AS ids FROM other WHERE line ~ 'key' \gset
DECLARE walker CURSOR FOR SELECT id FROM other WHERE gpu_regex_match(lower(line), 'key') FOR UPDATE;
SELECT gpugrep_stats_reset() \gset
MOVE 30 walker;
SELECT ok(sum(rows) > 4 * sum(batches), 'a cursor FOR UPDATE is batched') FROM gpugrep_stats;
SELECT results_eq('DELETE FROM other WHERE CURRENT OF walker RETURNING id', (:'ids'::integer[])[30:30],
                  'and has the right current row');
COMMIT;

CREATE VIEW fenced WITH (security_barrier) AS SELECT * FROM other WHERE gpu_regex_match(source, 'cron');
CREATE VIEW plain AS SELECT * FROM other WHERE gpu_regex_match(source, 'cron');
SELECT is(EXISTS (SELECT batch_nodes(plan_of(format(statement, view)))), view = 'plain', format(statement, view))
FROM unnest(ARRAY['DELETE FROM %s', 'UPDATE %s SET id = 0', 'WITH d AS (DELETE FROM %s) SELECT']) statement,
     unnest('{fenced, plain}'::text[]) view;

SELECT * FROM finish();
