/*
 * A DFA for thousands of words is too large to build, and the server takes long even to compile
 * them. But a text matches
 *
 *     \m(alpha|beta|colou?r)\M
 *
 * just if it matches one of \malpha\M, \mbeta\M and \mcolou?r\M, and a rule set makes short work of
 * those. A pattern is split only if it has no part that could mean something else on its own, or
 * beside another neighbour: a back-reference, an option, an escape that takes digits.
 */
#include "compat.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/memutils.h"

#include "common/dynarray.h"
#include "pcre/engine/syntax.h"
#include "rules/gpu/request.h"
#include "rules/sql/cache.h"
#include "rules/sql/words.h"

/* With fewer, one DFA is as fast. */
#define MIN_WORDS 256

/* A word with no run of so many letters or digits is a candidate in most rows. */
#define KEY_BYTES 4

/* A longer pattern seldom has a machine. With short words, it nearly always has up to here. */
#define MAX_WHOLE_BYTES (24 * 1024)
#define MAX_SHORT_BYTES (8 * 1024)

/* What stands around the group is copied for each word. */
#define MAX_AFFIX_BYTES 256

#define QUANTIFIERS "*+?{"
#define NO_END SIZE_MAX

typedef struct Alternation
{
	const RegexSource *source;
	Span pattern;
	size_t prefix; /* its length */
	size_t first;  /* where the first word starts */
	DynArray ends; /* where each ends, as a size_t */
	size_t suffix; /* where it starts */
	StringInfoData rule;
} Alternation;

static bool
is_one_of(Span pattern, size_t i, const char *bytes)
{
	return i < pattern.length && strchr(bytes, pattern.data[i]) != NULL;
}

static bool
has_at(Span pattern, size_t i, const char *bytes)
{
	return pattern.length - i >= strlen(bytes) &&
	       memcmp(pattern.data + i, bytes, strlen(bytes)) == 0;
}

static size_t
options_length(Span pattern)
{
	return has_at(pattern, 0, "(?i)") ? strlen("(?i)") : 0;
}

static size_t
past_escape(Span pattern, size_t i)
{
	if (++i == pattern.length || IS_HIGHBIT_SET(pattern.data[i]) ||
	    (isalnum(pattern.data[i]) && !is_one_of(pattern, i, "dDsSwWmMyYbBnrt")))
		return NO_END;
	return i + 1;
}

/* Of [:alpha:] or [:<:], within a bracket. */
static size_t
past_class(Span pattern, size_t i)
{
	if (!has_at(pattern, i, "[:"))
		return NO_END;
	for (i += 2; is_one_of(pattern, i, "abcdefghijklmnopqrstuvwxyz<>");)
		i++;
	return has_at(pattern, i, ":]") ? i + 2 : NO_END;
}

static size_t
past_bracket(Span pattern, size_t i)
{
	i += 1 + has_at(pattern, i + 1, "^");
	i += has_at(pattern, i, "]");
	while (i < pattern.length && pattern.data[i] != ']')
		i = pattern.data[i] == '\\'  ? past_escape(pattern, i)
		    : pattern.data[i] == '[' ? past_class(pattern, i)
		                             : i + 1;
	return is_one_of(pattern, i, "]") ? i + 1 : NO_END;
}

static bool
is_lookaround(Span pattern, size_t i)
{
	return has_at(pattern, i, "(?") && is_one_of(pattern, i + 2 + has_at(pattern, i, "(?<"), "=!");
}

/* The place of the first of `stops` that is not nested, or the end, or NO_END. */
static size_t
end_of_part(Span pattern, size_t i, const char *stops)
{
	int depth = 0;

	if (is_one_of(pattern, i, QUANTIFIERS))
		return NO_END;
	while (i < pattern.length && (depth > 0 || !is_one_of(pattern, i, stops)))
	{
		uint8 byte = pattern.data[i];

		if (byte == '(' && is_one_of(pattern, i + 1, "?*") && !has_at(pattern, i, "(?:") &&
		    !is_lookaround(pattern, i))
			return NO_END;
		depth += (byte == '(') - (byte == ')');
		i = byte == '\\' ? past_escape(pattern, i) : byte == '[' ? past_bracket(pattern, i) : i + 1;
	}
	return depth == 0 ? i : NO_END;
}

