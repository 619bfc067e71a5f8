/* SQL values, from a text and the offsets of its matches. */
#ifndef GPUGREP_EXTRACT_SQL_VALUES_H
#define GPUGREP_EXTRACT_SQL_VALUES_H

#include "extract/engine/extractor.h"
#include "pipeline/function.h"

/* Some text, and then a group. */
typedef struct ReplacementPart
{
	Span literal;
	int group; /* 0 for the whole match, or NO_GROUP */
} ReplacementPart;

#define NO_GROUP (-1)

typedef struct Replacement
{
	int last_group; /* that it refers to, or NO_GROUP */
	int count;
	ReplacementPart parts[FLEXIBLE_ARRAY_MEMBER];
} Replacement;

/* As regexp_replace() reads it. The result points into the text. */
extern Replacement *replacement_parse(Span written);

extern Datum text_between(Span value, uint32 begin, uint32 end);

/* The characters between two offsets. */
extern int characters_between(Span value, uint32 begin, uint32 end);

/* In these, each match in the list has so many groups. */

/* regexp_match()'s array for the first match, or (Datum) 0 if there is none. */
extern Datum groups_array(int groups, Span value, RowList offsets);

extern Datum replace_matches(int groups, Span value, RowList offsets,
                             const Replacement *replacement);

/* Where the pieces between the matches begin and end, as regexp_split_to_table() has them. */
extern RowList split_pieces(int groups, Span value, RowList offsets);

/* A text[] with an element for each two offsets. */
extern Datum array_of_pieces(Span value, RowList pieces);

#endif
