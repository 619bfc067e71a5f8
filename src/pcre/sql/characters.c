/*
 * The item is repeated and run over a text of all characters in order, so that each match is one of
 * its ranges. All of Unicode takes some milliseconds. But most items treat every character past
 * some point alike, and are shown only those up to there.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "common/text.h"
#include "pcre/sql/characters.h"
#include "pcre/sql/code.h"
#include "pipeline/function.h"

#define CACHE_BYTES ((size_t) 4 * 1024 * 1024)

typedef enum Reach
{
	REACH_LATIN1,
	REACH_ASCII_CASES, /* 'k' and 's' have a third case, of which the last is U+212A */
	REACH_ALL_CASES,
	REACH_UNICODE,
	REACHES
} Reach;

/* The last character stands for all later ones. */
static const uint32 last_codes[REACHES] = {0x100, 0x212B, 0x20000, LAST_CODE};

typedef struct KnownItem
{
	const char *pattern; /* the key: what PCRE2 was asked */
	const CharacterSet *set;
} KnownItem;

static MemoryContext memory;
static HTAB *known_items;

static uint32
hash_pattern(const void *key, Size size)
{
	const char *pattern = *(const char *const *) key;

	return hash_bytes((const uint8 *) pattern, (int) strlen(pattern));
}

static int
compare_patterns(const void *a, const void *b, Size size)
{
	return strcmp(*(const char *const *) a, *(const char *const *) b);
}

static void
create_table(void)
{
	if (memory == NULL)
		memory = AllocSetContextCreate(TopMemoryContext, "gpugrep classes", ALLOCSET_SMALL_SIZES);
	known_items = hash_create("gpugrep classes", 64,
	                          &(HASHCTL){.keysize = sizeof(char *),
	                                     .entrysize = sizeof(KnownItem),
	                                     .hash = hash_pattern,
	                                     .match = compare_patterns,
	                                     .hcxt = memory},
	                          HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

static Reach
reach_of(Span item, int options)
{
	Reach reach = options & SYNTAX_CASELESS ? REACH_ASCII_CASES : REACH_LATIN1;

	for (size_t i = 0; i < item.length; i++)
	{
		uint8 byte = item.data[i];
		bool is_escaped = i > 0 && item.data[i - 1] == '\\';

		if ((options & SYNTAX_UCP) && (byte == '\\' || byte == ':'))
			return REACH_UNICODE;
		if (byte >= 0xF0 || (is_escaped && strchr("pP", byte) != NULL) ||
		    (byte == '{' && i > 1 && item.data[i - 2] == '\\'))
			return REACH_UNICODE;
		if (IS_HIGHBIT_SET(byte) || (is_escaped && strchr("xhHvV01234567", byte) != NULL))
			reach = REACH_ALL_CASES;
	}
	return reach;
}

static Span
all_characters(Reach reach)
{
	static Span texts[REACHES];

	if (texts[reach].data != NULL)
		return texts[reach];

	uint32 last = pcre_uses_utf() ? last_codes[reach] : UINT8_MAX;
	uint8 *bytes = MemoryContextAlloc(TopMemoryContext, (size_t) last * MAX_CHARACTER_BYTES);
	size_t length = 0;

	for (uint32 code = 1; code <= last; code++)
		if (!pcre_uses_utf())
			bytes[length++] = code;
		else if (!is_utf16_surrogate_first(code) && !is_utf16_surrogate_second(code))
			length += pg_utf_mblen(unicode_to_utf8(code, bytes + length));
	return texts[reach] = (Span){bytes, length};
}

static uint32
code_at(Span text, size_t offset)
{
	if (offset == text.length)
		return LAST_CODE + 1;
	return pcre_uses_utf() ? utf8_to_unicode(text.data + offset) : text.data[offset];
}

static const CharacterSet *
find_ranges(PcreCode *code, Span text)
{
	Arena arena = arena_in(CurrentMemoryContext);
	DynArray ranges = {0};

	for (const size_t *match = pcre_code_match(code, text, 0, 0); match != NULL;
	     match = pcre_code_match(code, text, match[1], 0))
		dynarray_add(&ranges, &(CodeRange){code_at(text, match[0]), code_at(text, match[1]) - 1},
		             sizeof(CodeRange), &arena);

	CharacterSet *set =
		MemoryContextAlloc(memory, sizeof(CharacterSet) + ranges.count * sizeof(CodeRange));

	set->count = ranges.count;
	if (ranges.count > 0)
		memcpy(set->ranges, ranges.items, ranges.count * sizeof(CodeRange));
	return set;
}

static const CharacterSet *
ask(const char *pattern, Reach reach)
{
	PcreCode *code =
		pcre_code_try((Span){(const uint8 *) pattern, strlen(pattern)}, 0, CurrentMemoryContext);

	return code->plain != NULL ? find_ranges(code, all_characters(reach)) : NULL;
}

const CharacterSet *
characters_of(Span item, int options)
{
	char *pattern =
		psprintf("%s(?%s%s:%.*s++)", options & SYNTAX_UCP ? "(*UCP)" : "",
	             options & SYNTAX_CASELESS ? "i" : "", options & SYNTAX_EXTENDED_MORE ? "xx" : "",
	             (int) item.length, item.data);

	if (known_items == NULL)
		create_table();

	KnownItem *known = hash_search(known_items, &pattern, HASH_FIND, NULL);

	if (known == NULL)
	{
		const CharacterSet *set = ask(pattern, reach_of(item, options));
		char *kept = MemoryContextStrdup(memory, pattern);

		known = hash_search(known_items, &kept, HASH_ENTER, NULL);
		known->set = set;
	}
	pfree(pattern);
	return known->set;
}

void
characters_trim(void)
{
	if (memory == NULL || MemoryContextMemAllocated(memory, true) <= CACHE_BYTES)
		return;
	known_items = NULL;
	MemoryContextReset(memory);
}
