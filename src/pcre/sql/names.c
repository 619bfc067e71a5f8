/* gpu_regex_names */
#include "compat.h"

#include "catalog/pg_type.h"
#include "regex/regex.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "pcre/sql/code.h"
#include "regex/sql/cache.h"

PG_FUNCTION_INFO_V1(gpu_regex_names);

/* The server's groups have no names. */
static int
count_server_groups(const RegexSource *source)
{
	ErrorContextCallback hint;

	regex_hint_begin(&hint, source);

	const regex_t *regex =
		RE_compile_and_cache(source->pattern, source->flags & ~REG_NOSUB, source->collation);

	error_context_stack = hint.previous;
	return (int) regex->re_nsub;
}

/* An entry of PCRE2's table is a group's number, high byte first, and then its name. */
static void
fill_names(const PcreCode *code, Datum *names, bool *nulls)
{
	PCRE2_SPTR entry;
	uint32 count;
	uint32 entry_size;

	pcre2_pattern_info(code->plain, PCRE2_INFO_NAMETABLE, &entry);
	pcre2_pattern_info(code->plain, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(code->plain, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
	for (; count > 0; count--, entry += entry_size)
	{
		const char *name = (const char *) entry + 2;
		int group = entry[0] << 8 | entry[1];

		names[group - 1] = CStringGetTextDatum(pg_any_to_server(name, (int) strlen(name), PG_UTF8));
		nulls[group - 1] = false;
	}
}

Datum
gpu_regex_names(PG_FUNCTION_ARGS)
{
	RegexSource source = {PG_GETARG_TEXT_PP(0), regex_parse_gpu_flags(PG_GETARG_TEXT_PP(1)),
	                      PG_GET_COLLATION()};
	const PcreCode *code =
		regex_is_pcre(&source) ? pcre_code_create(&source, CurrentMemoryContext) : NULL;
	int groups = code != NULL ? (int) code->groups : count_server_groups(&source);
	Datum *names = palloc0(groups * sizeof(Datum));
	bool *nulls = memset(palloc(groups), true, groups);

	if (code != NULL)
		fill_names(code, names, nulls);
	PG_RETURN_ARRAYTYPE_P(
		construct_md_array(names, nulls, 1, &groups, (int[]){1}, TEXTOID, -1, false, TYPALIGN_INT));
}
