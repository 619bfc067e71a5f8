/* The GPU's edit distances against plain tables, from sent and resident columns and every sink. */
#include <math.h>

#include "device/cache.h"
#include "distance_samples.h"
#include "distance/gpu/plan.h"
#include "distance/gpu/request.h"
#include "tap.h"

#define PARTS 5
#define PART_ROWS 70

static const int32_t maxima[] = {INT32_MAX, 0, 3, 40, 700};

static JobInput
input_of(const Pairs *pairs, int32_t max_distance, const Arena *arena)
{
	return (JobInput){distance_request(pairs->comparison, MEASURE_LEVENSHTEIN, max_distance, arena),
	                  {{pairs->texts[OLD], pairs->count}, {pairs->texts[NEW], pairs->count}},
	                  sink_output_size(pairs->count),
	                  sink_of_all_rows()};
}

/* Whether the job gives what its sink makes of these numbers. */
static bool
gives(const JobInput *input, const int32_t *numbers, size_t rows, const Arena *arena)
{
	SinkOutput *expected = arena_zeroed(arena, sink_output_size(rows), 1);
	Span output = gpu_run(&distance_family, input, arena);

	sink_on_cpu(input->sink, numbers, rows, expected);
	return output.length == sink_output_size(expected->listed) &&
	       memcmp(output.data, expected, output.length) == 0;
}

static int32_t *
plain_distances(const Pairs *pairs, const Arena *arena)
{
	int32_t *distances = arena_allocate(arena, pairs->count, sizeof(int32_t));

	for (size_t row = 0; row < pairs->count; row++)
		distances[row] = plain_distance(METRIC_LEVENSHTEIN, pairs->texts[OLD][row],
		                                pairs->texts[NEW][row], arena);
	return distances;
}

/* `constant` is the side that is sent as one row, or SIDES. */
static bool
is_right(const Pairs *pairs, int constant, const Arena *arena)
{
	int32_t *distances = plain_distances(pairs, arena);
	int32_t *expected = arena_allocate(arena, pairs->count, sizeof(int32_t));
	bool right = true;

	for (size_t i = 0; i < sizeof(maxima) / sizeof(maxima[0]); i++)
	{
		JobInput input = input_of(pairs, maxima[i], arena);

		if (constant < SIDES)
			input.columns[constant].rows = 1;
		for (size_t row = 0; row < pairs->count; row++)
			expected[row] = distances[row] > maxima[i] ? maxima[i] + 1 : distances[row];
		right &= gives(&input, expected, pairs->count, arena);
	}
	return right;
}

/* For what the plain table does not know: other encodings, and the cell limits. */
static bool
agrees_with_cpu(const Pairs *pairs, int constant, Sink sink, const Arena *arena)
{
	int32_t *expected = arena_allocate(arena, pairs->count, sizeof(int32_t));
	bool right = true;

	for (size_t i = 0; i < sizeof(maxima) / sizeof(maxima[0]); i++)
	{
		JobInput input = input_of(pairs, maxima[i], arena);

		if (constant < SIDES)
			input.columns[constant].rows = 1;
		input.sink = sink;
		distances_on_cpu(pairs, MEASURE_LEVENSHTEIN, maxima[i], expected, arena);
		right &= gives(&input, expected, pairs->count, arena);
	}
	return right;
}

static size_t
few(size_t count)
{
	return is_quick() ? divide_up(count, 8) : count;
}

static void
test_short(const char *name, size_t count, Shape shape, const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, few(count), shape, arena);

	ok(is_right(&pairs, SIDES, arena) && gpu_last_run.steps == 1, "%s, with one wait", name);
}

/* On both sides of each word's end, and of the size whose masks a block keeps. */
static void
test_constants(const char *name, uint32_t alphabet, const Arena *arena)
{
	static const size_t lengths[] = {0, 1, 20, 63, 64, 65, 128, 129, 192, 193, 256, 257, 400};
	Comparison comparison = by_character();
	bool right = true;

	for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++)
	{
		Pairs pairs = random_pairs(&comparison, few(24), (Shape){250, 200, 10}, arena);
		int side = i % SIDES;
		Span constant;

		random_pair((Shape){lengths[i], alphabet, 3}, &constant, (Span *) pairs.texts[!side],
		            arena);
		pairs = with_constant(pairs, side, constant, arena);
		right &= is_right(&pairs, side, arena) && gpu_last_run.steps == 1;
	}
	ok(right, "distances from %s constants, with one wait", name);
}

