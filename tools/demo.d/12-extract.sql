\echo
\pset title 'The commonest kinds among the first 100,000 lines, with each number replaced'
SELECT count(*) AS lines, left(gpu_regex_replace(line, '[0-9a-f]*\d[0-9a-f]*', '#', 'g'), 90) AS kind
FROM (SELECT line FROM logs ORDER BY id LIMIT 100000) AS sample
GROUP BY 2 ORDER BY 1 DESC, 2 LIMIT 5;
