#include "common/simd.h"
#include "distance/engine/needle.h"

#define FIRST_WIDE_SYMBOL 128
#define OTHER_SYMBOL 255

/* A character's bytes as a number, which is not 0. */
static inline uint32_t
read_token(const Comparison *comparison, Span text, size_t *offset)
{
	size_t end = *offset + character_length(comparison, text, *offset);
	uint32_t token = 0;

	while (*offset < end)
		token = token << 8 | text.data[(*offset)++];
	return token;
}

/* The token's slot, or the free one where it would go. At most half are taken. */
static inline uint32_t
wide_slot(const Needle *needle, uint32_t token)
{
	uint32_t slot = token * 0x9E3779B1 >> 24;

	while (needle->wide_tokens[slot] != token && needle->wide_tokens[slot] != 0)
		slot = (slot + 1) % WIDE_SLOTS;
	return slot;
}

/* Returns OTHER_SYMBOL if none is left. */
static uint8_t
add_wide(Needle *needle, uint32_t token)
{
	if (needle->wide_count == 0)
	{
		memset(needle->wide_tokens, 0, sizeof(needle->wide_tokens));
		memset(needle->wide_symbols, OTHER_SYMBOL, sizeof(needle->wide_symbols));
	}

	uint32_t slot = wide_slot(needle, token);

	if (needle->wide_tokens[slot] == 0)
	{
		needle->wide_tokens[slot] = token;
		needle->wide_symbols[slot] = FIRST_WIDE_SYMBOL + needle->wide_count++;
	}
	return needle->wide_symbols[slot];
}

bool
needle_prepare(Needle *needle, const Comparison *comparison, Span text)
{
	needle->comparison = comparison;
	needle->length = needle->wide_count = 0;
	for (size_t offset = 0; offset < text.length; needle->length++)
	{
		uint32_t symbol = read_token(comparison, text, &offset);
		uint64_t(*masks)[16] = needle->masks[needle->length / WORD_COLUMNS];
		uint64_t bit = 1ULL << needle->length % WORD_COLUMNS;

		if (needle->length == MAX_NEEDLE_LENGTH ||
		    (symbol >= FIRST_WIDE_SYMBOL && comparison->character_lengths != NULL &&
		     (symbol = add_wide(needle, symbol)) == OTHER_SYMBOL))
			return false;
		if (bit == 1)
			memset(masks, 0, sizeof(needle->masks[0]));
		masks[0][symbol % 16] |= bit;
		masks[1][symbol / 16] |= bit;
	}
	return needle->length > 0;
}

/* Writes a text's symbols, which are at most as many as its bytes, and returns how many. */
static size_t
recode(const Needle *needle, Span text, uint8_t *symbols, const Arena *arena)
{
	size_t count = 0;

	for (size_t offset = 0; offset < text.length; count++)
	{
		check_cancel_at(count, arena);
		if (text.data[offset] < FIRST_WIDE_SYMBOL)
		{
			symbols[count] = text.data[offset++];
			continue;
		}

		uint32_t token = read_token(needle->comparison, text, &offset);

		symbols[count] =
			needle->wide_count > 0 ? needle->wide_symbols[wide_slot(needle, token)] : OTHER_SYMBOL;
	}
	return count;
}

void *
needle_recode_rows(const Needle *needle, const Span *rows, const uint32_t *chosen, size_t count,
                   Span *symbols, const Arena *arena)
{
	size_t bytes = 0;

	for (size_t i = 0; i < count; i++)
	{
		Span text = rows[chosen[i]];
		bool is_plain = has_only_single_bytes(needle->comparison, text);

		symbols[chosen[i]] = is_plain ? text : (Span){NULL, text.length};
		bytes += is_plain ? 0 : text.length;
	}
	if (bytes == 0)
		return NULL;

	uint8_t *memory = arena_allocate(arena, bytes, 1);
	uint8_t *next = memory;

	for (size_t i = 0; i < count; i++)
		if (symbols[chosen[i]].data == NULL)
		{
			symbols[chosen[i]] = (Span){next, recode(needle, rows[chosen[i]], next, arena)};
			next += symbols[chosen[i]].length;
		}
	return memory;
}

SPECIALISED Nearest
sweep_words(const Needle *needle, int words, Span symbols, const Arena *arena)
{
	uint32_t last = (needle->length - 1) % WORD_COLUMNS;
	Nearest nearest = {needle->length, 0};
	int32_t distance = needle->length;
	Slopes slopes[NEEDLE_WORDS];

	for (int word = 0; word < words; word++)
		slopes[word] = (Slopes){~0ULL, 0};
	for (size_t row = 0; row < symbols.length; row++)
	{
		uint8_t symbol = symbols.data[row];
		Carry carry = unpack_carry(METRIC_LEVENSHTEIN, LEVEL_CARRY);

		check_cancel_at(row, arena);
		for (int word = 0; word < words; word++)
			slopes[word] = next_row_up_to(METRIC_LEVENSHTEIN, slopes[word],
			                              needle->masks[word][0][symbol % 16] &
			                                  needle->masks[word][1][symbol / 16],
			                              &carry, word == words - 1 ? last : WORD_COLUMNS - 1);
		distance += slope_down(carry);
		keep_nearer(&nearest, distance, (int32_t) row + 1);
	}
	return nearest;
}

Nearest
needle_sweep(const Needle *needle, Span symbols, const Arena *arena)
{
	int words = (int) divide_up(needle->length, WORD_COLUMNS);

	return words == 1 ? sweep_words(needle, 1, symbols, arena)
	                  : sweep_words(needle, words, symbols, arena);
}
