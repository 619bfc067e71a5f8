/*
 * Sweeps a needle's table for 32 rows at once, each in a byte of a vector. A word is then eight
 * columns, and one shuffle looks up a digit's mask for all the lanes. Rows of about the same length
 * go together, and are transposed 16 symbols at a time. One that has ended reads NULs.
 *
 * The needle is moved to the end of its words, so that the last carry is the slope down its last
 * column. The columns that this leaves in front match nothing, and pass the table's edge on as it
 * is: they start rising if the edge is level, and level if it rises.
 */
#include "common/lookahead.h"
#include "diff/engine/vector.h"
#include "distance/engine/needle.h"
#include "regex/engine/lanes.h"

#ifdef WITH_AVX2

#define BYTE_COLUMNS 8
#define MAX_BYTE_WORDS (NEEDLE_WORDS * WORD_COLUMNS / BYTE_COLUMNS)
#define EACH_BYTE 0x0101010101010101

#define UNIT 16

/* So many rows of the table are numbered within a byte. */
#define WINDOW 256

/* For each unit of a group: a page is not all text. */
#define UNIT_LOOKAHEAD (11 * CACHE_LINE)

typedef struct Columns
{
	__m256i masks[MAX_BYTE_WORDS][2];
	int words;
	int padding;
	int32_t length;
} Columns;

typedef struct Group
{
	Span rows[NEEDLE_LANES]; /* at least a unit long */
	uint8_t padded[NEEDLE_LANES][UNIT];
	size_t shortest;
	size_t longest; /* before padding */
	Nearest found[NEEDLE_LANES];
} Group;

static TARGET_AVX2 void
make_columns(const Needle *needle, Columns *columns)
{
	columns->length = needle->length;
	columns->words = (int) divide_up(needle->length, BYTE_COLUMNS);
	columns->padding = columns->words * BYTE_COLUMNS - needle->length;
	for (int digit = 0; digit < 2; digit++)
		for (int value = 0; value < 16; value++)
			for (int word = 0, bits = 0; word < columns->words; word++, bits >>= BYTE_COLUMNS)
			{
				uint8_t *table = (uint8_t *) &columns->masks[word][digit];
				uint8_t own = needle->masks[word / 8][digit][value] >> word % 8 * BYTE_COLUMNS;

				bits |= own << columns->padding;
				table[value] = table[16 + value] = (uint8_t) bits;
			}
}

static void
make_group(Group *group, const Span *symbols, const uint32_t *rows, size_t count)
{
	group->shortest = SIZE_MAX;
	group->longest = 0;
	for (size_t lane = 0; lane < NEEDLE_LANES; lane++)
	{
		Span row = symbols[rows[smaller(lane, count - 1)]];

		group->longest = larger(group->longest, row.length);
		if (row.length < UNIT)
			row = (Span){memcpy(memset(group->padded[lane], 0, UNIT), row.data, row.length), UNIT};
		group->shortest = smaller(group->shortest, row.length);
		group->rows[lane] = row;
	}
}

/* Nothing past a row may be read, so its last unit is loaded where it ends, and shifted. */
SPECIALISED TARGET_AVX2 __m128i
load_unit(Span row, size_t offset, bool is_inside)
{
	static const int8_t slide[2 * UNIT] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
	                                       11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1,
	                                       -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
	size_t start = is_inside ? offset : smaller(offset, row.length - UNIT);
	__m128i unit = _mm_loadu_si128((const __m128i *) (row.data + start));

	if (is_inside)
		return unit;
	return _mm_shuffle_epi8(
		unit, _mm_loadu_si128((const __m128i *) (slide + smaller(offset - start, UNIT))));
}

/* Four perfect shuffles of 16 rows are their transpose. */
SPECIALISED TARGET_AVX2 void
transpose_units(const Group *group, size_t offset, bool is_inside, __m256i symbols[UNIT])
{
	__m256i units[2][UNIT];

#pragma GCC unroll 16
	for (int lane = 0; lane < UNIT; lane++)
		units[0][lane] = _mm256_set_m128i(load_unit(group->rows[UNIT + lane], offset, is_inside),
		                                  load_unit(group->rows[lane], offset, is_inside));
#pragma GCC unroll 4
	for (int round = 0; round < 4; round++)
	{
		const __m256i *from = units[round % 2];
		__m256i *to = round == 3 ? symbols : units[1 - round % 2];

#pragma GCC unroll 8
		for (size_t i = 0; i < UNIT / 2; i++)
		{
			to[2 * i] = _mm256_unpacklo_epi8(from[i], from[i + UNIT / 2]);
			to[2 * i + 1] = _mm256_unpackhi_epi8(from[i], from[i + UNIT / 2]);
		}
	}
}

static TARGET_AVX2 __attribute__((noinline)) void
load_symbols(const Group *group, size_t offset, __m256i symbols[UNIT])
{
	lookahead_fetch(&lookahead, (size_t) UNIT_LOOKAHEAD);
	if (offset + UNIT <= group->shortest)
		transpose_units(group, offset, true, symbols);
	else
		transpose_units(group, offset, false, symbols);
}

