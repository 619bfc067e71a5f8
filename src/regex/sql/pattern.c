/*
 * LIKE is a regex in the C collation: '%err_r' is 'err.r$'.
 *
 * ILIKE is not a case-insensitive regex. It compares lower(text) with lower(pattern), by which
 * 'FAİL' ILIKE '%fail%' holds and 'I' is not 'i' in Turkish, and beyond ASCII lower() depends on
 * context. So each character of the lowered pattern becomes the set of ASCII characters that lower
 * to it, and rows with any other character are left unsure, for operators.c to lower. The same
 * serves lower(text) LIKE and upper(text) LIKE, whose patterns are taken as they are.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "regex/regex.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"

#include "pipeline/function.h"
#include "regex/sql/pattern.h"

/* A longer LIKE pattern might be too complex for the regex compiler, and is fast as it is. */
#define LONGEST_LIKE 400

#define ASCII 128

typedef struct Folding
{
	Oid collation;
	char folded[ASCII][2 * MAX_MULTIBYTE_CHAR_LEN + 1];
} Folding;

static const Folding *
folding_of(Oid collation, bool to_upper)
{
	static Folding latest[2];
	Folding *last = &latest[to_upper];

	if (last->collation == collation)
		return last;
	last->collation = InvalidOid;
	for (int c = 1; c < ASCII; c++)
		strlcpy(last->folded[c],
		        (to_upper ? str_toupper : str_tolower)(&(char){(char) c}, 1, collation),
		        sizeof(last->folded[c]));
	last->collation = collation;
	return last;
}

static void
append_character(StringInfo regex, const char *character, int length)
{
	if (IS_HIGHBIT_SET(*character))
		appendBinaryStringInfo(regex, character, length);
	else
		appendStringInfo(regex, "\\u%04X", *character);
}

static void
append_unfolded(StringInfo regex, const char *character, int length, const Folding *folding)
{
	int start = regex->len;

	appendStringInfoChar(regex, '[');
	for (int c = 1; c < ASCII; c++)
		if (strncmp(folding->folded[c], character, length) == 0)
			append_character(regex, &(char){(char) c}, 1);
	if (regex->len == start + 1 && IS_HIGHBIT_SET(*character))
		append_character(regex, character, length); /* for an index's summaries */
	else if (regex->len == start + 1)
		appendStringInfoString(regex, "^\\u0001-\\u007F");
	appendStringInfoChar(regex, ']');
}

/* Returns NULL if the pattern ends in an escape, which the server rejects only if it gets there. */
static text *
translate_like(const char *pattern, const Folding *folding)
{
	StringInfoData regex;
	bool after_percent = false;

	initStringInfo(&regex);
	if (*pattern != '%')
		appendStringInfoChar(&regex, '^');
	for (; *pattern != '\0'; pattern += pg_encoding_mblen_bounded(GetDatabaseEncoding(), pattern))
	{
		if (after_percent && *pattern != '%' && regex.len > 0)
			appendStringInfoString(&regex, ".*");
		after_percent = *pattern == '%';
		if (*pattern == '_')
			appendStringInfoChar(&regex, '.');
		if (*pattern == '%' || *pattern == '_')
			continue;
		if (*pattern == '\\' && *++pattern == '\0')
			return NULL;

		int length = pg_encoding_mblen_bounded(GetDatabaseEncoding(), pattern);

		if (folding != NULL)
			append_unfolded(&regex, pattern, length, folding);
		else
			append_character(&regex, pattern, length);
	}
	if (!after_percent)
		appendStringInfoChar(&regex, '$');
	return cstring_to_text_with_len(regex.data, regex.len);
}

bool
pattern_as_regex(PatternKind kind, text *pattern, Oid collation, RegexSource *source)
{
	Span bytes = span_of_text(pattern);

	*source = (RegexSource){pattern, REG_ADVANCED | REG_NOSUB, collation};
	if (!OidIsValid(collation) || !get_collation_isdeterministic(collation))
		return false;
	if (kind == PATTERN_REGEX_ICASE)
		source->flags |= REG_ICASE;
	if (kind == PATTERN_REGEX || kind == PATTERN_REGEX_ICASE)
		return true;
	if (bytes.length > LONGEST_LIKE)
		return false;

	source->collation = kind == PATTERN_ILIKE ? collation : C_COLLATION_OID;
	source->ascii_only = kind != PATTERN_LIKE;
	source->pattern = translate_like(
		kind == PATTERN_ILIKE ? str_tolower((const char *) bytes.data, bytes.length, collation)
							  : text_to_cstring(pattern),
		kind == PATTERN_LIKE ? NULL : folding_of(collation, kind == PATTERN_UPPER_LIKE));
	return source->pattern != NULL;
}
