/* What the lanes can hold, and which vectors they use. */
#include "align/engine/lanes.h"
#include "common/simd.h"

#ifdef WITH_AVX2
bool
lanes_hold_scoring(const Scoring *scoring, int bits)
{
	int32_t limit = bits == 8 ? INT8_MAX : INT16_MAX;
	int64_t highest = scoring->highest + 2 * lane_tilt(scoring);

	if (!scoring_fits(scoring, limit) || (bits == 8 && scoring->mode != ALIGN_LOCAL))
		return false;
	return scoring->has_matrix ? highest <= INT8_MAX && scoring->lowest >= INT8_MIN
	                           : highest <= limit;
}

/* Local scores are tried, since few come near their ceiling. The others must be sure to fit. */
bool
lanes_hold_pair(const Scoring *scoring, const Pair *pair)
{
	uint64_t ceiling = score_ceiling(scoring, pair->seq.length, pair->query.length);

	if (cells_of(pair) == 0 || pair->query.width > 1 || pair->query.length > MAX_LANE_SIDE)
		return false;
	return scoring->mode == ALIGN_LOCAL ||
	       (pair->seq.length <= MAX_LANE_SIDE && ceiling + lane_offset(scoring, pair) < UINT16_MAX);
}

Lanes *
lanes_create(const Scoring *scoring, Sequence longest_query, size_t count, const Arena *arena)
{
	return use_avx512 && count > MAX_LANES / 4 ? lanes_create_avx512(scoring, longest_query, arena)
	                                           : lanes_create_avx2(scoring, longest_query, arena);
}
#endif
