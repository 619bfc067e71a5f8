\i tools/samples/sequences.sql

-- Made-up proteins, three of which hide a damaged piece of the query.
SELECT pg_temp.protein(0, 120) AS query \gset
SET client_min_messages = warning;
CREATE TABLE IF NOT EXISTS proteins AS
SELECT n AS id, pg_temp.protein(n) || CASE n
    WHEN 1207 THEN translate(overlay(substr(:'query', 21, 70) PLACING '' FROM 30 FOR 3), 'IDS', 'VEP')
    WHEN 2718 THEN translate(substr(:'query', 60, 45), 'LKA', 'MRG')
    WHEN 4096 THEN substr(:'query', 5, 20)
    ELSE '' END AS seq
FROM generate_series(1, 5000) AS n;

SELECT count(*) AS proteins, sum(length(seq)) * length(:'query') AS cells FROM proteins \gset
\echo Aligning :proteins made-up proteins with: :query
\echo

\pset title 'The best local alignments, with BLOSUM62'
SELECT id, length(seq), gpu_sw_score(seq, :'query', 'BLOSUM62') AS score
FROM proteins ORDER BY score DESC, id LIMIT 5;

\pset title 'The first of them'
SELECT label, line
FROM (SELECT seq FROM proteins ORDER BY gpu_sw_score(seq, :'query', 'BLOSUM62') DESC LIMIT 1) AS best,
    gpu_sw_align(seq, :'query', 'BLOSUM62'),
    LATERAL (VALUES (format('protein %s-%s', seq_start, seq_end), seq_aligned),
                    ('', midline),
                    (format('query %s-%s', query_start, query_end), query_aligned)) AS lines (label, line);

\pset title 'Scoring them all in one backend'
SELECT :cells AS cells, ms, round(:cells / ms / 1e6, 1) AS "billion cells a second", device
FROM pg_temp.timed(format('SELECT max(gpu_sw_score(seq, %L, ''BLOSUM62'')) FROM proteins', :'query'));
