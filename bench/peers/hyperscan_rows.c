/*
 * Usage: hyperscan_rows FILE ascii|utf8 PATTERN...
 *
 * Counts the pairs of a line of FILE and a pattern that match, calling Hyperscan once for each line
 * as a database would. Prints the milliseconds of compiling, and then the count and the
 * milliseconds of each of several passes.
 */
#include <err.h>
#include <hs/hs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lines.h"

#define PASSES 5

typedef struct Counter
{
	size_t matches;
	int stops; /* a line's first match is all that there can be */
} Counter;

static int
count_match(unsigned id, unsigned long long from, unsigned long long to, unsigned flags,
            void *context)
{
	Counter *counter = context;

	counter->matches++;
	return counter->stops;
}

static size_t
count_matches(const Lines *lines, const hs_database_t *database, hs_scratch_t *scratch,
              unsigned patterns)
{
	Counter counter = {0, patterns == 1};

	for (size_t i = 0; i < lines->count; i++)
	{
		const char *line = lines->starts[i];
		unsigned length = (unsigned) (lines->starts[i + 1] - line - 1);

		hs_scan(database, line, length, 0, scratch, count_match, &counter);
	}
	return counter.matches;
}

static double
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static hs_database_t *
compile(const char *const *patterns, unsigned count, unsigned common_flags)
{
	unsigned *flags = calloc(count, sizeof(unsigned));
	unsigned *ids = calloc(count, sizeof(unsigned));
	hs_database_t *database;
	hs_compile_error_t *error;
	double started = now_ms();

	if (flags == NULL || ids == NULL)
		errx(1, "out of memory");
	for (unsigned i = 0; i < count; i++)
	{
		flags[i] = common_flags;
		ids[i] = i;
	}
	if (hs_compile_multi(patterns, flags, ids, count, HS_MODE_BLOCK, NULL, &database, &error) !=
	    HS_SUCCESS)
		errx(1, "%s: %s", error->expression >= 0 ? patterns[error->expression] : "the patterns",
		     error->message);
	printf("%.3f\n", now_ms() - started);
	free(flags);
	free(ids);
	return database;
}

int
main(int argc, char **argv)
{
	unsigned flags = HS_FLAG_SINGLEMATCH | HS_FLAG_DOTALL | HS_FLAG_ALLOWEMPTY;
	hs_database_t *database;
	hs_scratch_t *scratch = NULL;
	Lines lines;

	if (argc < 4)
		errx(2, "usage: hyperscan_rows FILE ascii|utf8 PATTERN...");
	if (strcmp(argv[2], "utf8") == 0)
		flags |= HS_FLAG_UTF8 | HS_FLAG_UCP;
	database = compile((const char *const *) argv + 3, argc - 3, flags);
	if (hs_alloc_scratch(database, &scratch) != HS_SUCCESS)
		errx(1, "out of memory");

	lines = read_lines(argv[1]);
	for (int pass = 0; pass < PASSES; pass++)
	{
		double started = now_ms();
		size_t matches = count_matches(&lines, database, scratch, argc - 3);

		printf("%zu %.3f\n", matches, now_ms() - started);
	}
	free(lines.starts);
	return 0;
}