/* Every third pair is too long for a thread. */
static Pairs
mixed_pairs(const Comparison *comparison, size_t count, const Arena *arena)
{
	static const Shape shapes[] = {
		{2300, 60000, 100}, {3300, 4, 900}, {2100, 30, 0}, {2200, 100, 2}, {2100, 9, UNRELATED}};
	Pairs pairs = random_pairs(comparison, count, (Shape){100, 100, 10}, arena);

	for (size_t row = 0; row < count; row += 3)
		random_pair(shapes[row / 3 % 5], (Span *) &pairs.texts[OLD][row],
		            (Span *) &pairs.texts[NEW][row], arena);
	return pairs;
}

static void
test_long(const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs pairs = mixed_pairs(&comparison, few(15), arena);
	DistanceTuning usual = distance_tuning;
	uint8_t lengths[256];

	/* The same characters, but as in EUC, no byte shows whether it starts one. */
	for (int byte = 0; byte < 256; byte++)
		lengths[byte] = byte / 64 == 2 ? 2 + byte % 3 : comparison.character_lengths[byte];
	comparison.character_lengths = lengths;
	ok(is_right(&pairs, SIDES, arena), "long pairs among short ones");

	int steps = gpu_last_run.steps;
	int32_t *expected = plain_distances(&pairs, arena);
	JobInput input = input_of(&pairs, INT32_MAX, arena);

	distance_tuning = (DistanceTuning){20000, 3, 8000};
	for (size_t row = 0; row < pairs.count; row++)
		if (pairs.texts[OLD][row].length + pairs.texts[NEW][row].length > 8000)
			expected[row] = NUMBER_SKIPPED;
	ok(expected[0] == NUMBER_SKIPPED && gives(&input, expected, pairs.count, arena) &&
	       (is_quick() || gpu_last_run.steps > steps),
	   "and in several lists and rounds, without those that memory has no room for");
	distance_tuning = usual;

	pairs.count = smaller(pairs.count, 4);
	pairs = with_constant(pairs, OLD, pairs.texts[OLD][0], arena);
	ok(is_right(&pairs, OLD, arena), "distances from a long constant");
}

static void
test_slices(const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, 1100, (Shape){12, 100, 3}, arena);
	Pairs from_constant = with_constant(pairs, NEW, (Span){(const uint8_t *) "!#\"!", 4}, arena);
	DistanceTuning usual = distance_tuning;

	distance_tuning.words_per_step = 12000 / gpu_info()->multiprocessors;
	ok(is_right(&pairs, SIDES, arena) && gpu_last_run.steps > 1 &&
	       is_right(&from_constant, NEW, arena) && gpu_last_run.steps > 1,
	   "much work is spread over steps");
	distance_tuning = usual;
}

static void
test_limits(const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, few(60), (Shape){200, 150, 40}, arena);
	Pairs mixed = mixed_pairs(&comparison, few(6), arena);
	Sink near = {SINK_ROWS, 0, {0, 2}};

	comparison.max_cells = 5000;
	ok(agrees_with_cpu(&pairs, SIDES, sink_of_all_rows(), arena), "max_cells refuses the same");
	ok(agrees_with_cpu(&pairs, SIDES, near, arena), "even outside a sink's bounds");
	comparison.max_cells = 1e30;
	comparison.spare_cells = 5000;
	ok(agrees_with_cpu(&pairs, SIDES, sink_of_all_rows(), arena), "the same pairs must wait");
	comparison.max_cells = 1e6;
	comparison.spare_cells = 4e6;
	ok(agrees_with_cpu(&mixed, SIDES, sink_of_all_rows(), arena), "and the same long ones");
}

static Span
random_bytes(size_t length, const Arena *arena)
{
	static const uint8_t choices[] = {'a', 0x7F, 0x80, 0x8F, 0xBF, 0xC3, 0xE2, 0xF0, 0xFF};
	uint8_t *bytes = arena_allocate(arena, length, 1);

	for (size_t i = 0; i < length; i++)
		bytes[i] = choices[random_below(sizeof(choices))];
	return (Span){bytes, length};
}

