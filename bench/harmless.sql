-- Tables on which batching could easily do harm. :rows is 300,000 at the full size.
CREATE TABLE requests AS
SELECT id, format('job %s ended after %s ms', md5(id::text), id % 977) AS line
FROM generate_series(1, :rows) id;
CREATE INDEX ON requests (id);

-- Twins, of which one has a gpugrep index.
CREATE TABLE with_index AS TABLE requests;
CREATE TABLE without_index AS TABLE requests;
CREATE INDEX ON with_index USING gpugrep (line);

-- Half of the rules match a line, and the others none.
CREATE TABLE rules AS
SELECT id, left(md5((CASE WHEN id <= :rules / 2 THEN id ELSE -id END)::text), 9) || '.* after \d+' AS pattern
FROM generate_series(1, :rules) id;

CREATE TABLE typed AS
SELECT id, id % 2 = 0 AS is_number, CASE id % 2 WHEN 0 THEN (id % 1000)::text ELSE 'none' END AS value,
       'item' || id AS name
FROM generate_series(1, :rows * 2 / 3) id;
CREATE INDEX ON typed ((value::integer)) WHERE is_number;
CREATE INDEX ON typed (name text_pattern_ops);

CREATE TABLE toasted AS
SELECT id % 500 = 0 AS is_wanted, repeat(md5(id::text), 3000) AS body
FROM generate_series(1, :rows / 150) id;

CREATE TABLE greek AS SELECT 'λέξη αριθμός ' || id AS word FROM generate_series(1, :rows) id;

CREATE PROCEDURE create_partitions(name text, count integer, persistence text DEFAULT '')
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE %s TABLE %I (part integer, id integer, line text) PARTITION BY LIST (part)',
                   persistence, name);
    FOR part IN 0..count - 1 LOOP
        EXECUTE format('CREATE %s TABLE %I PARTITION OF %I FOR VALUES IN (%s)',
                       persistence, name || '_' || part, name, part);
    END LOOP;
END $$;

CALL create_partitions('months', 24);
INSERT INTO months SELECT id % 24, * FROM requests;
CREATE INDEX ON months (id);

CALL create_partitions('days', :days);
INSERT INTO days SELECT id % :days, id, 'entry ' || id FROM generate_series(1, 400 * :days) id;

CALL create_partitions('drafts', :drafts, 'TEMP');
INSERT INTO drafts
SELECT part, id, format('draft %s %s', id, md5(id::text))
FROM generate_series(0, :drafts - 1) part, generate_series(1, 5000) id;

VACUUM (ANALYZE) requests, with_index, without_index, rules, typed, toasted, greek, months, days, drafts;

SET plan_cache_mode = force_generic_plan;
PREPARE one_day (integer) AS SELECT count(*)::text FROM days WHERE part = $1 AND line ~ 'entry 1';
