#include <string.h>

#include "distance/engine/lanes.h"

#ifdef WITH_AVX2

SPECIALISED TARGET_AVX2 void
sweep_rows(Metric metric, LaneSlopes *slopes, int words, LaneMasks masks,
           const uint8_t *texts[LANES], size_t row, size_t end)
{
	for (; row < end; row++)
	{
		const uint64_t *from[LANES] = {masks[0][texts[0][row]], masks[1][texts[1][row]],
		                               masks[2][texts[2][row]], masks[3][texts[3][row]]};
		LaneCarry carry = {0};
		Vector matches[LANE_WORDS];

		load_word_pairs(from, 0, matches);
		if (words > 2)
			load_word_pairs(from, 2, matches + 2);
#pragma GCC unroll 4
		for (int word = 0; word < words; word++)
			slopes[word] = next_rows(metric, slopes[word], matches[word], &carry);
	}
}

SPECIALISED TARGET_AVX2 int32_t
last_cell(const LaneSlopes *slopes, int words, const Lane *lanes, int lane)
{
	int32_t distance = (int32_t) lanes[lane].rows.length;

#pragma GCC unroll 4
	for (int word = 0; word < words; word++)
	{
		Vector rising = slopes[word].rising;
		Vector falling = slopes[word].falling;
		uint64_t bits = column_bits((int32_t) lanes[lane].columns.length - word * WORD_COLUMNS);

		distance +=
			__builtin_popcountll(rising[lane] & bits) - __builtin_popcountll(falling[lane] & bits);
	}
	return distance;
}

/* Stops at each lane's last row. A lane that has ended goes on with the longest one's text. */
SPECIALISED TARGET_AVX2 void
sweep_lanes(Metric metric, const Lane *lanes, int words, LaneMasks masks, int32_t *distances)
{
	LaneSlopes slopes[LANE_WORDS];
	const uint8_t *texts[LANES];
	Span longest = lanes[0].rows;

#pragma GCC unroll 4
	for (int word = 0; word < words; word++)
		slopes[word] = (LaneSlopes){~(Vector){0}, {0}};
	for (int lane = 0; lane < LANES; lane++)
		longest = lanes[lane].rows.length > longest.length ? lanes[lane].rows : longest;
	for (size_t row = 0, end; row < longest.length; row = end)
	{
		end = longest.length;
		for (int lane = 0; lane < LANES; lane++)
		{
			Span rows = lanes[lane].rows.length > row ? lanes[lane].rows : longest;

			texts[lane] = rows.data;
			end = smaller(end, rows.length);
		}
		sweep_rows(metric, slopes, words, masks, texts, row, end);
		for (int lane = 0; lane < LANES; lane++)
			if (lanes[lane].rows.length == end)
				distances[lane] = last_cell(slopes, words, lanes, lane);
	}
}

SPECIALISED TARGET_AVX2 void
sweep_by_words(Metric metric, const Lane *lanes, int words, LaneMasks masks, int32_t *distances)
{
	if (words == 1)
		sweep_lanes(metric, lanes, 1, masks, distances);
	else if (words == 2)
		sweep_lanes(metric, lanes, 2, masks, distances);
	else if (words == 3)
		sweep_lanes(metric, lanes, 3, masks, distances);
	else
		sweep_lanes(metric, lanes, LANE_WORDS, masks, distances);
}

TARGET_AVX2 void
lanes_measure(Metric metric, const Lane lanes[LANES], int words, LaneMasks masks,
              int32_t distances[LANES])
{
	for (int lane = 0; lane < LANES; lane++)
	{
		Span columns = lanes[lane].columns;

		for (size_t i = 0; i < columns.length; i++)
			masks[lane][columns.data[i]][i / WORD_COLUMNS] |= 1ULL << i % WORD_COLUMNS;
	}
	if (metric == METRIC_OSA)
		sweep_by_words(METRIC_OSA, lanes, words, masks, distances);
	else
		sweep_by_words(METRIC_LEVENSHTEIN, lanes, words, masks, distances);
	for (int lane = 0; lane < LANES; lane++)
	{
		Span columns = lanes[lane].columns;

		for (size_t i = 0; i < columns.length; i++)
			memset(masks[lane][columns.data[i]], 0, sizeof(masks[0][0]));
	}
}

#endif
