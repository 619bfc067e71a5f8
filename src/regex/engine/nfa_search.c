/* The bit-parallel NFA on the CPU. */
#include "common/simd.h"
#include "regex/engine/lanes.h"

/* A wider set of positions keeps the core busy by itself. */
#define LANE_WORDS 4

SPECIALISED void
search_in_lanes(const Nfa *nfa, const Search *search, int words, int width)
{
	Lanes lanes;

	lanes_begin(&lanes, search, width);
	while (lanes_next_group(&lanes))
	{
		uint64_t active[LANE_WORDS][NFA_MAX_WORDS];
		bool matched[LANE_WORDS] = {false};
		bool settled = false;
		size_t length;

		for (int lane = 0; lane < width; lane++)
			for (int word = 0; word < words; word++)
				active[lane][word] = lane < lanes.count ? nfa->start[word] : 0;
		while (!settled && (length = lanes_next_window(&lanes)) > 0)
		{
			for (const uint8_t *text = lanes.text; text < lanes.text + length; text++)
#pragma GCC unroll 4
				for (int lane = 0; lane < width; lane++)
				{
					size_t symbol = text[(size_t) lane * LANE_STRIDE];

					nfa_step(nfa, &nfa->sets[symbol * words], active[lane], words);
				}

			settled = true;
#pragma GCC unroll 4
			for (int lane = 0; lane < width; lane++)
			{
				matched[lane] = positions_meet(active[lane], nfa->accepting, words);
				settled &= matched[lane] || !positions_meet(active[lane], active[lane], words);
			}
		}
		for (int lane = 0; lane < lanes.count; lane++)
			search->matched[lanes.rows[lane]] = matched[lane];
	}
}

void
nfa_search(const Nfa *nfa, const Search *search)
{
	if (nfa->words == 1 && search->count == 1)
		search_in_lanes(nfa, search, 1, 1);
	else if (nfa->words == 1)
		search_in_lanes(nfa, search, 1, LANE_WORDS);
	else if (nfa->words == 2)
		search_in_lanes(nfa, search, 2, LANE_WORDS / 2);
	else if (nfa->words == 4)
		search_in_lanes(nfa, search, 4, 1);
	else
		search_in_lanes(nfa, search, NFA_MAX_WORDS, 1);
}
