#include "common/summary.h"

/* A long row is taken in pieces of so many windows, so as to stop at a cancel. */
#define PIECE_WINDOWS 2048
#define PIECE_BYTES (PIECE_WINDOWS + WINDOW_LENGTH - 1)

#define LENGTH_OF(array) (sizeof(array) / sizeof(*(array)))

typedef struct Range
{
	uint32_t first;
	uint32_t last;
} Range;

/* Latin and Cyrillic letters with just two cases, and the scripts and symbols that have none. */
static const Range plain_cases[] = {
	{0x0000, 0x00DE}, {0x00E0, 0x00FE}, {0x0100, 0x012F}, {0x0132, 0x0148},
	{0x014A, 0x0177}, {0x0179, 0x017E}, {0x0400, 0x045F}, {0x0590, 0x109F},
	{0x2000, 0x20FF}, {0x2E80, 0xA63F}, {0xAC00, 0xD7FF},
};

/*
 * What some language's case mapping turns into one of those in another way. The dot above is here
 * because Turkish drops it after an I.
 */
static const Range odd_cases[] = {
	{0x00CC, 0x00CD}, {0x00DF, 0x00DF}, {0x0128, 0x0128}, {0x0130, 0x0131},
	{0x0149, 0x0149}, {0x017F, 0x017F}, {0x01F0, 0x01F0}, {0x0307, 0x0307},
	{0x1C80, 0x1C88}, {0x1E96, 0x1E9A}, {0x212A, 0x212B}, {0xFB00, 0xFB06},
};

static bool
is_among(uint32_t code, const Range *ranges, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (code <= ranges[i].last)
			return code >= ranges[i].first;
	return false;
}

bool
has_plain_case(uint32_t code)
{
	return is_among(code, plain_cases, LENGTH_OF(plain_cases));
}

/* The character of two or three bytes that starts here, or 0. No other is folded, plain or odd. */
static inline uint32_t
code_at(const uint8_t *bytes, size_t room)
{
	if (bytes[0] >> 5 == 0x6 && room >= 2)
		return (bytes[0] & 0x1F) << 6 | (bytes[1] & 0x3F);
	if (bytes[0] >> 4 == 0xE && room >= 3)
		return (bytes[0] & 0x0F) << 12 | (bytes[1] & 0x3F) << 6 | (bytes[2] & 0x3F);
	return 0;
}

static uint32_t
small_letter(uint32_t code)
{
	if ((code >= 0x0139 && code <= 0x0148) || (code >= 0x0179 && code <= 0x017E))
		return code + code % 2;
	if (code >= 0x0100 && code <= 0x0177)
		return code | 1;
	if (code >= 0x0400 && code <= 0x042F)
		return code + (code < 0x0410 ? 0x50 : 0x20);
	return code;
}

void
fold_utf8(uint8_t *text, size_t length)
{
	for (size_t i = 0; i + 1 < length; i++)
		if (text[i] >> 5 == 0x6 && text[i + 1] >> 6 == 0x2)
			encode_utf8(small_letter(code_at(&text[i], 2)), &text[i]);
}

static bool
any_has_odd_case(Span text)
{
	for (size_t i = 0; i < text.length; i++)
		if (is_among(code_at(&text.data[i], text.length - i), odd_cases, LENGTH_OF(odd_cases)))
			return true;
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

/* The bytes of a piece's windows. They are folded with a byte to spare, in case a letter is cut. */
static Span
piece_at(Span text, size_t start, bool is_utf8, uint8_t *buffer)
{
	Span piece = {text.data + start, smaller(text.length - start, PIECE_BYTES)};
	size_t before = start > 0;
	size_t length = before + smaller(text.length - start, PIECE_BYTES + 1);

	if (!is_utf8 || is_ascii(piece))
		return piece;
	fold_utf8(memcpy(buffer, piece.data - before, length), length);
	return (Span){buffer + before, piece.length};
}

void
summary_add_rows(uint64_t *filter, uint32_t words, const Span *rows, size_t count, bool is_utf8,
                 const Arena *arena)
{
	uint8_t buffer[PIECE_BYTES + 2];

	for (const Span *row = rows; row < rows + count; row++)
		for (size_t start = 0; start < row->length; start += PIECE_WINDOWS)
		{
			Span piece = piece_at(*row, start, is_utf8, buffer);
			Span unfolded = {row->data + start, piece.length};

			if (piece.length >= WINDOW_LENGTH)
				add_windows(filter, words, piece.data, piece.length - WINDOW_LENGTH + 1);
			if (is_utf8 ? piece.data != unfolded.data && any_has_odd_case(unfolded)
			            : !is_ascii(piece))
				add_key(filter, words, KEY_ODD_CASE);
			arena->check_cancel();
		}
}

/* The first piece of a literal is enough to tell. */
bool
summary_may_have_literal(Summary *summary, Span literal, bool is_utf8, bool is_cased)
{
	uint8_t buffer[PIECE_BYTES + 2];
	Span folded = piece_at(literal, 0, is_utf8, buffer);
	bool is_plain = false;

	for (size_t i = 0, run = 0; i < folded.length; i++)
	{
		uint32_t code = code_at(&literal.data[i], literal.length - i);

		if (!is_utf8 || literal.data[i] >> 6 != 0x2)
			is_plain = !is_cased || literal.data[i] < 0x80 ||
			           (is_utf8 && code != 0 && has_plain_case(code));
		run = is_plain ? run + 1 : 0;
		if (run >= WINDOW_LENGTH &&
		    !summary->may_have(summary, window_key(folded.data + i + 1 - WINDOW_LENGTH)))
			return is_cased && summary->may_have(summary, KEY_ODD_CASE);
	}
	return true;
}
