-- Each rule is one of the commonest shapes of the loaded lines, where a word with a digit varies.
SET client_min_messages = warning;
DROP TABLE IF EXISTS rules CASCADE;
CREATE TABLE rules AS
SELECT row_number() OVER (ORDER BY count(*) DESC, pattern)::integer AS id, pattern
FROM (SELECT left(line, 300) AS line FROM logs ORDER BY id LIMIT 5000) AS first_lines,
    regexp_replace(line, '[][\\.^$|()*+?{}]', '\\\&', 'g') AS escaped,
    regexp_replace(escaped, '\S*\d\S*( \S*\d\S*)*', '.*', 'g') AS pattern
WHERE pattern ~ '[[:alpha:]]{4}'
GROUP BY pattern ORDER BY 1 LIMIT 500;
ANALYZE rules;

SELECT count(*) AS rules FROM rules \gset
\echo Classifying those lines by :rules patterns made from the first of them, in the table rules.
\echo

\pset title 'The commonest rules'
SELECT id, lines, left(pattern, 100) AS pattern
FROM (SELECT (gpu_regex_which(line, ARRAY(SELECT pattern FROM rules ORDER BY id)))[1] AS id,
             count(*) AS lines
      FROM logs GROUP BY 1) AS classes
    LEFT JOIN rules USING (id)
ORDER BY lines DESC, id LIMIT 5;

\pset title 'Every pair of a line and a rule, in one backend'
SELECT method, result AS matches, ms, device
FROM (VALUES ('gpu_regex_which',
              'SELECT sum(cardinality(gpu_regex_which(line, ARRAY(SELECT pattern FROM rules)))) FROM logs'),
             ('join', 'SELECT count(*) FROM logs JOIN rules ON gpu_regex_match(line, pattern)'))
        AS job (method, query),
    pg_temp.timed(query);

\set pattern ''
\getenv pattern PATTERN
\pset title 'gpu_grep inside one value, made of the first 1000 lines'
SELECT line_no, matched, left(line, 100) AS line
FROM gpu_grep((SELECT string_agg(line, E'\n' ORDER BY id) FROM logs WHERE id <= 1000),
              coalesce(nullif(:'pattern', ''), '(?i)fail|error'), context => 1)
LIMIT 6;
