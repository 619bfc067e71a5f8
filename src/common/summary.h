/*
 * A summary tells, without the text, that no row of some set holds a given literal.
 *
 * Every 10 bytes of a row in succession are a window, and a window has one key: the least of the
 * hashes of its three 8-byte grams. Neighbouring windows mostly share their least gram, so a row
 * has about half as many keys as bytes. With the hashes 7, 2, 9, 5, 8 for the grams of
 *
 *     blk_38865049        blk_3886  lk_38865  k_388650  _3886504  38865049
 *
 * its three windows have the keys 2, 2 and 5. Any row that holds the literal has those windows too,
 * and so those keys. The summary is a Bloom filter of all the rows' keys.
 *
 * The index stores summaries, so a change to what a key is, or to its bits, changes the format.
 */
#ifndef GPUGREP_COMMON_SUMMARY_H
#define GPUGREP_COMMON_SUMMARY_H

#include "common/arena.h"
#include "common/text.h"

#define WINDOW_LENGTH 10
#define GRAM_LENGTH 8

/* It is set in every byte before hashing, which folds the case of ASCII and Latin-1. */
#define FOLDING_BIT 0x20

/* Before that, UTF-8's other Latin and Cyrillic capitals become small letters, in place. */
extern void fold_utf8(uint8_t *text, size_t length);

/*
 * Whether a character in the lower() or upper() of a row, in any language, stands for one in the
 * row itself that folds alike. That holds unless the row has KEY_ODD_CASE.
 */
extern bool has_plain_case(uint32_t code);

/* No window has this key. It marks a row with the Kelvin sign, say, whose lower() is k. */
#define KEY_ODD_CASE 0

static inline uint64_t
gram_hash(const uint8_t *gram)
{
	return (load_word(gram) | FOLDING_BIT * UINT64_C(0x0101010101010101)) *
	       UINT64_C(0x9E3779B97F4A7C15);
}

static inline uint64_t
least_hash(uint64_t first, uint64_t second, uint64_t third)
{
	uint64_t least = first < second ? first : second;

	return least < third ? least : third;
}

static inline uint64_t
window_key(const uint8_t *window)
{
	return least_hash(gram_hash(window), gram_hash(window + 1), gram_hash(window + 2));
}

/* A key's bits are all in one word, so that a test reads one page. */
typedef struct KeyBits
{
	uint32_t word;
	uint64_t mask;
} KeyBits;

static inline KeyBits
key_bits(uint64_t key, uint32_t words)
{
	uint64_t hash = (key ^ key >> 32) * UINT64_C(0xD6E8FEB86659FD93);
	uint64_t mask = UINT64_C(1) << (hash >> 14 & 63) | UINT64_C(1) << (hash >> 20 & 63) |
	                UINT64_C(1) << (hash >> 26 & 63);

	return (KeyBits){(uint32_t) ((hash >> 32) * words >> 32),
	                 key == KEY_ODD_CASE ? UINT64_MAX : mask};
}

/* Sets the bits of all the rows' keys in a filter of so many words. */
extern void summary_add_rows(uint64_t *filter, uint32_t words, const Span *rows, size_t count,
                             bool is_utf8, const Arena *arena);

/* A summary as a search sees it. Whoever stores it need fetch only the parts that are asked for. */
typedef struct Summary
{
	bool (*may_have)(struct Summary *summary, uint64_t key);
} Summary;

/* With `is_cased`, the literal is looked for in a row's lower() or upper(). */
extern bool summary_may_have_literal(Summary *summary, Span literal, bool is_utf8, bool is_cased);

#endif
