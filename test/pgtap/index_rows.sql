-- GpuIndexScan and the table's rows: dead, changed, hidden, awkward, and in every kind of index.
\ir helpers.psql
\ir index_scan.psql
SELECT plan(47);

CALL create_words('words', 600);
BEGIN;
INSERT INTO words SELECT -n, CASE WHEN n % 9 > 0 THEN 'GATTACA' END FROM generate_series(1, 200) n;
SELECT all_agree('a transaction sees its own rows');
DELETE FROM words WHERE id % 3 = 0;
SELECT all_agree('and not those that it has deleted');
ROLLBACK;
SELECT all_agree('more dead rows are best than a first round keeps');
VACUUM words;
SELECT all_agree('after VACUUM');
INSERT INTO words SELECT n, word(n) FROM generate_series(601, 800) n;
SELECT all_agree('new rows take the dead ones'' places');
UPDATE words SET edits = edits + 1 WHERE id % 5 = 0 OR word IS NULL;
UPDATE words SET edits = edits + 1 WHERE id % 10 = 0 OR word IS NULL;
SELECT all_agree('HOT updates');
UPDATE words SET word = CASE WHEN word IS NULL THEN 'GATTAC' END WHERE id % 74 < 2;
SELECT all_agree('values become NULL, and NULLs values');
VACUUM words;
SELECT all_agree('after pruning');

INSERT INTO words VALUES (901, repeat('ACGT', 2500) || 'GATTACA'), (902, 'GATTACÄ'), (903, 'é'), (904, '語GATTACA😀'),
                         (905, (SELECT string_agg(word(n), '') FROM generate_series(1, 2000) n));
SELECT all_agree('long and non-ASCII values in the tail');
REINDEX TABLE words;
SELECT all_agree('and on sealed pages');
SELECT all_agree('a non-ASCII query', probe => 'GATTÄCA');
SELECT ranked($$SELECT id, gpu_edit_distance(word, 'A') FROM words WHERE word IS NOT NULL ORDER BY 2 DESC, 1 LIMIT 4$$);

CREATE TABLE other AS SELECT id, lower(word) AS lower, word::varchar(20), word AS part FROM words WHERE id < 500;
CREATE INDEX ON other USING gpugrep (upper(lower));
CREATE INDEX ON other USING gpugrep (word);
CREATE INDEX ON other USING gpugrep (part) WHERE id % 2 = 0;
ANALYZE other;
SELECT all_agree('an expression', 'other', 'upper(lower)');
SELECT all_agree('varchar', 'other');
SELECT all_agree('a partial index', 'other WHERE id % 2 = 0', 'part');
SELECT gives('ordinary', $$SELECT id FROM other ORDER BY gpu_edit_distance(part, 'GATTACA'), id LIMIT 5$$,
             'serves only its own rows');

CREATE TABLE parts (id integer, word text) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (300);
CREATE TABLE high (word text, id integer);
ALTER TABLE parts ATTACH PARTITION high FOR VALUES FROM (300) TO (1000);
CREATE TABLE vacant PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT id, word FROM words WHERE id < 800;
CREATE INDEX ON parts USING gpugrep (word);
ANALYZE parts;
SELECT all_agree('partitions', 'parts');
SELECT searched($$SELECT id FROM (VALUES ('GATTACA'), ('CCCGGG')) v (probe) JOIN parts ON gpu_edit_distance(word, probe) < 3$$);

