/* Prefetching follows pages that lie in order, up or down, and stops for those that do not. */
#include "common/lookahead.h"
#include "tap.h"

#define PAGE 8192

static uint8_t pages[64][PAGE];

/* The bytes that are prefetched if the engines never stop asking. */
static size_t
fetch_all(void)
{
	uintptr_t start = lookahead.next;

	for (size_t i = 0; i < sizeof(pages) / CACHE_LINE; i++)
		lookahead_fetch(&lookahead, CACHE_LINE);
	return lookahead.next - start;
}

static bool
points_to(const uint8_t *byte)
{
	return (lookahead.next ^ lookahead.mirror) == (uintptr_t) byte;
}

int
main(void)
{
	lookahead_follow(pages[10], PAGE);
	ok(fetch_all() == 0, "one page gives no guess");
	lookahead_follow(pages[11], PAGE);
	ok(points_to(pages[12]), "two in order point to the third");

	size_t reach = fetch_all();

	ok(reach >= PAGE && reach < sizeof(pages), "and to %zu bytes in all", reach);
	lookahead_follow(pages[12], PAGE);
	ok(fetch_all() == PAGE, "nothing is fetched twice");
	lookahead_follow(pages[3], PAGE);
	ok(fetch_all() == 0, "a page out of order ends the guess");
	lookahead_follow(pages[4], PAGE);
	ok(points_to(pages[5]) && fetch_all() == reach, "until there is a new order");
	lookahead_follow(pages[3], PAGE);
	ok(points_to(&pages[2][PAGE - 1]) && fetch_all() == reach, "which may be downward");
	lookahead_follow(pages[2], PAGE);
	ok(fetch_all() == PAGE, "where nothing is fetched twice either");
	lookahead_follow(pages[3], PAGE);
	ok(points_to(pages[4]) && fetch_all() == reach, "and may turn upward again");
	return done_testing();
}
