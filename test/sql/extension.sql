-- The extension in a schema of its own, under the empty search_path of a restore.
BEGIN;
CREATE SCHEMA "Text Search";
CREATE EXTENSION gpugrep SCHEMA "Text Search";
SET LOCAL search_path = '';

CREATE TABLE public.logs AS SELECT 'line ' || n AS line FROM generate_series(1, 100) n;
EXPLAIN (COSTS off) SELECT * FROM public.logs WHERE "Text Search".gpu_regex_match(line, '42');
SELECT "Text Search".gpugrep_stats_reset();
SELECT * FROM "Text Search".gpu_regex_match(NULL::public.logs, 'line', '42');
SELECT kernel, sum(rows) AS rows FROM "Text Search".gpugrep_stats WHERE rows > 0 GROUP BY kernel;
SELECT count(*) FROM "Text Search".gpugrep_devices WHERE state = 'ready' OR reason IS NOT NULL;

-- The value shape is immutable, so it can define an index or a column.
CREATE INDEX ON public.logs (line) WHERE "Text Search".gpu_regex_match(line, '0$');
ALTER TABLE public.logs
    ADD round boolean GENERATED ALWAYS AS ("Text Search".gpu_regex_match(line, '0$')) STORED;
SELECT count(*) FROM public.logs WHERE round;

-- Batching survives the functions' getting new OIDs.
SET LOCAL client_min_messages = warning;
DROP EXTENSION gpugrep CASCADE;
CREATE EXTENSION gpugrep SCHEMA public;
EXPLAIN (COSTS off) SELECT * FROM public.logs WHERE public.gpu_regex_match(line, '42');

ROLLBACK;
