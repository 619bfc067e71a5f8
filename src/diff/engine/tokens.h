/* Texts as lines, words or characters. */
#ifndef GPUGREP_DIFF_TOKENS_H
#define GPUGREP_DIFF_TOKENS_H

#include "common/text.h"
#include "diff/engine/limits.h"
#include "diff/engine/search.h"
#include "diff/engine/units.h"

typedef struct Comparison
{
	Unit unit;
	Spacing spacing;
	bool ignore_case;

	/*
	 * A character's length by its first byte, or NULL if all have one. As in every server encoding,
	 * a byte below 128 is always a whole character.
	 */
	const uint8_t *character_lengths;

	double max_cells;
	double spare_cells; /* if not 0, a lower and rougher limit, for pairs that may not be needed */
} Comparison;

typedef struct Pairs
{
	const Comparison *comparison;
	const Span *texts[SIDES];
	size_t count;
} Pairs;

typedef struct Tokens
{
	const uint8_t *text;
	uint32_t *starts; /* and where the last ends */
	int32_t count;
} Tokens;

static inline Span
tokens_between(const Tokens *tokens, int32_t start, int32_t end)
{
	return (Span){tokens->text + tokens->starts[start],
	              tokens->starts[end] - tokens->starts[start]};
}

static inline Span
token_at(const Tokens *tokens, int32_t index)
{
	return tokens_between(tokens, index, index + 1);
}

static inline bool
is_same(Span a, Span b)
{
	return a.length == b.length &&
	       (a.length == 1 ? a.data[0] == b.data[0] : memcmp(a.data, b.data, a.length) == 0);
}

/* For a loop that does little in each round. */
static inline void
check_cancel_at(size_t round, const Arena *arena)
{
	if (round % 65536 == 65535)
		arena->check_cancel();
}

static inline size_t
character_length(const Comparison *comparison, Span text, size_t offset)
{
	/* A branch on the byte is faster than waiting for its length. */
	if (text.data[offset] < 128 || comparison->character_lengths == NULL)
		return 1;

	size_t length = smaller(comparison->character_lengths[text.data[offset]], text.length - offset);

	/* Texts are trimmed beside ASCII bytes, so even in damaged text no character may hold one. */
	for (size_t i = 1; i < length; i++)
		if (text.data[offset + i] < 128)
			return i;
	return length;
}

/* Release `starts` after use. */
extern Tokens tokens_split(const Comparison *comparison, Span text, const Arena *arena);

/* The tokens without what the comparison ignores, so that equal ones have equal bytes. */
extern Tokens tokens_keys(const Comparison *comparison, Tokens tokens, const Arena *arena);

/* If so, widen_bytes() makes its characters' numbers. */
static inline bool
has_only_single_bytes(const Comparison *comparison, Span text)
{
	return comparison->character_lengths == NULL || is_ascii(text);
}

extern void widen_bytes(Span text, uint32_t *restrict tokens, const Arena *arena);

/* Cuts whole tokens that both texts start or end with. Returns the bytes cut from the start. */
extern size_t trim_texts(const Comparison *comparison, Span texts[SIDES]);

/* The largest distance, up to `most`, that max_cells allows. */
extern int32_t allowed_distance(const Comparison *comparison, const Span texts[SIDES], int32_t most,
                                const Arena *arena);

/* New tokens that equal no old one may share a number. */
extern Numbered number_tokens(const Comparison *comparison, const Span texts[SIDES],
                              const Arena *arena);

/* The bits of a hash that are used. Tests clear them to force collisions. */
extern uint64_t token_hash_bits;

#endif
