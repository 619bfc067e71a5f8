-- The array and table shapes.
BEGIN;
CREATE EXTENSION gpugrep;

SELECT * FROM gpu_regex_match(ARRAY['ant', NULL, 'bee', '', 'Asp'], '^a|^$', 'i');
SELECT * FROM gpu_regex_match('[5:7]={ant,bee,cat}'::varchar[], 't$');
SELECT (SELECT count(*) FROM gpu_regex_match('{}'::text[], '')) AS empty,
       (SELECT count(*) FROM gpu_regex_match(NULL::text[], '')) AS null_array,
       (SELECT count(*) FROM gpu_regex_match(ARRAY['a'], NULL)) AS null_pattern,
       (SELECT count(*) FROM gpu_regex_match(ARRAY['tar', 'get'], 'target')) AS across_elements;

-- Several batches: 10 + 20 + ... + 20000.
SET LOCAL gpugrep.batch_size = '64kB';
SELECT count(*), sum(ord), bool_and(value = ord::text) AS in_step
FROM gpu_regex_match(ARRAY(SELECT generate_series(1, 20000)::text), '0$');

CREATE TABLE logs (id integer, unwanted text, line varchar(40));
INSERT INTO logs VALUES (1, 'x', 'timeout'), (2, 'x', 'ok'), (3, 'x', NULL), (4, 'x', 'Timed out');
ALTER TABLE logs DROP COLUMN unwanted, ADD COLUMN host text DEFAULT 'web';
SELECT * FROM gpu_regex_match(NULL::logs, 'line', 'timed? ?out', 'i');
SELECT gpu_regex_match(NULL::logs, 'line', 'ok');
SELECT pattern, id FROM unnest(ARRAY['ok', NULL, 'out']) pattern,
                        gpu_regex_match(NULL::logs, 'line', pattern);
SELECT count(*) FROM gpu_regex_match(NULL::logs, NULL, 'ok');

CREATE VIEW shouted AS SELECT id, upper(line) AS line FROM logs;
CREATE VIEW found AS SELECT * FROM gpu_regex_match(NULL::shouted, 'line', 'OK');
TABLE found;

-- Names and patterns stay text.
CREATE SCHEMA "odd ""schema";
CREATE TABLE "odd ""schema"."t; --" ("select" integer, "Line's ""%s""" text, t text);
INSERT INTO "odd ""schema"."t; --" VALUES (1, $$it's'); --$$, 'a'), (2, 'other', 'b');
SELECT * FROM gpu_regex_match(NULL::"odd ""schema"."t; --", $$Line's "%s"$$, $$'); --$$, 'q');
SELECT "select" FROM gpu_regex_match(NULL::"odd ""schema"."t; --", 't', 'b');

-- A temporary table that hides the named one is not read in its place.
CREATE TEMP TABLE logs (id integer, line text);
INSERT INTO logs VALUES (9, 'ok');
SELECT (SELECT id FROM gpu_regex_match(NULL::public.logs, 'line', 'ok')) AS permanent,
       (SELECT id FROM gpu_regex_match(NULL::logs, 'line', 'ok')) AS temporary;

-- The column's collation decides what case folding does.
CREATE COLLATION c_utf8 (provider = libc, locale = 'C.UTF-8');
CREATE TABLE words (plain text COLLATE "C", unicode text COLLATE c_utf8);
INSERT INTO words VALUES ('Ñ', 'Ñ');
SELECT (SELECT count(*) FROM gpu_regex_match(NULL::words, 'plain', 'ñ', 'i')) AS plain,
       (SELECT count(*) FROM gpu_regex_match(NULL::words, 'unicode', 'ñ', 'i')) AS unicode;

ROLLBACK;
