-- One transaction. It deletes as many rows as it adds: the oldest, or some from everywhere.
\set rows random(1, 400)
\set stride random(1, 4)
\set first random(0, 1000000000)
\set fate random(1, 5)
BEGIN;
WITH gone AS (
    DELETE FROM logs WHERE id = ANY (ARRAY(
        SELECT id FROM logs WHERE id % (:stride * :stride) = 0
        ORDER BY id LIMIT :rows FOR UPDATE SKIP LOCKED))
    RETURNING 1)
INSERT INTO logs (line) SELECT new_line(:first + row_number() OVER ()) FROM gone;
UPDATE logs SET line = new_line(:first + id) WHERE id = ANY (ARRAY(
    SELECT id FROM logs WHERE id % 1009 = :first % 1009 FOR UPDATE SKIP LOCKED));
UPDATE archive SET line = new_line(:first + id) WHERE id = ANY (ARRAY(
    SELECT id FROM archive WHERE id = 12000 - :first % 3000 FOR UPDATE SKIP LOCKED));
\if :fate = 1
ROLLBACK;
\else
COMMIT;
\endif
\sleep 20 ms
