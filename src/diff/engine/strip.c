#include "diff/engine/strip.h"

#define ROWS_PER_CANCEL_CHECK (1 << 20)

SPECIALISED void
sweep_narrow(const Sweeper *sweeper, Metric metric, const Sweep *sweep, Strip strip,
             const uint64_t *masks, Slopes *result)
{
	const uint32_t *tokens = sweeper->pair->tokens + sweep->first_row;
	const uint16_t *mask_of = sweeper->mask_of;
	uint8_t *carries = sweeper->carries;
	ptrdiff_t step = sweep->step;
	Slopes slopes[NARROW_WORDS] = {{~0ULL, 0}, {~0ULL, 0}};

	for (ptrdiff_t row = strip.first_row; row < strip.end_row;)
	{
		ptrdiff_t stop = lesser(strip.end_row, row + ROWS_PER_CANCEL_CHECK);

		sweeper->arena->check_cancel();
		for (; row < stop; row++)
		{
			const uint64_t *matches = masks + (size_t) mask_of[tokens[row * step]] * NARROW_WORDS;
			Carry carry = unpack_carry(metric, carries[row]);

			slopes[0] = next_row(metric, slopes[0], matches[0], &carry);
			slopes[1] = next_row(metric, slopes[1], matches[1], &carry);
			carries[row] = pack_carry(metric, carry);
		}
	}
	result[0] = slopes[0];
	result[1] = slopes[1];
}

void
strip_sweep_narrow(const Sweeper *sweeper, Metric metric, const Sweep *sweep, Strip strip,
                   const uint64_t *masks, Slopes slopes[NARROW_WORDS])
{
	if (metric == METRIC_INDEL)
		sweep_narrow(sweeper, METRIC_INDEL, sweep, strip, masks, slopes);
	else if (metric == METRIC_OSA)
		sweep_narrow(sweeper, METRIC_OSA, sweep, strip, masks, slopes);
	else
		sweep_narrow(sweeper, METRIC_LEVENSHTEIN, sweep, strip, masks, slopes);
}

#ifdef WITH_AVX2

/* Each lane works this many rows behind the last, so that its carry has had time to arrive. */
#define LAG 2
#define LAST_LANE_LAG ((ptrdiff_t) LAG * (LANES - 1))

typedef struct Wide
{
	const uint32_t *tokens;
	ptrdiff_t step;
	const uint16_t *mask_of;
	const uint64_t *masks;
	uint8_t *carries;
	Strip strip;

	LaneSlopes slopes[NARROW_WORDS];
	Vector passed[LAG]; /* packed carries, already in the lane that will take them */
} Wide;

SPECIALISED TARGET_AVX2 void
load_matches(const Wide *wide, ptrdiff_t row, bool at_edge, Vector matches[NARROW_WORDS])
{
	const uint64_t *from[LANES];

#pragma GCC unroll 4
	for (ptrdiff_t lane = 0; lane < LANES; lane++)
	{
		ptrdiff_t own = row - lane * LAG;

		if (at_edge && (own < wide->strip.first_row || own >= wide->strip.end_row))
			own = 0;
		from[lane] = wide->masks + lane * NARROW_WORDS +
		             (size_t) wide->mask_of[wide->tokens[own * wide->step]] * WIDE_WORDS;
	}
	load_word_pairs(from, 0, matches);
}

/* Takes the first lane through `row`. At the strip's edges, some lanes have no row and stand by. */
SPECIALISED TARGET_AVX2 void
advance(Wide *wide, Metric metric, ptrdiff_t row, bool at_edge)
{
	Vector matches[NARROW_WORDS];
	Vector depths = (uint64_t) (row - wide->strip.first_row) - LAG * (Vector){0, 1, 2, 3};
	Vector working = (Vector) (depths < (uint64_t) (wide->strip.end_row - wide->strip.first_row));
	__m128i saved = _mm_cvtsi32_si128(!at_edge || working[0] ? wide->carries[row] : 0);
	Vector packed =
		(Vector) _mm256_blend_epi32((__m256i) wide->passed[0], _mm256_castsi128_si256(saved), 3);
	LaneCarry carry = unpack_carries(metric, packed);

	load_matches(wide, row, at_edge, matches);
#pragma GCC unroll 2
	for (int word = 0; word < NARROW_WORDS; word++)
	{
		LaneSlopes above = wide->slopes[word];
		LaneSlopes next = next_rows(metric, above, matches[word], &carry);

		if (at_edge)
			next = (LaneSlopes){(next.rising & working) | (above.rising & ~working),
			                    (next.falling & working) | (above.falling & ~working),
			                    next.matches & working, next.free};
		wide->slopes[word] = next;
	}
	packed = pack_carries(metric, carry);
	wide->passed[0] = wide->passed[1];
	wide->passed[1] = (Vector) _mm256_permute4x64_epi64((__m256i) packed, _MM_SHUFFLE(2, 1, 0, 3));
	if (!at_edge || working[LANES - 1])
		wide->carries[row - LAST_LANE_LAG] = (uint8_t) wide->passed[1][0];
}

SPECIALISED TARGET_AVX2 void
sweep_wide(const Sweeper *sweeper, Metric metric, const Sweep *sweep, Strip strip,
           const uint64_t *masks, Slopes *result)
{
	Wide wide = {sweeper->pair->tokens + sweep->first_row,
	             sweep->step,
	             sweeper->mask_of,
	             masks,
	             sweeper->carries,
	             strip,
	             {{~(Vector){0}}, {~(Vector){0}}}};
	ptrdiff_t row = strip.first_row;

	for (; row < strip.first_row + LAST_LANE_LAG; row++)
		advance(&wide, metric, row, true);
	while (row < strip.end_row)
	{
		ptrdiff_t stop = lesser(strip.end_row, row + ROWS_PER_CANCEL_CHECK);

		sweeper->arena->check_cancel();
		for (; row < stop; row++)
			advance(&wide, metric, row, false);
	}
	for (; row < strip.end_row + LAST_LANE_LAG; row++)
		advance(&wide, metric, row, true);
#pragma GCC unroll 8
	for (int word = 0; word < WIDE_WORDS; word++)
		result[word] = (Slopes){wide.slopes[word % NARROW_WORDS].rising[word / NARROW_WORDS],
		                        wide.slopes[word % NARROW_WORDS].falling[word / NARROW_WORDS]};
}

TARGET_AVX2 void
strip_sweep_wide(const Sweeper *sweeper, Metric metric, const Sweep *sweep, Strip strip,
                 const uint64_t *masks, Slopes slopes[WIDE_WORDS])
{
	if (metric == METRIC_INDEL)
		sweep_wide(sweeper, METRIC_INDEL, sweep, strip, masks, slopes);
	else if (metric == METRIC_OSA)
		sweep_wide(sweeper, METRIC_OSA, sweep, strip, masks, slopes);
	else
		sweep_wide(sweeper, METRIC_LEVENSHTEIN, sweep, strip, masks, slopes);
}

#endif
