#include "compat.h"

#include "miscadmin.h"
#include "regex/regex.h"

#include "pcre/sql/code.h"
#include "pipeline/function.h"
#include "regex/sql/cache.h"

#define MAX_MESSAGE_BYTES 100

struct Recheck
{
	PcreCode *code; /* or NULL for the server's dialect */
	regex_t regex;
	MemoryContextCallback on_reset;
};

static pg_wchar *
widen(Span text, int *length)
{
	pg_wchar *wide = palloc((text.length + 1) * sizeof(pg_wchar));

	*length = pg_mb2wchar_with_len((const char *) text.data, wide, (int) text.length);
	return wide;
}

static void
report_failure(const char *what, int result, const regex_t *regex)
{
	char message[MAX_MESSAGE_BYTES];

	CHECK_FOR_INTERRUPTS();
	pg_regerror(result, regex, message, sizeof(message));
	ereport(ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION), errmsg("%s: %s", what, message));
}

#if PG_VERSION_NUM < 160000
/* Later versions compile into the current memory context. */
static void
free_regex(void *regex)
{
	pg_regfree(regex);
}
#endif

Recheck *
recheck_create(const RegexSource *source, MemoryContext memory)
{
	Recheck *recheck = MemoryContextAllocZero(memory, sizeof(Recheck));

	if (regex_is_pcre(source))
	{
		recheck->code = pcre_code_create(source, memory);
		return recheck;
	}

	int length;
	pg_wchar *pattern = widen(span_of_text(source->pattern), &length);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	int result = pg_regcomp(&recheck->regex, pattern, length, source->flags, source->collation);

	MemoryContextSwitchTo(caller);
	pfree(pattern);
	if (result != REG_OKAY)
		report_failure("invalid regular expression", result, &recheck->regex);
#if PG_VERSION_NUM < 160000
	recheck->on_reset = (MemoryContextCallback){.func = free_regex, .arg = &recheck->regex};
	MemoryContextRegisterResetCallback(memory, &recheck->on_reset);
#endif
	return recheck;
}

bool
recheck_matches(Recheck *recheck, Span value)
{
	if (recheck->code != NULL)
	{
		Subject subject = subject_open(value);
		bool matches = pcre_code_match(recheck->code, subject.text, 0, 0) != NULL;

		subject_close(&subject);
		return matches;
	}

	int length;
	pg_wchar *wide = widen(value, &length);
	int result = pg_regexec(&recheck->regex, wide, length, 0, NULL, 0, NULL, 0);

	pfree(wide);
	if (result != REG_OKAY && result != REG_NOMATCH)
		report_failure("regular expression failed", result, &recheck->regex);
	return result == REG_OKAY;
}

PcreCode *
recheck_code(const Recheck *recheck)
{
	return recheck->code;
}

bool
regex_recheck(const RegexSource *source, Span value)
{
	if (regex_is_pcre(source))
		return recheck_matches(regex_recheck_for(regex_acquire_source(source)), value);
	return RE_compile_and_execute(source->pattern, (char *) value.data, (int) value.length,
	                              source->flags, source->collation, 0, NULL);
}
