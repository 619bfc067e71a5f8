/* Sweeps on the CPU. A strip's slopes stay in registers. */
#include "common/simd.h"
#include "diff/search.h"

/* A wide strip gives the processor independent work; a narrow one fits a narrow band better. */
#define WIDE_WORDS 4
#define NARROW_WORDS 2
#define WIDE_COLUMNS (WIDE_WORDS * WORD_COLUMNS)
#define NARROW_COLUMNS (NARROW_WORDS * WORD_COLUMNS)

#define ROWS_PER_CANCEL_CHECK (1 << 20)

/* Where each of a strip's tokens stands in it. Mask 0 is that of all other tokens. */
typedef uint64_t Masks[WIDE_COLUMNS + 1][WIDE_WORDS];

SPECIALISED void
make_masks(Masks masks, uint16_t *mask_of, const uint32_t *tokens, ptrdiff_t step, int32_t columns)
{
	memset(masks, 0, (columns + 1) * sizeof(masks[0]));
	for (int32_t column = 0; column < columns; column++)
		mask_of[tokens[column * step]] = column + 1;
	for (uint32_t column = 0; column < (uint32_t) columns; column++)
		masks[mask_of[tokens[column * step]]][column / WORD_COLUMNS] |= 1ULL
		                                                                << column % WORD_COLUMNS;
}

SPECIALISED void
sweep_strip(const Sweeper *sweeper, Metric metric, int words, const Sweep *sweep, Strip strip,
            Masks masks, Slopes *result)
{
	const uint32_t *tokens = sweeper->pair->tokens + sweep->first_row;
	const uint16_t *mask_of = sweeper->mask_of;
	uint8_t *carries = sweeper->carries;
	ptrdiff_t step = sweep->step;
	Slopes slopes[WIDE_WORDS] = {{~0ULL, 0}, {~0ULL, 0}, {~0ULL, 0}, {~0ULL, 0}};

	for (ptrdiff_t row = strip.first_row; row < strip.end_row;)
	{
		ptrdiff_t stop = lesser(strip.end_row, row + ROWS_PER_CANCEL_CHECK);

		sweeper->host->check_cancel();
		for (; row < stop; row++)
		{
			const uint64_t *matches = masks[mask_of[tokens[row * step]]];
			Slopes carry = unpack_carry(metric, carries[row]);

#pragma GCC unroll 4
			for (int word = 0; word < words; word++)
				slopes[word] = next_row(metric, slopes[word], matches[word], &carry);
			carries[row] = pack_carry(metric, carry);
		}
	}
#pragma GCC unroll 4
	for (int word = 0; word < words; word++)
		result[word] = slopes[word];
}

/* Returns the last cell's distance. `falling`, if not NULL, receives the last row's. */
SPECIALISED int32_t
sweep_strips(const Sweeper *sweeper, Metric metric, int words, const Sweep *sweep,
             uint64_t *falling)
{
	int32_t distance = sweep->rows;
	Masks masks;

	for (int32_t column = 0; column < sweep->columns; column += words * WORD_COLUMNS)
	{
		const uint32_t *tokens = sweeper->pair->tokens + sweep->first_column + column * sweep->step;
		Strip strip = strip_at(sweep, column, words * WORD_COLUMNS);
		Slopes slopes[WIDE_WORDS];

		make_masks(masks, sweeper->mask_of, tokens, sweep->step, strip.columns);
		sweep_strip(sweeper, metric, words, sweep, strip, masks, slopes);
		for (ptrdiff_t i = 0; i < strip.columns; i++)
			sweeper->mask_of[tokens[i * sweep->step]] = 0;
		for (int word = 0; word < words && word * WORD_COLUMNS < strip.columns; word++)
		{
			uint64_t bits = column_bits(strip.columns - word * WORD_COLUMNS);

			distance += __builtin_popcountll(slopes[word].rising & bits) -
			            __builtin_popcountll(slopes[word].falling & bits);
			if (falling != NULL)
				*falling++ = slopes[word].falling;
		}
	}
	return distance;
}

