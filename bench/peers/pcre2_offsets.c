/*
 * Usage: pcre2_offsets FILE ascii|utf8 first|all PATTERN
 *
 * Finds the offsets of the first match, or of all, in each line of FILE with PCRE2's JIT, and
 * builds no value from them. Prints the matches and the milliseconds of each of several passes.
 */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

#include "common/clock.h"
#include "lines.h"

#define PASSES 5

static size_t
count_matches(const pcre2_code *code, pcre2_match_data *data, Lines lines, int finds_all)
{
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(data);
	size_t matches = 0;

	for (size_t i = 0; i < lines.count; i++)
	{
		PCRE2_SPTR line = (PCRE2_SPTR) lines.starts[i];
		size_t length = lines.starts[i + 1] - lines.starts[i] - 1;

		for (size_t start = 0;
		     start <= length && pcre2_jit_match(code, line, length, start, 0, data, NULL) > 0;
		     start = finds_all ? offsets[1] + (offsets[0] == offsets[1]) : length + 1)
			matches++;
	}
	return matches;
}

int
main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: pcre2_offsets FILE ascii|utf8 first|all PATTERN");

	Lines lines = read_lines(argv[1]);
	uint32_t options = PCRE2_DOTALL | (strcmp(argv[2], "utf8") == 0 ? PCRE2_UTF | PCRE2_UCP : 0);
	pcre2_code *code = pcre2_compile((PCRE2_SPTR) argv[4], PCRE2_ZERO_TERMINATED, options,
	                                 &(int){0}, &(PCRE2_SIZE){0}, NULL);

	if (code == NULL || pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) != 0)
		errx(1, "cannot compile %s", argv[4]);

	pcre2_match_data *data = pcre2_match_data_create_from_pattern(code, NULL);

	for (int pass = 0; pass < PASSES; pass++)
	{
		double started = clock_ms();
		size_t matches = count_matches(code, data, lines, strcmp(argv[3], "all") == 0);

		printf("%zu %f\n", matches, clock_ms() - started);
	}
	free(lines.starts);
	return 0;
}
