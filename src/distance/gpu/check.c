/* Compares the GPU with the CPU, on a few pairs that between them reach every kernel. */
#include "distance/gpu/plan.h"
#include "distance/gpu/request.h"

#define PAIRS 4

/* For a thread with one strip and with several, and for a wavefront of two strips. */
static const struct
{
	size_t letters;
	bool is_wide; /* some letters take two bytes */
} samples[PAIRS] = {{40, false}, {150, true}, {200, false}, {STRIP_COLUMNS + 100, true}};

/* Texts with different gaps differ at every so many letters. */
static Span
make_text(int pair, size_t gap, const Arena *arena)
{
	uint8_t *bytes = arena_allocate(arena, samples[pair].letters, 2);
	size_t size = 0;
	uint32_t random = 1;

	for (size_t i = 0; i < samples[pair].letters; i++)
	{
		random = random * 1664525 + 1013904223;

		uint8_t letter = (random >> 28) + (i % gap == 1);

		if (samples[pair].is_wide && letter % 4 == 0)
		{
			bytes[size++] = 0xD0;
			bytes[size++] = 0x90 + letter;
		}
		else
			bytes[size++] = 'a' + letter;
	}
	return (Span){bytes, size};
}

static bool
agrees(const Pairs *pairs, Measure measure, size_t new_rows, const Arena *arena)
{
	JobInput input = {distance_request(pairs->comparison, measure, INT32_MAX, arena),
	                  {{pairs->texts[OLD], PAIRS}, {pairs->texts[NEW], new_rows}},
	                  sink_output_size(PAIRS),
	                  sink_of_all_rows()};
	Span output = gpu_run(&distance_family, &input, arena);
	int32_t distances[PAIRS];
	Answer expected[PAIRS];

	distances_on_cpu(pairs, measure, INT32_MAX, distances, arena);
	for (uint32_t row = 0; row < PAIRS; row++)
		expected[row] = (Answer){row, distances[row]};
	return output.length == input.output_capacity &&
	       memcmp(answers_of((const SinkOutput *) output.data), expected, sizeof(expected)) == 0;
}

bool
distance_self_check(const Arena *arena)
{
	static const Measure measures[] = {MEASURE_LEVENSHTEIN, MEASURE_OSA, MEASURE_PART_END};
	uint8_t lengths[256];
	Comparison comparison = {UNIT_CHARACTER, .character_lengths = lengths, .max_cells = 1e12};
	Span constant = make_text(1, 7, arena);
	Span old[PAIRS];
	Span new[PAIRS];
	Span constants[PAIRS];

	for (int byte = 0; byte < 256; byte++)
		lengths[byte] = byte < 0xC0 ? 1 : 2;
	for (int pair = 0; pair < PAIRS; pair++)
	{
		old[pair] = make_text(pair, 15, arena);
		new[pair] = make_text(pair, 37, arena);
		constants[pair] = constant;
	}
	for (size_t i = 0; i < sizeof(measures) / sizeof(measures[0]); i++)
		if (!agrees(&(Pairs){&comparison, {old, new}, PAIRS}, measures[i], PAIRS, arena) ||
		    !agrees(&(Pairs){&comparison, {old, constants}, PAIRS}, measures[i], 1, arena))
			return false;
	return true;
}
