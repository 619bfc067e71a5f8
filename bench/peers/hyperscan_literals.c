/*
 * Usage: hyperscan_literals LITERALS FILE
 *
 * Counts the lines of FILE that have any line of LITERALS in them, calling Hyperscan once for each.
 * Prints the count, the milliseconds of compiling, and those of scanning.
 */
#include <hs/hs.h>
#include <stdio.h>

#include "../../src/common/clock.h"
#include "lines.h"

static size_t
length_of(const Lines *lines, size_t i)
{
	return lines->starts[i + 1] - lines->starts[i] - 1;
}

static int
stop(unsigned id, unsigned long long from, unsigned long long to, unsigned flags, void *context)
{
	return 1;
}

int
main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: hyperscan_literals LITERALS FILE");

	Lines literals = read_lines(argv[1]);
	Lines lines = read_lines(argv[2]);
	size_t *lengths = calloc(literals.count + 1, sizeof(size_t));
	unsigned *ids = calloc(literals.count + 1, sizeof(unsigned));
	unsigned *flags = calloc(literals.count + 1, sizeof(unsigned));
	hs_database_t *database;
	hs_compile_error_t *error;
	hs_scratch_t *scratch = NULL;
	size_t count = 0;

	if (lengths == NULL || ids == NULL || flags == NULL)
		errx(1, "out of memory");
	for (size_t i = 0; i < literals.count; i++)
	{
		lengths[i] = length_of(&literals, i);
		ids[i] = i; /* it is very slow to compile literals that share one */
	}

	double started = clock_ms();

	if (hs_compile_lit_multi(literals.starts, flags, ids, lengths, literals.count, HS_MODE_BLOCK,
	                         NULL, &database, &error) != HS_SUCCESS)
		errx(1, "%s", error->message);
	if (hs_alloc_scratch(database, &scratch) != HS_SUCCESS)
		errx(1, "out of memory");

	double compiled = clock_ms();

	for (size_t i = 0; i < lines.count; i++)
		count += hs_scan(database, lines.starts[i], length_of(&lines, i), 0, scratch, stop, NULL) ==
		         HS_SCAN_TERMINATED;
	printf("%zu %.3f %.3f\n", count, compiled - started, clock_ms() - compiled);
	free(lengths);
	free(ids);
	free(flags);
	free(literals.starts);
	free(lines.starts);
	return 0;
}