static void
test_any_bytes(const char *name, Comparison comparison, const Arena *arena)
{
	Span texts[SIDES][40];
	Pairs pairs = {&comparison, {texts[OLD], texts[NEW]}, 40};

	for (int side = OLD; side < SIDES; side++)
		for (size_t row = 0; row < pairs.count; row++)
			texts[side][row] = random_bytes(row > 0       ? random_below(200)
			                                : side == OLD ? 500
			                                              : 9000,
			                                arena);

	Pairs from_constant = with_constant(pairs, OLD, random_bytes(100, arena), arena);

	ok(agrees_with_cpu(&pairs, SIDES, sink_of_all_rows(), arena) &&
	       agrees_with_cpu(&from_constant, OLD, sink_of_all_rows(), arena),
	   "any bytes as %s", name);
}

/* Offers the cache each part but the second and the last. Returns the rows that it then has. */
static size_t
make_resident(Span *texts, CachedPart *parts, uint64_t owner, const Arena *arena)
{
	size_t rows = 0;

	for (int i = 0; i < PARTS; i++)
	{
		parts[i] = (CachedPart){{owner, i, 1}, PART_ROWS - 7 * i};
		if (i == 1 || i == PARTS - 1)
			continue;
		gpu_run(NULL, &(JobInput){.columns = {{texts + rows, parts[i].rows, NULL, &parts[i], 1}}},
		        arena);
		rows += parts[i].rows;
	}
	return rows;
}

static void
test_resident(const char *name, Shape shape, int side, const Arena *arena)
{
	static const Sink sinks[] = {
		{SINK_ROWS, 0, {MIN_NUMBER, INT32_MAX}},   {SINK_ROWS, 0, {1, 30}},
		{SINK_COUNT, 0, {MIN_NUMBER, 20}},         {SINK_ROWS, 0, {MIN_NUMBER, -1}},
		{SINK_LOWEST, 5, {MIN_NUMBER, INT32_MAX}}, {SINK_LOWEST, 3, {4, 300}},
		{SINK_HIGHEST, 5, {MIN_NUMBER, INT32_MAX}}};
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, PARTS * PART_ROWS, (Shape){40, 100, 0}, arena);
	Span *texts = (Span *) pairs.texts[side];
	CachedPart parts[PARTS];
	Span constant;
	bool right = true;

	random_pair(shape, &constant, &texts[PART_ROWS + 1], arena);
	pairs.count = make_resident(texts, parts, shape.tokens, arena);
	pairs = with_constant(pairs, !side, constant, arena);

	int32_t *expected = plain_distances(&pairs, arena);
	JobInput input = input_of(&pairs, INT32_MAX, arena);

	input.columns[!side].rows = 1;
	input.columns[side] = (ColumnInput){.parts = parts, .part_count = PARTS};
	for (size_t i = 0; i < sizeof(sinks) / sizeof(sinks[0]); i++)
	{
		input.sink = sinks[i];
		right &= gives(&input, expected, pairs.count, arena);
	}
	ok(right, "each sink, from %s to resident parts of which some are missing", name);
}

static void
measure_on_gpu(const Pairs *pairs, Measure measure, int32_t max_distance, int32_t *numbers,
               const Arena *arena)
{
	JobInput input = input_of(pairs, 0, arena);

	input.program = distance_request(pairs->comparison, measure, max_distance, arena);
	for (int side = OLD; side < SIDES; side++)
		if (pairs->texts[side][0].data == pairs->texts[side][pairs->count - 1].data)
			input.columns[side].rows = 1;

	const SinkOutput *output = (const SinkOutput *) gpu_run(&distance_family, &input, arena).data;

	for (size_t row = 0; row < pairs->count; row++)
		numbers[row] = output != NULL && row < output->listed ? answers_of(output)[row].number
		                                                      : NUMBER_SKIPPED;
}

