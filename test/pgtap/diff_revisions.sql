-- Runs, patches and merges. test/bin/revisions.test has other programs judge the last two.
\ir helpers.psql
\ir diff_pairs.psql
SELECT plan(59);
CALL add_pairs(150, 20);

SELECT gpugrep_stats_reset() \gset
CREATE TABLE runs AS
SELECT id, 'word' AS unit, r.* FROM pairs, gpu_diff_runs(old, new) WITH ORDINALITY r UNION ALL
SELECT id, 'line', r.* FROM pairs, gpu_diff_runs(old, new, 'line') WITH ORDINALITY r UNION ALL
SELECT id, 'char', r.* FROM pairs, gpu_diff_runs(old, new, 'char') WITH ORDINALITY r;
SELECT is(devices_used(), current_setting('gpugrep.device'), 'runs are made on the chosen device');
SELECT ok(sum(rows) > 10 * sum(batches), 'in batches') FROM gpugrep_stats;
SELECT set_eq(
    $$SELECT id, unit, coalesce(string_agg(content, '' ORDER BY ordinality) FILTER (WHERE op <> '+'), '') AS old,
             coalesce(string_agg(content, '' ORDER BY ordinality) FILTER (WHERE op <> '-'), '')
      FROM runs GROUP BY id, unit$$,
    $$SELECT id, unit, old, new FROM pairs, unnest('{word,line,char}'::text[]) unit WHERE old || new <> ''$$,
    'runs spell both texts');
SELECT is_empty($$SELECT id FROM runs GROUP BY id, unit
                  HAVING string_agg(op, '' ORDER BY ordinality) ~ '(.)\1|\+-' OR bool_or(content = '')$$,
                'no run is empty or could join the next');
SELECT is_empty($$SELECT * FROM (SELECT *, lead(op) OVER (PARTITION BY id ORDER BY ordinality)
                                 FROM runs WHERE unit = 'word') r
                  WHERE op = '=' AND content ~ '^\s+$' AND ordinality > 1 AND lead IS NOT NULL$$,
                'white space alone parts no two changes of words');
SELECT is(ARRAY(SELECT op || content FROM gpu_diff_runs(old, new, unit, flags)), expected::text[], description)
FROM (VALUES
    ('a b c d e', 'x y c z e', 'word', '', '{"-a b","+x y","= c ",-d,+z,"= e"}', 'a kept word parts phrases'),
    ('a b', 'x y', 'char', '', '{-a,+x,"= ",-b,+y}', 'characters are not joined'),
    ('a  b c', E'a\tx\ny', 'word', 'b', E'{"=a  ","-b c","+x\ny"}', 'each side of a phrase has its own spaces'),
    (E'a b\n', E'a\n  b ', 'word', 'w', E'{"=a b\n"}', 'w makes runs of white space equal'),
    ('a b', 'ab', 'word', 'w', '{"-a b",+ab}', 'but joins no words')) t(old, new, unit, flags, expected, description);
SELECT is_empty($$SELECT id FROM pairs WHERE gpu_diff_stats(old, new, 'word', 'b')
                  <> gpu_diff_stats(regexp_replace(old, '\s+', ' ', 'g'), regexp_replace(new, '\s+', ' ', 'g'), 'word')$$,
                'b by word is as if all white space were one space');

SELECT is(gpu_diff_unified('a', 'b', 0, '', 'a/my file', E'b/my file\t2026') ~ E'^--- a/my file\t\n\\+\\+\\+ b/my file\t2026\n',
          true, 'a label with a space has a tab');

CREATE TABLE patches AS SELECT *, gpu_diff_unified(old, new, id % 4) AS patch FROM pairs;
SELECT is_empty($$SELECT id FROM patches WHERE gpu_patch(old, patch) <> new OR gpu_patch(new, patch, true) <> old$$,
                'a patch applies both ways');
SELECT is_empty($$SELECT id FROM patches WHERE old || new !~ '\r'
                  AND gpu_patch(old, U&'\FEFF' || replace(patch, E'\n', E'\r\n')) <> new$$,
                'also when it was saved on Windows');

-- In these tables, / is a newline, ^ is a CR, and H is a header.
CREATE FUNCTION spelled(text) RETURNS text LANGUAGE sql AS $$
    SELECT replace(translate(replace($1, 'H', '--- a/+++ b/'), '/^', E'\n\r'), 'NULL', '/dev/null')
$$;
SELECT is(gpu_patch(spelled(old), spelled(patch)), spelled(new), description) FROM (VALUES
    ('a', '', 'a', 'an empty patch'),
    ('a', ' ^//', 'a', 'a blank one'),
    ('a/', '@@ -1 +1 @@/-a/+b/', 'b/', 'no header'),
    ('a/b/', 'H@@ -1,2 +1,2 @@/-a/+x/ b', 'x/b/', 'no newline after a kept line'),
    ('a//', 'H@@ -1,2 +1,2 @@/-a/+x///', 'x//', 'a kept empty line without its space'),
    ('a^/', '--- a^/+++ b^/@@ -1 +1 @@^/-a^/+b^/', 'b^/', 'CRLF in the text and all through the patch'),
    ('a^/', '--- a^/+++ b^/@@ -1 +1 @@^/-a^^/+b^^/', 'b^/', 'and with each CR doubled'),
    ('a^/b/', '--- a^/+++ b^/@@ -1 +1 @@^/-a^^/+a^/', 'a/b/', 'which keeps LF and CRLF apart'),
    ('-- a/', 'H@@ -1 +1 @@/--- a/+++ b/', '++ b/', 'lines that look like a header'),
    ('a/', 'From 1 Mon/Subject: s//---/ a | 2 +-//diff --git a b/index 1..2/H@@ -1 +1 @@ f()/-a/+b/-- /2.39//', 'b/', 'a mail'),
    ('a/', 'From 1 Mon//H@@ -1 +1 @@/-a/+b//base-commit: 1/-- /2.39//', 'b/', 'one that names its base'),
    ('a/', 'diff --git a a/old mode 100644/new mode 100755/', 'a/', 'a change of mode alone'),
    ('a/', 'diff --git a b/similarity index 100%/rename from a/rename to b/', 'a/', 'or of name'),
    ('', 'diff --git a a/new file mode 100644/index 0000000..e69de29/', '', 'an empty new file'),
    ('a/', '--- a/+++ NULL/@@ -1 +0,0 @@/-a/', '', 'a deleted file')) t(old, patch, new, description);