SET max_parallel_workers_per_gather = 2;
SELECT set_config(name, 'on', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset
SELECT ok(has_node($$SELECT id FROM other ORDER BY gpu_edit_distance(word, 'A') LIMIT 1$$, 'Gather'), 'a worker');
SELECT all_agree('runs the scan', 'other');
SET max_parallel_workers_per_gather = 0;

-- Errors
CALL create_words('risky', 300);
INSERT INTO risky VALUES (0, repeat('GATTACA', 40));
REINDEX TABLE risky;
SET gpugrep.max_cells = 1000;
\set best 'SELECT id FROM risky %s ORDER BY gpu_sw_score(word, ''GATTACA'') DESC NULLS LAST, id LIMIT 3'
\set good 'SELECT id FROM risky WHERE gpu_sw_score(word, ''GATTACA'') > 7 %s'
SELECT gives('ranked, error 54000', format(:'best', ''), 'a live row is too large to rank');
SELECT gives('searched, error 54000', format(:'good', ''), 'or to test');
SELECT ranked(format(:'best', 'WHERE id > 0'), 'but not if another condition drops it');
SELECT searched(format(:'good', 'AND id > 0'), 'in either');
SELECT ranked(format(:'best', $$WHERE id > 0 AND gpu_sw_score(word, 'GATTACA') > 2$$), 'or in both');
DELETE FROM risky WHERE id = 0;
SELECT ranked(format(:'best', ''), 'nor once it is dead');
SELECT searched(format(:'good', ''), 'in either');
RESET gpugrep.max_cells;

CREATE VIEW bad_calls (call) AS VALUES ($$gpu_sw_score(word, 'A', 'no such matrix')$$),
    ($$gpu_edit_distance(word, 'A', (SELECT -1))$$), ($$cardinality(gpu_regex_which(word, '{(}'))$$);
SELECT matches(through_index(format('SELECT id FROM risky WHERE %s > 0', call)), '^searched, error', call) FROM bad_calls;
SELECT gives('searched, no rows', format('SELECT id FROM risky WHERE id < 0 AND %s > 0', call)) FROM bad_calls;
SELECT gives('ranked, no rows', $$SELECT id FROM risky WHERE id < 0 ORDER BY gpu_sw_score(word, 'A', 'no such matrix') LIMIT 1$$);
DELETE FROM risky WHERE word IS NOT NULL;
SELECT gives('searched, no rows', format('SELECT id FROM risky WHERE %s > 0', call)) FROM bad_calls;

-- What takes the ordinary path
CREATE VIEW open_view AS SELECT * FROM other WHERE id % 2 = 1;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM other WHERE id % 2 = 1;
CREATE VIEW ranking_barrier WITH (security_barrier) AS
SELECT id FROM other WHERE id % 2 = 1 ORDER BY gpu_edit_distance(word, 'GATTACA'), id LIMIT 5;
\set nearest 'SELECT id FROM %s ORDER BY gpu_edit_distance(word, ''GATTACA''), id LIMIT 5'
SELECT ranked(format(:'nearest', 'open_view'), 'a plain view');
SELECT gives('ordinary', format(:'nearest', 'barrier'), 'a barrier view');
SELECT gives('ordinary', format(:'nearest', 'other') || ' FOR UPDATE', 'FOR UPDATE');
SET enable_seqscan = off;
SELECT is(use_of_index(command), 'ordinary', command) FROM (VALUES
    ('TABLE ranking_barrier'),
    ($$UPDATE other SET id = 0 WHERE gpu_edit_distance(word, 'A') = 0$$),
    ($$DELETE FROM other WHERE gpu_edit_distance(word, 'A') = 0$$),
    ($$SELECT FROM other TABLESAMPLE SYSTEM (50) WHERE gpu_edit_distance(word, 'A') = 0$$)) commands (command);
RESET enable_seqscan;

DROP ROLE IF EXISTS index_reader;
CREATE ROLE index_reader;
GRANT SELECT ON other, parts TO index_reader;
CREATE POLICY odd ON other USING (id % 2 = 1);
CREATE POLICY odd ON parts USING (id % 2 = 1);
ALTER TABLE other ENABLE ROW LEVEL SECURITY;
ALTER TABLE parts ENABLE ROW LEVEL SECURITY;
SELECT ranked(format(:'nearest', 'other'), 'a policy that does not apply');
SET ROLE index_reader;
SELECT gives('ordinary', format(:'nearest', name), 'a policy on ' || name) FROM unnest('{other, parts}'::text[]) name;
RESET ROLE;
DROP OWNED BY index_reader;
DROP ROLE index_reader;

SELECT * FROM finish();
