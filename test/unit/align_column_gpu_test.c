/* Alignment from raw columns to a sink: encoding, limits, resident parts and slices. */
#include <stdio.h>
#include <stdlib.h>

#include "align/gpu/plan.h"
#include "align_jobs.h"
#include "tap.h"

#define PARTS 6
#define PART_ROWS 7

static const Hit *
run(const Search *search, const JobInput *input, const Arena *arena)
{
	Span output = gpu_run(&align_family, input, arena);

	if (output.data == NULL)
		printf("# %s\n", gpu_last_run.error);
	return hits_of(search, output, arena);
}

static void
make_unknown(Sequence sequence, uint8_t symbol)
{
	for (size_t i = 0; i < sequence.length; i++)
		if (sequence.symbols[i] == symbol)
			((uint8_t *) sequence.symbols)[i] = UNKNOWN_SYMBOL;
}

/* With a shared query, a shared seq, and neither. The ends show a symbol too many or too few. */
static bool
encodes_rightly(bool has_matrix, Spelling spelling, size_t count, size_t rows, const Arena *arena)
{
	for (int round = 0; round < 6; round += is_quick() ? 5 : 1)
	{
		Scoring scoring = random_scoring(has_matrix, 5);
		Search search = random_search(&scoring, count, rows, 30, round % 3 < 2, arena);

		for (size_t i = 0; has_matrix && i < count; i++)
		{
			make_unknown(search.pairs[i].seq, 2);
			make_unknown(search.pairs[i].query, 2);
		}
		if (round % 3 == 1 || round == 5)
			search = with_sides_swapped(search, arena);
		search.wants_ends = round >= 3;

		JobInput input = job_of(&search, spelling, arena);

		if (!hits_are_right(&search, run(&search, &input, arena), arena))
			return false;
	}
	return true;
}

/* A text of thousands of characters, then the only copy of the other side's. */
static bool
finds_end_of_long_text(bool has_matrix, bool is_shared, const Arena *arena)
{
	Scoring scoring = random_scoring(has_matrix, 5);
	Sequence text = random_sequence(LONG_ROW_BYTES + random_below(500), 20, 1, arena);
	Pair pairs[2] = {{text, subsequence(text, text.length - 24, 24)},
	                 {is_shared ? text : subsequence(text, 1, 50), subsequence(text, 9, 20)}};
	Search search = {&scoring, pairs, 2, true};

	make_unknown(text, 2);

	JobInput input = job_of(&search, SPELL_MULTIBYTE, arena);

	return hits_are_right(&search, run(&search, &input, arena), arena);
}

static void
test_encoding(const Arena *arena)
{
	for (int has_matrix = false; has_matrix <= true; has_matrix++)
	{
		const char *scoring = has_matrix ? "a matrix" : "no matrix";

		ok(encodes_rightly(has_matrix, SPELL_SINGLE_BYTE, 9, 40, arena), "%s: single bytes",
		   scoring);
		ok(encodes_rightly(has_matrix, SPELL_MULTIBYTE, 4, 600, arena),
		   "%s: characters that cross units and a warp's turns", scoring);
		ok(finds_end_of_long_text(has_matrix, false, arena) &&
		       finds_end_of_long_text(has_matrix, true, arena),
		   "%s: long rows", scoring);
	}
}

static void
test_full_alphabet(const Arena *arena)
{
	Scoring scoring = {3, 1, .highest = 2, .lowest = -1};
	uint8_t symbols[200];

	for (size_t i = 0; i < sizeof(symbols); i++)
		symbols[i] = i + 1;

	/* The first four are ASCII. */
	Sequence all = {symbols, sizeof(symbols), 1};
	Sequence most = subsequence(all, 0, 4 + MAX_NUMBERED);
	Sequence more = subsequence(all, 0, 5 + MAX_NUMBERED);
	Pair pairs[] = {{all, most}, {subsequence(all, 0, 4), more}, {all, more}};
	Search search = {&scoring, pairs, 3, false};
	JobInput input = job_of(&search, SPELL_MULTIBYTE, arena);
	const Hit *hits = run(&search, &input, arena);

	search.count--;
	ok(hits_are_right(&search, hits, arena) && hits[2].score == NUMBER_SKIPPED,
	   "a pair is skipped only if both sides have characters that a byte cannot number");
}

static void
test_limits(bool wants_ends, const Arena *arena)
{
	Scoring scoring = {3, 1, .highest = wants_ends ? INT32_MAX / 9 : 2, .lowest = -1};
	Sequence run_of = random_sequence(40, 1, 1, arena);
	Pair pairs[] = {{subsequence(run_of, 0, 9), subsequence(run_of, 0, 40)},
	                {subsequence(run_of, 0, 0), subsequence(run_of, 0, 40)},
	                {subsequence(run_of, 0, 19), subsequence(run_of, 0, 19)},
	                {subsequence(run_of, 0, 10), subsequence(run_of, 0, 10)}};
	Search search = {&scoring, pairs, 4, wants_ends};
	JobInput input = job_of(&search, SPELL_PLAINLY, arena);

	program_of(&input)->is_reached = false;
	program_of(&input)->max_cells = 360;

	const Hit *hits = run(&search, &input, arena);

	search.count = 2;
	ok(hits_are_right(&search, hits, arena) && hits[2].score == NUMBER_UNSURE &&
	       hits[3].score == (wants_ends ? NUMBER_UNSURE : 20),
	   "pairs past the limits are unsure, %s", wants_ends ? "with ends" : "as scores");
}