SELECT throws_like(format('SELECT gpu_patch(%L, %L)', spelled(old), spelled(patch)), message, description) FROM (VALUES
    ('a/b/', 'H@@ -1 +1 @@/-a/+x/@@ -2 +2 @@/-c/+y/', 'hunk 2 does not match line 2 %', 'another text'),
    ('x/a/', 'H@@ -1 +1 @@/-a/+b/', 'hunk 1 does not match line 1 %', 'a hunk that would fit elsewhere'),
    ('a/', 'H@@ -5,0 +6 @@/+b/', 'hunk 1 % no such line', 'a hunk past the end'),
    ('a^/', 'H@@ -1 +1 @@/-a/+b/', 'hunk 1 % line ending%', 'another line ending'),
    ('a', 'H@@ -1 +1 @@/-a/+b/', 'hunk 1 % line ending%', 'no final newline in the text'),
    (U&'\FEFFa/', 'H@@ -1 +1 @@/-a/+b/', 'hunk 1 % byte-order mark', 'a byte-order mark in the text'),
    ('a', 'H@@ -1,0 +2 @@/+b/', 'hunk 1 % has no newline', 'a line after one with no newline'),
    ('a/b/', 'H@@ -1 +1 @@/-a/+x/\ No newline/', 'hunk 1 % has no newline', 'no newline in the middle'),
    ('a/', '--- NULL/+++ b/@@ -0,0 +1 @@/+b/', '%creates a file%', 'a new file over a text'),
    ('a/b/', '--- a/+++ NULL/@@ -1 +0,0 @@/-a/', '%deletes a file%', 'a deletion of part'),
    ('a/b^/', '--- a^/+++ b^/@@ -1 +1 @@^/-a^/+x^/', 'line 1 % both LF and CRLF', 'line endings that cannot be told'),
    ('a/', 'hello/', 'line 2 % no unified diff%', 'no patch'),
    ('a/', 'diff --git a a/index 1..2/', 'line 3 % no unified diff%', 'cut before the header'),
    ('a/', 'H', 'line 3 % before hunk 1', 'cut after the header'),
    ('a/', 'H@@ -1 +1,2 @@/-a/+b/', 'line 6 % hunk 1 is cut short', 'cut in a hunk'),
    ('a/', 'H@@ -1 +1 @@/-a/+b', 'line 5 % hunk 1 may be cut short', 'cut in an added line'),
    ('a/', 'H@@ -1 +1 @@/-a/+b/+c/', 'line 6 % past the end of hunk 1%', 'a line too many'),
    ('a/b/', 'H@@ -1 +1 @@/-a/-b/+c/', 'line 5 % more than hunk 1%', 'on one side'),
    ('a/', 'H@@ -1 +99999999999 @@/', 'line 3 % should start hunk 1%', 'a huge number'),
    ('a/b/', 'H@@ -2 +2 @@/-b/+y/@@ -1 +1 @@/-a/+x/', 'line 6 % hunk 2 before%', 'hunks out of order'),
    ('a/', 'H@@ -1 +1 @@/-a/+b/H@@ -1 +1 @@/-a/+b/', 'line 6 % second file', 'two files'),
    ('a/', 'diff --git x x/new mode 1/diff --git a a/H@@ -1 +1 @@/-a/+b/', 'line 3 % second file', 'the first with no hunk'),
    ('a/', 'Binary files a and b differ/', 'line 1 % binary file', 'a binary file')) t(old, patch, message, description);

SELECT gpugrep_stats_reset() \gset
SELECT is_empty($$SELECT id FROM pairs WHERE ARRAY[gpu_merge(old, old, new), gpu_merge(old, new, old), gpu_merge(old, new, new)]
                  <> array_fill((new, 0)::gpu_merge_result, '{3}') AND id < 40$$, 'one change is never a conflict');
SELECT is(devices_used(), current_setting('gpugrep.device'), 'a merge''s diffs are made on the chosen device');
SELECT is(gpu_merge(spelled(base), spelled(ours), spelled(theirs)),
          (spelled(replace(replace(replace(merged, '<', '<<<<<<< ours'), '=', '======='), '>', '>>>>>>> theirs')),
           conflicts)::gpu_merge_result, description)
FROM (VALUES
    ('a/b/', 'x/b/', 'a/y/', '</x/b/=/a/y/>/', 1, 'changes that touch are one conflict'),
    ('a/b/c/', 'x/b/x/', 'y/b/y/', '</x/=/y/>/b/</x/=/y/>/', 2, 'separate conflicts stay apart'),
    ('a/', 's/x/', 's/y/', '</s/x/=/s/y/>/', 1, 'each side is whole'),
    ('k^/a', 'k^/x', 'k^/y', 'k^/<^/x^/=^/y^/>^/', 1, 'markers start their own lines, and take the text''s ending'),
    ('a/', '', 'y/', '</=/y/>/', 1, 'a deletion against a change')) t(base, ours, theirs, merged, conflicts, description);

SELECT * FROM finish();
