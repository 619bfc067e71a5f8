-- Patterns that need a long word, for which the CPU drops rows early, against the server's own.
\ir ../helpers.psql
\ir generator.psql
SELECT plan(1 + 17 * count(*)::integer) FROM collations;
LOAD 'gpugrep';

-- Words of every length near those that the patterns need, whole or with one stray character.
CREATE TABLE words AS
SELECT noise(below(50)) || ' ' || overlay(word PLACING stray FROM 1 + below(length) FOR length(stray))
       || pick(ARRAY['', ' ' || noise(below(50))]) AS line
FROM (SELECT length, left(repeat(letters, length), length) AS word,
             pick(ARRAY['', '', ' ', rare_character()]) AS stray
      FROM generate_series(6, 42) length, generate_series(1, 3 * :rounds),
           unnest(ARRAY['7', '09af', 'aB', 'ab-', 'kK',
                        'k' || (characters('{8490, 233}'))[1]]) letters
      OFFSET 0) parts;

CREATE FUNCTION rows_of(condition text, batching boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    found text;
BEGIN
    PERFORM set_config('gpugrep.enable_operators', batching::text, true);
    EXECUTE 'SELECT count(*) || '' '' || sum(hashtext(line)) FROM words WHERE ' || condition INTO found;
    RETURN found;
END $$;

-- A condition that finds no row gives NULL, and fails. The Kelvin sign's lower case is k.
SELECT gpugrep_stats_reset() \gset
SELECT ok(rows_of(condition, true) = rows_of(condition, false), condition)
FROM collations, unnest(ARRAY[
    $$~ '\d{8}'$$, $$~ '[0-9a-f]{32}'$$, $$~ '\m[0-9a-f]{17}\M'$$, $$~ '\w{40,}'$$, $$~ '\S{16}$'$$,
    $$~ '[[:alpha:]]{20}'$$, $$~* '(AB){9}'$$, $$~ '(ab-){5}|\d{30}'$$, $$~ '\d{33}|ab'$$,
    $$~ '\d{9}.\d{12}'$$, $$~ '(\w\w)\1{6}'$$, $$~ '(?=\w{24})[a-k]'$$, $$~ '(?!\w{24})\w{9}'$$,
    $$~ '[^[:space:]0-9]{31}'$$, $$LIKE '%09af09af09af%'$$, $$ILIKE '%ABABABABAB%'$$,
    $$ILIKE '%kkkkkkkkkk%'$$]) test,
    format('line COLLATE %I %s', name, test) condition;
SELECT matches(devices_used(), current_setting('gpugrep.device'), 'they were batched');

SELECT * FROM finish();
