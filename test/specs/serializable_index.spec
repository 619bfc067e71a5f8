# Each session finds no row near a word, and then adds a row near the other's. Neither search
# fetches a row of the table, so only the lock on the index can show the conflict.

setup
{
    CREATE TABLE names (name text);
    INSERT INTO names VALUES ('something else'), ('quite different');
    CREATE INDEX names_index ON names USING gpugrep (name);
}
teardown { DROP TABLE names; }

session first
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; LOAD 'gpugrep'; SET LOCAL enable_seqscan = off; }
step look1 { SELECT name FROM names WHERE gpu_edit_distance(name, 'left') < 2; }
step locks { SELECT relation::regclass FROM pg_locks WHERE mode = 'SIReadLock' AND pid = pg_backend_pid(); }
step add1 { INSERT INTO names VALUES ('right'); }
step commit1 { COMMIT; }

session second
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; LOAD 'gpugrep'; SET LOCAL enable_seqscan = off; }
step look2 { SELECT name FROM names WHERE gpu_edit_distance(name, 'right') < 2; }
step add2 { INSERT INTO names VALUES ('left'); }
step commit2 { COMMIT; }

permutation look1 locks look2 add1 add2 commit1 commit2
