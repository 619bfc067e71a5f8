#include "compat.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pipeline/function.h"
#include "rules/sql/cache.h"
#include "regex/sql/cache.h"

/* Besides the newest set and those in use. */
#define CACHE_BYTES ((size_t) 32 * 1024 * 1024)
#define MAX_CACHED_SETS 32

/* If the newest set is larger, it stays only until its transaction ends. */
#define NEWEST_BYTES ((size_t) 128 * 1024 * 1024)

/* Enough for an ordinary rule, so that compiling one after another calls malloc for none. */
#define COMPILER_BYTES ((size_t) 256 * 1024)

static dlist_head newest_first = DLIST_STATIC_INIT(newest_first);

static bool
is_same_source(const RegexSource *a, const RegexSource *b)
{
	if (a->pattern == NULL || b->pattern == NULL)
		return a->pattern == b->pattern;

	Span ours = span_of_text(a->pattern);
	Span theirs = span_of_text(b->pattern);

	return a->flags == b->flags && a->collation == b->collation && a->ascii_only == b->ascii_only &&
	       ours.length == theirs.length && memcmp(ours.data, theirs.data, ours.length) == 0;
}

static Rules *
find(const RegexSource *sources, int count)
{
	dlist_iter iterator;

	dlist_foreach (iterator, &newest_first)
	{
		Rules *rules = dlist_container(Rules, by_age, iterator.cur);
		int same = 0;

		while (rules->count == count && same < count &&
		       is_same_source(&rules->sources[same], &sources[same]))
			same++;
		if (rules->count == count && same == count)
			return rules;
	}
	return NULL;
}

typedef struct Adding
{
	Rules *rules;
	int number;
	Arena keep;
	Arena scratch;
} Adding;

static void
compile_rule(void *argument)
{
	Adding *adding = argument;
	const RegexSource *source = &adding->rules->sources[adding->number];
	RegexImport import = regex_import(source, &adding->keep, &adding->scratch);

	rule_set_add(adding->rules->set, adding->number, import.automaton, import.exact, import.recoder,
	             &adding->scratch);
}

static void
add_rule(Adding *adding, const RegexSource *given)
{
	Rules *rules = adding->rules;
	RegexSource *source = &rules->sources[adding->number];
	size_t size = VARSIZE_ANY(given->pattern);
	char *error = NULL;

	*source = *given;
	source->pattern = memcpy(MemoryContextAlloc(rules->memory, size), given->pattern, size);
	rules->ascii_only |= source->ascii_only;
	if (source->flags != RULE_DECLINED && (error = regex_try(compile_rule, adding)) == NULL)
		return;
	rule_set_add(rules->set, adding->number, NULL, false, NULL, &adding->scratch);
	if (rules->first_bad < 0)
	{
		rules->first_bad = adding->number;
		rules->error = error != NULL ? MemoryContextStrdup(rules->memory, error) : NULL;
	}
}

static uint64
new_set_id(void)
{
	uint64 id;

	if (!pg_strong_random(&id, sizeof(id)))
		elog(ERROR, "could not name a rule set");
	return id;
}

/* Its memory is the caller's until it is cached. It has no index if it stopped at a bad pattern. */
static Rules *
compile(const RegexSource *sources, int count, bool stop_at_bad)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep rules", ALLOCSET_START_SMALL_SIZES);
	MemoryContext building = AllocSetContextCreate(memory, "gpugrep rule compiler", COMPILER_BYTES,
	                                               COMPILER_BYTES, ALLOCSET_DEFAULT_MAXSIZE);
	Rules *rules = MemoryContextAlloc(memory, sizeof(Rules));
	Adding adding = {rules, 0, arena_in(memory), arena_in(building)};
	MemoryContext caller = MemoryContextSwitchTo(building);

	*rules = (Rules){count, arena_zeroed(&adding.keep, count, sizeof(RegexSource)),
	                 rule_set_create(count, &adding.keep), .first_bad = -1, .memory = memory};
	for (; adding.number < count && !(stop_at_bad && rules->first_bad >= 0); adding.number++)
	{
		CHECK_FOR_INTERRUPTS();
		if (sources[adding.number].pattern != NULL)
			add_rule(&adding, &sources[adding.number]);
		MemoryContextReset(building);
	}
	if (adding.number == count)
		rule_set_finish(rules->set, new_set_id(), &adding.scratch);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(building);
	return rules;
}

/* Returns the bytes that it freed. */
static size_t
evict_oldest(size_t newest_bytes)
{
	dlist_mutable_iter iterator;
	size_t kept = 0;
	size_t freed = 0;
	int count = 0;
	bool is_newest = true;

	dlist_foreach_modify (iterator, &newest_first)
	{
		Rules *rules = dlist_container(Rules, by_age, iterator.cur);
		size_t bytes = MemoryContextMemAllocated(rules->memory, false);
		bool stays = rules->users > 0 || (is_newest && bytes <= newest_bytes);

		is_newest = false;
		if (stays)
			continue;
		if (kept + bytes <= CACHE_BYTES && ++count <= MAX_CACHED_SETS)
		{
			kept += bytes;
			continue;
		}
		freed += bytes;
		dlist_delete(&rules->by_age);
		MemoryContextDelete(rules->memory);
	}
	return freed;
}

/* Its argument is set while it waits for the end of a transaction. */
static MemoryContextCallback after_transaction;

static void
give_back_memory(void *unused)
{
	after_transaction.arg = NULL;
	if (evict_oldest(NEWEST_BYTES) <= CACHE_BYTES)
		return;

#ifdef __GLIBC__
	/* By itself, malloc returns only what lies above the last block in use. */
	malloc_trim(0);
#endif
}

static void
release(void *rules)
{
	((Rules *) rules)->users--;
}

Rules *
rules_acquire(const RegexSource *sources, int count, bool stop_at_bad)
{
	MemoryContextCallback *on_reset = palloc(sizeof(MemoryContextCallback));
	Rules *rules = find(sources, count);
	bool is_new = rules == NULL;

	if (is_new)
	{
		rules = compile(sources, count, stop_at_bad);
		if (rules->set->index == NULL)
			return rules;
		MemoryContextSetParent(rules->memory, TopMemoryContext);
		dlist_push_head(&newest_first, &rules->by_age);
	}
	dlist_move_head(&newest_first, &rules->by_age);
	rules->users++;
	*on_reset = (MemoryContextCallback){.func = release, .arg = rules};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, on_reset);
	if (is_new)
		evict_oldest(SIZE_MAX);
	if (after_transaction.arg == NULL)
	{
		after_transaction = (MemoryContextCallback){.func = give_back_memory, .arg = &newest_first};
		MemoryContextRegisterResetCallback(TopTransactionContext, &after_transaction);
	}
	return rules;
}

typedef struct Parsing
{
	const text *letters;
	int flags;
} Parsing;

static void
parse_flags(void *parsing)
{
	((Parsing *) parsing)->flags = regex_parse_flags(((Parsing *) parsing)->letters);
}

RegexSource
rule_source(PatternKind kind, text *pattern, const text *flags, Oid collation)
{
	RegexSource source;
	Parsing parsing = {flags};

	CHECK_FOR_INTERRUPTS();
	if (!pattern_as_regex(kind, pattern, collation, &source) ||
	    (flags != NULL && regex_try(parse_flags, &parsing) != NULL))
		return (RegexSource){pattern, RULE_DECLINED};
	if (flags != NULL)
		source.flags = parsing.flags;
	return source;
}
