\set fate random(1, 10)
VACUUM (INDEX_CLEANUP on) logs, archive;
\if :fate = 1
CHECKPOINT;
\endif
\sleep 100 ms
