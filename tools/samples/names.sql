-- Made-up names of people, for the benchmark. Each depends only on its number. Needs logs.sql.

CREATE FUNCTION pg_temp.syllable(n bigint, salt integer) RETURNS text LANGUAGE sql IMMUTABLE RETURN
    substr('balbercordandelfangarhanilskarlinlormarmonnorpetrasrinsansonstatorvalwen',
           1 + 3 * pg_temp.draw(n, salt, 24), 2 + pg_temp.draw(n, -salt, 2));

CREATE FUNCTION pg_temp.person(n bigint) RETURNS text LANGUAGE sql IMMUTABLE RETURN
    initcap(pg_temp.syllable(n, 1) || pg_temp.syllable(n, 2) || ' ' ||
            pg_temp.syllable(n, 3) || pg_temp.syllable(n, 4) || pg_temp.syllable(n, 5));
