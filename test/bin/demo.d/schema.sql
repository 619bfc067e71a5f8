SET client_min_messages = warning;

CREATE EXTENSION IF NOT EXISTS gpugrep;

CREATE TABLE IF NOT EXISTS logs (
    id bigint GENERATED ALWAYS AS IDENTITY,
    file text NOT NULL,
    line_no bigint NOT NULL,
    line text NOT NULL
);
