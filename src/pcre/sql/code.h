/* A pattern as PCRE2 has compiled it, and matching that can be cancelled. */
#ifndef GPUGREP_PCRE_SQL_CODE_H
#define GPUGREP_PCRE_SQL_CODE_H

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "pcre/sql/encoding.h"
#include "regex/sql/import.h"

typedef struct PcreCode
{
	Span pattern; /* as PCRE2 reads it */
	uint32 options;
	uint32 groups;
	pcre2_code *plain; /* NULL if the pattern is bad */
	int error;
	size_t error_offset;
	pcre2_code *watched; /* with callouts that look for a cancel, or NULL until it is needed */
	bool has_run;
	bool calls_jit; /* directly, which spares pcre2_match()'s checks */
	MemoryContextCallback on_reset;
} PcreCode;

/* For a pattern that is already as PCRE2 reads it. The code is freed with `memory`. */
extern PcreCode *pcre_code_try(Span pattern, uint32 options, MemoryContext memory);

/* The same for a user's pattern, with an error if it is bad. */
extern PcreCode *pcre_code_create(const RegexSource *source, MemoryContext memory);

/*
 * pcre2_match(). Returns NULL, or the start and end of the match and then of each group, which
 * last until the next call. Raises an error at PCRE2's limits.
 */
extern const size_t *pcre_code_match(PcreCode *code, Span text, size_t start, uint32 options);

/* As regex_import(). In import.c. */
extern RegexImport pcre_import(const RegexSource *source, const Arena *keep, const Arena *scratch);

#endif
