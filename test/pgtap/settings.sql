-- An ordinary user cannot change the settings that affect other connections.

-- Until the library is loaded, the server takes any value for a name with a dot in it.
CREATE ROLE regress_user;
SET SESSION AUTHORIZATION regress_user;
SET gpugrep.gpu = 7;
SET gpugrep.pinned_memory = 7777;
SET gpugrep.hang_timeout = 7777;
SET client_min_messages = error;
SELECT gpu_regex_match('a', 'a') \gset
RESET SESSION AUTHORIZATION;

\ir helpers.psql
SELECT plan(23);
SELECT set_eq($$SELECT name FROM pg_settings WHERE name LIKE 'gpugrep.%' AND context <> 'sighup'$$,
              ARRAY['gpugrep.device', 'gpugrep.enable_batching', 'gpugrep.enable_operators',
                    'gpugrep.batch_size', 'gpugrep.max_cells', 'gpugrep.round_trip_time'],
              'all other settings are left to the configuration file');

CREATE TABLE server_wide AS
SELECT name, source, max_val AS other FROM pg_settings WHERE name LIKE 'gpugrep.%' AND context = 'sighup';
SELECT is(source, 'default', name || ' is not taken from before loading') FROM server_wide;

GRANT SELECT ON server_wide TO PUBLIC;
SET SESSION AUTHORIZATION regress_user;

SELECT throws_ok(format(command, name, other), '55P02', NULL, format(command, name, other))
FROM server_wide, unnest(ARRAY['SET %s = %s', 'SET LOCAL %s = %s', 'SELECT set_config(%L, %L, false)',
                               'ALTER ROLE CURRENT_USER SET %s = %s']) command;
SELECT lives_ok($$SET LOCAL gpugrep.batch_size = '256MB'$$, 'a user may ask for larger batches');
SELECT throws_ok($$SET gpugrep.batch_size = '257MB'$$, '22023', NULL, 'up to a limit');

RESET SESSION AUTHORIZATION;
DROP ROLE regress_user;
SELECT * FROM finish();
