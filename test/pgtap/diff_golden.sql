-- Which of the equally short scripts is given. The functions are immutable, so indexes and stored
-- columns rely on this never changing.
\ir helpers.psql
SELECT plan(17);

-- Each token behind its sign.
CREATE FUNCTION script(old text, new text, unit text, flags text DEFAULT '') RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg(replace(op, '=', '') || content, '|' ORDER BY ordinality)
    FROM gpu_diff(old, new, unit, flags) WITH ORDINALITY
$$;

SELECT is(script(replace(old, '|', E'\n'), replace(new, '|', E'\n'), 'line'), expected, what)
FROM (VALUES
    ('a function is added whole', 'f {|}||h {|}|', 'f {|}||g {|}||h {|}|',
     'f {|}||+g {|+}|+|h {|}'),
    ('even if it starts like the next', '/*|f|*/|f||/*|h|*/|h|', '/*|f|*/|f||/*|g|*/|g||/*|h|*/|h|',
     '/*|f|*/|f||+/*|+g|+*/|+g|+|/*|h|*/|h'),
    ('or is the first', '/*|g|*/|', '/*|f|*/||/*|g|*/|', '+/*|+f|+*/|+|/*|g|*/'),
    ('an entry is removed whole', 'x|- a|  b|  1|- a|  b|  2|y|', 'x|- a|  b|  2|y|',
     'x|-- a|-  b|-  1|- a|  b|  2|y'),
    ('changes join their neighbours', 'a|x|b|b|c|', 'a|b|c|', 'a|-x|-b|b|c'),
    ('and face those on the other side', 'a|b|b|c|', 'a|x|b|c|', 'a|-b|+x|b|c'),
    ('otherwise they go last', 'a|b|c|', 'a|b|b|c|', 'a|b|+b|c'),
    ('of two swapped lines the first moves', 'a|b|', 'b|a|', '-a|b|+a')
) v(what, old, new, expected);

SELECT is(script('the cat sat', 'the black cat sat', 'word'), 'the| |+black|+ |cat| |sat',
          'a word brings the space after it');
SELECT is(script('to be', 'to bat be', 'char'), 't|o| |+b|+a|+t|+ |b|e',
          'characters are added from the start of a word');
SELECT is(script(E'A  b\r\n', 'a b', 'line', 'ib'), 'A  b', 'a kept row shows the old token');

-- These digests were taken from the first release. The other tests show that its scripts are right.
CREATE FUNCTION made_up(seed integer, lines integer, kinds integer, change_every integer)
RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(('x' || left(md5(n || ' ' || salt), 7))::bit(28)::integer % kinds || E'\n',
                      '' ORDER BY n)
    FROM generate_series(1, lines) n,
         LATERAL (SELECT CASE WHEN n % change_every = 0 THEN seed ELSE 0 END) s(salt)
$$;

SELECT gpugrep_stats_reset() \gset
SELECT is(md5(gpu_diff_unified(made_up(1, old_lines, kinds, change_every),
                               made_up(2, new_lines, kinds, change_every))), expected, what)
FROM (VALUES
    ('a small search', 200, 180, 3, 2, 'faeb055981fc2ccc225dba9588094b3c'),
    ('a large search', 20000, 20010, 2, 100, '975d786c3fc299c8a23435adf6e184cb'),
    ('sweeps in a band', 6000, 6000, 5, 15, '33c60023b4b90b15239c6db8be91921e'),
    ('sweeps of unrelated texts', 2500, 3000, 50, 1, '6eb3f76d02023790f717ec48a82268db'),
    ('tokens that are set aside', 3000, 1000, 2000, 1, 'cb52e03daa6dd7e5264e0c1353c35423')
) v(what, old_lines, new_lines, kinds, change_every, expected);
SELECT is(devices_used(), current_setting('gpugrep.device'), 'all on the chosen device');

SELECT * FROM finish();
