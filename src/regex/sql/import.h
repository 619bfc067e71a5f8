/* Patterns in the server's dialect or in PCRE's, as our engines need them. */
#ifndef GPUGREP_REGEX_SQL_IMPORT_H
#define GPUGREP_REGEX_SQL_IMPORT_H

#include "regex/engine/recode.h"

/* Flags that have this bit have none of the server's. Above it are some SyntaxOptions. */
#define REGEX_PCRE (1 << 20)
#define PCRE_OPTIONS_SHIFT 21

#define PCRE_HINT "This pattern is valid in PCRE's dialect, which the flag P chooses."

/* The arguments of a compiler. */
typedef struct RegexSource
{
	text *pattern;
	int flags;
	Oid collation;
	bool ascii_only; /* the pattern says nothing about other rows, which are left unsure */
} RegexSource;

typedef struct RegexImport
{
	Automaton *automaton; /* NULL if it would be too large */
	bool exact;           /* otherwise the automaton also accepts rows that do not match */
	Recoder *recoder;     /* for a multibyte encoding */

	/* In the server's dialect, for each of its compiler's colours. It lies in `scratch`. */
	const SymbolSet *symbols_of_color;
} RegexImport;

/* regexp_like()'s flags as the compiler's, with its errors. */
extern int regex_parse_flags(const text *letters);

/* The same for the gpu_* functions, which also know P. */
extern int regex_parse_gpu_flags(const text *letters);

static inline bool
regex_is_pcre(const RegexSource *source)
{
	return source->flags & REGEX_PCRE;
}

static inline int
regex_pcre_options(const RegexSource *source)
{
	return source->flags >> PCRE_OPTIONS_SHIFT;
}

/* For a pattern that has failed to compile: whether its error deserves PCRE_HINT. */
extern bool regex_suits_pcre(const RegexSource *source);

/* Raises the compiler's error for a bad pattern. The source must last as long as the recoder. */
extern RegexImport regex_import(const RegexSource *source, const Arena *keep, const Arena *scratch);

/* The database's encoding, and a recoder for it, or NULL if it needs none. */
extern Encoding regex_encoding(void);
extern Recoder *regex_recoder(uint8_t (*symbol_for)(void *context, Span character), void *context,
                              const Arena *keep);

/* The answer of the dialect's own matcher. For many patterns, see recheck.h. */
extern bool regex_recheck(const RegexSource *source, Span value);

#endif
