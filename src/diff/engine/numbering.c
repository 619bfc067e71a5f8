/*
 * Gives equal tokens equal numbers, which is most of the work in a diff of two revisions. Numbers
 * go by first appearance and bytes are always compared, so the hash affects only the speed.
 */
#include "common/dynarray.h"
#include "diff/engine/tokens.h"

uint64_t token_hash_bits = ~0ULL;

typedef struct Entry
{
	uint32_t tag;   /* more of the hash */
	int32_t holder; /* 1 + the first old token with this key, or 0 */
} Entry;

typedef struct Dictionary
{
	const Tokens *keys; /* the old ones */
	Entry *entries;
	size_t mask;
	uint64_t seed;
	const Arena *arena;
	Entry bytes[256]; /* the keys of one byte */
} Dictionary;

static inline uint64_t
load(const uint8_t *bytes, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, size);
	return word;
}

static inline uint64_t
mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128) a * b;

	return (uint64_t) product ^ (uint64_t) (product >> 64);
}

static inline uint64_t
hash_of(Span key, uint64_t seed)
{
	const uint8_t *end = key.data + key.length;
	uint64_t hash = (seed + key.length) * 0x9E3779B97F4A7C15;

	if (key.length > 16)
	{
		for (const uint8_t *bytes = key.data; bytes + 16 < end; bytes += 16)
			hash = mix(load(bytes, 8) ^ seed, load(bytes + 8, 8) ^ hash);
		return mix(load(end - 16, 8) ^ seed, load(end - 8, 8) ^ hash);
	}
	if (key.length >= 8)
		return mix(load(key.data, 8) ^ seed, load(end - 8, 8) ^ hash);
	if (key.length >= 4)
		return mix(load(key.data, 4) ^ seed, load(end - 4, 4) ^ hash);
	return key.length < 2 ? hash : mix(load(key.data, 2) ^ seed, load(end - 2, 2) ^ hash);
}

/* The key's entry, or a free one that is ready for it. */
static inline Entry *
look_up(Dictionary *dictionary, Span key)
{
	if (key.length == 1)
		return &dictionary->bytes[key.data[0]];

	uint64_t hash = hash_of(key, dictionary->seed) & token_hash_bits;
	uint32_t tag = (uint32_t) hash;

	for (size_t probes = 0;; probes++)
	{
		Entry *entry = &dictionary->entries[((hash >> 32) + probes) & dictionary->mask];

		if (entry->holder == 0)
		{
			entry->tag = tag;
			return entry;
		}
		if (entry->tag == tag && is_same(key, token_at(dictionary->keys, entry->holder - 1)))
			return entry;
		if (probes % 64 == 63)
			dictionary->arena->check_cancel();
	}
}

static uint32_t
number_old(Dictionary *dictionary, uint32_t *numbers)
{
	const Tokens keys = *dictionary->keys;
	uint32_t alphabet = 1;

	for (int32_t i = 0; i < keys.count; i++)
	{
		Entry *entry = look_up(dictionary, token_at(&keys, i));

		check_cancel_at(i, dictionary->arena);
		if (entry->holder == 0)
		{
			entry->holder = i + 1;
			numbers[i] = alphabet++;
		}
		else
			numbers[i] = numbers[entry->holder - 1];
	}
	return alphabet;
}

/* A new token most often continues a match, and then needs no hash. */
static void
number_new(Dictionary *dictionary, Tokens keys, uint32_t *numbers)
{
	const Tokens old = *dictionary->keys;
	int32_t expected = 0;

	for (int32_t i = 0; i < keys.count; i++)
	{
		Span key = token_at(&keys, i);
		int32_t holder = expected < old.count && is_same(key, token_at(&old, expected))
		                     ? expected + 1
		                     : look_up(dictionary, key)->holder;

		check_cancel_at(i, dictionary->arena);
		numbers[old.count + i] = holder == 0 ? 0 : numbers[holder - 1];
		expected = holder == 0 ? expected : holder;
	}
}

/* A power of two that leaves at least half of the entries free. */
static size_t
table_size(const Comparison *comparison, const Tokens *keys)
{
	size_t hashed = keys->count;
	size_t size = 16;

	if (comparison->unit == UNIT_CHARACTER)
		hashed = smaller(hashed, keys->starts[keys->count] - keys->count);
	while (size < 2 * hashed)
		size *= 2;
	return size;
}

/* The largest tables take seconds to clear. */
static Entry *
empty_table(size_t size, const Arena *arena)
{
	Entry *entries = arena_allocate(arena, size, sizeof(Entry));

	for (size_t first = 0; first < size; first += ITEMS_PER_CANCEL_CHECK)
	{
		arena->check_cancel();
		memset(entries + first, 0, smaller(size - first, ITEMS_PER_CANCEL_CHECK) * sizeof(Entry));
	}
	return entries;
}

/* Numbers the old tokens from 1. A new token that equals none of them is 0. */
static Numbered
number_by_hash(const Comparison *comparison, const Span texts[SIDES], const Arena *arena)
{
	Tokens keys[SIDES];

	for (int side = OLD; side < SIDES; side++)
	{
		Tokens tokens = tokens_split(comparison, texts[side], arena);

		keys[side] = tokens_keys(comparison, tokens, arena);
		if (keys[side].starts != tokens.starts)
			arena_release(arena, tokens.starts);
	}

	size_t size = table_size(comparison, &keys[OLD]);
	Entry *entries = empty_table(size, arena);

	/* Seeding with an address keeps anyone from preparing texts that collide. */
	uint64_t seed = mix((uintptr_t) entries, 0xD6E8FEB86659FD93);
	Dictionary dictionary = {&keys[OLD], entries, size - 1, seed, arena};
	Numbered pair = {.box = {{0, keys[OLD].count}, {keys[OLD].count, keys[NEW].count}, NOT_KNOWN}};

	pair.tokens = arena_allocate(arena, box_size(pair.box), sizeof(uint32_t));
	pair.alphabet = number_old(&dictionary, pair.tokens);
	number_new(&dictionary, keys[NEW], pair.tokens);
	arena_release(arena, entries);
	for (int side = OLD; side < SIDES; side++)
		arena_release(arena, keys[side].starts);
	return pair;
}

static Numbered
number_bytes(const Span texts[SIDES], const Arena *arena)
{
	int32_t old = (int32_t) texts[OLD].length;
	Numbered pair = {NULL, 256, {{0, old}, {old, (int32_t) texts[NEW].length}, NOT_KNOWN}};

	pair.tokens = arena_allocate(arena, box_size(pair.box), sizeof(uint32_t));
	for (int side = OLD; side < SIDES; side++)
		widen_bytes(texts[side], pair.tokens + pair.box.start[side], arena);
	return pair;
}

Numbered
number_tokens(const Comparison *comparison, const Span texts[SIDES], const Arena *arena)
{
	if (comparison->unit == UNIT_CHARACTER && !comparison->ignore_case &&
	    has_only_single_bytes(comparison, texts[OLD]) &&
	    has_only_single_bytes(comparison, texts[NEW]))
		return number_bytes(texts, arena);
	return number_by_hash(comparison, texts, arena);
}
