-- Generated diffs and edit distances, in every unit and with every flag, against plain tables.
\ir ../helpers.psql
\ir ../diff_pairs.psql
SELECT plan(10);
CALL add_pairs(60, 8);

CREATE FUNCTION tokens(value text, unit text) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(SELECT m[1] FROM regexp_matches(value, CASE unit
        WHEN 'line' THEN '[^\n]*\n|[^\n]+'
        WHEN 'word' THEN '[ \t-\r]+|[^ \t-\r]+'
        ELSE '.' END, 'g') m)
$$;

CREATE FUNCTION keys(tokens text[], flags text) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(
        SELECT CASE WHEN flags ~ 'w' THEN regexp_replace(t, '[ \t-\r]', '', 'g')
                    WHEN flags ~ 'b' THEN rtrim(regexp_replace(t, '[ \t-\r]+', ' ', 'g'))
                    WHEN flags ~ 'Z' THEN regexp_replace(t, '[ \t-\r]+$', '')
                    ELSE t END
        FROM unnest(tokens) token,
             LATERAL (SELECT CASE WHEN flags ~ 'i' THEN lower(token COLLATE "C") ELSE token END) f(t))
$$;

CREATE FUNCTION plain_distance(a text[], b text[], replacing integer) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    above integer[];
    cells integer[] := ARRAY(SELECT generate_series(0, cardinality(b)));
BEGIN
    FOR i IN 1 .. cardinality(a) LOOP
        above := cells;
        cells[1] := i;
        FOR j IN 1 .. cardinality(b) LOOP
            cells[j + 1] := least(cells[j] + 1, above[j + 1] + 1,
                                  above[j] + (a[i] <> b[j])::integer * replacing);
        END LOOP;
    END LOOP;
    RETURN cells[cardinality(cells)];
END $$;

CREATE TABLE cases AS
SELECT id, old, new, unit, flags, old_tokens, new_tokens, old_keys, new_keys,
       plain_distance(old_keys, new_keys, 2) AS distance
FROM pairs,
     (VALUES ('line', ''), ('line', 'i'), ('line', 'w'), ('line', 'b'), ('line', 'Z'),
             ('line', 'Zib'), ('word', ''), ('word', 'i'), ('char', ''), ('char', 'i')) o(unit, flags),
     tokens(old, unit) old_tokens, tokens(new, unit) new_tokens,
     keys(old_tokens, flags) old_keys, keys(new_tokens, flags) new_keys;

SELECT gpugrep_stats_reset() \gset
CREATE TABLE edits AS
SELECT c.*, d.* FROM cases c,
     gpu_diff(old, new, unit, flags) WITH ORDINALITY d(op, old_no, new_no, content, ending, place);
CREATE TABLE scripts AS
SELECT id, unit, flags, count(*) FILTER (WHERE op = '+') AS added,
       count(*) FILTER (WHERE op = '-') AS removed, string_agg(op, '' ORDER BY place) AS ops,
       array_agg(old_no ORDER BY place) FILTER (WHERE op <> '+') AS old_numbers,
       array_agg(new_no ORDER BY place) FILTER (WHERE op <> '-') AS new_numbers
FROM edits GROUP BY id, unit, flags;

SELECT is_empty($$
    SELECT id, unit, flags FROM cases LEFT JOIN scripts USING (id, unit, flags)
    WHERE coalesce(old_numbers, '{}') <> ARRAY(SELECT generate_series(1, cardinality(old_tokens)))
       OR coalesce(new_numbers, '{}') <> ARRAY(SELECT generate_series(1, cardinality(new_tokens)))$$,
    'a script has every token of both texts, in order');
SELECT is_empty($$
    SELECT id, unit, flags FROM edits
    WHERE content || ending IS DISTINCT FROM coalesce(old_tokens[old_no], new_tokens[new_no])
       OR (old_no IS NULL) <> (op = '+') OR (new_no IS NULL) <> (op = '-')
       OR ending <> CASE unit WHEN 'line' THEN substring(content || ending, '(?:\r?\n)?$') ELSE '' END$$,
    'each row shows its token');
SELECT is_empty($$SELECT id, unit, flags FROM edits WHERE old_keys[old_no] <> new_keys[new_no]$$,
                'kept tokens are equal');
SELECT is_empty($$
    SELECT id, unit, flags FROM cases JOIN scripts USING (id, unit, flags)
    WHERE added + removed <> distance OR ops LIKE '%+-%'$$,
    'scripts are shortest, and remove before they add');
SELECT is_empty($$
    SELECT id, unit, flags FROM cases LEFT JOIN scripts USING (id, unit, flags)
    WHERE gpu_diff_stats(old, new, unit, flags)::text
          <> (coalesce(added, 0), coalesce(removed, 0))::text$$,
    'gpu_diff_stats counts the same');
SELECT bag_eq($$SELECT d.* FROM gpu_diff(ARRAY(SELECT old FROM pairs ORDER BY id),
                                         ARRAY(SELECT new FROM pairs ORDER BY id), 'word', 'i') d$$,
              $$SELECT id, op, old_no, new_no, content, ending FROM edits
                WHERE (unit, flags) = ('word', 'i')$$, 'the array shape agrees');
SELECT bag_eq($$SELECT (item).id, op, old_no, new_no, content, ending
                FROM gpu_diff(NULL::pairs, 'old', 'new', 'char')$$,
              $$SELECT id, op, old_no, new_no, content, ending FROM edits
                WHERE (unit, flags) = ('char', '')$$, 'the table shape agrees');

CREATE TABLE distances AS
SELECT id, old, new, plain_distance(tokens(old, 'char'), tokens(new, 'char'), 1) AS distance
FROM pairs;
SELECT is_empty($$SELECT id FROM distances WHERE gpu_edit_distance(old, new) <> distance$$,
                'edit distances');
SELECT is_empty($$SELECT id FROM distances, generate_series(0, 12, 4) most
                  WHERE gpu_edit_distance(new, old, most) <> least(distance, most + 1)$$,
                'edit distances with a maximum');
SELECT is(devices_used(), current_setting('gpugrep.device'), 'all on the chosen device');

SELECT * FROM finish();
