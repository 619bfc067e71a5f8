/*
 * LIKE, ILIKE and the searches for a substring or a prefix are always plain. A regex is if it has
 * nothing but literal characters, dots, '.*', anchors at its ends and edges of words. Whatever is
 * in doubt goes to the server's compiler, which also finds the errors.
 *
 * ILIKE is LIKE on lower(text) and lower(pattern). Beyond ASCII, lower() depends on context and
 * can change a text's length, so the server's own is called. Rows of ASCII are instead compared in
 * either case, which is the same unless I is not the capital of i.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "regex/regex.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"

#include "pipeline/function.h"
#include "rules/sql/plain.h"

/* A longer regex might be too complex for its compiler, which should then say so. */
#define LONGEST_REGEX 10000

#define SERVER_FLAGS (REG_ADVANCED | REG_NOSUB)

PlainReader
plain_reader(PatternKind kind, Oid collation, const Arena *scratch)
{
	return (PlainReader){kind,
	                     collation,
	                     OidIsValid(collation) && get_collation_isdeterministic(collation),
	                     {scratch}};
}

static bool
server_matches(const char *pattern, int flags, Oid collation, Span value)
{
	RegexSource source = {cstring_to_text(pattern), SERVER_FLAGS | flags, collation};
	bool matches = regex_recheck(&source, value);

	pfree(source.pattern);
	return matches;
}

/* A regex's letter matches its lower and its upper case. In ASCII, only Turkish has odd ones. */
static bool
regex_folds_as_ascii(Oid collation)
{
	static Oid known;
	static bool folds;

	if (collation != known)
	{
		folds = server_matches("iI", REG_ICASE, collation, (Span){(const uint8 *) "Ii", 2});
		known = collation;
	}
	return folds;
}

static const Wildcards *
read_literal(WildcardsBuilder *builder, Span literal, bool floats, bool folds)
{
	wildcards_begin(builder, folds);
	if (floats)
		wildcards_add_gap(builder);
	wildcards_add_text(builder, literal);
	wildcards_add_gap(builder);
	return wildcards_finish(builder);
}

static inline bool
is_special(uint8 byte)
{
	switch (byte)
	{
		/* clang-format off */
		case '\\': case '.': case '^': case '$': case '|': case '(': case ')':
		case '*': case '+': case '?': case '{': case '[':
			/* clang-format on */
			return true;
		default:
			return false;
	}
}

static bool
take(Span *rest, const char *prefix)
{
	size_t length = strlen(prefix);

	if (rest->length < length || memcmp(rest->data, prefix, length) != 0)
		return false;
	*rest = (Span){rest->data + length, rest->length - length};
	return true;
}

/* What the server's dialect has besides text. Returns false if the next part is none of these. */
static bool
read_wildcard(WildcardsBuilder *builder, Span *rest)
{
	bool has_edges = regex_encoding() != ENCODING_OTHER_MULTIBYTE;

	if (take(rest, ".*?") || take(rest, ".*"))
		wildcards_add_gap(builder);
	else if (take(rest, ".+?") || take(rest, ".+"))
	{
		wildcards_add_character(builder);
		wildcards_add_gap(builder);
	}
	else if (take(rest, "."))
		wildcards_add_character(builder);
	else if (has_edges && take(rest, "\\m"))
		wildcards_add_edge(builder, WORD_START);
	else if (has_edges && take(rest, "\\M"))
		wildcards_add_edge(builder, WORD_END);
	else if (has_edges && take(rest, "\\y"))
		wildcards_add_edge(builder, WORD_START | WORD_END);
	else
		return false;
	return true;
}

