/*
 * First every place in a block of text is tested against the filter, without a branch and with no
 * regard for rows. Then the few places that pass are looked up among the keys.
 */
#include <stdlib.h>

#include "common/simd.h"
#include "rules/engine/candidates.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

#define WORD_PLACES 64
#define BLOCK_PLACES 8192

/* More than this are sorted by the library. */
#define FEW_CANDIDATES 16

typedef struct Scan
{
	RuleSet *set;
	IndexView view;
	const PackedColumn *column;
	Pairs *pairs;
	const Arena *arena;

	uint32_t row;
	size_t row_end;    /* where the next row starts */
	size_t first_pair; /* of this row */
} Scan;

static inline uint64_t
window_at(const uint8_t *place)
{
	uint64_t bytes;

	memcpy(&bytes, place - 7, sizeof(bytes));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	bytes = __builtin_bswap64(bytes);
#endif
	return FOLD(bytes, UINT64_C(0x0101010101010101));
}

/* Sets a bit for each place that passes. */
static void
filter_portably(const uint32_t *filter, uint32_t tier, const uint8_t *text, size_t words,
                uint64_t *passed)
{
	for (size_t word = 0; word < words; word++)
		for (int i = 0; i < WORD_PLACES; i++, text++)
			passed[word] |=
				(uint64_t) filter_passes(filter, hash_of((uint32_t) (window_at(text) >> 32), tier))
				<< i;
}

#ifdef WITH_AVX2

typedef uint32_t Words __attribute__((vector_size(32)));

static TARGET_AVX2 void
filter_with_avx2(const uint32_t *filter, uint32_t tier, const uint8_t *text, size_t words,
                 uint64_t *passed)
{
	/* Spreads eleven bytes into the last four of eight windows, shifted as the tier has them. */
	const __m256i spread = _mm256_or_si256(
		(__m256i) (((Words){0, 1, 2, 3, 4, 5, 6, 7} * 0x01010101 + 0x03020100) >> tier_shift(tier)),
		_mm256_set1_epi32((int) ~(UINT32_MAX >> tier_shift(tier))));
	uint8_t *bits = (uint8_t *) passed;

#pragma GCC unroll 2
	for (size_t i = 0; i < words * sizeof(uint64_t); i++)
	{
		Words bytes = (Words) _mm256_broadcastsi128_si256(
			_mm_loadu_si128((const __m128i *) (text + 8 * i - 3)));
		Words hash =
			(Words) _mm256_shuffle_epi8((__m256i) FOLD(bytes, 0x01010101u), spread) * HASH_FACTOR;
		Words word = (Words) _mm256_i32gather_epi32(
			(const int *) filter, (__m256i) (hash >> (32 - FILTER_WORD_BITS)), sizeof(uint32_t));
		Words both =
			word << (~hash >> FIRST_BIT_SHIFT & 31) & word << (~hash >> SECOND_BIT_SHIFT & 31);

		bits[i] |= (uint8_t) _mm256_movemask_ps((__m256) both);
	}
}

#endif

static void
filter_block(const RuleIndex *index, const uint8_t *text, size_t words, uint64_t *passed)
{
	void (*filter)(const uint32_t *, uint32_t, const uint8_t *, size_t, uint64_t *) =
		filter_portably;

#ifdef WITH_AVX2
	if (use_avx2)
		filter = filter_with_avx2;
#endif
	memset(passed, 0, words * sizeof(uint64_t));
	for (uint32_t tier = 0; tier < TIERS; tier++)
		if (index->tiers >> tier & 1)
			filter(index->filter, tier, text, words, passed);
}

/* Each rule is listed at most once for a row, so this is asked once for each. */
static void
make_room_for_row(Scan *scan)
{
	Pairs *pairs = scan->pairs;

	if (pairs->count + scan->set->count < pairs->capacity)
		return;
	pairs->capacity = 2 * pairs->count + scan->set->count + 1024;

	Pair *items = arena_allocate(scan->arena, pairs->capacity, sizeof(Pair));

	if (pairs->items != NULL)
	{
		memcpy(items, pairs->items, pairs->count * sizeof(Pair));
		arena_release(scan->arena, pairs->items);
	}
	pairs->items = items;
}

