/* A text's matches, one after another, as pcre2_substitute() steps through them. */
#include "compat.h"

#include "pcre/sql/find.h"
#include "pipeline/function.h"

#define NOT_EMPTY_HERE (PCRE2_NOTEMPTY_ATSTART | PCRE2_ANCHORED)

static void
add_match(const PcreCode *code, const Subject *subject, const size_t *match, DynArray *offsets)
{
	Arena arena = arena_in(CurrentMemoryContext);
	size_t count = offsets_per_match((int) code->groups);

	if (offsets->count + count > MAX_OFFSETS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("too many regular expression matches"));

	uint32 *added = dynarray_reserve(offsets, count, sizeof(uint32), &arena);

	for (size_t i = 0; i < count; i++)
		added[i] = match[i] == PCRE2_UNSET ? UNSET : subject_original_offset(subject, match[i]);
	offsets->count += count;
}

/* One character, or a whole CRLF under a setting such as (*ANY). */
static size_t
step_at(const PcreCode *code, Span text, size_t at)
{
	uint32 newline = PCRE2_NEWLINE_LF;

	if (text.length - at >= 2 && memcmp(text.data + at, "\r\n", 2) == 0)
		pcre2_pattern_info(code->plain, PCRE2_INFO_NEWLINE, &newline);
	if (newline != PCRE2_NEWLINE_LF && newline != PCRE2_NEWLINE_CR)
		return 2;
	return pcre_uses_utf() ? pg_utf_mblen(text.data + at) : 1;
}

void
pcre_find(PcreCode *code, Span value, uint32 most, DynArray *offsets)
{
	Subject subject = subject_open(value);
	Span text = subject.text;
	size_t last_empty = SIZE_MAX;
	uint32 options = 0;

	for (size_t start = 0; most > 0;)
	{
		const size_t *match = pcre_code_match(code, text, start, options);

		if (match == NULL && (options == 0 || start == text.length))
			break;
		if (match == NULL)
		{
			start += step_at(code, text, start);
			options = 0;
			continue;
		}

		/* PCRE2 refuses that at once since 10.38, unless it is in a group that is called. */
		if (match[0] < start || match[0] > match[1])
			ereport(ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
			        errmsg("regular expression failed: \\K has moved a match's start outside it"));

		/* An empty match that was found from further back is found again from its own place. */
		if (match[1] != last_empty)
		{
			add_match(code, &subject, match, offsets);
			most--;
		}
		if (match[0] == match[1])
			last_empty = match[1];
		options = match[1] == start ? NOT_EMPTY_HERE : 0;
		start = match[1];
	}
	subject_close(&subject);
}
