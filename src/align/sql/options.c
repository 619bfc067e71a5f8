#include "compat.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "align/sql/options.h"

#define MAX_MATRIX_BYTES 1000000 /* so that reading it needs no checks for a cancel */
#define DEFAULT_MATCH 2
#define DEFAULT_MISMATCH (-1)
#define WHITE_SPACE " \t\r\n"

static const char *
text_of_named_matrix(const char *name)
{
	StringInfoData names;

	for (const NamedMatrix *matrix = named_matrices; matrix->name != NULL; matrix++)
		if (pg_strcasecmp(name, matrix->name) == 0)
			return matrix->text;
	initStringInfo(&names);
	for (const NamedMatrix *matrix = named_matrices; matrix->name != NULL; matrix++)
		appendStringInfo(&names, "%s, ", matrix->name);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("unknown scoring matrix \"%.*s\"",
	               pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN), name),
	        errhint("Use %sor the lines of a matrix in NCBI's format.", names.data));
}

/* Even a matrix of one letter has a line end between two words. */
const char *
matrix_name(const char *argument)
{
	if (strnlen(argument, MAX_MATRIX_BYTES + 1) > MAX_MATRIX_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("a scoring matrix must not be longer than %d bytes", MAX_MATRIX_BYTES));

	const char *start = argument + strspn(argument, WHITE_SPACE);
	size_t length = strlen(start);

	while (length > 0 && strchr(WHITE_SPACE, start[length - 1]) != NULL)
		length--;
	return strcspn(start, "\r\n") >= length ? pnstrdup(start, length) : NULL;
}

static void
read_matrix(Scoring *scoring, const char *argument)
{
	const char *name = matrix_name(argument);
	char error[MATRIX_ERROR_SIZE];

	if (name != NULL)
		argument = text_of_named_matrix(name);
	if (!scoring_read_matrix(scoring, argument, error))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid scoring matrix"),
		        errdetail_internal("%s", error));
}

void
scoring_from_arguments(Scoring *scoring, const NullableDatum *args)
{
	bool has_matrix = !args[ARG_MATRIX].isnull;
	bool has_gap_open = !args[ARG_GAP_OPEN].isnull;
	int32 extend = DatumGetInt32(args[ARG_GAP_EXTEND].value);
	int32 open = has_gap_open ? DatumGetInt32(args[ARG_GAP_OPEN].value)
	             : has_matrix ? MATRIX_GAP_OPEN
	                          : extend;
	int32 match = DatumGetInt32(args[ARG_MATCH].value);
	int32 mismatch = DatumGetInt32(args[ARG_MISMATCH].value);

	if (extend < 0 || open < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must not be negative", extend < 0 ? "gap_extend" : "gap_open"),
		        errhint("A gap's cost is given as a positive number."));
	if (open < extend)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("gap_open (%d) must not be less than gap_extend (%d)", open, extend),
		        errhint("A gap of length k costs gap_open + (k - 1) * gap_extend."));
	if (match <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("match must be greater than zero"));
	if (mismatch > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("mismatch must not be greater than zero"));

	scoring->gap_open = open;
	scoring->gap_extend = extend;
	scoring->highest = match;
	scoring->lowest = mismatch;
	if (has_matrix)
		read_matrix(scoring, TextDatumGetCString(args[ARG_MATRIX].value));
}

static AlignMode
mode_named(const char *name)
{
	static const char *const names[] = {[ALIGN_LOCAL] = "local",
	                                    [ALIGN_GLOBAL] = "global",
	                                    [ALIGN_INFIX] = "infix",
	                                    [ALIGN_OVERLAP] = "overlap"};

	for (AlignMode mode = 0; mode < lengthof(names); mode++)
		if (pg_strcasecmp(name, names[mode]) == 0)
			return mode;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("unknown alignment mode \"%.*s\"",
	               pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN), name),
	        errhint("Use local, global, infix or overlap. A matrix comes after the mode."));
}

void
scoring_with_mode(Scoring *scoring, const NullableDatum *args)
{
	const NullableDatum *rest = args + 1;

	scoring->mode = mode_named(TextDatumGetCString(args[ARG_MODE].value));
	if (!rest[ARG_MATRIX].isnull && (DatumGetInt32(rest[ARG_MATCH].value) != DEFAULT_MATCH ||
	                                 DatumGetInt32(rest[ARG_MISMATCH].value) != DEFAULT_MISMATCH))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("match and mismatch cannot be given with a matrix"),
		        errdetail("The matrix has the score of each pair of letters."));
	scoring_from_arguments(scoring, rest);
}
