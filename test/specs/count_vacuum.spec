# A count is held still after it has begun to read the index, and VACUUM then makes the blocks of
# deleted rows all-visible. Rechecking the first row calls gate(), which is where the count waits.

setup
{
    CREATE FUNCTION gate(line text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
    BEGIN
        IF line = 'aa' THEN
            PERFORM pg_advisory_xact_lock_shared(1);
        END IF;
        RETURN line;
    END $$;
    CREATE TABLE logs (id integer, line text) WITH (vacuum_index_cleanup = on, vacuum_truncate = off);
    INSERT INTO logs VALUES (0, 'aa');
    INSERT INTO logs SELECT n, 'needle' FROM generate_series(1, 1000) n;
    CREATE INDEX ON logs USING gpugrep (gate(line));
    INSERT INTO logs SELECT n, 'needle' FROM generate_series(1001, 1400) n;
    CREATE VIEW matches AS SELECT count(*) FROM logs WHERE gate(line) ~ ANY (ARRAY['needle', '^(a)\1']);
}
setup { VACUUM ANALYZE logs; }
teardown { DROP TABLE logs CASCADE; DROP FUNCTION gate; }

session keeper
step close { DO $$ BEGIN PERFORM pg_advisory_lock(1); END $$; }
step open { DO $$ BEGIN PERFORM pg_advisory_unlock(1); END $$; }

session writer
step delete { DELETE FROM logs WHERE id > 500 AND id % 10 = 0; }
step insert { INSERT INTO logs SELECT n, 'needle' FROM generate_series(2001, 2007) n; }
step vacuum { VACUUM logs; }
step visible { SELECT relallvisible = relpages AS is_all_visible FROM pg_class WHERE oid = 'logs'::regclass; }
step serial { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step needles { SELECT count(*) FROM logs WHERE gate(line) ~ 'needle'; }
step remove { DELETE FROM logs WHERE ctid = '(1,1)'; }
step finish { COMMIT; }

session reader
setup { SET enable_seqscan = off; }
step plan { EXPLAIN (COSTS off) TABLE matches; }
step count { TABLE matches; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step look { SELECT count(*) FROM logs WHERE gate(line) ~ 'needle'; }
step take { DELETE FROM logs WHERE ctid = '(2,1)'; }
step commit { COMMIT; }

# 1,401 rows less 90. The second time, the GPU holds the segment and new rows take the dead ones' TIDs.
permutation plan delete close count vacuum visible open count
permutation count delete close count vacuum insert vacuum open count

# An old snapshot keeps its rows, and sees no new one.
permutation repeatable count delete insert vacuum count commit count

# Each counts the needles and deletes one. A DELETE does not touch the index, nor a count the table.
permutation serial serializable needles look remove take finish commit
