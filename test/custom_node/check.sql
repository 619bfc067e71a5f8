-- Scans below the node in wrapper.c.
\ir ../pgtap/helpers.psql
SELECT plan(4);
CALL create_logs('logs', 5000);
LOAD :'wrapper';

SELECT is(plan_of('TABLE logs') #>> '{0, Plan, Custom Plan Provider}', 'Wrapper', 'the node is in place');
SELECT batched($$SELECT * FROM logs WHERE gpu_regex_match(line, 'key')$$, 'a sequential scan is batched');
SELECT batched($$SELECT id FROM logs WHERE 9999 / (id - 900) <> 0 AND gpu_regex_match(line, 'for')$$,
               'and does not fail on a row that the node never asks for');

CREATE INDEX ON logs (id);
SET enable_sort = off;
SELECT unbatched($$SELECT * FROM logs WHERE gpu_regex_match(line, 'key') ORDER BY id$$,
                 'no node comes between it and its child');

SELECT * FROM finish();
