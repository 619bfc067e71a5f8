/* Text as PCRE2 reads it: in UTF-8, or in SQL_ASCII as plain bytes. */
#ifndef GPUGREP_PCRE_SQL_ENCODING_H
#define GPUGREP_PCRE_SQL_ENCODING_H

#include "mb/pg_wchar.h"

#include "common/span.h"

typedef struct Subject
{
	Span original;
	Span text;

	/* If the text had to be converted: where some of its characters start, in each form. */
	struct Landmark *landmarks;
} Subject;

static inline bool
pcre_uses_utf(void)
{
	return GetDatabaseEncoding() != PG_SQL_ASCII;
}

/* What it allocates is in the current memory context, until subject_close(). */
extern Subject subject_open(Span original);
extern void subject_close(const Subject *subject);

/* The offset in the original that stands for one in the text. */
extern size_t subject_original_offset(const Subject *subject, size_t offset);

/* The code that PCRE2 sees for a character that is not ASCII. */
extern uint32 code_of_character(Span character);

#endif
