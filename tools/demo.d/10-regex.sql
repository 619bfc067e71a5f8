\set pattern ''
\getenv pattern PATTERN
SELECT coalesce(nullif(:'pattern', ''), '(?i)failed password for \w+|timed? ?out|refused|error')
    AS pattern \gset
SELECT count(*) AS lines, pg_size_pretty(coalesce(sum(octet_length(line)), 0)) AS size,
    format('gpu_regex_match(line, %L)', :'pattern') AS ours,
    format('line ~ %L', :'pattern') AS stock
FROM logs \gset

\echo
\echo Searching :lines lines (:size) for: :pattern
\echo

\pset title 'The first matches'
SELECT file, line_no, left(line, 110) AS line FROM logs
WHERE gpu_regex_match(line, :'pattern') ORDER BY id LIMIT 5;

\pset title 'count(*) in one backend'
SELECT method, result AS matches, ms, device
FROM (VALUES ('gpu_regex_match', :'ours'), ('~', :'stock')) AS search (method, condition),
    pg_temp.timed('SELECT count(*) FROM logs WHERE ' || condition);
