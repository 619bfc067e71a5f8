/* Edit distances on the CPU. Short pairs wait for others to fill a vector with. */
#include "distance/engine/lanes.h"
#include "distance/engine/distances.h"

/* Lanes whose columns take the same number of words. */
typedef struct Group
{
	int count;
	Lane lanes[LANES];
	size_t rows[LANES];
	int32_t caps[LANES];
	uint8_t numbers[LANES][MAX_LANE_ROWS + MAX_LANE_COLUMNS]; /* for multibyte characters */
} Group;

typedef struct Measuring
{
	const Pairs *pairs;
	Metric metric;
	int32_t max_distance;
	int32_t *distances;
	const Arena *arena;
	Group *groups; /* one for each number of words, or NULL if lanes are not used */
	LaneMasks *masks;
} Measuring;

/* As distance_cap(), but it counts the characters only if they matter. */
static int32_t
cap_of(const Pairs *pairs, size_t row, int32_t max_distance, const Arena *arena)
{
	Span texts[SIDES] = {pairs->texts[OLD][row], pairs->texts[NEW][row]};
	int32_t most = spare_distance(pairs->comparison->spare_cells, texts[OLD].length,
	                              texts[NEW].length, max_distance);

	return allowed_distance(pairs->comparison, texts, most, arena);
}

static void
run_group(const Measuring *measuring, int words)
{
	Group *group = &measuring->groups[words - 1];
	int32_t found[LANES] = {0};

	for (int lane = group->count; lane < LANES; lane++)
		group->lanes[lane] = group->lanes[0];
#ifdef WITH_AVX2
	lanes_measure(measuring->metric, group->lanes, words, *measuring->masks, found);
#endif
	for (int lane = 0; lane < group->count; lane++)
		measuring->distances[group->rows[lane]] =
			reported_distance(found[lane], group->caps[lane], measuring->max_distance);
	group->count = 0;
}

/* `numbers` is NULL if the texts' own bytes will do. If not, the lane gives only their lengths. */
static void
join_group(const Measuring *measuring, size_t row, int32_t cap, Lane lane, const uint32_t *numbers)
{
	int words = (int) divide_up(lane.columns.length, WORD_COLUMNS);
	Group *group = &measuring->groups[words - 1];

	if (numbers != NULL)
	{
		uint8_t *bytes = group->numbers[group->count];

		for (size_t i = 0; i < lane.columns.length + lane.rows.length; i++)
			bytes[i] = (uint8_t) numbers[i];
		lane.columns.data = bytes;
		lane.rows.data = bytes + lane.columns.length;
	}
	group->lanes[group->count] = lane;
	group->rows[group->count] = row;
	group->caps[group->count] = cap;
	if (++group->count == LANES)
		run_group(measuring, words);
}

static bool
fits_lane(const Measuring *measuring, Lane lane)
{
	return measuring->groups != NULL && lane.columns.length > 0 && lane.rows.length > 0 &&
	       lane.columns.length <= MAX_LANE_COLUMNS && lane.rows.length <= MAX_LANE_ROWS;
}

static void
measure_row(const Measuring *measuring, size_t row)
{
	const Pairs *pairs = measuring->pairs;
	const Arena *arena = measuring->arena;
	int32_t cap = cap_of(pairs, row, measuring->max_distance, arena);
	int shorter = pairs->texts[NEW][row].length < pairs->texts[OLD][row].length ? NEW : OLD;
	Span texts[SIDES] = {pairs->texts[shorter][row], pairs->texts[!shorter][row]};

	/* A long text need not be read to know that it is far from a short one. */
	if (texts[NEW].length / MAX_CHARACTER_BYTES > texts[OLD].length + cap)
	{
		measuring->distances[row] = reported_distance(TOO_FAR, cap, measuring->max_distance);
		return;
	}
	trim_texts(pairs->comparison, texts);

	Lane lane = {.rows = texts[NEW], .columns = texts[OLD]};

	if (fits_lane(measuring, lane) && has_only_single_bytes(pairs->comparison, texts[OLD]) &&
	    has_only_single_bytes(pairs->comparison, texts[NEW]))
	{
		join_group(measuring, row, cap, lane, NULL);
		return;
	}

	Numbered pair = number_tokens(pairs->comparison, texts, arena);

	/* A number is a byte or at most the count of old tokens, so those of a lane fit in a byte. */
	lane = (Lane){.rows.length = pair.box.length[NEW], .columns.length = pair.box.length[OLD]};
	if (fits_lane(measuring, lane))
		join_group(measuring, row, cap, lane, pair.tokens);
	else
		measuring->distances[row] = reported_distance(
			search_levenshtein(&pair, measuring->metric, cap, arena), cap, measuring->max_distance);
	arena_release(arena, pair.tokens);
}

int32_t
characters_in(const Comparison *comparison, Span text, const Arena *arena)
{
	int32_t count = 0;

	if (has_only_single_bytes(comparison, text))
		return (int32_t) text.length;
	for (size_t offset = 0; offset < text.length; count++)
	{
		check_cancel_at(count, arena);
		offset += character_length(comparison, text, offset);
	}
	return count;
}

static bool
is_too_long(const Pairs *pairs, size_t row, int32_t longest, const Arena *arena)
{
	for (int side = OLD; side < SIDES; side++)
	{
		Span text = pairs->texts[side][row];

		if (text.length > (size_t) longest &&
		    (text.length / MAX_CHARACTER_BYTES > (size_t) longest ||
		     characters_in(pairs->comparison, text, arena) > longest))
			return true;
	}
	return false;
}

static void
measure_pairs(const Pairs *pairs, Measure measure, int32_t max_distance, int32_t *distances,
              const Arena *arena)
{
	Measuring measuring = {pairs, metric_of(measure), max_distance, distances, arena};

	if (use_avx2 && pairs->count >= LANES)
	{
		measuring.groups = arena_zeroed(arena, LANE_WORDS, sizeof(Group));
		measuring.masks = arena_zeroed(arena, 1, sizeof(LaneMasks));
	}
	for (size_t row = 0; row < pairs->count; row++)
	{
		arena->check_cancel();
		if (is_too_long(pairs, row, longest_measured(measure), arena))
			distances[row] = NUMBER_UNSURE;
		else
			measure_row(&measuring, row);
	}
	if (measuring.groups == NULL)
		return;
	for (int words = 1; words <= LANE_WORDS; words++)
		if (measuring.groups[words - 1].count > 0)
			run_group(&measuring, words);
	arena_release(arena, measuring.groups);
	arena_release(arena, measuring.masks);
}

void
distances_on_cpu(const Pairs *pairs, Measure measure, int32_t max_distance, int32_t *numbers,
                 const Arena *arena)
{
	measure_pairs(pairs, measure, max_distance, numbers, arena);
	for (size_t row = 0; needs_lengths(measure) && row < pairs->count; row++)
	{
		if (numbers[row] == NUMBER_UNSURE)
			continue;

		int32_t a = characters_in(pairs->comparison, pairs->texts[OLD][row], arena);
		int32_t b = characters_in(pairs->comparison, pairs->texts[NEW][row], arena);

		numbers[row] = measured_number(measure, numbers[row], lesser(a, b), a + b - lesser(a, b));
	}
}
