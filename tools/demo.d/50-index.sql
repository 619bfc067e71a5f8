\set pattern ''
\getenv pattern PATTERN
SELECT coalesce(nullif(:'pattern', ''), '(?i)failed password for \w+|timed? ?out|refused|error')
    AS pattern, clock_timestamp() AS started \gset
SELECT format('SELECT count(*) FROM logs WHERE line ~ %L', :'pattern') AS search \gset

CREATE INDEX logs_line_idx ON logs USING gpugrep (line);

\pset title 'CREATE INDEX ON logs USING gpugrep (line)'
SELECT round(1000 * extract(epoch FROM clock_timestamp() - :'started'), 1) AS ms,
    pg_size_pretty(pg_relation_size('logs_line_idx')) AS size,
    pg_size_pretty(gpugrep_prewarm('logs_line_idx')) AS on_the_gpu;

SET enable_seqscan = off;
\pset title 'count(*) with ~ through the index'
SELECT result AS matches, ms, device FROM pg_temp.timed(:'search');
