/* A finder gives the offsets of a text's matches, from which values.h builds what SQL asked for. */
#ifndef GPUGREP_EXTRACT_SQL_FINDER_H
#define GPUGREP_EXTRACT_SQL_FINDER_H

#include "extract/engine/search.h"
#include "pipeline/function.h"
#include "regex/sql/cache.h"

/* What is kept with a compiled regex. */
typedef struct Extracting
{
	int groups;                 /* that have offsets, which is none under REG_NOSUB */
	const Extractor *extractor; /* NULL if our engines cannot find them */
	Recoder *recoder;           /* for that, in a multibyte encoding */
} Extracting;

typedef struct Finder
{
	Regex *regex; /* its matcher rules rows out */
	Extracting own;

	/*
	 * For the other rows, where there is no extractor or it has given up. It adds each match's
	 * offsets_per_match() to an array of uint32, in bytes, and allocates in the current context.
	 */
	void (*find)(const struct Finder *finder, Span text, Wanted wanted, DynArray *offsets);
	void *context; /* its own */
} Finder;

/* Raises the error for a bad pattern. The finder lasts until the current context is reset. */
extern Finder *finder_create(const RegexSource *source, bool needs_groups);

/* The offsets for one text, in the current context. Our own engines run on the CPU. */
extern RowList finder_find(const Finder *finder, Span text, Wanted wanted);

/* The same with find(), for a text that our own engines have left. */
extern RowList finder_fall_back(const Finder *finder, Span text, Wanted wanted);

/* In import.c. The source must last as long as `keep`. */
extern Extracting extracting_import(const RegexSource *source, const Arena *keep,
                                    const Arena *scratch);

#endif
