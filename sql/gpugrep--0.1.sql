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

CREATE FUNCTION gpu_regex_which(value text, patterns text[], flags text DEFAULT '')
    RETURNS integer[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_regex_which(text, text[], text)
    IS 'the positions of the regexes that match, batched across rows';

CREATE FUNCTION gpu_grep(document text, pattern text, flags text DEFAULT '',
                         invert boolean DEFAULT false, context integer DEFAULT 0)
    RETURNS TABLE (line_no bigint, line text, matched boolean)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION gpu_grep(text, text, text, boolean, integer)
    IS 'the lines of one value that match a regex';

CREATE TYPE gpu_regex_plan AS (error text, engine text, states integer, exact boolean,
                               literals text[]);
COMMENT ON TYPE gpu_regex_plan IS 'the result of gpu_regex_explain';

CREATE FUNCTION gpu_regex_explain(pattern text, flags text DEFAULT '')
    RETURNS @extschema@.gpu_regex_plan
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpu_regex_explain(text, text) IS 'how a regex will run, or what is wrong with it';

-- Local alignment. These are not STRICT, since matrix and gap_open may be NULL.

CREATE FUNCTION gpu_sw_score(seq text, query text,
        matrix text DEFAULT NULL, gap_open integer DEFAULT NULL, gap_extend integer DEFAULT 1,
        match integer DEFAULT 2, mismatch integer DEFAULT -1)
    RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_sw_score(text, text, text, integer, integer, integer, integer)
    IS 'the Smith-Waterman score, batched across rows';

CREATE FUNCTION gpu_sw_score(seqs text[], query text,
        matrix text DEFAULT NULL, gap_open integer DEFAULT NULL, gap_extend integer DEFAULT 1,
        match integer DEFAULT 2, mismatch integer DEFAULT -1)
    RETURNS TABLE (ord bigint, score integer)
    AS 'MODULE_PATHNAME', 'gpu_sw_score_array' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu_sw_score(text[], text, text, integer, integer, integer, integer)
    IS 'the Smith-Waterman score of each element';

CREATE FUNCTION gpu_sw_score(source anyelement, col name, query text,
        matrix text DEFAULT NULL, gap_open integer DEFAULT NULL, gap_extend integer DEFAULT 1,
        match integer DEFAULT 2, mismatch integer DEFAULT -1)
    RETURNS TABLE (item anyelement, score integer)
    AS 'MODULE_PATHNAME', 'gpu_sw_score_table' LANGUAGE C STABLE;
COMMENT ON FUNCTION gpu_sw_score(anyelement, name, text, text, integer, integer, integer, integer)
    IS 'the rows of a table or view, each with the Smith-Waterman score of its column';

CREATE TYPE gpu_alignment AS (score integer, seq_start integer, seq_end integer,
                              query_start integer, query_end integer, cigar text,
                              seq_aligned text, midline text, query_aligned text);
COMMENT ON TYPE gpu_alignment IS 'the result of gpu_sw_align';

CREATE FUNCTION gpu_sw_align(seq text, query text,
        matrix text DEFAULT NULL, gap_open integer DEFAULT NULL, gap_extend integer DEFAULT 1,
        match integer DEFAULT 2, mismatch integer DEFAULT -1)
    RETURNS @extschema@.gpu_alignment
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_sw_align(text, text, text, integer, integer, integer, integer)
    IS 'the best local alignment of two texts';

-- Diff

CREATE FUNCTION gpu_diff(old_text text, new_text text, unit text DEFAULT 'line',
                         flags text DEFAULT '')
    RETURNS TABLE (op text, old_no integer, new_no integer, content text, ending text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 100
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_diff(text, text, text, text)
    IS 'a shortest edit script, with a row for each line, word or character';

CREATE FUNCTION gpu_diff(old_texts text[], new_texts text[], unit text DEFAULT 'line',
                         flags text DEFAULT '')
    RETURNS TABLE (ord bigint, op text, old_no integer, new_no integer, content text, ending text)
    AS 'MODULE_PATHNAME', 'gpu_diff_array' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpu_diff(text[], text[], text, text)
    IS 'a shortest edit script for each pair of elements';

CREATE FUNCTION gpu_diff(source anyelement, old_col name, new_col name, unit text DEFAULT 'line',
                         flags text DEFAULT '')
    RETURNS TABLE (item anyelement, op text, old_no integer, new_no integer, content text,
                   ending text)
    AS 'MODULE_PATHNAME', 'gpu_diff_table' LANGUAGE C STABLE;
COMMENT ON FUNCTION gpu_diff(anyelement, name, name, text, text)
    IS 'a shortest edit script between two columns, for each row of a table or view';

CREATE TYPE gpu_diff_counts AS (added integer, removed integer);
COMMENT ON TYPE gpu_diff_counts IS 'the result of gpu_diff_stats';

CREATE FUNCTION gpu_diff_stats(old_text text, new_text text, unit text DEFAULT 'line',
                               flags text DEFAULT '')
    RETURNS @extschema@.gpu_diff_counts
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_diff_stats(text, text, text, text)
    IS 'how many tokens a shortest edit script adds and removes';

CREATE FUNCTION gpu_diff_unified(old_text text, new_text text, context integer DEFAULT 3,
                                 flags text DEFAULT '', old_label text DEFAULT 'old',
                                 new_label text DEFAULT 'new')
    RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_diff_unified(text, text, integer, text, text, text)
    IS 'a shortest diff of lines, in the unified format';

CREATE FUNCTION gpu_edit_distance(a text, b text) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_edit_distance(text, text) IS 'the Levenshtein distance';

CREATE FUNCTION gpu_edit_distance(a text, b text, max_distance integer) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_edit_distance(text, text, integer)
    IS 'the Levenshtein distance, or max_distance + 1 if it is greater';

-- The index

CREATE FUNCTION gpugrep_handler(internal) RETURNS index_am_handler
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION gpugrep_handler(internal) IS 'the handler of the gpugrep access method';

CREATE ACCESS METHOD gpugrep TYPE INDEX HANDLER @extschema@.gpugrep_handler;
COMMENT ON ACCESS METHOD gpugrep IS 'a packed copy of a text column, cached on the GPU, for any regex';

CREATE FUNCTION gpugrep_match_flagged(value text, pattern_and_flags text[]) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpugrep_match_flagged(text, text[]) IS 'the function of the operator ~@';

CREATE OPERATOR ~@ (LEFTARG = text, RIGHTARG = text[], FUNCTION = @extschema@.gpugrep_match_flagged,
                    RESTRICT = pg_catalog.matchingsel, JOIN = pg_catalog.matchingjoinsel);
COMMENT ON OPERATOR ~@ (text, text[]) IS 'gpu_regex_match with flags, as an index condition';

CREATE OPERATOR CLASS gpugrep_text_ops DEFAULT FOR TYPE text USING gpugrep AS
    OPERATOR 1 pg_catalog.~ (text, text),
    OPERATOR 2 pg_catalog.~* (text, text),
    OPERATOR 3 pg_catalog.~~ (text, text),
    OPERATOR 4 pg_catalog.~~* (text, text),
    OPERATOR 5 @extschema@.~@ (text, text[]);
COMMENT ON OPERATOR CLASS gpugrep_text_ops USING gpugrep IS '~, ~*, LIKE, ILIKE and gpu_regex_match';
COMMENT ON OPERATOR FAMILY gpugrep_text_ops USING gpugrep IS '~, ~*, LIKE, ILIKE and gpu_regex_match';

CREATE FUNCTION gpugrep_prewarm(index regclass) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION gpugrep_prewarm(regclass)
    IS 'loads an index into the GPU''s cache, and returns the bytes of it that are held there';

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
