-- Damaged pages and unknown versions. Moving an index to another tablespace gives it a file that
-- is in no buffer, so what is written to that file is what the server reads.
\ir helpers.psql
\ir index.psql
SELECT plan(25);

SET allow_in_place_tablespaces = on;
CREATE TABLESPACE elsewhere LOCATION '';
CREATE TABLE logs AS
SELECT id, wide_line(id) AS line FROM generate_series(1, 300) id;
SET enable_seqscan = off;

-- The index must notice without the server's data checksums.
SET ignore_checksum_failure = on;
SET client_min_messages = error;

CREATE INDEX other ON logs USING gpugrep ((line || line));
ALTER INDEX other SET TABLESPACE elsewhere;
CREATE TABLE other_page AS SELECT pg_read_binary_file(pg_relation_filepath('other'), 3 * 8192, 8192);
CREATE TABLE other_directory AS SELECT pg_read_binary_file(pg_relation_filepath('other'), 2 * 8192, 8192);

CREATE FUNCTION flip(file bytea, place integer) RETURNS bytea LANGUAGE sql AS $$
    SELECT set_byte(file, place, get_byte(file, place) # 2)
$$;

-- Makes a new index, and replaces its file with an expression of `file`.
CREATE PROCEDURE damage(expression text) LANGUAGE plpgsql AS $$
DECLARE
    contents bytea;
    object oid;
BEGIN
    DROP INDEX IF EXISTS broken;
    CREATE INDEX broken ON logs USING gpugrep (line);
    ALTER INDEX broken SET TABLESPACE elsewhere;
    EXECUTE format('SELECT %s FROM pg_read_binary_file(pg_relation_filepath(''broken'')) file',
                   expression) INTO contents;
    object := lo_from_bytea(0, contents);
    PERFORM lo_export(object, pg_relation_filepath('broken')), lo_unlink(object);
END $$;

CREATE FUNCTION error_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE statement;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(' ', SQLSTATE, SQLERRM, hint);
END $$;

CREATE FUNCTION refused(description text, expression text, message text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    CALL damage(expression);
    RETURN matches(error_of($q$SELECT count(*) FROM logs WHERE line ~ '7$'$q$),
                   message || '.* needs REINDEX', description);
END $$;

SELECT refused(description, expression, message) FROM (VALUES
    ('the magic number', 'flip(file, 32)', '^XX002 .* block 0'),
    ('the number of blocks', 'flip(file, 40)', '^XX002 .* block 0'),
    ('a segment''s count of rows', 'flip(file, 8192 + 44)', '^XX002 .* block 1'),
    ('a segment''s blocks of the table', 'flip(file, 8192 + 1072)', '^XX002 .* block 1'),
    ('the directory''s id for it', 'flip(file, 2 * 8192 + 32)', '^XX002 .* block 2'),
    ('and its mark for dead rows', 'flip(file, 2 * 8192 + 56)', '^XX002 .* block 2'),
    ('a directory of zeros', $$overlay(file PLACING decode(repeat('00', 8192), 'hex') FROM 2 * 8192 + 1)$$,
     '^XX002 .* block 2'),
    ('another index''s directory', 'overlay(file PLACING (TABLE other_directory) FROM 2 * 8192 + 1)',
     '^XX002 .* block 2'),
    ('a TID', 'flip(file, 3 * 8192 + 36)', '^XX002 .* block 3'),
    ('a row''s start', 'flip(file, 3 * 8192 + 38)', '^XX002 .* block 3'),
    ('a byte of text', 'flip(file, 4 * 8192 - 1)', '^XX002 .* block 3'),
    ('a page of zeros', $$overlay(file PLACING decode(repeat('00', 8192), 'hex') FROM 3 * 8192 + 1)$$,
     '^XX002 .* block 3'),
    ('a page of noise', $$overlay(file PLACING decode(repeat('a7', 8192), 'hex') FROM 3 * 8192 + 1)$$,
     '^XX001 '),
    ('a page in the wrong place', 'overlay(file PLACING substr(file, 4 * 8192 + 1, 8192) FROM 3 * 8192 + 1)',
     '^XX00[12] '),
    ('a sound page with other rows', 'overlay(file PLACING (TABLE other_page) FROM 3 * 8192 + 1)',
     '^XX002 .* block 3'),
    ('a file that is cut short', 'substr(file, 1, 4 * 8192)', '^XX001 '),
    ('an unknown version', 'flip(file, 36)', '^0A000 .* unknown format version')
) cases (description, expression, message);

SELECT matches(error_of($$INSERT INTO logs VALUES (0, '')$$), 'unknown format version .* REINDEX',
               'which refuses an insert too');
REINDEX INDEX broken;
SELECT indexed($$SELECT id FROM logs WHERE line ~ '7$'$$, 'REINDEX repairs it');

-- Its one item is the first of block 3.
TRUNCATE logs;
INSERT INTO logs VALUES (1, NULL);
\set nulls_first '$$SELECT id FROM logs ORDER BY gpu_sw_score(line, ''A'') DESC LIMIT 1$$'
CALL damage('file');
SELECT results_eq(:nulls_first, '{1}'::integer[], 'a NULL has an item');
CALL damage('flip(file, 3 * 8192 + 36)');
SELECT matches(error_of(:nulls_first), '^XX002 .* block 3', 'whose damage is noticed');

-- The first segment's summary is blocks 233 to 256, and this search needs only block 248.
TRUNCATE logs;
INSERT INTO logs VALUES (1, 'Request 42'), (2, repeat('.', 1900000));
SET gpugrep.device = cpu;
\set needle '$$SELECT id FROM logs WHERE line ~ ''Request 42''$$'
CREATE FUNCTION summary_refused(description text, expression text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL damage(expression);
    RETURN matches(error_of($q$SELECT id FROM logs WHERE line ~ 'Request 42'$q$),
                   '^XX002 .* block 248 and needs REINDEX', description);
END $$;

SELECT summary_refused(description, expression) FROM (VALUES
    ('a summary''s id', 'flip(file, 248 * 8192 + 32)'),
    ('its bits', 'flip(file, 248 * 8192 + 5000)'),
    ('a summary of zeros', $$overlay(file PLACING decode(repeat('00', 8192), 'hex') FROM 248 * 8192 + 1)$$)
) cases (description, expression);

REINDEX INDEX broken;
SELECT results_eq(:needle, '{1}'::integer[], 'REINDEX repairs a summary');

DROP TABLE logs;
DROP TABLESPACE elsewhere;
SELECT * FROM finish();
