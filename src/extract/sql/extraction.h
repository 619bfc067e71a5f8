/*
 * Every function here runs the same batch, which lists the offsets of each row's wanted matches.
 * They differ in which matches those are, and in the value that is then cut from the text.
 */
#ifndef GPUGREP_EXTRACT_SQL_EXTRACTION_H
#define GPUGREP_EXTRACT_SQL_EXTRACTION_H

#include "extract/sql/finder.h"
#include "extract/sql/values.h"

typedef enum Form
{
	FORM_GROUPS,
	FORM_TEXT, /* of one group */
	FORM_POSITION,
	FORM_COUNT,
	FORM_REPLACED,
	FORM_PIECES,

	/* Sets, whose result() is a RowSet. */
	FORM_GROUP_ROWS,
	FORM_MATCH_ROWS,
	FORM_PIECE_ROWS
} Form;

/* A program. */
typedef struct Extraction
{
	Form form;
	Finder *finder;
	Wanted wanted;
	int group;      /* for a text or a position; NO_GROUP if the pattern has no such */
	bool wants_end; /* as the position */
	const Replacement *replacement;

	int filter_credit;      /* how far the filters have lately passed fewer than 3 rows in 4 */
	int rows_unfiltered;    /* before it is tried again */
	double offsets_per_row; /* lately, for the size of the GPU's output */
} Extraction;

/* In batch.c: all but entry and prepare. */
extern const BatchFunction extraction_function;

/* In sets.c. */
extern Datum row_set_create(const Extraction *extraction, Span value, RowList offsets);

/* The whole of a C function, which for a set returns a row at each call. */
extern Datum extraction_call(const BatchFunction *function, FunctionCallInfo fcinfo);

#endif
