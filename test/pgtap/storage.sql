-- The node finds its column in the stored tuple by itself, whatever the layout.
\ir helpers.psql
SELECT plan(16);
CALL create_logs('logs', 600);

CREATE DOMAIN message AS varchar(500);
CREATE TABLE mixed AS
SELECT nullif(id % 2 = 0, id % 3 = 0) AS flag, nullif(id % 5, 0)::smallint AS small,
       repeat('x', nullif(id % 200, 7)) AS before, nullif(id % 7, 0)::float8 AS wide,
       source::name, ARRAY[id] AS numbers, '08:00:2b:01:02:03'::macaddr AS address,
       (repeat(' ', id % 150) || line)::message AS line, id
FROM logs;
\set query '$$SELECT * FROM mixed WHERE gpu_regex_match(line, ''^ *Accepted.*\\d$'')$$'
SELECT batched(:query, 'after NULLs, padding, and short and long headers');

ALTER TABLE mixed DROP COLUMN wide, DROP COLUMN before;
INSERT INTO mixed (id, line) SELECT -id, line FROM logs;
SELECT batched(:query, 'after dropped columns');

ALTER TABLE mixed ADD COLUMN absent text, ADD COLUMN preset text DEFAULT 'a key by default';
INSERT INTO mixed (id, absent, preset) SELECT id, line, line FROM logs;
SELECT batched($$SELECT id, gpu_regex_match(absent, 'key') FROM mixed$$, 'an added column');
SELECT batched($$SELECT * FROM mixed WHERE gpu_regex_match(preset, 'key')$$, 'one with a default');

CREATE TABLE toasted (id integer, packed text, outside text);
ALTER TABLE toasted ALTER outside SET STORAGE EXTERNAL;
INSERT INTO toasted SELECT id, value, value
FROM (SELECT id, repeat('filler ', CASE WHEN id % 20 = 0 THEN 40000 ELSE id % 4 * 600 END) || line AS value
      FROM logs WHERE id <= 60) q;
SELECT ok(bool_or(pg_column_compression(packed) IS NOT NULL AND pg_column_size(packed) < 2000)
          AND bool_or(pg_column_compression(packed) IS NOT NULL AND pg_column_size(packed) > 2100)
          AND bool_and(pg_column_compression(outside) IS NULL), 'the values are stored in every way')
FROM toasted;

CREATE FUNCTION search_toasted(description text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT batched(format(query, col), format('%s, %s', col, description))
    FROM unnest(ARRAY['packed', 'outside']) col,
         unnest(ARRAY[$q$SELECT id, md5(%1$s) FROM toasted WHERE gpu_regex_match(%1$s, 'port [24]')$q$,
                      $q$SELECT id, gpu_regex_match(%1$s, 'port (?=2)') FROM toasted
                         WHERE NOT gpu_regex_match(%1$s, 'user4')$q$]) query
$$;
SELECT search_toasted('within the batch size');
SET gpugrep.batch_size = '64kB';
SELECT search_toasted('past the batch size');
SELECT results_eq($$SELECT value FROM gpu_regex_match(ARRAY(SELECT outside FROM toasted ORDER BY id),
                                                      'port [24]')$$,
                  $$SELECT outside FROM toasted WHERE outside ~ 'port [24]' ORDER BY id$$,
                  'array elements past the batch size');

CREATE TABLE patterns AS SELECT '(?x)' || repeat(' ', 5000) || 'key' AS pattern;
SELECT batched($$SELECT id FROM logs WHERE gpu_regex_match(line, (TABLE patterns))$$,
               'a compressed pattern');

CREATE TABLE narrow AS SELECT (ARRAY['', 'a', NULL])[1 + n % 3] AS line FROM generate_series(1, 5000) n;
SELECT batched($$SELECT count(*) FROM narrow WHERE gpu_regex_match(line, '^$')$$, 'the smallest rows');

SELECT * FROM finish();
