/* Facts about text that hold in every server encoding. */
#ifndef GPUGREP_COMMON_TEXT_H
#define GPUGREP_COMMON_TEXT_H

#include <stdbool.h>
#include <string.h>

#include "common/span.h"

#define MAX_CHARACTER_BYTES 4
#define BYTE_ORDER_MARK "\xEF\xBB\xBF" /* UTF-8's */

#define TOP_BITS UINT64_C(0x8080808080808080)

static inline uint64_t
load_word(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

extern bool is_ascii(Span text);

/* For a character that is not ASCII. Returns its length. */
static inline int
encode_utf8(uint32_t code, uint8_t *bytes)
{
	int length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

	for (int i = length - 1; i > 0; i--, code >>= 6)
		bytes[i] = 0x80 | (code & 0x3F);
	bytes[0] = (uint8_t) (0xFF00 >> length | code);
	return length;
}

static inline bool
texts_are_equal(Span a, Span b)
{
	return a.length == b.length && (a.data == b.data || memcmp(a.data, b.data, a.length) == 0);
}

#endif
