SET client_min_messages = warning;

CREATE EXTENSION IF NOT EXISTS gpugrep;

-- The demo times table scans first, and makes the indexes afterwards.
DROP INDEX IF EXISTS logs_line_idx, proteins_seq_idx;

-- An interrupted run may have left the files that it had loaded.
DROP TABLE IF EXISTS demo_incoming;

CREATE TABLE IF NOT EXISTS logs (
    id bigint GENERATED ALWAYS AS IDENTITY,
    file text NOT NULL,
    line_no bigint NOT NULL,
    line text NOT NULL
);
