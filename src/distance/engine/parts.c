/*
 * A part of a text may start anywhere, so its table has a level left edge, where that of two whole
 * texts rises. The last column then has, for each row, the distance of the nearest part that ends
 * there (Sellers, "The theory and computation of evolutionary distances", 1980).
 *
 * Where only a match within k edits is wanted, two tests come first. Cut "connection" into "con",
 * "nec" and "tion", and two edits leave at least one of those whole, so the regex prefilter looks
 * for them. And the start of a long needle must itself match within k, which is quicker to see.
 *
 * No part is twice as long as the needle, or the empty one would be as near. So a long text can be
 * cut into stretches that overlap by that much, each for a lane of its own.
 */
#include "common/simd.h"
#include "distance/engine/distances.h"
#include "distance/engine/parts.h"
#include "regex/engine/prefilter.h"

/* Fewer rows are swept sooner one by one. */
#define MIN_LANE_ROWS 6

/* A lane takes no longer row than this, or than its own share of a needle's overlaps would be. */
#define MIN_LONG_ROW 1024
#define MAX_STRETCH 4096

/* The prefilter needs pieces of so many bytes, and text enough to be worth building. */
#define MIN_PIECE_BYTES 3
#define MIN_FILTERED_BYTES 2048

/* It rests if more than half of the first rows pass. */
#define TRIAL_ROWS 64

/* Even in DNA, the nearest part to so many characters is seldom within k edits by chance. */
#define SCREEN_LENGTH(k) (3 * (int64_t) (k) + 16)

/* A whole number of strips on any processor. */
#define PADDED_COLUMNS 512

/* Some rows that have the same needle. The arrays are by row, but for `chosen`. */
typedef struct Searching
{
	const Comparison *comparison;
	const Arena *arena;
	const Span *rows;
	int32_t enough; /* a part as near as this ends a row's search */

	uint32_t *chosen;
	size_t count;
	uint32_t *in_lanes;
	Span *symbols;
	Nearest *found;
} Searching;

/* For any needle. NULs in front of it match nothing, and only add their count to each distance. */
static Nearest
search_in_strips(const Comparison *comparison, Span text, Span needle, const Arena *arena)
{
	int32_t length = characters_in(comparison, needle, arena);
	Nearest nearest = {length, 0};

	if (length == 0 || text.length == 0)
		return nearest;

	size_t padding = round_up(length, PADDED_COLUMNS) - length;
	uint8_t *padded = arena_zeroed(arena, padding + needle.length, 1);
	Span texts[SIDES] = {{padded, padding + needle.length}, text};

	memcpy(padded + padding, needle.data, needle.length);

	Numbered pair = number_tokens(comparison, texts, arena);
	Sweeper sweeper = {&pair, arena, .left_edge = LEVEL_CARRY};

	sweep_table(&sweeper, METRIC_LEVENSHTEIN, sweep_of_parts(pair.box));
	for (int32_t row = 0, distance = length; row < pair.box.length[NEW]; row++)
	{
		check_cancel_at(row, arena);
		distance += slope_down(unpack_carry(METRIC_LEVENSHTEIN, sweeper.carries[row]));
		keep_nearer(&nearest, distance, row + 1);
	}
	sweeper_release(&sweeper);
	arena_release(arena, pair.tokens);
	arena_release(arena, padded);
	return nearest;
}

static Nearest
search_long_row(const Searching *searching, const Needle *needle, Span symbols)
{
	size_t overlap = 2 * (size_t) needle->length;
	size_t stride = smaller(divide_up(symbols.length, NEEDLE_LANES), MAX_STRETCH);
	Nearest nearest = {needle->length, 0};

	for (size_t start = 0; start < symbols.length && nearest.distance > searching->enough;)
	{
		Span stretches[NEEDLE_LANES];
		uint32_t lanes[NEEDLE_LANES];
		Nearest found[NEEDLE_LANES];
		uint32_t count = 0;

		for (; count < NEEDLE_LANES && start < symbols.length; count++, start += stride)
		{
			lanes[count] = count;
			stretches[count] =
				(Span){symbols.data + start, smaller(stride + overlap, symbols.length - start)};
		}
		needle_sweep_lanes(needle, MEASURE_PART_END, stretches, lanes, count, found,
		                   searching->arena);
		for (uint32_t lane = 0; lane < count; lane++)
			keep_nearer(&nearest, found[lane].distance,
			            (int32_t) (stretches[lane].data - symbols.data) + found[lane].end);
	}
	return nearest;
}

