TRUNCATE logs RESTART IDENTITY;

INSERT INTO logs (file, line_no, line) SELECT file, line_no, line FROM demo_incoming;
DROP TABLE demo_incoming;
