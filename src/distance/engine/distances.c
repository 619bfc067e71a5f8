/*
 * Edit distances on the CPU. Short texts go to needle.h if one side is the same for all of them.
 * Other short pairs wait for others to fill a vector with.
 */
#include <stdlib.h>

#include "distance/engine/lanes.h"
#include "distance/engine/distances.h"
#include "distance/engine/parts.h"

#define MAX_NEEDLE_BYTES ((size_t) MAX_NEEDLE_LENGTH * MAX_CHARACTER_BYTES)

/* Under a cell limit of at least this, no pair that a needle's lane can take is refused. */
#define NEEDLE_CELLS (4.0 * MAX_NEEDLE_BYTES * MAX_NEEDLE_BYTES)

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
	Measure measure;
	int32_t max_distance;
	int32_t *numbers;
	const Arena *arena;
	Group *groups; /* one for each number of words, or NULL if lanes are not used */
	LaneMasks *masks;
} Measuring;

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

static void
report(const Measuring *measuring, size_t row, int32_t found, int32_t cap)
{
	const Pairs *pairs = measuring->pairs;
	int32_t number = reported_distance(found, cap, measuring->max_distance);

	if (needs_lengths(measuring->measure))
	{
		int32_t a = characters_in(pairs->comparison, pairs->texts[OLD][row], measuring->arena);
		int32_t b = characters_in(pairs->comparison, pairs->texts[NEW][row], measuring->arena);

		number = measured_number(measuring->measure, number, lesser(a, b), a > b ? a : b);
	}
	measuring->numbers[row] = number;
}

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
	lanes_measure(metric_of(measuring->measure), group->lanes, words, *measuring->masks, found);
#endif
	for (int lane = 0; lane < group->count; lane++)
		report(measuring, group->rows[lane], found[lane], group->caps[lane]);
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
		report(measuring, row, TOO_FAR, cap);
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
		report(measuring, row, search_levenshtein(&pair, metric_of(measuring->measure), cap, arena),
		       cap);
	arena_release(arena, pair.tokens);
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
measure_pairs(Measuring *measuring, const uint32_t *rows, size_t count)
{
	const Arena *arena = measuring->arena;

	if (use_avx2 && count >= LANES)
	{
		measuring->groups = arena_zeroed(arena, LANE_WORDS, sizeof(Group));
		measuring->masks = arena_zeroed(arena, 1, sizeof(LaneMasks));
	}
	for (const uint32_t *row = rows; row < rows + count; row++)
	{
		arena->check_cancel();
		if (is_too_long(measuring->pairs, *row, longest_measured(measuring->measure), arena))
			measuring->numbers[*row] = NUMBER_UNSURE;
		else
			measure_row(measuring, *row);
	}
	if (measuring->groups == NULL)
		return;
	for (int words = 1; words <= LANE_WORDS; words++)
		if (measuring->groups[words - 1].count > 0)
			run_group(measuring, words);
	arena_release(arena, measuring->groups);
	arena_release(arena, measuring->masks);
}

/* The side that has one short text for all of many rows, which is then prepared; or SIDES. */
static int
find_needle(const Pairs *pairs, Needle *needle)
{
	const Comparison *comparison = pairs->comparison;

	if (!use_avx2 || pairs->count < NEEDLE_LANES / 2 || comparison->max_cells < NEEDLE_CELLS ||
	    (comparison->spare_cells > 0 && comparison->spare_cells < NEEDLE_CELLS))
		return SIDES;
	for (int side = OLD; side < SIDES; side++)
	{
		const Span *texts = pairs->texts[side];
		size_t same = 1;

		while (same < pairs->count && texts_are_equal(texts[same], texts[0]))
			same++;
		if (same == pairs->count && needle_prepare(needle, comparison, texts[0]))
			return side;
	}
	return SIDES;
}

static void
report_from_needle(const Measuring *measuring, uint32_t row, int32_t found, int32_t a, int32_t b)
{
	int32_t most = measuring->max_distance;

	measuring->numbers[row] = measured_number(
		measuring->measure, reported_distance(found, most, most), lesser(a, b), a > b ? a : b);
}

/* Lists the rows that are too long for a lane, and returns how many. */
static size_t
measure_from_needle(const Measuring *measuring, const Needle *needle, const Span *texts,
                    uint32_t *left)
{
	const Arena *arena = measuring->arena;
	size_t rows = measuring->pairs->count;
	uint32_t *chosen = arena_allocate(arena, rows, sizeof(uint32_t));
	Span *symbols = arena_allocate(arena, rows, sizeof(Span));
	Nearest *found = arena_allocate(arena, rows, sizeof(Nearest));
	size_t left_count = 0;
	size_t count = 0;
	size_t kept = 0;

	for (uint32_t row = 0; row < rows; row++)
		if (texts[row].length <= MAX_NEEDLE_BYTES)
			chosen[count++] = row;
		else
			left[left_count++] = row;

	void *recoded = needle_recode_rows(needle, texts, chosen, count, symbols, arena);

	for (size_t i = 0; i < count; i++)
	{
		uint32_t row = chosen[i];
		int32_t length = (int32_t) symbols[row].length;

		if (length > MAX_NEEDLE_LENGTH)
		{
			left[left_count++] = row;
			continue;
		}

		/* Whether the lengths settle it could not be predicted, so that takes no branch. */
		if (measuring->max_distance < MAX_NEEDLE_LENGTH)
			report_from_needle(measuring, row, TOO_FAR, length, needle->length);
		chosen[kept] = row;
		kept += abs(length - needle->length) <= measuring->max_distance;
	}
	needle_sweep_lanes(needle, measuring->measure, symbols, chosen, kept, found, arena);
	for (const uint32_t *row = chosen; row < chosen + kept; row++)
		report_from_needle(measuring, *row, found[*row].distance, (int32_t) symbols[*row].length,
		                   needle->length);
	if (recoded != NULL)
		arena_release(arena, recoded);
	arena_release(arena, found);
	arena_release(arena, symbols);
	arena_release(arena, chosen);
	return left_count;
}

void
distances_on_cpu(const Pairs *pairs, Measure measure, int32_t max_distance, int32_t *numbers,
                 const Arena *arena)
{
	if (finds_part(measure))
	{
		parts_on_cpu(pairs, measure, max_distance, numbers, arena);
		return;
	}

	Measuring measuring = {pairs, measure, max_distance, numbers, arena};
	uint32_t *rows = arena_allocate(arena, pairs->count, sizeof(uint32_t));
	size_t count = 0;
	Needle needle;
	int side = find_needle(pairs, &needle);

	if (side < SIDES)
		count = measure_from_needle(&measuring, &needle, pairs->texts[!side], rows);
	else
		for (; count < pairs->count; count++)
			rows[count] = (uint32_t) count;
	measure_pairs(&measuring, rows, count);
	arena_release(arena, rows);
}
