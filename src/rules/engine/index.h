/*
 * The index of a rule set: from a few bytes of text to the rules that may match there. It is one
 * block without pointers, which both devices read.
 *
 * A window is the eight bytes that end at some place in the text, case folded, with the last in
 * its top bits. A key is a test of some of a window's bits, and a rule can match only a row that
 * has one of its keys. For 'Failed password for .* from', one key could be "ssword f".
 *
 * Keys are hashed by their last four bytes, or by two or one if no more are certain. A small Bloom
 * filter of those hashes dismisses nearly every place without a look at the keys.
 */
#ifndef GPUGREP_RULES_INDEX_H
#define GPUGREP_RULES_INDEX_H

#include "common/packed.h"

/* 32 KB stay in a core's first cache, or in a block's shared memory. */
#define FILTER_WORD_BITS 13
#define FILTER_WORDS (1 << FILTER_WORD_BITS)
#define HASH_FACTOR 0x9E3779B1u
#define WIDE_HASH_FACTOR 0x85EBCA6Bu

/* Tier t hashes the last 4 >> t bytes. */
#define TIERS 3

/* One more hashes all eight, for literal_table.h. */
#define WIDE_TIER TIERS

typedef struct Key
{
	uint64_t value;
	uint64_t mask;
} Key;

typedef struct IndexEntry
{
	Key key;
	uint32_t rule;
	uint32_t tier;
} IndexEntry;

/* What a rule's machine can and cannot do. */
#define RULE_DFA 1
#define RULE_NFA 2
#define RULE_READS_ASCII 4 /* other text must first be recoded to its symbols */
#define RULE_INEXACT 8     /* it accepts more than the rule, or there is none */
#define RULE_WILDCARDS 16
#define RULE_IN_TABLE 32 /* a LiteralTable finds it, and not this index */

typedef struct RuleIndex
{
	uint32_t rules;
	uint32_t entries;
	uint32_t bucket_bits;
	uint32_t keyless;   /* rules that are candidates for every row */
	uint32_t tiers;     /* a bit for each that is in use */
	uint32_t traits;    /* of all the rules together */
	uint32_t described; /* rules with traits of their own. Any later one is Wildcards, or absent. */
	uint32_t is_utf8;
	uint32_t filter[FILTER_WORDS];

	/* Then the arrays of IndexView. */
} RuleIndex;

typedef struct IndexView
{
	IndexEntry *entries;
	uint32_t *buckets; /* bucket b has entries buckets[b] up to buckets[b + 1] */
	uint32_t *keyless;
	uint8_t *traits; /* by rule */
} IndexView;

/* A rule that a row matches, or may match. */
typedef struct Pair
{
	uint32_t row;
	uint32_t rule;
} Pair;

static inline size_t
index_size(const RuleIndex *index)
{
	return sizeof(RuleIndex) + index->entries * sizeof(IndexEntry) +
	       (((size_t) 1 << index->bucket_bits) + 1 + index->keyless) * sizeof(uint32_t) +
	       index->described;
}

/* `address` is that of the index or of a copy, maybe on the GPU. */
static inline IndexView
index_view(const RuleIndex *index, const RuleIndex *address)
{
	IndexView view;

	view.entries = (IndexEntry *) (address + 1);
	view.buckets = (uint32_t *) (view.entries + index->entries);
	view.keyless = view.buckets + ((size_t) 1 << index->bucket_bits) + 1;
	view.traits = (uint8_t *) (view.keyless + index->keyless);
	return view;
}

/*
 * Makes the two cases of a letter alike: in ASCII and Latin-1 they differ in bit 5, and in most of
 * UTF-8's other alphabets in bits 5 and 0. It blurs other bytes too, which only costs candidates.
 */
#define FOLD(bytes, ones) ((bytes) | (ones) << 5 | ((bytes) >> 7 & (ones)))

ANY_DEVICE uint32_t
fold_word(uint32_t bytes)
{
	return FOLD(bytes, 0x01010101u);
}

/* How far the last four bytes of a window are shifted down, to leave those that a tier hashes. */
ANY_DEVICE uint32_t
tier_shift(uint32_t tier)
{
	return 32 - (32 >> tier);
}

ANY_DEVICE uint32_t
hash_of(uint32_t last_four, uint32_t tier)
{
	return (last_four >> tier_shift(tier)) * HASH_FACTOR;
}

ANY_DEVICE uint32_t
hash_of_window(uint64_t window, uint32_t tier)
{
	uint32_t last_four = (uint32_t) (window >> 32);

	return tier == WIDE_TIER ? hash_of(last_four, 0) + (uint32_t) window * WIDE_HASH_FACTOR
	                         : hash_of(last_four, tier);
}

/* A filter has 2 ^ word_bits words. A hash's top bits choose one, and the next ten two of its bits.
 */
ANY_DEVICE uint32_t
filter_word(uint32_t hash, uint32_t word_bits)
{
	return hash >> (32 - word_bits);
}

#define FIRST_BIT_SHIFT(word_bits) (32 - 5 - (word_bits))
#define SECOND_BIT_SHIFT(word_bits) (32 - 10 - (word_bits))

ANY_DEVICE uint32_t
filter_bits(uint32_t hash, uint32_t word_bits)
{
	return 1u << (hash >> FIRST_BIT_SHIFT(word_bits) & 31) |
	       1u << (hash >> SECOND_BIT_SHIFT(word_bits) & 31);
}

ANY_DEVICE uint32_t
filter_passes(const uint32_t *filter, uint32_t word_bits, uint32_t hash)
{
	uint32_t word = filter[filter_word(hash, word_bits)];

	return word >> (hash >> FIRST_BIT_SHIFT(word_bits) & 31) &
	       word >> (hash >> SECOND_BIT_SHIFT(word_bits) & 31) & 1;
}

ANY_DEVICE bool
key_fits(Key key, uint64_t window)
{
	return (window & key.mask) == key.value;
}

#endif
