TRUNCATE logs RESTART IDENTITY;

INSERT INTO logs (file, line_no, line)
SELECT 'sample', n, pg_temp.log_line(n) FROM generate_series(1, :rows) AS n;
