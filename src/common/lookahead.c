#include "common/lookahead.h"

/* A batch for the CPU, and a little more. */
#define REACH ((size_t) 128 * 1024)

Lookahead lookahead;

void
lookahead_follow(const void *page, size_t size)
{
	static uintptr_t expected;
	bool in_order = (uintptr_t) page == expected;

	expected = (uintptr_t) page + size;
	if (!in_order || lookahead.next < expected)
		lookahead.next = expected;
	lookahead.end = in_order ? expected + REACH : expected;
}
