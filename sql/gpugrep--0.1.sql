\echo Use "CREATE EXTENSION gpugrep" to load this file. \quit

CREATE FUNCTION gpugrep_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpugrep_support(internal) IS 'planner support for gpugrep''s functions';

-- Regular expressions

CREATE FUNCTION gpu_regex_match(value text, pattern text, flags text DEFAULT '')
    RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_regex_match(text, text, text) IS 'regexp_like, batched across rows';

CREATE FUNCTION gpu_regex_match(texts text[], pattern text, flags text DEFAULT '')
    RETURNS TABLE (ord bigint, value text)
    AS 'MODULE_PATHNAME', 'gpu_regex_match_array' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpu_regex_match(text[], text, text) IS 'the elements that match a regex';

CREATE FUNCTION gpu_regex_match(source anyelement, col name, pattern text, flags text DEFAULT '')
    RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'gpu_regex_match_table' LANGUAGE C STABLE;
COMMENT ON FUNCTION gpu_regex_match(anyelement, name, text, text)
    IS 'the rows of a table or view whose column matches a regex';

CREATE TYPE gpu_regex_plan AS (error text, engine text, states integer, exact boolean,
                               literals text[]);
COMMENT ON TYPE gpu_regex_plan IS 'the result of gpu_regex_explain';

CREATE FUNCTION gpu_regex_explain(pattern text, flags text DEFAULT '')
    RETURNS @extschema@.gpu_regex_plan
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpu_regex_explain(text, text) IS 'how a regex will run, or what is wrong with it';

-- Monitoring

CREATE FUNCTION gpugrep_devices()
    RETURNS TABLE (device integer, name text, state text, reason text, compute_capability text,
                   memory_bytes bigint, cached_bytes bigint, restarts integer)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 1;
COMMENT ON FUNCTION gpugrep_devices() IS 'the rows of the view gpugrep_devices';

CREATE VIEW gpugrep_devices AS SELECT * FROM @extschema@.gpugrep_devices();
COMMENT ON VIEW gpugrep_devices IS 'the GPU in use, or why there is none';

CREATE FUNCTION gpugrep_stats()
    RETURNS TABLE (kernel text, device text, batches bigint, rows bigint, bytes bigint,
                   copied_bytes bigint, rechecks bigint, fallbacks bigint,
                   total_ms double precision)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION gpugrep_stats() IS 'the rows of the view gpugrep_stats';

CREATE VIEW gpugrep_stats AS SELECT * FROM @extschema@.gpugrep_stats();
COMMENT ON VIEW gpugrep_stats IS 'work done by this connection and its parallel workers';

CREATE FUNCTION gpugrep_stats_reset() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION gpugrep_stats_reset() IS 'clears gpugrep_stats';

GRANT SELECT ON gpugrep_devices, gpugrep_stats TO PUBLIC;
