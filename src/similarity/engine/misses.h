/*
 * Counts how many of a probe's features each of many rows lacks, on either device. The includer
 * defines Bits, a word or a vector with a bit for each row. A count's binary digits lie in as many
 * Bits, so that one logical operation serves all the rows. Counts start so high that they overflow
 * just when they pass the limit.
 */
#ifndef GPUGREP_SIMILARITY_MISSES_H
#define GPUGREP_SIMILARITY_MISSES_H

#include "similarity/engine/symbols.h"

/* With fewer digits, the limit must be less than their power of two. */
#define MIN_DIGITS 3
#define MAX_DIGITS 13

typedef struct Misses
{
	Bits digits[MAX_DIGITS];
	Bits too_many;
} Misses;

ANY_DEVICE void
misses_start(Misses *misses, int digits, uint32_t limit)
{
	Bits none = {0};

	UNROLLED
	for (int digit = 0; digit < digits; digit++)
		misses->digits[digit] = limit >> digit & 1 ? none : ~none;
	misses->too_many = none;
}

/* A full adder. */
ANY_DEVICE void
add_two(Bits *digit, const Bits *two, Bits *carry)
{
	Bits odd = two[0] ^ two[1];

	*carry = (two[0] & two[1]) | (odd & *digit);
	*digit ^= odd;
}

/* A tree of adders leaves one carry for eight features, as in Harley and Seal's population count.
 */
ANY_DEVICE void
misses_add(Misses *misses, int digits, const Bits lacks[FEATURE_STEP])
{
	Bits fours[2];
	Bits carry;

	UNROLLED
	for (int half = 0; half < 2; half++)
	{
		Bits twos[2];

		add_two(&misses->digits[0], &lacks[4 * half], &twos[0]);
		add_two(&misses->digits[0], &lacks[4 * half + 2], &twos[1]);
		add_two(&misses->digits[1], twos, &fours[half]);
	}
	add_two(&misses->digits[2], fours, &carry);
	UNROLLED
	for (int digit = MIN_DIGITS; digit < digits; digit++)
	{
		Bits before = misses->digits[digit];

		misses->digits[digit] ^= carry;
		carry &= before;
	}
	misses->too_many |= carry;
}

#endif
