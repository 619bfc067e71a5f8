-- Generated unified diffs, judged by GNU diff, patch and git apply.
\ir helpers.psql
\ir diff_pairs.psql
SELECT plan(6);
CALL add_pairs(120, 25);
CALL add_pairs(4, 1500);

SELECT gpugrep_stats_reset() \gset
CREATE TABLE cases AS
SELECT id, flags, context, (gpu_diff_stats(old, new, 'line', flags)).*, old, new,
       gpu_diff_unified(old, new, context, flags, 'file', 'file') AS patch
FROM pairs,
     LATERAL (VALUES ('', id % 5), (('{i,w,b,Z,ib}'::text[])[1 + id % 5], 3)) o(flags, context);
SELECT is(devices_used(), current_setting('gpugrep.device'), 'diffs are made on the chosen device');

CREATE TABLE verdicts (id integer, flags text, judge text, agrees boolean);
\setenv PGDATABASE :DBNAME
\copy verdicts FROM PROGRAM 'test/bin/judge-diffs test.cases'

SELECT is(array_agg(id || ' ' || flags) FILTER (WHERE NOT agrees), NULL, judge)
FROM verdicts GROUP BY judge ORDER BY judge;
SELECT results_eq(
    'SELECT judge, count(*) FROM verdicts GROUP BY judge ORDER BY lower(judge)',
    $$SELECT 'diff --minimal', count(*) FROM cases UNION ALL
      SELECT 'git apply', count(*) FROM cases WHERE flags = '' AND old <> new AND context > 0 UNION ALL
      SELECT 'patch', count(*) FROM cases WHERE flags = '' AND old <> new$$,
    'every case was judged');
SELECT is_empty($$SELECT id FROM cases WHERE (patch = '') <> (added + removed = 0)$$,
                'only equal texts have an empty diff');

SELECT * FROM finish();