static inline void
begin_row(Scan *scan)
{
	Pairs *pairs = scan->pairs;

	make_room_for_row(scan);
	scan->set->rows_searched++;
	scan->row_end = packed_start(scan->column->ends, scan->row + 1);
	scan->first_pair = pairs->count;
	for (uint32_t i = 0; i < scan->set->index->keyless; i++)
		pairs->items[pairs->count++] = (Pair){scan->row, scan->view.keyless[i]};
}

static int
compare_rules(const void *a, const void *b)
{
	return (int) ((const Pair *) a)->rule - (int) ((const Pair *) b)->rule;
}

static inline void
end_row(Scan *scan)
{
	Pair *row = scan->pairs->items + scan->first_pair;
	size_t count = scan->pairs->count - scan->first_pair;
	size_t sorted = scan->set->index->keyless;

	if (count - sorted > FEW_CANDIDATES)
		qsort(row, count, sizeof(Pair), compare_rules);
	else
		for (size_t i = larger(sorted, 1); i < count; i++)
		{
			uint32_t rule = row[i].rule;
			size_t at = i;

			for (; at > 0 && row[at - 1].rule > rule; at--)
				row[at].rule = row[at - 1].rule;
			row[at].rule = rule;
		}
	scan->row++;
}

static inline void
look_up(Scan *scan, uint64_t window, uint32_t tier)
{
	RuleSet *set = scan->set;
	uint32_t bucket = hash_of((uint32_t) (window >> 32), tier) >> (32 - set->index->bucket_bits);
	const IndexEntry *end = &scan->view.entries[scan->view.buckets[bucket + 1]];
	size_t count = scan->pairs->count;

	for (const IndexEntry *entry = &scan->view.entries[scan->view.buckets[bucket]]; entry < end;
	     entry++)
	{
		uint64_t *last_row = &set->last_row[entry->rule];
		bool is_new = key_fits(entry->key, window) & (*last_row != set->rows_searched);

		scan->pairs->items[count] = (Pair){scan->row, entry->rule};
		*last_row = is_new ? set->rows_searched : *last_row;
		count += is_new;
		set->waste += !is_new;
	}
	scan->pairs->count = count;
}

/* Moves on to the row that has this place. Returns false if the scan is over. */
static inline bool
reach(Scan *scan, size_t place, size_t most)
{
	while (place >= scan->row_end)
	{
		end_row(scan);
		if (scan->row == scan->column->rows || scan->pairs->count >= most)
			return false;
		begin_row(scan);
	}
	return true;
}

uint32_t
find_candidates(RuleSet *set, const PackedColumn *column, size_t most, Pairs *pairs,
                const Arena *scratch)
{
	Scan scan = {set, index_view(set->index, set->index), column, pairs, scratch};
	uint64_t passed[BLOCK_PLACES / WORD_PLACES];

	begin_row(&scan);
	for (size_t block = 0; block < column->size; block += BLOCK_PLACES)
	{
		size_t words = divide_up(smaller(column->size - block, BLOCK_PLACES), WORD_PLACES);

		scratch->check_cancel();
		filter_block(set->index, column->text + block, words, passed);
		for (size_t word = 0; word < words; word++)
			for (uint64_t bits = passed[word]; bits != 0; bits &= bits - 1)
			{
				size_t place = block + word * WORD_PLACES + __builtin_ctzll(bits);

				if (!reach(&scan, place, most))
					return scan.row;
				for (uint32_t tiers = set->index->tiers; tiers != 0; tiers &= tiers - 1)
					look_up(&scan, window_at(column->text + place), __builtin_ctz(tiers));
			}
	}
	reach(&scan, SIZE_MAX, most);
	return scan.row;
}
