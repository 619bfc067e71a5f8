/* The patterns that are only literal text and wildcards, and so need no compiling. */
#ifndef GPUGREP_RULES_SQL_PLAIN_H
#define GPUGREP_RULES_SQL_PLAIN_H

#include "regex/sql/pattern.h"
#include "rules/engine/wildcards_build.h"
#include "rules/engine/wildcards_search.h"

/* Reads patterns of one kind, under one collation. */
typedef struct PlainReader
{
	PatternKind kind;
	Oid collation;
	bool is_deterministic; /* false also if there is no collation */
	WildcardsBuilder builder;
} PlainReader;

extern PlainReader plain_reader(PatternKind kind, Oid collation, const Arena *scratch);

/* NULL if the pattern is not plain. They last until the next are read. */
extern const Wildcards *plain_read(PlainReader *reader, const RegexSource *source);

/* How a set of such patterns must read its rows. */
extern Characters plain_characters(const PlainReader *reader, const Arena *keep);

#endif
