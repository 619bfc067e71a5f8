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

static inline bool
texts_are_equal(Span a, Span b)
{
	return a.length == b.length && (a.data == b.data || memcmp(a.data, b.data, a.length) == 0);
}

#endif