SPECIALISED int32_t
sweep_as_fits(const Sweeper *sweeper, Metric metric, const Sweep *sweep, uint64_t *falling)
{
	bool narrow = sweep->columns <= NARROW_COLUMNS || sweep->above + sweep->below <= WIDE_COLUMNS;

	if (metric == METRIC_INDEL)
		return narrow ? sweep_strips(sweeper, METRIC_INDEL, NARROW_WORDS, sweep, falling)
		              : sweep_strips(sweeper, METRIC_INDEL, WIDE_WORDS, sweep, falling);
	return narrow ? sweep_strips(sweeper, METRIC_LEVENSHTEIN, NARROW_WORDS, sweep, falling)
	              : sweep_strips(sweeper, METRIC_LEVENSHTEIN, WIDE_WORDS, sweep, falling);
}

#ifdef WITH_AVX2
/* For popcnt and andn. */
static TARGET_AVX2 int32_t
sweep_with_bmi(const Sweeper *sweeper, Metric metric, const Sweep *sweep, uint64_t *falling)
{
	return sweep_as_fits(sweeper, metric, sweep, falling);
}
#endif

static int32_t
run_sweep(Sweeper *sweeper, Metric metric, Sweep sweep, uint64_t *falling)
{
	if (sweeper->mask_of == NULL)
	{
		sweeper->mask_of = host_zeroed(sweeper->host, sweeper->pair->alphabet, sizeof(uint16_t));
		sweeper->carries = host_allocate(sweeper->host, box_size(sweeper->pair->box), 1);
	}
	memset(sweeper->carries, 0, sweep.rows);
#ifdef WITH_AVX2
	if (use_avx2)
		return sweep_with_bmi(sweeper, metric, &sweep, falling);
#endif
	return sweep_as_fits(sweeper, metric, &sweep, falling);
}

int32_t
sweep_distance(Sweeper *sweeper, Metric metric, Box box, int32_t cap)
{
	if (box_excess(box) > cap)
		return TOO_FAR;
	for (int32_t bound = first_bound(box, cap, WIDE_COLUMNS);;)
	{
		int32_t found = run_sweep(sweeper, metric, sweep_of(box, WHOLE_BOX, bound), NULL);

		if (found <= bound)
			return found;
		if (bound == cap)
			return TOO_FAR;
		bound = wider_bound(box, bound, found, cap);
	}
}

static inline int32_t
bit_at(const uint64_t *bits, uint32_t column)
{
	return bits[column / WORD_COLUMNS] >> column % WORD_COLUMNS & 1;
}

Split
sweep_split(Sweeper *sweeper, Box box)
{
	int32_t columns = box_columns(box);
	size_t words = divide_up(columns, WORD_COLUMNS);
	uint64_t *before = host_allocate(sweeper->host, 2 * words, sizeof(uint64_t));
	uint64_t *after = before + words;
	Split split = split_at_cut(box, 0, 0);

	run_sweep(sweeper, METRIC_INDEL, sweep_of(box, BEFORE_CUT, box.distance), before);
	run_sweep(sweeper, METRIC_INDEL, sweep_of(box, AFTER_CUT, box.distance), after);

	/* Crossing one column later keeps a token more before the cut, or one fewer after it. */
	for (int32_t column = 0, kept = 0, lost = 0, best = 0; column < columns; column++)
	{
		kept += bit_at(before, column);
		lost += bit_at(after, columns - 1 - column);
		if (kept - lost > best)
		{
			best = kept - lost;
			split = split_at_cut(box, column + 1, kept);
		}
	}
	host_release(sweeper->host, before);
	return split;
}

void
sweeper_release(const Sweeper *sweeper)
{
	if (sweeper->mask_of == NULL)
		return;
	host_release(sweeper->host, sweeper->mask_of);
	host_release(sweeper->host, sweeper->carries);
}
