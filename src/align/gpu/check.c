/* Runs each kernel that this card uses on pieces of one text, and compares with the CPU. */
#include "align/gpu/plan.h"

#define PAIRS 5
#define TEXT_LENGTH 600 /* more than any kernel's strip */

static bool
agrees(const Search *search, const Arena *arena)
{
	JobInput input = search_input(search, arena);
	Span output = gpu_run(&align_family, &input, arena);
	const Hit *hits = (const Hit *) output.data;
	Hit expected[PAIRS];

	if (hits == NULL)
		return false;
	search_on_cpu(search, expected, arena);
	for (size_t i = 0; i < search->count; i++)
		if (hits[i].score != expected[i].score)
			return false;
	return !search->wants_ends || memcmp(hits, expected, output.length) == 0;
}

static bool
check_scoring(const Scoring *scoring, Sequence text, const Arena *arena)
{
	Pair shared[PAIRS];
	Pair own[PAIRS];

	for (size_t i = 0; i < PAIRS; i++)
	{
		shared[i] = (Pair){subsequence(text, 495 - 60 * i, 40 - 7 * i), text};
		own[i] = (Pair){shared[i].seq, subsequence(text, 0, 520 - 100 * i)};
	}
	return agrees(&(Search){scoring, shared, PAIRS, false}, arena) &&
	       agrees(&(Search){scoring, own, PAIRS, false}, arena) &&
	       agrees(&(Search){scoring, own, PAIRS, true}, arena);
}

bool
align_self_check(const Arena *arena)
{
	Scoring plain = {.gap_open = 3, .gap_extend = 1, .highest = 2, .lowest = -1};
	Scoring matrix = plain;
	char error[MATRIX_ERROR_SIZE];
	uint8_t symbols[TEXT_LENGTH];
	Sequence text = {symbols, TEXT_LENGTH, 1};

	for (size_t i = 0; i < TEXT_LENGTH; i++)
		symbols[i] = 1 + i * i * i % 1009 % 20;
	return check_scoring(&plain, text, arena) &&
	       scoring_read_matrix(&matrix, named_matrices[0].text, error) &&
	       check_scoring(&matrix, text, arena);
}
