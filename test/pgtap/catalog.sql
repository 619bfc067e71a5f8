-- What must hold for every object of the extension, present or future.
\ir helpers.psql
SELECT plan(3);

-- Array types, and the row types of views, are PostgreSQL's by-products.
CREATE VIEW members AS
SELECT classid::regclass AS catalog, objid AS oid, pg_describe_object(classid, objid, 0) AS name
FROM pg_depend d
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'gpugrep')
  AND NOT EXISTS (SELECT FROM pg_depend
                  WHERE (classid, objid, deptype) = (d.classid, d.objid, 'i'));

SELECT set_has('SELECT catalog::text FROM members', $$VALUES ('pg_proc'), ('pg_type'), ('pg_class')$$,
               'the members include functions, types and views');
SELECT is_empty($$SELECT name FROM members WHERE obj_description(oid, catalog::name) IS NULL$$,
                'every member has a comment');
SELECT is_empty($$SELECT name FROM members JOIN pg_proc USING (oid) WHERE proleakproof OR prosecdef$$,
                'no function is leakproof or runs as its owner');

SELECT * FROM finish();
