-- Made-up sequences for the demo and the benchmark. Each depends only on its number.

-- Letters drawn from an alphabet of at most 64, in which a common letter is repeated.
CREATE FUNCTION pg_temp.letters(n bigint, length integer, alphabet text) RETURNS text
LANGUAGE sql STABLE RETURN (
    SELECT translate(left(string_agg(left(encode(sha256((n || ' ' || part)::bytea), 'base64'), 42), ''
                                     ORDER BY part), length),
                     'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/',
                     repeat(alphabet, 64))
    FROM generate_series(0, length / 42) AS part);

CREATE FUNCTION pg_temp.protein(n bigint, length integer) RETURNS text LANGUAGE sql STABLE RETURN
    pg_temp.letters(n, length, 'AAAAARRRRNNNDDDCQQQEEEEGGGGHIIIILLLLLLKKKKMFFPPPSSSSSTTTWYYVVVVA');

-- Most have a few hundred residues, and a few have thousands.
CREATE FUNCTION pg_temp.protein(n bigint) RETURNS text LANGUAGE sql STABLE RETURN
    pg_temp.protein(n, 40 + (-400 * ln(((hashint8(n) & 65535) + 1) / 65536.0))::integer);
