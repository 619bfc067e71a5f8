#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/memutils.h"

#include "extract/sql/finder.h"
#include "pcre/sql/find.h"

static const uint8 *
character_lengths(void)
{
	static uint8 length_of[SYMBOLS];

	for (int byte = length_of[0] == 0 ? 0 : SYMBOLS; byte < SYMBOLS; byte++)
		length_of[byte] = pg_encoding_mblen(GetDatabaseEncoding(), (char[]){(char) byte, 0});
	return length_of;
}

/* Returns false if there is no match. */
static bool
run_server_matcher(regex_t *compiled, const pg_wchar *text, size_t length, size_t start, int count,
                   regmatch_t *match)
{
	int status = pg_regexec(compiled, text, length, start, NULL, count, match, 0);
	char message[100];

	CHECK_FOR_INTERRUPTS();
	if (status == REG_OKAY || status == REG_NOMATCH)
		return status == REG_OKAY;
	pg_regerror(status, compiled, message, sizeof(message));
	ereport(ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
	        errmsg("regular expression failed: %s", message));
}

static void
add_match(DynArray *offsets, const regmatch_t *match, int count, const Arena *arena)
{
	if (offsets->count + (size_t) 2 * count > MAX_OFFSETS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("too many regular expression matches"));
	for (int i = 0; i < count; i++)
	{
		bool is_set = match[i].rm_so >= 0 && match[i].rm_eo >= 0;

		dynarray_add(offsets, &(uint32){is_set ? match[i].rm_so : UNSET}, sizeof(uint32), arena);
		dynarray_add(offsets, &(uint32){is_set ? match[i].rm_eo : UNSET}, sizeof(uint32), arena);
	}
}

static void
find_as_server(const Finder *finder, Span text, Wanted wanted, DynArray *offsets)
{
	const RegexSource *source = &finder->regex->source;
	Arena arena = arena_in(CurrentMemoryContext);
	int count = finder->own.groups + 1;
	regmatch_t *match = palloc(count * sizeof(regmatch_t));
	pg_wchar *wide = palloc((text.length + 1) * sizeof(pg_wchar));
	size_t length = pg_mb2wchar_with_len((const char *) text.data, wide, (int) text.length);
	regex_t *compiled = RE_compile_and_cache(source->pattern, source->flags, source->collation);

	for (size_t start = wanted.start;
	     wanted.most > 0 && start <= length &&
	     run_server_matcher(compiled, wide, length, start, count, match);
	     start = match->rm_eo + (match->rm_so == match->rm_eo))
	{
		if (wanted.skip > 0)
		{
			wanted.skip--;
			continue;
		}
		add_match(offsets, match, count, &arena);
		wanted.most--;
	}
	pfree(wide);
	if (length != text.length)
		offsets_to_bytes(character_lengths(), text, offsets->items, offsets->count, &arena);
}

/* Only the gpu_* functions know P, and they start at the first match. */
static void
find_as_pcre(const Finder *finder, Span text, Wanted wanted, DynArray *offsets)
{
	Assert(wanted.start == 0 && wanted.skip == 0);
	pcre_find(finder->context, text, wanted.most, offsets);
}

static Extracting *
compile_extractor(Regex *regex)
{
	MemoryContext building =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep extractor", ALLOCSET_DEFAULT_SIZES);
	Arena keep = arena_in(regex->memory);
	Arena scratch = arena_in(building);
	Extracting extracting = extracting_import(&regex->source, &keep, &scratch);

	MemoryContextDelete(building);
	return arena_copy(&keep, &extracting, 1, sizeof(Extracting));
}

Finder *
finder_create(const RegexSource *source, bool needs_groups)
{
	RegexSource with_groups = *source;
	Finder *finder = palloc0(sizeof(Finder));

	with_groups.flags &= ~REG_NOSUB;
	finder->regex = regex_acquire_source(needs_groups ? &with_groups : source);
	if (regex_is_pcre(source))
	{
		PcreCode *code = recheck_code(regex_recheck_for(finder->regex));

		*finder = (Finder){finder->regex, {(int) code->groups}, find_as_pcre, code};
		return finder;
	}
	if (finder->regex->extracting == NULL)
		finder->regex->extracting = compile_extractor(finder->regex);
	finder->own = *finder->regex->extracting;
	finder->find = find_as_server;
	return finder;
}

RowList
finder_fall_back(const Finder *finder, Span text, Wanted wanted)
{
	DynArray offsets = {0};

	finder->find(finder, text, wanted, &offsets);
	return (RowList){offsets.items, (int) offsets.count};
}

RowList
finder_find(const Finder *finder, Span text, Wanted wanted)
{
	Arena arena = arena_in(CurrentMemoryContext);
	RowOffsets row = {.count = NOT_FOUND_YET};
	Found found = {&row};

	if (finder->own.extractor != NULL)
		extractor_search(finder->own.extractor, finder->own.recoder, wanted, &text, 1, &found,
		                 &arena);
	return row.count != NOT_FOUND_YET ? (RowList){found.offsets.items, (int) row.count}
	                                  : finder_fall_back(finder, text, wanted);
}
