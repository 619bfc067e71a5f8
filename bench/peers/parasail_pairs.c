/*
 * Usage: parasail_pairs PAIRS MATRIX MODE
 *
 * Times parasail's vectorised functions for one of gpu_align's modes, on a file with a seq, a tab
 * and a query on each line. Prints the name, the milliseconds and the sum of the scores of the
 * fastest one whose every score is right. MATRIX is a file in NCBI's format, with gaps of 11 and 1,
 * or "none" for gpugrep's default scoring. Where all the queries are the same, their profile is
 * made only once.
 */
#include <limits.h>
#include <parasail.h>
#include <parasail/cpuid.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"

/* The functions race on this fraction of the pairs, and those near the front on all of them. */
#define SAMPLE_STRIDE 32
#define NEAR_THE_FRONT 1.5
#define RUNS 3
#define NAME_SIZE 64
#define MOST_CANDIDATES 64

typedef struct Pair
{
	const char *seq, *query;
	int seq_length, query_length;
	int score;
} Pair;

typedef struct Candidate
{
	char name[NAME_SIZE];
	parasail_function_t *function;
	const parasail_pfunction_info_t *profiled;
	double ms;
} Candidate;

typedef struct Mode
{
	const char *name;
	const char *prefix; /* of parasail's functions */
	int least_score;
} Mode;

static const Mode modes[] = {{"local", "sw", 0},
                             {"global", "nw", INT_MIN},
                             {"infix", "sg_dx", INT_MIN},
                             {"overlap", "sg", 0},
                             {NULL}};

static const Mode *mode = modes;
static Pair *pairs;
static size_t count;
static bool shares_query = true;
static const parasail_matrix_t *matrix;
static int gap_open;

static void
read_pairs(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t capacity = 0;
	ssize_t size = file != NULL ? getdelim(&text, &capacity, '\0', file) : 0;

	if (size <= 0 || (pairs = calloc(size / 2, sizeof(Pair))) == NULL)
	{
		perror(path);
		exit(EXIT_FAILURE);
	}
	for (char *line = text; *line != '\0'; count++)
	{
		int seq_length = (int) strcspn(line, "\t");
		char *query = line + seq_length + 1;
		int query_length = (int) strcspn(query, "\n");

		line = query + query_length + 1;
		query[query_length] = '\0';
		pairs[count] = (Pair){query - 1 - seq_length, query, seq_length, query_length};
		shares_query = shares_query && strcmp(query, pairs[0].query) == 0;
	}
	(void) fclose(file);
}

static int
take_score(parasail_result_t *result)
{
	bool is_saturated = parasail_result_is_saturated(result);
	int score = parasail_result_get_score(result);

	parasail_result_free(result);
	return is_saturated ? INT_MIN : score > mode->least_score ? score : mode->least_score;
}

/* Returns the best of a few runs, or 0 if a score is wrong. */
static double
time_candidate(const Candidate *candidate, size_t stride)
{
	parasail_profile_t *profile =
		candidate->profiled != NULL
			? candidate->profiled->creator(pairs[0].query, pairs[0].query_length, matrix)
			: NULL;
	double best_ms = 0;
	bool right = true;

	for (int run = 0; right && run < RUNS; run++)
	{
		double started_ms = clock_ms();

		for (const Pair *pair = pairs; right && pair < pairs + count; pair += stride)
			right = pair->score ==
			        take_score(profile != NULL
			                       ? candidate->profiled->pointer(profile, pair->seq,
			                                                      pair->seq_length, gap_open, 1)
			                       : candidate->function(pair->query, pair->query_length, pair->seq,
			                                             pair->seq_length, gap_open, 1, matrix));

		double ms = clock_ms() - started_ms;

		best_ms = run == 0 || ms < best_ms ? ms : best_ms;
	}
	if (profile != NULL)
		parasail_profile_free(profile);
	return right ? best_ms : 0;
}

static size_t
list_candidates(Candidate *candidates)
{
	static const char *const methods[] = {"striped", "scan", "diag", "striped_profile",
	                                      "scan_profile"};
	static const char *const widths[] = {"8", "16", "32", "sat", "sse41_128_8", "sse41_128_16"};
	Candidate *next = candidates;

	for (size_t method = 0; method < sizeof(methods) / sizeof(methods[0]); method++)
		for (size_t width = 0; width < sizeof(widths) / sizeof(widths[0]); width++)
		{
			if (strstr(widths[width], "sse41") != NULL && !parasail_can_use_sse41())
				continue;
			(void) snprintf(next->name, NAME_SIZE, "%s_%s_%s", mode->prefix, methods[method],
			                widths[width]);
			next->function = parasail_lookup_function(next->name);
			next->profiled = shares_query ? parasail_lookup_pfunction_info(next->name) : NULL;
			next += next->function != NULL || next->profiled != NULL;
		}
	return next - candidates;
}

static int
by_time(const void *a, const void *b)
{
	double difference = ((const Candidate *) a)->ms - ((const Candidate *) b)->ms;

	return (difference > 0) - (difference < 0);
}

int
main(int argc, char **argv)
{
	Candidate candidates[MOST_CANDIDATES] = {0};
	const Candidate *fastest = NULL;
	double fastest_ms = 0;
	long long sum = 0;

	while (argc == 4 && mode->name != NULL && strcmp(mode->name, argv[3]) != 0)
		mode++;
	if (argc != 4 || mode->name == NULL)
		return EXIT_FAILURE;
	read_pairs(argv[1]);
	gap_open = strcmp(argv[2], "none") == 0 ? 1 : 11;
	matrix = gap_open == 1 ? parasail_matrix_create("ABCDEFGHIJKLMNOPQRSTUVWXYZ ", 2, -1)
	                       : parasail_matrix_from_file(argv[2]);

	parasail_function_t *scalar = parasail_lookup_function(mode->prefix);

	for (Pair *pair = pairs; pair < pairs + count; pair++)
		sum += pair->score = take_score(scalar(pair->query, pair->query_length, pair->seq,
		                                       pair->seq_length, gap_open, 1, matrix));

	size_t entered = list_candidates(candidates);

	for (size_t i = 0; i < entered; i++)
		candidates[i].ms = time_candidate(&candidates[i], SAMPLE_STRIDE);
	qsort(candidates, entered, sizeof(Candidate), by_time);
	for (const Candidate *next = candidates; next < candidates + entered; next++)
	{
		bool has_hope = next->ms > 0 && (!fastest || next->ms < NEAR_THE_FRONT * fastest->ms);
		double ms = has_hope ? time_candidate(next, 1) : 0;

		if (ms > 0 && (!fastest || ms < fastest_ms))
		{
			fastest = next;
			fastest_ms = ms;
		}
	}
	if (!fastest)
		return EXIT_FAILURE;
	printf("%s %f %lld\n", fastest->name, fastest_ms, sum);
	return 0;
}
