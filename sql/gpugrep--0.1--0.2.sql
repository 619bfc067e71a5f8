\echo Use "ALTER EXTENSION gpugrep UPDATE" to load this file. \quit

-- Extraction

-- Patterns in PCRE's dialect

-- Fuzzy matching

-- Alignment

-- Diff
