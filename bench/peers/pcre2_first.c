/*
 * Usage: pcre2_first TEXTS PATTERNS
 *
 * Tries the patterns in order on each text with PCRE2's JIT, until one matches. In both files, each
 * item ends in a NUL. Prints the milliseconds of compiling, those of the loop, and the sum of the
 * positions of the patterns that matched.
 */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <err.h>
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_GROUPS 100

typedef struct Item
{
	char *text;
	size_t length;
	pcre2_code *code;
} Item;

static double
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static Item *
read_items(const char *path, size_t *count)
{
	FILE *file = fopen(path, "r");
	Item *items = NULL;

	if (file == NULL)
		err(1, "%s", path);
	for (*count = 0;; (*count)++)
	{
		char *text = NULL;
		ssize_t length = getdelim(&text, &(size_t){0}, '\0', file);

		if (length < 0)
			return items;
		if ((*count & (*count - 1)) == 0 &&
		    !(items = reallocarray(items, 2 * *count + 1, sizeof(Item))))
			err(1, "%s", path);
		items[*count] = (Item){text, length - 1};
	}
}

int
main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: pcre2_first TEXTS PATTERNS");

	size_t text_count;
	size_t rule_count;
	Item *texts = read_items(argv[1], &text_count);
	Item *rules = read_items(argv[2], &rule_count);
	pcre2_match_data *data = pcre2_match_data_create(MAX_GROUPS, NULL);
	double started = now_ms();
	size_t sum = 0;

	for (Item *rule = rules; rule < rules + rule_count; rule++)
	{
		rule->code = pcre2_compile((PCRE2_SPTR) rule->text, rule->length, PCRE2_UTF, &(int){0},
		                           &(size_t){0}, NULL);
		if (rule->code == NULL || pcre2_jit_compile(rule->code, PCRE2_JIT_COMPLETE) != 0)
			errx(1, "cannot compile %s", rule->text);
	}

	double compiled = now_ms();

	for (const Item *text = texts; text < texts + text_count; text++)
		for (size_t rule = 0; rule < rule_count; rule++)
			if (pcre2_jit_match(rules[rule].code, (PCRE2_SPTR) text->text, text->length, 0, 0, data,
			                    NULL) >= 0)
			{
				sum += rule + 1;
				break;
			}
	printf("%f %f %zu\n", compiled - started, now_ms() - compiled, sum);
	exit(0);
}
