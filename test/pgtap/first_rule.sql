-- gpu_regex_first, in the server's dialect, beside regexp_match.
\ir helpers.psql
SELECT plan(13);

SELECT is(gpu_regex_first('ab 12', ARRAY['x', '(\d)(\d)', 'a']), (2, '{1,2}')::gpu_regex_hit,
          'the first rule wins, not the leftmost match');
SELECT is(gpu_regex_first('ab', '[0:2]={NULL,b+,a}'), (2, '{b}')::gpu_regex_hit,
          'positions count from 1, a NULL never matches, and no groups give the whole match');
SELECT is(gpu_regex_first('AB', '{(x)?(b)}', 'i'), (1, '{NULL,B}')::gpu_regex_hit, 'an unused group');
SELECT is(gpu_regex_first('a.b', '{b.,.b}', 'q'), (2, '{.b}')::gpu_regex_hit, 'literals');
SELECT is(gpu_regex_first('a', patterns)::text, NULL, 'no match among ' || coalesce(patterns::text, 'NULL'))
FROM (VALUES ('{b}'::text[]), ('{}'), (NULL)) v (patterns);
SELECT throws_like($$SELECT gpu_regex_first('a', '{a,(}')$$, '%2, "(": invalid regular expression%');

CALL create_logs('logs', 3000);
CREATE TABLE rules AS
SELECT * FROM unnest(ARRAY['user(\d)\1 ', '^(\w+) (?=key)(.*?) ', 'dé(.*)é pour (x)?', 'port (\d*7)$', '^$']
                     || ARRAY(SELECT '(closed|waiting) for user' || i || ' ' FROM generate_series(1, 60) i))
    WITH ORDINALITY r (pattern, rule);
CREATE TABLE expected AS
SELECT DISTINCT ON (id) id, rule::integer, groups
FROM rules, LATERAL (SELECT id, regexp_match(line, pattern) AS groups FROM logs OFFSET 0) l
WHERE groups IS NOT NULL ORDER BY id, rule;

\set call 'gpu_regex_first(line, ARRAY(SELECT pattern FROM rules ORDER BY rule))'
\set in_list 'SELECT id, (' :call ').* FROM logs'
\set in_from 'SELECT id, hit.* FROM logs, ' :call ' hit'
\set in_where 'SELECT id FROM logs WHERE (' :call ').rule = 4'
\set every_row 'SELECT id, rule, groups FROM logs LEFT JOIN expected USING (id)'

SELECT gpugrep_stats_reset() \gset
SELECT bag_eq(:'in_list', :'every_row', 'in the select list');
SELECT bag_eq(:'in_from', :'every_row', 'in FROM');
SELECT bag_eq(:'in_where', 'SELECT id FROM expected WHERE rule = 4', 'in WHERE');
SELECT ok(bool_and(device = current_setting('gpugrep.device')) AND sum(rows) > 50 * sum(batches),
          'all of them are batched on the chosen device')
FROM gpugrep_stats WHERE batches > 0;

CREATE INDEX ON logs USING gpugrep (line);
SET enable_seqscan = off;
SELECT bag_eq(:'in_list', :'every_row', 'on an indexed column');

SELECT * FROM finish();
