/*
 * The index for more Wildcards than index.h can tell apart: up to millions. It is one block without
 * pointers, which both devices read.
 *
 * So many literals share their short substrings, as addresses and host names do. So a rule's key
 * here is a whole piece of up to 32 bytes, case folded, and a place in the text is put to three
 * tests, each dearer than the last. For "evil.example.com":
 *
 *     filter    Does any key end in the eight bytes "mple.com"?
 *     gate      How long are those keys? For each length, might these last bytes be one?
 *     bucket    Which rules have the hash of "evil.example.com"?
 *
 * However alike the keys are, a place costs at most one look-up for each length. Shorter keys are
 * filtered by their last four, two or one bytes, as the tiers of index.h are.
 */
#ifndef GPUGREP_RULES_LITERAL_TABLE_H
#define GPUGREP_RULES_LITERAL_TABLE_H

#include "rules/engine/index.h"

#define MAX_KEY_BYTES 32

#define MIN_GATE_BITS 10
#define MAX_GATE_BITS 22
#define MAX_LITERAL_BUCKET_BITS 24

/* One for each word of the filter. */
typedef struct Gate
{
	uint32_t lengths; /* bit n - 1 for a key of n bytes */
	uint32_t keys;    /* a Bloom filter of their hashes */
} Gate;

#define PART_OF_RULE UINT16_MAX

typedef struct LiteralEntry
{
	uint32_t rule;
	uint16_t tag;

	/* If the rule is one FIND, how much of it precedes the key's last byte. Else PART_OF_RULE. */
	uint16_t offset;
} LiteralEntry;

typedef struct LiteralTable
{
	uint32_t tiers; /* a bit for each that is in use */
	uint32_t entries;
	uint32_t gate_bits;
	uint32_t bucket_bits;

	/* Then the arrays of LiteralView. */
} LiteralTable;

typedef struct LiteralView
{
	Gate *gates;
	LiteralEntry *entries;
	uint32_t *filter;
	uint32_t *buckets; /* bucket b has entries buckets[b] up to buckets[b + 1] */
	uint32_t gate_bits;
	uint32_t bucket_bits;
} LiteralView;

static inline size_t
literal_table_size(const LiteralTable *table)
{
	return sizeof(LiteralTable) + ((sizeof(Gate) + sizeof(uint32_t)) << table->gate_bits) +
	       table->entries * sizeof(LiteralEntry) +
	       (((size_t) 1 << table->bucket_bits) + 1) * sizeof(uint32_t);
}

ANY_DEVICE LiteralView
literal_view(const LiteralTable *table)
{
	LiteralView view;

	view.gates = (Gate *) (table + 1);
	view.entries = (LiteralEntry *) (view.gates + (1u << table->gate_bits));
	view.filter = (uint32_t *) (view.entries + table->entries);
	view.buckets = view.filter + (1u << table->gate_bits);
	view.gate_bits = table->gate_bits;
	view.bucket_bits = table->bucket_bits;
	return view;
}

/* Of the keys that a tier filters, as in Gate. */
ANY_DEVICE uint32_t
tier_lengths(uint32_t tier)
{
	return tier == WIDE_TIER ? ~0x7Fu : tier == 0 ? 0x78 : tier == 1 ? 0x06 : 0x01;
}

/* So many bytes, from one to eight, that end at `last`: folded, with that one at the top. */
typedef uint64_t (*LastBytes)(const uint8_t *last, uint32_t count);

ANY_DEVICE uint64_t
key_hash(LastBytes last_bytes, const uint8_t *last, uint32_t length)
{
	uint64_t hash = 0;

	for (uint32_t done = 0; done < length; done += 8)
	{
		uint32_t count = length - done < 8 ? length - done : 8;

		hash ^= last_bytes(last - done, count);
		hash = (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
	}
	return (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

ANY_DEVICE uint32_t
key_bucket(const LiteralView *view, uint64_t hash)
{
	return (uint32_t) (hash >> (64 - view->bucket_bits));
}

ANY_DEVICE uint16_t
key_tag(uint64_t hash)
{
	return (uint16_t) (hash >> 24);
}

ANY_DEVICE uint32_t
bits_in_gate(uint64_t hash)
{
	return 1u << (hash >> 19 & 31) | 1u << (hash >> 14 & 31) | 1u << (hash >> 9 & 31);
}

ANY_DEVICE bool
gate_passes(Gate gate, uint64_t hash)
{
	return (bits_in_gate(hash) & ~gate.keys) == 0;
}

#endif
