#include "common/lookahead.h"

/* A batch for the CPU, and a little more. */
#define REACH ((size_t) 128 * 1024)

Lookahead lookahead;

void
lookahead_follow(const void *page, size_t size)
{
	static uintptr_t last;
	uintptr_t start = (uintptr_t) page;
	bool falls = start == last - size;
	bool in_order = falls || start == last + size;
	uintptr_t mirror = falls ? UINTPTR_MAX : 0;
	uintptr_t expected = falls ? ~(start - 1) : start + size;

	if (!in_order || mirror != lookahead.mirror || lookahead.next < expected)
		lookahead.next = expected;
	lookahead.end = in_order ? expected + REACH : expected;
	lookahead.mirror = mirror;
	last = start;
}
