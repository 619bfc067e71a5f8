-- Each document is 100 of the loaded lines. Its second version drops some and edits others.
SET client_min_messages = warning;
DROP TABLE IF EXISTS revisions CASCADE;
CREATE TABLE revisions (doc bigint, version integer, body text);
ALTER TABLE revisions ALTER body SET STORAGE EXTERNAL;
INSERT INTO revisions
SELECT (n - 1) / 100 + 1, version,
    string_agg(CASE WHEN version = 2 AND n % 41 = 1 THEN line || ' (edited)' ELSE line END || E'\n',
               '' ORDER BY n)
FROM (SELECT row_number() OVER (ORDER BY id) AS n, line FROM logs ORDER BY id LIMIT 50000) AS lines,
    generate_series(1, 2) AS version
WHERE version = 1 OR n % 97 <> 3
GROUP BY 1, 2;
CREATE VIEW pairs AS
SELECT doc, a.body AS before, b.body AS after
FROM revisions AS a JOIN revisions AS b USING (doc) WHERE b.version = a.version + 1;
ANALYZE revisions;

SELECT count(*) AS pairs FROM pairs \gset
\echo Comparing two versions each of :pairs documents made of those lines, in the table revisions.
\echo

\pset title 'The start of the first patch'
SELECT left(line, 130) AS gpu_diff_unified
FROM pairs, string_to_table(gpu_diff_unified(before, after, 1), E'\n') AS line
WHERE doc = 1 LIMIT 8;

\pset title 'The same by word'
SELECT op, old_no, new_no, left(content, 60) AS content
FROM pairs, gpu_diff(before, after, 'word')
WHERE doc = 1 AND op <> '=' AND content ~ '\S' LIMIT 4;

\pset title 'All the pairs in one backend'
SELECT method, result AS edits, ms, device
FROM (VALUES ('gpu_diff_stats', 'added + removed', ', gpu_diff_stats(before, after)'),
             ('gpu_edit_distance', 'gpu_edit_distance(before, after)', '')) AS job (method, edits, call),
    pg_temp.timed(format('SELECT sum(%s) FROM pairs%s', edits, call));