static int
descending(const void *a, const void *b)
{
	return *(const int32_t *) b - *(const int32_t *) a;
}

static bool
sinks_rightly(JobInput input, SinkKind kind, const int32_t *scores, uint32_t rows,
              const Arena *arena)
{
	int32_t *sorted = arena_copy(arena, scores, rows, sizeof(int32_t));
	uint32_t within = 0;

	qsort(sorted, rows, sizeof(int32_t), descending);

	Bounds third = {sorted[rows - 3], sorted[2]};
	Bounds bounds = kind == SINK_HIGHEST  ? (Bounds){third.high, INT32_MAX}
	                : kind == SINK_LOWEST ? (Bounds){MIN_NUMBER, third.low}
	                                      : third;

	input.sink = (Sink){kind, 3, kind < SINK_LOWEST ? third : sink_of_all_rows().bounds};

	const SinkOutput *output = (const SinkOutput *) gpu_run(&align_family, &input, arena).data;

	if (output == NULL || output->rows_done != rows)
		return false;
	for (uint32_t row = 0; row < rows; row++)
	{
		if (!is_within(bounds, scores[row]))
			continue;
		if (kind != SINK_COUNT &&
		    (within == output->listed || answers_of(output)[within].row != row ||
		     answers_of(output)[within].number != scores[row]))
			return false;
		within++;
	}
	return kind == SINK_COUNT ? output->counted == within && output->listed == 0
	                          : output->listed == within;
}

/* One part is missing. With a high score for a match, one part has a pair that overflows. */
static bool
resident_is_right(const Scoring *scoring, int side, int steps, const Arena *arena)
{
	static uint64_t version;
	Search search = random_search(scoring, (size_t) PARTS * PART_ROWS, 14, 70, true, arena);
	size_t absent = random_below(PARTS - 1);
	CachedPart parts[PARTS];
	int32_t scores[PARTS * PART_ROWS];
	uint32_t rows = 0;

	((Pair *) search.pairs)[search.count - 2].seq = search.pairs[0].query;
	if (side == 1)
		search = with_sides_swapped(search, arena);

	JobInput input = job_of(&search, SPELL_MULTIBYTE, arena);

	version++;
	for (size_t i = 0; i < PARTS; i++)
	{
		ColumnInput offer = {input.columns[side].values + i * PART_ROWS, PART_ROWS, NULL, &parts[i],
		                     1};

		parts[i] = (CachedPart){{1, i, version}, PART_ROWS};
		if (i == absent)
			continue;
		gpu_run(NULL, &(JobInput){.columns = {offer}}, arena);
		for (size_t row = i * PART_ROWS; row < (i + 1) * PART_ROWS; row++)
			scores[rows++] = plainly_align(scoring, &search.pairs[row], NULL, arena).score;
	}
	input.columns[side] = (ColumnInput){.parts = parts, .part_count = PARTS};
	for (SinkKind kind = 0; kind < SINK_KINDS; kind++)
		if (!sinks_rightly(input, kind, scores, rows, arena) || gpu_last_run.steps != steps)
			return false;
	return true;
}

static void
test_resident(int capability, const Arena *arena)
{
	GpuInfo *info = (GpuInfo *) gpu_info();
	GpuInfo real = *info;
	int32_t limit = capability < 90 ? 2047 : INT16_MAX;
	Scoring matrix = random_scoring(true, 5);
	Scoring high = {limit / 20, limit / 50, .highest = limit / 20, .lowest = -limit / 20};

	info->compute_capability = capability;
	ok(resident_is_right(&matrix, 0, 1, arena), "sm_%d: each sink over resident seqs, in one step",
	   capability);
	while (slice_bytes() > (size_t) 2 * PART_ALIGNMENT)
		info->memory_bytes /= 2;
	ok(resident_is_right(&matrix, 1, 1, arena), "sm_%d: and over queries, in slices", capability);
	ok(resident_is_right(&high, 0, 4, arena), "sm_%d: only the slice with a hard pair is revisited",
	   capability);
	*info = real;
}

/* The emulated driver ends the process if a kernel strays. */
static void
test_any_bytes(const Arena *arena)
{
	bool is_right = true;

	for (int round = 0; is_right && round < 8; round++)
	{
		Scoring scoring = random_scoring(round % 2, 5);
		Search search = random_search(&scoring, 12, 70, 40, round % 4 < 2, arena);
		JobInput input = job_of(&search, SPELL_MULTIBYTE, arena);

		for (int side = 0; side < 2; side++)
			for (size_t row = 0; row < input.columns[side].rows; row++)
				for (size_t i = 0; i < input.columns[side].values[row].length; i++)
					((uint8_t *) input.columns[side].values[row].data)[i] = 1 + random_below(255);

		Encoder encoder = {&scoring, multibyte_length, arena};

		for (size_t i = 0; i < search.count; i++)
			((Pair *) search.pairs)[i] =
				encode_pair(&encoder, input.columns[0].values[i],
			                input.columns[1].values[smaller(i, input.columns[1].rows - 1)]);
		is_right = hits_are_right(&search, run(&search, &input, arena), arena);
	}
	ok(is_right, "bytes that are no text are read as the CPU reads them");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	test_encoding(&arena);
	test_full_alphabet(&arena);
	test_limits(false, &arena);
	test_limits(true, &arena);
	test_resident(80, &arena);
	test_resident(90, &arena);
	test_any_bytes(&arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
