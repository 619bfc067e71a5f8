\echo Use "ALTER EXTENSION gpugrep UPDATE" to load this file. \quit

-- Extraction

CREATE FUNCTION gpu_regex_extract(value text, pattern text, flags text DEFAULT '')
    RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_regex_extract(text, text, text) IS 'regexp_match, batched across rows';

CREATE FUNCTION gpu_regex_replace(value text, pattern text, replacement text, flags text DEFAULT '')
    RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_regex_replace(text, text, text, text)
    IS 'regexp_replace, batched across rows';

CREATE FUNCTION gpu_regex_find(value text, pattern text, flags text DEFAULT '')
    RETURNS TABLE (match_start integer, match_end integer, content text, groups text[])
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 10
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_regex_find(text, text, text)
    IS 'each match of a regex, with its position and groups';

CREATE TYPE gpu_regex_hit AS (rule integer, groups text[]);
COMMENT ON TYPE gpu_regex_hit IS 'the result of gpu_regex_first';

CREATE FUNCTION gpu_regex_first(value text, patterns text[], flags text DEFAULT '')
    RETURNS @extschema@.gpu_regex_hit
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_regex_first(text, text[], text)
    IS 'the position of the first regex that matches, and its groups';

-- Patterns in PCRE's dialect

CREATE FUNCTION gpu_regex_names(pattern text, flags text DEFAULT '') RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpu_regex_names(text, text) IS 'the name of each group of a regex, or NULL for it';

-- Fuzzy matching

CREATE FUNCTION gpu_edit_similarity(a text, b text) RETURNS double precision
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_edit_similarity(text, text)
    IS '1 less the Levenshtein distance over the longer length';

CREATE FUNCTION gpu_osa_distance(a text, b text) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_osa_distance(text, text)
    IS 'the edit distance if a swap of two neighbours is one edit';

CREATE FUNCTION gpu_osa_distance(a text, b text, max_distance integer) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_osa_distance(text, text, integer)
    IS 'the edit distance with swaps, or max_distance + 1 if it is greater';

CREATE FUNCTION gpu_fuzzy_match(value text, needle text, max_distance integer) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_fuzzy_match(text, text, integer)
    IS 'whether some part of a text is within so many edits of a needle';

CREATE TYPE gpu_fuzzy_hit AS (distance integer, match_start integer, match_end integer);
COMMENT ON TYPE gpu_fuzzy_hit IS 'the result of gpu_fuzzy_find';

CREATE FUNCTION gpu_fuzzy_find(value text, needle text) RETURNS gpu_fuzzy_hit
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_fuzzy_find(text, text) IS 'the part of a text that is nearest to a needle';

-- Alignment

-- These two are not STRICT, since matrix and gap_open may be NULL.

CREATE FUNCTION gpu_align_score(seq text, query text, mode text,
        matrix text DEFAULT NULL, gap_open integer DEFAULT NULL, gap_extend integer DEFAULT 1,
        match integer DEFAULT 2, mismatch integer DEFAULT -1)
    RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_align_score(text, text, text, text, integer, integer, integer, integer)
    IS 'the score of the best local, global, infix or overlap alignment, batched across rows';

CREATE FUNCTION gpu_align(seq text, query text, mode text,
        matrix text DEFAULT NULL, gap_open integer DEFAULT NULL, gap_extend integer DEFAULT 1,
        match integer DEFAULT 2, mismatch integer DEFAULT -1)
    RETURNS @extschema@.gpu_alignment
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_align(text, text, text, text, integer, integer, integer, integer)
    IS 'the best local, global, infix or overlap alignment of two texts';

-- What a hit is worth. The first two are not STRICT, since gap_open may be NULL.

CREATE FUNCTION gpu_sw_bits(score integer, matrix text, gap_open integer DEFAULT NULL,
                            gap_extend integer DEFAULT 1)
    RETURNS double precision
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu_sw_bits(integer, text, integer, integer) IS 'a local score, in bits';

CREATE FUNCTION gpu_sw_evalue(score integer, query_length integer, database_length bigint,
                              matrix text, gap_open integer DEFAULT NULL,
                              gap_extend integer DEFAULT 1)
    RETURNS double precision
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu_sw_evalue(integer, integer, bigint, text, integer, integer)
    IS 'how many local scores as high are expected by chance';

CREATE TYPE gpu_cigar_counts AS (length integer, matches integer, mismatches integer,
                                 gap_opens integer, gaps integer);
COMMENT ON TYPE gpu_cigar_counts IS 'the result of gpu_cigar_stats';

CREATE FUNCTION gpu_cigar_stats(cigar text) RETURNS @extschema@.gpu_cigar_counts
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpu_cigar_stats(text) IS 'an alignment''s matches, mismatches and gaps';

CREATE FUNCTION gpu_reverse_complement(seq text) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpu_reverse_complement(text) IS 'the other strand of DNA or RNA';

-- Diff

CREATE FUNCTION gpu_diff_runs(old_text text, new_text text, unit text DEFAULT 'word',
                              flags text DEFAULT '')
    RETURNS TABLE (op text, content text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 20
    SUPPORT @extschema@.gpugrep_support;
COMMENT ON FUNCTION gpu_diff_runs(text, text, text, text)
    IS 'a shortest edit script, with a row for each stretch that is kept, removed or added';

CREATE FUNCTION gpu_patch(old_text text, patch text, reverse boolean DEFAULT false) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION gpu_patch(text, text, boolean) IS 'a text with a unified diff applied to it';

CREATE TYPE gpu_merge_result AS (merged text, conflicts integer);
COMMENT ON TYPE gpu_merge_result IS 'the result of gpu_merge';

CREATE FUNCTION gpu_merge(base text, ours text, theirs text) RETURNS @extschema@.gpu_merge_result
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 400;
COMMENT ON FUNCTION gpu_merge(text, text, text) IS 'a three-way merge of lines';