/* Sets what is found in each chosen row. */
static void
search_rows(const Searching *searching, Span text)
{
	const Arena *arena = searching->arena;
	size_t lane_rows = 0;
	Needle needle;

	if (searching->count == 0)
		return;
	if (!needle_prepare(&needle, searching->comparison, text))
	{
		for (const uint32_t *row = searching->chosen; row < searching->chosen + searching->count;
		     row++)
			searching->found[*row] =
				search_in_strips(searching->comparison, searching->rows[*row], text, arena);
		return;
	}

	size_t longest = larger(MIN_LONG_ROW, (size_t) needle.length * NEEDLE_LANES);
	void *recoded = needle_recode_rows(&needle, searching->rows, searching->chosen,
	                                   searching->count, searching->symbols, arena);

	for (size_t i = 0; i < searching->count; i++)
	{
		uint32_t row = searching->chosen[i];
		Span symbols = searching->symbols[row];

		if (use_avx2 && symbols.length > longest)
			searching->found[row] = search_long_row(searching, &needle, symbols);
		else if (use_avx2 && searching->count >= MIN_LANE_ROWS)
			searching->in_lanes[lane_rows++] = row;
		else
			searching->found[row] = needle_sweep(&needle, symbols, arena);
	}
	if (lane_rows > 0)
		needle_sweep_lanes(&needle, MEASURE_PART_END, searching->symbols, searching->in_lanes,
		                   lane_rows, searching->found, arena);
	if (recoded != NULL)
		arena_release(arena, recoded);
}

/* Where a text's characters end, so many on from an offset. */
static size_t
skip_characters(const Comparison *comparison, Span text, size_t offset, size_t characters)
{
	for (; characters > 0 && offset < text.length; characters--)
		offset += character_length(comparison, text, offset);
	return offset;
}

/* Each piece's last bytes are a fingerprint. Returns false if the pieces are too many or short. */
static bool
make_prefilter(const Comparison *comparison, Span needle, size_t length, size_t pieces,
               Prefilter *prefilter)
{
	size_t ends[FINGERPRINTS];
	size_t width = MAX_FINGERPRINT_BYTES;

	if (pieces > FINGERPRINTS)
		return false;
	for (size_t piece = 0, start = 0; piece < pieces; start = ends[piece++])
	{
		ends[piece] = skip_characters(comparison, needle, start, (length + piece) / pieces);
		width = smaller(width, ends[piece] - start);
	}
	*prefilter = (Prefilter){(int) width};
	for (size_t piece = 0; piece < pieces; piece++)
		for (size_t i = 0; i < width; i++)
		{
			uint8_t byte = needle.data[ends[piece] - width + i];

			prefilter->low[i][byte % 16] |= 1 << piece;
			prefilter->high[i][byte / 16] |= 1 << piece;
		}
	prefilter_derive_tables(prefilter);
	return width >= MIN_PIECE_BYTES;
}

/* Chooses the rows that may have a piece of the needle, out of so many. */
static void
choose_by_pieces(Searching *searching, size_t count, Span needle, int32_t length)
{
	size_t tried = smaller(count, TRIAL_ROWS);
	uint32_t *chosen = searching->chosen;
	Prefilter prefilter;

	if (total_length(searching->rows, tried) < MIN_FILTERED_BYTES / (count > tried ? 4 : 1) ||
	    !make_prefilter(searching->comparison, needle, length, (size_t) searching->enough + 1,
	                    &prefilter))
		return;

	size_t passed = prefilter_search(&prefilter, searching->rows, tried, chosen, searching->arena);
	size_t more = count - tried;

	if (passed <= tried / 2)
		more = prefilter_search(&prefilter, searching->rows + tried, more, chosen + passed,
		                        searching->arena);
	for (size_t i = 0; i < more; i++)
		chosen[passed + i] = (uint32_t) tried + (passed <= tried / 2 ? chosen[passed + i] : i);
	searching->count = passed + more;
}

static void
keep_matches_of(Searching *searching, Span needle)
{
	size_t kept = 0;

	search_rows(searching, needle);
	for (size_t i = 0; i < searching->count; i++)
	{
		searching->chosen[kept] = searching->chosen[i];
		kept += searching->found[searching->chosen[i]].distance <= searching->enough;
	}
	searching->count = kept;
}

