/* What a token is, on either device. */
#ifndef GPUGREP_DIFF_UNITS_H
#define GPUGREP_DIFF_UNITS_H

#include "common/packed.h"

typedef enum Unit
{
	UNIT_LINE,
	UNIT_WORD,
	UNIT_CHARACTER
} Unit;

/*
 * Which of a token's white space is ignored. Each includes those before it. By word, white space is
 * a token of its own, so any of these makes all such tokens equal.
 */
typedef enum Spacing
{
	IGNORE_NO_SPACE,
	IGNORE_TRAILING_SPACE,
	IGNORE_SPACE_AMOUNT,
	IGNORE_ALL_SPACE
} Spacing;

ANY_DEVICE bool
is_space(uint8_t byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Whether a token is sure to start at this byte, going by it and the one before. */
ANY_DEVICE bool
starts_token(Unit unit, const uint8_t *byte)
{
	if (unit == UNIT_LINE)
		return byte[-1] == '\n';
	if (unit == UNIT_WORD)
		return is_space(byte[-1]) != is_space(byte[0]);
	return byte[-1] < 128 || byte[0] < 128;
}

#endif