/* Takes every lane a row down, and returns the slopes down the last column. */
SPECIALISED TARGET_AVX2 __m256i
advance(const Columns *columns, Measure measure, int words, LaneSlopes *slopes, __m256i symbols)
{
	__m256i low = (__m256i) ((Vector) symbols & 0x0F * EACH_BYTE);
	__m256i high = (__m256i) ((Vector) symbols >> 4 & 0x0F * EACH_BYTE);
	LaneCarry carry = {(Vector){0} + (finds_part(measure) ? EACH_BYTE : 0)};

#pragma GCC unroll 4
	for (int word = 0; word < words; word++)
	{
		Vector matches = (Vector) _mm256_shuffle_epi8(columns->masks[word][0], low) &
		                 (Vector) _mm256_shuffle_epi8(columns->masks[word][1], high);
		LaneSlopes next =
			next_rows_of(BYTE_COLUMNS, metric_of(measure), slopes[word], matches, &carry);

		slopes[word].rising = next.rising;
		slopes[word].falling = next.falling;
		if (measure == MEASURE_OSA)
			slopes[word] = next;
	}
	return _mm256_sub_epi8((__m256i) (carry.not_rising ^ EACH_BYTE), (__m256i) carry.falling);
}

/* `places` count from the window's start, and matter only where a lane has come nearer in it. */
static void
note_window(Group *group, const uint8_t *distances, const uint8_t *places, size_t start)
{
	for (int lane = 0; lane < NEEDLE_LANES; lane++)
	{
		Nearest *found = &group->found[lane];

		found->end =
			distances[lane] < found->distance ? (int32_t) start + places[lane] + 1 : found->end;
		found->distance = distances[lane];
	}
}

SPECIALISED TARGET_AVX2 void
sweep_group(const Columns *columns, Measure measure, int words, LaneSlopes *slopes, Group *group)
{
	__m256i distances = _mm256_set1_epi8((char) columns->length);
	__m256i lowest = distances;
	__m256i place = _mm256_setzero_si256();
	__m256i places = place;

	for (int word = 0; word < words; word++)
		slopes[word] = (LaneSlopes){~(Vector){0}};
	if (!finds_part(measure))
		slopes[0].rising = (Vector) _mm256_set1_epi8((char) (0xFF << columns->padding));
	for (int lane = 0; lane < NEEDLE_LANES; lane++)
		group->found[lane] = (Nearest){columns->length, 0};
	for (size_t offset = 0; offset < group->longest; offset += UNIT)
	{
		size_t rows = smaller(UNIT, group->longest - offset);
		__m256i symbols[UNIT];

		load_symbols(group, offset, symbols);
		for (size_t row = 0; row < rows; row++)
		{
			__m256i slope = advance(columns, measure, words, slopes, symbols[row]);

			if (!finds_part(measure))
			{
				__m256i has_ended = _mm256_cmpeq_epi8(symbols[row], _mm256_setzero_si256());

				lowest = _mm256_add_epi8(lowest, _mm256_andnot_si256(has_ended, slope));
				continue;
			}
			distances = _mm256_add_epi8(distances, slope);

			__m256i lower = _mm256_min_epu8(lowest, distances);

			places = _mm256_max_epu8(places,
			                         _mm256_andnot_si256(_mm256_cmpeq_epi8(lower, lowest), place));
			place = _mm256_add_epi8(place, _mm256_set1_epi8(1));
			lowest = lower;
		}
		if ((offset + UNIT) % WINDOW == 0 || offset + UNIT >= group->longest)
		{
			__m256i copies[] = {lowest, places};

			note_window(group, (uint8_t *) &copies[0], (uint8_t *) &copies[1],
			            offset - offset % WINDOW);
			places = _mm256_setzero_si256();
		}
	}
}

/* The slopes of a few words stay in registers. */
SPECIALISED TARGET_AVX2 void
sweep_by_words(const Columns *columns, Measure measure, Group *group)
{
	LaneSlopes few[3];
	LaneSlopes many[MAX_BYTE_WORDS];

	if (columns->words == 1)
		sweep_group(columns, measure, 1, few, group);
	else if (columns->words == 2)
		sweep_group(columns, measure, 2, few, group);
	else if (columns->words == 3)
		sweep_group(columns, measure, 3, few, group);
	else
		sweep_group(columns, measure, columns->words, many, group);
}

TARGET_AVX2 void
needle_sweep_lanes(const Needle *needle, Measure measure, const Span *symbols,
                   const uint32_t *chosen, size_t count, Nearest *found, const Arena *arena)
{
	uint32_t *ordered = arena_allocate(arena, count, sizeof(uint32_t));
	Columns columns;
	Group group;

	make_columns(needle, &columns);
	lanes_order(symbols, chosen, count, ordered);
	for (size_t first = 0; first < count; first += NEEDLE_LANES)
	{
		size_t lanes = smaller(NEEDLE_LANES, count - first);

		arena->check_cancel();
		make_group(&group, symbols, ordered + first, lanes);
		if (finds_part(measure))
			sweep_by_words(&columns, MEASURE_PART_END, &group);
		else if (measure == MEASURE_OSA)
			sweep_by_words(&columns, MEASURE_OSA, &group);
		else
			sweep_by_words(&columns, MEASURE_LEVENSHTEIN, &group);
		for (size_t lane = 0; lane < lanes; lane++)
			found[ordered[first + lane]] = group.found[lane];
	}
	arena_release(arena, ordered);
}

#else

void
needle_sweep_lanes(const Needle *needle, Measure measure, const Span *symbols,
                   const uint32_t *chosen, size_t count, Nearest *found, const Arena *arena)
{
}

#endif
