-- With old_snapshot_threshold = 0, a snapshot that is five seconds old must not read a newer page.
-- The search finds no row, so only the index can notice.
CREATE TABLE expiring WITH (vacuum_truncate = off) AS
SELECT n, 'line ' || n AS line FROM generate_series(1, 2000) n;
CREATE INDEX ON expiring USING gpugrep (line);
DELETE FROM expiring WHERE n = 77;

CREATE FUNCTION is_refused(device text) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = off AS $$
BEGIN
    PERFORM set_config('gpugrep.device', device, true);
    PERFORM FROM expiring WHERE line ~ 'e 77$';
    RETURN false;
EXCEPTION WHEN snapshot_too_old THEN
    RETURN true;
END $$;

BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM expiring \gset
\! psql -Xq -o /dev/null -c 'SELECT pg_sleep(5.5)' -c 'VACUUM (INDEX_CLEANUP on) expiring'
SELECT bool_and(is_refused(device)) FROM unnest(current_setting('gpugrep_test.devices')::text[]) device;
COMMIT;