/* Returns where the last word ends. */
static size_t
find_words(Alternation *alternation, size_t first, const Arena *arena)
{
	size_t end;

	alternation->first = first;
	alternation->ends.count = 0;
	do
	{
		end = end_of_part(alternation->pattern, first, "|)");
		dynarray_add(&alternation->ends, &end, sizeof(end), arena);
		first = end + 1;
	} while (is_one_of(alternation->pattern, end, "|") && alternation->ends.count <= MAX_RULES);
	return end;
}

/* Their parentheses go, so that a word may be plain, unless that might put a bound together. */
static void
take_group(Alternation *alternation, size_t open, size_t close)
{
	Span pattern = alternation->pattern;
	bool has_brace = memchr(pattern.data, '{', open) != NULL ||
	                 memchr(pattern.data + close, '}', pattern.length - close) != NULL;

	alternation->prefix = has_brace ? alternation->first : open;
	alternation->suffix = has_brace ? close : close + 1;
}

/* Steps over short groups, and into a long one that has no alternatives of its own. */
static bool
find_group(Alternation *alternation, size_t i, const Arena *arena)
{
	Span pattern = alternation->pattern;
	size_t open;

	while ((open = end_of_part(pattern, i, "()")) < MAX_AFFIX_BYTES &&
	       is_one_of(pattern, open, "("))
	{
		CHECK_FOR_INTERRUPTS();

		size_t close = find_words(alternation, open + (has_at(pattern, open, "(?") ? 3 : 1), arena);

		if (!is_one_of(pattern, close, ")"))
			return false;
		if (close < MAX_AFFIX_BYTES)
			for (i = close + 1; is_one_of(pattern, i, QUANTIFIERS);)
				i++;
		else if (is_lookaround(pattern, open) || is_one_of(pattern, close + 1, QUANTIFIERS))
			return false;
		else if (alternation->ends.count == 1)
			i = alternation->first;
		else
		{
			take_group(alternation, open, close);
			return true;
		}
	}
	return false;
}

/* The words are the whole pattern, or a group that a match passes through exactly once. */
static bool
split(Alternation *alternation, const Arena *arena)
{
	Span pattern = alternation->pattern;

	alternation->prefix = options_length(pattern);
	alternation->suffix = find_words(alternation, alternation->prefix, arena);
	return alternation->suffix == pattern.length &&
	       (alternation->ends.count > 1 || find_group(alternation, alternation->prefix, arena)) &&
	       alternation->ends.count <= MAX_RULES;
}

static RegexSource
make_source(void *context, int rule)
{
	Alternation *alternation = context;
	const char *pattern = (const char *) alternation->pattern.data;
	const size_t *ends = alternation->ends.items;
	size_t start = rule == 0 ? alternation->first : ends[rule - 1] + 1;
	StringInfo word = &alternation->rule;

	word->len = VARHDRSZ;
	appendBinaryStringInfo(word, pattern, (int) alternation->prefix);
	appendBinaryStringInfo(word, pattern + start, (int) (ends[rule] - start));
	appendBinaryStringInfo(word, pattern + alternation->suffix,
	                       (int) (alternation->pattern.length - alternation->suffix));
	SET_VARSIZE(word->data, word->len);
	return (RegexSource){(text *) word->data,
	                     alternation->source->flags |
	                         (regex_is_pcre(alternation->source) ? 0 : REG_NOSUB),
	                     alternation->source->collation};
}

static bool
may_have_many_words(const RegexSource *source)
{
	Span pattern = span_of_text(source->pattern);
	size_t bars = 0;

	for (size_t i = 0; i < pattern.length && bars < MIN_WORDS; i++)
		bars += pattern.data[i] == '|';
	if (bars + 1 < MIN_WORDS)
		return false;

	/* PCRE2 10.42 misses "a" with (?=a)b?a, but finds it if b? has alternatives. */
	return (regex_is_pcre(source)
	            ? !(regex_pcre_options(source) & SYNTAX_EXTENDED) &&
	                  memmem(pattern.data, pattern.length, "(?=", 3) == NULL
	            : (source->flags & ~(REG_ICASE | REG_NEWLINE | REG_NOSUB)) == REG_ADVANCED);
}

