-- The views of views.psql must give what they gave, before the extension is updated and after.
SELECT plan(4 + 2 * count(DISTINCT view)::integer) FROM stored.answers;
SET search_path = stored, public;

CREATE TEMP VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'gpugrep');

CREATE TEMP VIEW definitions AS
SELECT concat_ws(' ', pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
                 CASE WHEN classid = 'pg_proc'::regclass THEN pg_get_functiondef(objid) END,
                 CASE WHEN classid = 'pg_class'::regclass THEN pg_get_viewdef(objid) END,
                 (SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
                  FROM pg_type t JOIN pg_attribute ON attrelid = typrelid
                  WHERE classid = 'pg_type'::regclass AND t.oid = objid),
                 (SELECT relacl FROM pg_class WHERE classid = 'pg_class'::regclass AND oid = objid))
FROM members;

CREATE FUNCTION pg_temp.views_agree(stage text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT bag_eq(format('SELECT rows_of(%L)', view), array_agg(rows_of), view || ', ' || stage)
    FROM answers GROUP BY view
$$;

-- A restore of the release's dump has the newest version from the start.
SELECT extversion AS version FROM pg_extension WHERE extname = 'gpugrep' \gset
SELECT is(:'version' = '0.1', current_database() !~ '^restored', 'the extension starts at ' || :'version');
SELECT is_empty($$SELECT oid::regprocedure FROM members JOIN pg_proc ON classid = 'pg_proc'::regclass AND oid = objid
                  WHERE 'internal'::regtype <> ALL (proargtypes) AND current_database() !~ '^restored'
                    AND NOT EXISTS (SELECT FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid
                                    WHERE refobjid = pg_proc.oid AND ev_class::regclass::text !~ '^gpugrep')$$,
                'each of the release''s functions has a view');
SELECT pg_temp.views_agree('as it was');

SET client_min_messages = warning;
ALTER EXTENSION gpugrep UPDATE;
SELECT is(installed_version, default_version, 'it updates') FROM pg_available_extensions WHERE name = 'gpugrep';
SELECT pg_temp.views_agree('updated');

BEGIN;
CREATE TEMP TABLE updated AS TABLE definitions;
DROP EXTENSION gpugrep CASCADE;
CREATE EXTENSION gpugrep SCHEMA public;
SELECT bag_eq('TABLE updated', 'TABLE definitions', 'an updated database has the objects of a new one');
SELECT * FROM finish();
ROLLBACK;
