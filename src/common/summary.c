#include "common/summary.h"

/* A long row is taken in pieces of so many windows, so as to stop at a cancel. */
#define PIECE_WINDOWS 2048

/*
 * Unicode's case mappings between ASCII and the rest, in any language. The dot above is among them
 * because Turkish drops it after an I.
 */
static bool
has_odd_case(uint32_t code)
{
	static const uint16_t ranges[][2] = {
		{0x00CC, 0x00CD}, {0x00DF, 0x00DF}, {0x0128, 0x0128}, {0x0130, 0x0131},
		{0x0149, 0x0149}, {0x017F, 0x017F}, {0x01F0, 0x01F0}, {0x0307, 0x0307},
		{0x1E96, 0x1E9A}, {0x212A, 0x212A}, {0xFB00, 0xFB06},
	};

	for (size_t i = 0; i < sizeof(ranges) / sizeof(*ranges); i++)
		if (code <= ranges[i][1])
			return code >= ranges[i][0];
	return false;
}

/* Of the characters that start among the first `length` bytes. All odd ones have two or three. */
static bool
any_has_odd_case(Span text, size_t length)
{
	for (size_t i = 0; i < length && i + 1 < text.length; i++)
	{
		const uint8_t *bytes = &text.data[i];
		uint32_t code = (bytes[0] & 0x1F) << 6 | (bytes[1] & 0x3F);

		if (bytes[0] >> 5 == 0x6 && has_odd_case(code))
			return true;
		if (bytes[0] >> 4 == 0xE && i + 2 < text.length &&
		    has_odd_case(code << 6 | (bytes[2] & 0x3F)))
			return true;
	}
	return false;
}

static inline void
add_key(uint64_t *filter, uint32_t words, uint64_t key)
{
	KeyBits bits = key_bits(key, words);

	filter[bits.word] |= bits.mask;
}

/* Whether a key differs from the last is a toss of a coin, so they are listed with no branch. */
static void
add_windows(uint64_t *filter, uint32_t words, const uint8_t *text, size_t windows)
{
	uint64_t keys[PIECE_WINDOWS];
	uint64_t first = gram_hash(text);
	uint64_t second = gram_hash(text + 1);
	uint64_t last_key = KEY_ODD_CASE;
	size_t count = 0;

	for (size_t i = 0; i < windows; i++)
	{
		uint64_t third = gram_hash(text + i + 2);
		uint64_t key = least_hash(first, second, third);

		keys[count] = key;
		count += key != last_key;
		last_key = key;
		first = second;
		second = third;
	}
	for (size_t i = 0; i < count; i++)
		add_key(filter, words, keys[i]);
}

void
summary_add_rows(uint64_t *filter, uint32_t words, const Span *rows, size_t count, bool is_utf8,
                 const Arena *arena)
{
	for (const Span *row = rows; row < rows + count; row++)
		for (size_t start = 0; start < row->length; start += PIECE_WINDOWS)
		{
			Span rest = {row->data + start, row->length - start};
			size_t length = smaller(rest.length, PIECE_WINDOWS);

			if (rest.length >= WINDOW_LENGTH)
				add_windows(filter, words, rest.data,
				            smaller(length, rest.length - WINDOW_LENGTH + 1));
			if (!is_ascii((Span){rest.data, length}) &&
			    (!is_utf8 || any_has_odd_case(rest, length)))
				add_key(filter, words, KEY_ODD_CASE);
			arena->check_cancel();
		}
}
