#include "compat.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pipeline/function.h"
#include "rules/sql/cache.h"

/* Besides the newest set and those in use. */
#define CACHE_BYTES ((size_t) 32 * 1024 * 1024)
#define MAX_CACHED_SETS 32

/* If the newest set is larger, it stays only until its transaction ends. */
#define NEWEST_BYTES ((size_t) 128 * 1024 * 1024)

/* A rule takes at least as much again as its pattern. */
#define MAX_PATTERN_BYTES ((size_t) MAX_SET_MEGABYTES / 2 * 1024 * 1024)

static dlist_head newest_first = DLIST_STATIC_INIT(newest_first);

size_t
rules_bytes(const Rules *rules)
{
	return MemoryContextMemAllocated(rules->memory, false) + rules->bytes_of_words;
}

static bool
is_same_source(const RegexSource *a, const RegexSource *b)
{
	if (a->pattern == NULL || b->pattern == NULL)
		return a->pattern == b->pattern;

	return a->flags == b->flags &&
	       texts_are_equal(span_of_text(a->pattern), span_of_text(b->pattern));
}

static Rules *
find(const Rules *wanted, bool may_be_unfinished)
{
	dlist_iter iterator;

	dlist_foreach (iterator, &newest_first)
	{
		Rules *rules = dlist_container(Rules, by_age, iterator.cur);
		int same = 0;

		if (rules->count != wanted->count || rules->kind != wanted->kind ||
		    rules->collation != wanted->collation ||
		    (rules->set->index == NULL && !may_be_unfinished))
			continue;
		while (same < rules->count && is_same_source(&rules->sources[same], &wanted->sources[same]))
			same++;
		if (same == rules->count)
			return rules;
	}
	return NULL;
}

/* A copy of the list, with no set. Its memory is the caller's until it is cached. */
static Rules *
gather(const RuleList *list)
{
	MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "gpugrep rules", 0,
	                                             ALLOCSET_SMALL_INITSIZE, MAX_BUMP_BLOCK);
	Arena keep = arena_in(memory);
	Rules *rules = MemoryContextAlloc(memory, sizeof(Rules));
	Bump patterns = {0};
	size_t bytes = 0;
	text *ellipsis = cstring_to_text("...");

	*rules = (Rules){list->kind,           list->collation,
	                 list->count,          arena_allocate(&keep, list->count, sizeof(RegexSource)),
	                 .first_declined = -1, .memory = memory};
	for (int rule = 0; rule < list->count; rule++)
	{
		RegexSource *source = &rules->sources[rule];

		CHECK_FOR_INTERRUPTS();
		*source = list->make_source(list->context, rule);
		if (source->pattern == NULL)
			continue;
		if ((bytes += VARSIZE_ANY(source->pattern)) > MAX_PATTERN_BYTES)
			*source = (RegexSource){ellipsis, LEFT_OUT, source->collation};
		source->pattern =
			bump_copy(&patterns, source->pattern, VARSIZE_ANY(source->pattern), &keep);
	}
	pfree(ellipsis);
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
		size_t bytes = rules_bytes(rules);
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
rules_acquire(const RuleList *list)
{
	MemoryContextCallback *on_reset = palloc(sizeof(MemoryContextCallback));
	Rules *wanted = gather(list);
	Rules *rules = find(wanted, list->stops_at_declined);
	bool is_new = rules == NULL;

	if (!is_new)
		MemoryContextDelete(wanted->memory);
	else
	{
		rules = wanted;
		rules_compile(rules, list->stops_at_declined);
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