bool
words_are_short(const RegexSource *source)
{
	Span pattern = span_of_text(source->pattern);
	size_t bars = 0;
	size_t keys = 0;

	if (pattern.length > MAX_SHORT_BYTES)
		return false;
	for (size_t i = 0, run = 0; i < pattern.length; i++)
	{
		run = IS_HIGHBIT_SET(pattern.data[i]) || isalnum(pattern.data[i]) ? run + 1 : 0;
		keys += run == KEY_BYTES;
		bars += pattern.data[i] == '|';
	}
	return bars + 1 >= MIN_WORDS && keys < bars / 2;
}

/* A group or a class beside the words means that each would have to be compiled. */
bool
words_suit_one_machine(const RegexSource *source)
{
	Span pattern = span_of_text(source->pattern);

	if (pattern.length > MAX_WHOLE_BYTES || !may_have_many_words(source))
		return false;

	Arena arena = arena_in(CurrentMemoryContext);
	Alternation alternation = {source, pattern};
	bool suits = words_are_short(source);

	if (split(&alternation, &arena))
		for (size_t i = options_length(pattern); i < pattern.length; i++)
			suits |=
				(i < alternation.prefix || i >= alternation.suffix) && is_one_of(pattern, i, "([");
	dynarray_release(&alternation.ends, &arena);
	return suits;
}

Rules *
words_acquire(const RegexSource *source, MemoryContext memory)
{
	if (!may_have_many_words(source))
		return NULL;
	check_stack_depth(); /* a word may be such a pattern too */

	MemoryContext holder = AllocSetContextCreate(memory, "gpugrep words", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(holder);
	Arena arena = arena_in(holder);
	Alternation alternation = {source, span_of_text(source->pattern)};
	Rules *words = NULL;

	initStringInfo(&alternation.rule);
	if (split(&alternation, &arena) && alternation.ends.count >= MIN_WORDS &&
	    alternation.prefix + (alternation.pattern.length - alternation.suffix) <= MAX_AFFIX_BYTES)
		words = rules_acquire(&(RuleList){PATTERN_REGEX, source->collation,
		                                  (int) alternation.ends.count, make_source, &alternation,
		                                  true});
	dynarray_release(&alternation.ends, &arena);
	MemoryContextSwitchTo(caller);
	if (words != NULL && words->first_declined < 0)
		return words;
	MemoryContextDelete(holder);
	return NULL;
}

bool
words_are_exact(const Rules *words)
{
	for (int i = 0; i < words->count; i++)
		if (!words->set->rules[i].exact)
			return false;
	return true;
}

bool
words_match(Rules *words, Span value) /* NOLINT(misc-no-recursion) */
{
	Arena parent = arena_in(CurrentMemoryContext);
	Arena arena = nested_arena_create(&parent);
	Matches matches = rule_set_search(words->set, &value, 1, &arena);
	bool found = false;

	for (uint32 i = 0; i < matches.starts[1] && !found; i++)
		found = !(matches.rules[i] & ITEM_UNSURE) ||
		        rules_recheck(words, (int) (matches.rules[i] & ~ITEM_UNSURE), value);
	nested_arena_destroy(&arena);
	return found;
}

void
words_run_on_cpu(Rules *words, Batch *batch)
{
	Arena arena = arena_in(CurrentMemoryContext);

	batch->verdicts = palloc0(batch->rows);
	for (size_t first = 0; first < (size_t) batch->rows;)
	{
		Matches matches =
			rule_set_search(words->set, batch->texts[0] + first, batch->rows - first, &arena);

		for (size_t row = 0; row < matches.rows; row++)
			for (uint32 i = matches.starts[row];
			     i < matches.starts[row + 1] && batch->verdicts[first + row] != VERDICT_TRUE; i++)
				batch->verdicts[first + row] =
					matches.rules[i] & ITEM_UNSURE ? VERDICT_UNSURE : VERDICT_TRUE;
		first += matches.rows;
		arena_release(&arena, matches.rules);
	}
}

bool
words_load_for_gpu(Rules *words, Batch *batch, JobInput *input)
{
	Arena arena = arena_in(CurrentMemoryContext);
	RulesQuestion any = {.needed = 1, .if_enough = VERDICT_TRUE, .if_too_few = VERDICT_FALSE};

	input->family = family_names[FAMILY_RULES];
	return rules_load(words->set, any, batch->texts[0], batch->rows, input, &arena);
}

void
words_review(Rules *words, const SinkOutput *output)
{
	rules_review(words->set, output);
}

bool
words_may_match(Rules *words, Summary *summary)
{
	return rules_may_match(words, 0, false, summary);
}