static void
test_measures(const Arena *arena)
{
	static const size_t lengths[] = {0, 1, 12, 32, 33, 64, 65, 130, 200, 256, 300};
	Comparison comparison = by_character();
	Pairs varied = swapped_pairs(&comparison, few(40), (Shape){300, 100, 8}, arena);
	Pairs lengthy = swapped_pairs(&comparison, 2, (Shape){5000, 5, 300}, arena);
	size_t wrong[2] = {0};

	for (size_t i = 0; i < few(sizeof(lengths) / sizeof(lengths[0])); i++)
	{
		Pairs near =
			pairs_near_constant(&comparison, 12, (Shape){lengths[i], i % 2 ? 4 : 100, 3}, arena);
		Pairs around = pairs_around_needle(&comparison, 12, (Shape){lengths[i], i % 2 ? 100 : 4, 3},
		                                   100, arena);

		wrong[0] += count_wrong_wholes(measure_on_gpu, &near, arena);
		wrong[1] += count_wrong_parts(measure_on_gpu, &around, arena);
	}
	ok(wrong[0] == 0, "each measure from constants");
	ok(wrong[1] == 0, "the parts nearest to constants");
	ok(count_wrong_wholes(measure_on_gpu, &varied, arena) == 0, "each measure of short pairs");
	ok(count_wrong_parts(measure_on_gpu, &varied, arena) == 0, "their nearest parts");
	random_pair((Shape){2500, 4, 60}, (Span *) lengthy.texts[OLD], (Span *) lengthy.texts[NEW],
	            arena);
	*(Span *) lengthy.texts[NEW] = with_swaps(lengthy.texts[NEW][0], 200, arena);
	ok(count_wrong_wholes(measure_on_gpu, &lengthy, arena) == 0 && gpu_last_run.steps > 1,
	   "each measure of long pairs");
	ok(count_wrong_parts(measure_on_gpu, &lengthy, arena) == 0 && gpu_last_run.steps > 1,
	   "their nearest parts");

	Pairs documents = pairs_around_needle(&comparison, 2, (Shape){70, 100, 3}, 40000, arena);

	ok(count_wrong_parts(measure_on_gpu, &documents, arena) == 0 && gpu_last_run.steps > 1,
	   "and those of long texts, in stretches");
	comparison.max_cells = 1e6;
	ok(count_wrong_parts(measure_on_gpu, &documents, arena) == 0, "unless max_cells refuses them");
	comparison.max_cells = 1e4;
	ok(count_wrong_parts(measure_on_gpu, &varied, arena) == 0, "as it may short ones");
}

static void
test_bad_requests(const Arena *arena)
{
	Comparison comparison = by_character();
	Pairs pairs = random_pairs(&comparison, 3, (Shape){50, 4, 5}, arena);
	int refused = 0;

	for (int flaw = 0; flaw < 7; flaw++)
	{
		comparison.max_cells = flaw == 0 ? NAN : 1e12;
		comparison.spare_cells = flaw == 1 ? -1 : 0;

		JobInput input = input_of(&pairs, flaw == 2 ? -1 : 5, arena);

		if (flaw == 6)
			input.program = distance_request(&comparison, MEASURES, 5, arena);
		input.program.length -= flaw == 3;
		input.columns[NEW].rows = flaw == 4 ? 2 : flaw == 5 ? 0 : 3;
		refused += gpu_run(&distance_family, &input, arena).data == NULL &&
		           strstr(gpu_last_run.error, "malformed") != NULL;
	}
	ok(refused == 7, "damaged requests are refused");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	cache_empty_and_limit(1 << 24);
	ok(distance_self_check(&arena), "the start-up self-check");
	test_short("tiny pairs", 300, (Shape){8, 2, 3}, &arena);
	test_short("pairs of several strips", 100, (Shape){600, 90, 20}, &arena);
	test_short("pairs of wide characters", 60, (Shape){200, 3000, 20}, &arena);
	test_constants("ASCII", 40, &arena);
	test_constants("wide", 110, &arena);
	test_long(&arena);
	test_slices(&arena);
	test_limits(&arena);
	test_any_bytes("UTF-8", by_character(), &arena);
	test_any_bytes("a single-byte encoding", (Comparison){UNIT_CHARACTER, .max_cells = 1e30},
	               &arena);
	test_resident("a name", (Shape){12, 100, 1}, OLD, &arena);
	test_resident("a long text", (Shape){2200, 20, 10}, NEW, &arena);
	test_measures(&arena);
	test_bad_requests(&arena);
	cache_empty_and_limit(0);
	malloc_arena_destroy(&arena);
	return done_testing();
}
