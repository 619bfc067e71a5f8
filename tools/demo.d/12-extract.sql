\echo Replacing each number in the first lines with a #, to count the kinds of line.
SELECT count(*) AS lines, left(regexp_replace(line, '[0-9a-f]*\d[0-9a-f]*', '#', 'g'), 70) AS kind
FROM (SELECT line FROM logs LIMIT 100000) AS sample
GROUP BY 2 ORDER BY 1 DESC, 2 LIMIT 5;
