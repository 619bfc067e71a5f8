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

-- The plan's line that names one of the demo's indexes.
CREATE FUNCTION pg_temp.scan_in(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (COSTS off) ' || query LOOP
        IF line LIKE '%\_idx%' THEN
            RETURN ltrim(line, ' ->');
        END IF;
    END LOOP;
    RETURN 'a table scan';
END $$;

-- The planner would often prefer to scan tables as small as these.
SET enable_seqscan = off;
SET gpugrep.enable_operators = on;

\pset title 'count(*) through the index'
SELECT method, result AS matches, ms, device, pg_temp.scan_in(query) AS plan
FROM (VALUES ('~', :'search'),
             ('~ ANY of the rules',
              'SELECT count(*) FROM logs WHERE line ~ ANY (ARRAY(SELECT pattern FROM rules))'))
        AS job (method, query),
    pg_temp.timed(query);

\i tools/samples/sequences.sql
CREATE INDEX proteins_seq_idx ON proteins USING gpugrep (seq);
SELECT gpugrep_prewarm('proteins_seq_idx'),
    format('SELECT id, gpu_sw_score(seq, %L, ''BLOSUM62'') AS score FROM proteins
            ORDER BY score DESC LIMIT 3', pg_temp.protein(0, 120)) AS best \gset

\pset title 'The best three proteins, through an index on seq'
:best;

\pset title 'Finding them in one backend'
SELECT ms, device, pg_temp.scan_in(:'best') AS plan FROM pg_temp.timed(:'best');
