#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tap.h"

static int tests;
static int failures;

bool
ok(bool passed, const char *format, ...)
{
	va_list arguments;

	printf("%s %d - ", passed ? "ok" : "not ok", ++tests);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	(void) fflush(stdout);
	failures += !passed;
	return passed;
}

int
done_testing(void)
{
	printf("1..%d\n", tests);
	return failures == 0 && tests > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

uint32_t
random_below(uint32_t limit)
{
	static unsigned short state[3];
	static bool seeded;
	const char *seed = seeded ? NULL : getenv("SEED");

	if (seed != NULL)
		state[2] = (unsigned short) strtoul(seed, NULL, 10);
	seeded = true;
	return (uint32_t) (erand48(state) * limit);
}

bool
is_quick(void)
{
	return getenv("QUICK") != NULL;
}
