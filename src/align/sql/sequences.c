/* gpu_cigar_stats and gpu_reverse_complement, which each read one text once. */
#include "compat.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "common/text.h"
#include "pipeline/row_type.h"

PG_FUNCTION_INFO_V1(gpu_cigar_stats);
PG_FUNCTION_INFO_V1(gpu_reverse_complement);

#define WHITE_SPACE " \t\n\v\f\r"

/* The columns of gpu_cigar_counts. */
enum
{
	LENGTH,
	MATCHES,
	MISMATCHES,
	GAP_OPENS,
	GAPS,
	COLUMNS
};

/* All that precedes a bad character is ASCII, so its offset is its position. */
static int
errdetail_character(const char *text, const char *character)
{
	int position = (int) (character - text) + 1;

	if (strncmp(character, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		return errdetail("Character %d is a byte-order mark.", position);
	return errdetail("Character %d is \"%.*s\".", position,
	                 pg_encoding_mblen_bounded(GetDatabaseEncoding(), character), character);
}

/* Returns the column that counts the operation, which has a length before it if `is_counted`. */
static int
column_of(const char *cigar, const char *operation, bool is_counted)
{
	char letter = (char) pg_ascii_toupper(*operation);

	if (letter == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("invalid CIGAR: it ends in a length with no operation"));
	if (letter == 'M')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the CIGAR operation \"M\" does not tell matches from mismatches"),
		        errhint("Use a CIGAR that has = and X, as those of gpu_align do."));
	if (!is_counted || strchr("=XID", letter) == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("invalid CIGAR: each operation must be a length followed by =, X, I or D"),
		        errdetail_character(cigar, operation));
	return letter == '=' ? MATCHES : letter == 'X' ? MISMATCHES : GAPS;
}

static void
count_operations(const char *cigar, int32 counts[COLUMNS])
{
	unsigned char previous = 0;

	for (const char *next = cigar; *(next += strspn(next, WHITE_SPACE)) != '\0'; next++)
	{
		size_t digits = strspn(next, "0123456789");
		int column = column_of(cigar, next + digits, digits > 0);
		long length = strtol(next, NULL, 10);

		CHECK_FOR_INTERRUPTS();
		next += digits;
		if (length > PG_INT32_MAX - counts[LENGTH])
			ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			        errmsg("the CIGAR's length is out of range for type integer"));
		if (length == 0)
			continue;
		counts[LENGTH] += (int32) length;
		counts[column] += (int32) length;
		counts[GAP_OPENS] += column == GAPS && pg_ascii_toupper(*next) != previous;
		previous = pg_ascii_toupper(*next);
	}
}

Datum
gpu_cigar_stats(PG_FUNCTION_ARGS)
{
	int32 counts[COLUMNS] = {0};
	Datum values[COLUMNS];

	count_operations(text_to_cstring(PG_GETARG_TEXT_PP(0)), counts);
	for (int column = 0; column < COLUMNS; column++)
		values[column] = Int32GetDatum(counts[column]);
	return HeapTupleGetDatum(heap_form_tuple(cached_row_type(fcinfo, "gpu_cigar_counts", COLUMNS),
	                                         values, (bool[COLUMNS]){0}));
}

/* By a letter's place in the alphabet, for IUPAC's codes. A dot stands for none. */
static const char complements[] = "TVGH..CD..M.KN...YSAABW.R.";

Datum
gpu_reverse_complement(PG_FUNCTION_ARGS)
{
	const text *argument = PG_GETARG_TEXT_PP(0);
	const char *seq = VARDATA_ANY(argument);
	size_t length = VARSIZE_ANY_EXHDR(argument);
	text *result = palloc(VARHDRSZ + length);
	char *end = VARDATA(result) + length;
	char *start = end;

	for (size_t i = 0; i < length; i++)
	{
		unsigned lower_case = seq[i] & 0x20;
		unsigned place = (uint8) (seq[i] & ~0x20) - 'A';

		CHECK_FOR_INTERRUPTS();
		if (place < 26 && complements[place] != '.')
			*--start = (char) (complements[place] | lower_case);
		else if (seq[i] == '-')
			*--start = '-';
		else if (strchr(WHITE_SPACE, seq[i]) == NULL)
		{
			const char *whole = text_to_cstring(argument);

			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("the sequence has a character that is not a nucleotide's IUPAC code"),
			        errdetail_character(whole, whole + i));
		}
	}
	memmove(VARDATA(result), start, end - start);
	SET_VARSIZE(result, VARHDRSZ + (end - start));
	PG_RETURN_TEXT_P(result);
}
