#include "compat.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "pipeline/function.h"
#include "regex/sql/cache.h"
#include "rules/sql/cache.h"
#include "rules/sql/words.h"

/* Room for about a thousand ordinary patterns, so that a join with a rule table does not thrash. */
#define CACHE_BYTES ((size_t) 24 * 1024 * 1024)
#define BUCKETS 1024

static dlist_head buckets[BUCKETS];
static dlist_head newest_first = DLIST_STATIC_INIT(newest_first);
static size_t cached_bytes;

static Regex *
find(const RegexSource *source, uint32 hash)
{
	Span wanted = span_of_text(source->pattern);
	dlist_iter iterator;

	dlist_foreach (iterator, &buckets[hash % BUCKETS])
	{
		Regex *regex = dlist_container(Regex, in_bucket, iterator.cur);
		Span pattern = span_of_text(regex->source.pattern);

		if (regex->hash == hash && regex->source.flags == source->flags &&
		    regex->source.collation == source->collation &&
		    regex->source.ascii_only == source->ascii_only && texts_are_equal(pattern, wanted))
			return regex;
	}
	return NULL;
}

static void
build_matcher(void *argument)
{
	Regex *regex = argument;
	MemoryContext building =
		AllocSetContextCreate(regex->memory, "gpugrep regex compiler", ALLOCSET_DEFAULT_SIZES);
	Arena keep = arena_in(regex->memory);
	Arena scratch = arena_in(building);
	RegexImport import = regex_import(&regex->source, &keep, &scratch);

	if (import.automaton != NULL)
	{
		regex->matcher = matcher_compile(import.automaton, import.recoder, &keep, &scratch);
		regex->exact = import.exact && regex->matcher->machine != NULL;
		if (regex->source.ascii_only)
			matcher_limit_to_ascii(regex->matcher);
	}
	MemoryContextDelete(building);
}

/* Its memory is the caller's until all has gone well. */
static Regex *
compile(const RegexSource *source)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep regex", ALLOCSET_SMALL_SIZES);
	Regex *regex = MemoryContextAllocZero(memory, sizeof(Regex));
	size_t size = VARSIZE_ANY(source->pattern);

	regex->memory = memory;
	regex->source = *source;
	regex->source.pattern = memcpy(MemoryContextAlloc(memory, size), source->pattern, size);

	bool is_built = words_suit_one_machine(source) && regex_try(build_matcher, regex) == NULL;

	if (!regex->exact)
		regex->words = words_acquire(&regex->source, memory);
	if (regex->words != NULL)
	{
		regex->matcher = NULL;
		regex->exact = words_are_exact(regex->words);
	}
	else if (!is_built)
		build_matcher(regex);
	MemoryContextSetParent(memory, TopMemoryContext);
	return regex;
}

static void
evict_oldest(void)
{
	dlist_node *node = newest_first.head.prev;

	while (cached_bytes > CACHE_BYTES && node != &newest_first.head)
	{
		Regex *regex = dlist_container(Regex, by_age, node);

		node = node->prev;
		if (regex->users > 0)
			continue;
		cached_bytes -= regex->charged;
		dlist_delete(&regex->in_bucket);
		dlist_delete(&regex->by_age);
		MemoryContextDelete(regex->memory);
	}
}

/* A regex grows as it meets non-ASCII text, so it is measured when a user is done with it. */
static void
release(void *argument)
{
	Regex *regex = argument;
	size_t size = MemoryContextMemAllocated(regex->memory, false);

	if (regex->words != NULL)
		size += rules_bytes(regex->words);
	cached_bytes += size - regex->charged;
	regex->charged = size;
	regex->users--;
	evict_oldest();
}

Regex *
regex_acquire_source(const RegexSource *source)
{
	Span bytes = span_of_text(source->pattern);
	uint32 hash = hash_bytes(bytes.data, (int) bytes.length);
	MemoryContextCallback *on_reset = palloc(sizeof(MemoryContextCallback));
	Regex *regex = find(source, hash);

	if (regex == NULL)
	{
		regex = compile(source);
		regex->hash = hash;
		dlist_push_head(&buckets[hash % BUCKETS], &regex->in_bucket);
		dlist_push_head(&newest_first, &regex->by_age);
	}
	dlist_move_head(&newest_first, &regex->by_age);
	regex->users++;
	*on_reset = (MemoryContextCallback){.func = release, .arg = regex};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, on_reset);
	return regex;
}

static void
add_hint(void *source)
{
	if (geterrcode() == ERRCODE_INVALID_REGULAR_EXPRESSION && regex_suits_pcre(source))
		errhint(PCRE_HINT);
}

void
regex_hint_begin(ErrorContextCallback *hint, const RegexSource *source)
{
	*hint = (ErrorContextCallback){error_context_stack, add_hint, (void *) source};
	error_context_stack = hint;
}

Regex *
regex_acquire(text *pattern, const text *flags, Oid collation)
{
	RegexSource source = {pattern, regex_parse_gpu_flags(flags), collation};
	ErrorContextCallback hint;

	regex_hint_begin(&hint, &source);

	Regex *regex = regex_acquire_source(&source);

	error_context_stack = hint.previous;
	return regex;
}

bool
regex_confirms(Regex *regex, Span value)
{
	if (regex->words != NULL)
		return words_match(regex->words, value);
	if (!regex_is_pcre(&regex->source))
		return regex_recheck(&regex->source, value);
	return recheck_matches(regex_recheck_for(regex), value);
}

/* These errors come from pure computation, with nothing held for a subtransaction to release. */
char *
regex_try(void (*work)(void *argument), void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	char *volatile error = NULL;

	PG_TRY();
	{
		work(argument);
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_INVALID_REGULAR_EXPRESSION &&
		    geterrcode() != ERRCODE_INVALID_PARAMETER_VALUE)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		error = CopyErrorData()->message;
		FlushErrorState();
	}
	PG_END_TRY();
	return error;
}

typedef struct Attempt
{
	text *pattern;
	const text *flags;
	Oid collation;
	Regex *regex;
} Attempt;

static void
attempt_to_acquire(void *argument)
{
	Attempt *attempt = argument;

	attempt->regex = regex_acquire(attempt->pattern, attempt->flags, attempt->collation);
}

Regex *
regex_try_to_acquire(text *pattern, const text *flags, Oid collation, char **error)
{
	Attempt attempt = {pattern, flags, collation};

	*error = regex_try(attempt_to_acquire, &attempt);
	return attempt.regex;
}