/* Marks the rows that the cell limits forbid, of so many, and leaves none of them chosen. */
static void
drop_unaffordable(Searching *searching, size_t count, int32_t length, int32_t *numbers)
{
	const Comparison *comparison = searching->comparison;
	DistanceLimits limits = {comparison->max_cells, comparison->spare_cells};
	size_t kept = 0;

	if (is_searchable(limits, length, total_length(searching->rows, count)))
		return;
	for (size_t row = 0; row < count; row++)
		if (!is_searchable(limits, length,
		                   characters_in(comparison, searching->rows[row], searching->arena)))
			numbers[row] = NUMBER_UNSURE;
	for (size_t i = 0; i < searching->count; i++)
		if (numbers[searching->chosen[i]] != NUMBER_UNSURE)
			searching->chosen[kept++] = searching->chosen[i];
	searching->count = kept;
}

static void
search_for(Searching *searching, size_t count, Span needle, Measure measure, int32_t *numbers)
{
	int32_t length = characters_in(searching->comparison, needle, searching->arena);
	bool only_matches = measure == MEASURE_PART_MATCH;
	bool all_match = only_matches && length <= searching->enough;
	int64_t screen = SCREEN_LENGTH(searching->enough);

	for (uint32_t row = 0; row < count; row++)
	{
		searching->chosen[row] = row;
		numbers[row] = all_match;
	}
	searching->count = all_match ? 0 : count;
	if (only_matches && !all_match)
		choose_by_pieces(searching, count, needle, length);
	drop_unaffordable(searching, count, length, numbers);
	if (only_matches && length > 2 * screen)
		keep_matches_of(searching, (Span){needle.data, skip_characters(searching->comparison,
		                                                               needle, 0, screen)});
	search_rows(searching, needle);
	for (const uint32_t *row = searching->chosen; row < searching->chosen + searching->count; row++)
		numbers[*row] = part_number(measure, searching->enough, searching->found[*row]);
}

void
parts_on_cpu(const Pairs *pairs, Measure measure, int32_t max_distance, int32_t *numbers,
             const Arena *arena)
{
	const Span *needles = pairs->texts[NEW];
	Searching searching = {
		pairs->comparison,
		arena,
		.enough = measure == MEASURE_PART_MATCH ? max_distance : 0,
		.chosen = arena_allocate(arena, pairs->count, sizeof(uint32_t)),
		.in_lanes = arena_allocate(arena, pairs->count, sizeof(uint32_t)),
		.symbols = arena_allocate(arena, pairs->count, sizeof(Span)),
		.found = arena_allocate(arena, pairs->count, sizeof(Nearest)),
	};

	for (size_t first = 0, end = 0; first < pairs->count; first = end)
	{
		while (end < pairs->count && texts_are_equal(needles[end], needles[first]))
			end++;
		arena->check_cancel();
		searching.rows = pairs->texts[OLD] + first;
		search_for(&searching, end - first, needles[first], measure, numbers + first);
	}
	arena_release(arena, searching.chosen);
	arena_release(arena, searching.in_lanes);
	arena_release(arena, searching.symbols);
	arena_release(arena, searching.found);
}

static Span
reversed(const Comparison *comparison, Span text, uint8_t *copy)
{
	for (size_t offset = 0, length; offset < text.length; offset += length)
	{
		length = character_length(comparison, text, offset);
		for (size_t i = 0; i < length; i++)
			copy[text.length - offset - length + i] = text.data[offset + i];
	}
	return (Span){copy, text.length};
}

/* No part as near ends any earlier. So read backwards, the first one to end is the shortest. */
PartStart
part_ending_at(const Comparison *comparison, Span text, Span needle, int32_t end,
               const Arena *arena)
{
	size_t reach = smaller(2 * (size_t) characters_in(comparison, needle, arena), end);
	size_t start = smaller(end - reach, text.length);

	if (!has_only_single_bytes(comparison, (Span){text.data, start}))
		start = skip_characters(comparison, text, 0, end - reach);

	Span before = {text.data + start, skip_characters(comparison, text, start, reach) - start};
	uint8_t *copies = arena_allocate(arena, before.length + needle.length, 1);
	Span row = reversed(comparison, before, copies);
	Span symbols;
	Nearest found;
	Searching searching = {comparison, arena, &row, 0, &(uint32_t){0}, 1, NULL, &symbols, &found};

	search_rows(&searching, reversed(comparison, needle, copies + before.length));
	arena_release(arena, copies);
	return (PartStart){found.distance, end - found.end + 1};
}
