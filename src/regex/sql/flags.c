/* The letters of a flags argument, in each dialect. */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "fmgr.h"
#include "regex/regex.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#include "pcre/engine/syntax.h"
#include "pcre/sql/code.h"
#include "pipeline/function.h"

int
regex_parse_flags(const text *letters)
{
	static const struct
	{
		char letter;
		int set;
		int clear;
	} meanings[] = {
		{'b', 0, REG_ADVANCED | REG_QUOTE},
		{'c', 0, REG_ICASE},
		{'e', 0, REG_ADVANCED | REG_QUOTE}, /* documented as ERE, but the server gives BRE */
		{'i', REG_ICASE, 0},
		{'m', REG_NEWLINE, 0},
		{'n', REG_NEWLINE, 0},
		{'p', REG_NLSTOP, REG_NLANCH},
		{'q', REG_QUOTE, REG_ADVANCED},
		{'s', 0, REG_NEWLINE},
		{'t', 0, REG_EXPANDED},
		{'w', REG_NLANCH, REG_NLSTOP},
		{'x', REG_EXPANDED, 0},
	};
	int flags = REG_ADVANCED | REG_NOSUB;

	for (size_t i = 0; i < VARSIZE_ANY_EXHDR(letters); i++)
	{
		size_t m = 0;

		while (m < lengthof(meanings) && meanings[m].letter != VARDATA_ANY(letters)[i])
			m++;
		if (m == lengthof(meanings))
		{
			Datum bad = PointerGetDatum(letters);

			/* The server words the error, before it looks at the other two arguments. */
			OidFunctionCall3Coll(F_REGEXP_LIKE_TEXT_TEXT_TEXT, C_COLLATION_OID, bad, bad, bad);
			elog(ERROR, "unsupported regular expression option");
		}
		flags = (flags | meanings[m].set) & ~meanings[m].clear;
	}
	return flags;
}

static int
pcre_option_of(const char *letter)
{
	switch (*letter)
	{
		case 'P':
			return 0;
		case 'i':
			return SYNTAX_CASELESS;
		case 'm':
			return SYNTAX_MULTILINE;
		case 's':
			return SYNTAX_DOTALL;
		case 'x':
			return SYNTAX_EXTENDED;
		default:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("invalid regular expression option: \"%.*s\"",
			               pg_encoding_mblen(GetDatabaseEncoding(), letter), letter),
			        errhint("With P, the other flags are i, m, s and x, and g for replacing."));
	}
}

int
regex_parse_gpu_flags(const text *letters)
{
	Span bytes = span_of_text(letters);
	int options = 0;

	if (memchr(bytes.data, 'P', bytes.length) == NULL)
		return regex_parse_flags(letters);
	for (size_t i = 0; i < bytes.length; i++)
		options |= pcre_option_of((const char *) bytes.data + i);
	return REGEX_PCRE | options << PCRE_OPTIONS_SHIFT;
}

bool
regex_suits_pcre(const RegexSource *source)
{
	/* That encoding alone has no conversion to UTF-8. */
	if (regex_is_pcre(source) || GetDatabaseEncoding() == PG_MULE_INTERNAL)
		return false;

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep PCRE2 trial", ALLOCSET_SMALL_SIZES);
	Subject pattern = subject_open(span_of_text(source->pattern));
	bool is_good =
		pcre_code_try(pattern.text, source->flags & REG_EXPANDED ? PCRE2_EXTENDED : 0, memory)
			->plain != NULL;

	subject_close(&pattern);
	MemoryContextDelete(memory);
	return is_good;
}