/* In PCRE's dialect a dot and a dollar have to do with newlines, so only text and ^ are plain. */
static const Wildcards *
read_regex(WildcardsBuilder *builder, Span rest, bool folds, bool is_pcre)
{
	wildcards_begin(builder, folds);
	if (!take(&rest, "^"))
		wildcards_add_gap(builder);
	while (rest.length > 0)
	{
		size_t length = 0;

		if (rest.length > 1 && rest.data[0] == '\\' && !IS_HIGHBIT_SET(rest.data[1]) &&
		    !isalnum(rest.data[1]))
			length = take(&rest, "\\");
		while (length < rest.length && !is_special(rest.data[length]))
			length++;
		wildcards_add_text(builder, (Span){rest.data, length});
		rest = (Span){rest.data + length, rest.length - length};
		if (length > 0)
			continue;
		if (!is_pcre && rest.length == 1 && take(&rest, "$"))
			return wildcards_finish(builder);
		if (is_pcre || !read_wildcard(builder, &rest))
			return NULL;
	}
	wildcards_add_gap(builder);
	return wildcards_finish(builder);
}

static const Wildcards *
read_flagged(PlainReader *reader, Span pattern, int flags)
{
	bool folds = flags & REG_ICASE;

	if (pattern.length > LONGEST_REGEX)
		return NULL;
	if (flags == REGEX_PCRE && GetDatabaseEncoding() == PG_UTF8)
		return read_regex(&reader->builder, pattern, false, true);
	flags &= ~REG_ICASE;
	if (!reader->is_deterministic || (flags != SERVER_FLAGS && flags != (REG_QUOTE | REG_NOSUB)))
		return NULL;
	folds |= flags == SERVER_FLAGS && take(&pattern, "(?i)");
	if (folds && !(is_ascii(pattern) && regex_folds_as_ascii(reader->collation)))
		return NULL;
	return flags == SERVER_FLAGS ? read_regex(&reader->builder, pattern, folds, false)
	                             : read_literal(&reader->builder, pattern, true, folds);
}

static Span
lower_text(const void *collation, Span text, const Arena *arena)
{
	MemoryContext caller = MemoryContextSwitchTo(arena->context);
	const char *lowered =
		str_tolower((const char *) text.data, text.length, *(const Oid *) collation);

	MemoryContextSwitchTo(caller);
	return (Span){(const uint8 *) lowered, strlen(lowered)};
}

static bool
lowers_ascii_oddly(Oid collation)
{
	static Oid known;
	static bool is_odd;

	if (collation != known)
	{
		is_odd = strcmp(str_tolower("I", 1, collation), "i") != 0;
		known = collation;
	}
	return is_odd;
}

static const Wildcards *
read_ilike(PlainReader *reader, Span pattern)
{
	if (is_ascii(pattern) && !lowers_ascii_oddly(reader->collation))
		return wildcards_of_like(&reader->builder, pattern, true);

	Span lowered = lower_text(&reader->collation, pattern, reader->builder.arena);
	const Wildcards *wildcards = wildcards_of_like(&reader->builder, lowered, true);

	pfree((void *) lowered.data);
	return wildcards;
}

const Wildcards *
plain_read(PlainReader *reader, const RegexSource *source)
{
	Span pattern = span_of_text(source->pattern);

	if (kind_is_regex(reader->kind))
		return read_flagged(reader, pattern, source->flags);
	if (!reader->is_deterministic)
		return NULL;
	if (reader->kind == PATTERN_ILIKE)
		return read_ilike(reader, pattern);
	if (reader->kind == PATTERN_LIKE)
		return wildcards_of_like(&reader->builder, pattern, false);
	return read_literal(&reader->builder, pattern, reader->kind == PATTERN_SUBSTRING, false);
}

static size_t
length_at(const uint8_t *character)
{
	return pg_encoding_mblen(GetDatabaseEncoding(), (const char *) character);
}

static bool
is_word(const void *collation, Span character)
{
	return server_matches("\\m", 0, *(const Oid *) collation, character);
}

Characters
plain_characters(const PlainReader *reader, const Arena *keep)
{
	bool lowers = reader->kind == PATTERN_ILIKE && reader->is_deterministic;

	return (Characters){regex_encoding(),
	                    arena_copy(keep, &reader->collation, 1, sizeof(Oid)),
	                    length_at,
	                    is_word,
	                    lowers ? lower_text : NULL,
	                    lowers && lowers_ascii_oddly(reader->collation)};
}
