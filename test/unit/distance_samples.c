#include "distance_samples.h"
#include "tap.h"

/* The tables take most of these tests' time. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

static size_t
append_character(uint8_t *bytes, size_t size, uint32_t character)
{
	for (int shift = 24; shift >= 0; shift -= 8)
		if (character >> shift != 0)
			bytes[size++] = (uint8_t) (character >> shift);
	return size;
}

/* With no memory to spare, so that ASan sees a read past either end. */
static Span
spell(const uint32_t *characters, size_t count, const Arena *arena)
{
	uint8_t *bytes = arena_allocate(arena, count, MAX_CHARACTER_BYTES);
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size = append_character(bytes, size, characters[i]);
	return (Span){arena_copy(arena, bytes, size, 1), size};
}

Span
with_swaps(Span text, size_t swaps, const Arena *arena)
{
	uint32_t *characters;
	size_t count = decode_characters(text, &characters, arena);

	for (size_t i = 0; i < swaps && count > 1; i++)
	{
		/* Often across the edge of a word of columns. */
		size_t place = random_below(count - 1);
		uint32_t *pair = characters + (random_below(2) ? place : smaller(place | 63, count - 2));
		uint32_t first = pair[0];

		pair[0] = pair[1];
		pair[1] = first;
	}
	return spell(characters, count, arena);
}

Pairs
with_constant(Pairs pairs, int side, Span constant, const Arena *arena)
{
	Span *same = arena_allocate(arena, pairs.count, sizeof(Span));

	for (size_t row = 0; row < pairs.count; row++)
		same[row] = constant;
	pairs.texts[side] = same;
	return pairs;
}

Pairs
swapped_pairs(const Comparison *comparison, size_t count, Shape shape, const Arena *arena)
{
	Pairs pairs = random_pairs(comparison, count, shape, arena);
	Span *texts = (Span *) pairs.texts[NEW];

	for (size_t row = 0; row < count; row++)
		texts[row] = with_swaps(texts[row], random_below(shape.edits + 1), arena);
	return pairs;
}

static Span
random_text(size_t length, uint32_t alphabet, const Arena *arena)
{
	Span text;
	Span unused;

	random_pair((Shape){length, alphabet}, &text, &unused, arena);
	return text;
}

/* Each edit drops a character, or adds or overwrites one with another of the text's. */
static Span
edited(Span text, size_t edits, const Arena *arena)
{
	uint32_t *old;
	size_t count = decode_characters(text, &old, arena);
	uint32_t *new = arena_allocate(arena, 2 * count, sizeof(uint32_t));
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint32_t edit = random_below(count) < edits ? random_below(3) : 3;

		if (edit == 1 || edit == 2)
			new[kept++] = old[random_below(count)];
		if (edit >= 2)
			new[kept++] = old[i];
	}
	return with_swaps(spell(new, kept, arena), random_below(edits + 1) / 2, arena);
}

Pairs
pairs_around_needle(const Comparison *comparison, size_t count, Shape shape, size_t margin,
                    const Arena *arena)
{
	Span needle = random_text(shape.tokens, shape.alphabet, arena);
	Span *texts = arena_allocate(arena, count, sizeof(Span));

	for (size_t row = 0; row < count; row++)
	{
		uint32_t alphabet = random_below(2) ? shape.alphabet : smaller(shape.alphabet, 90);
		Span thirds[] = {random_text(row == 1 ? margin : random_below(margin + 1), alphabet, arena),
		                 row % 3 == 2 ? random_text(random_below(shape.tokens + 3), alphabet, arena)
		                              : edited(needle, random_below(shape.edits + 1), arena),
		                 random_text(row % 4 == 3 ? 0 : random_below(margin + 1), alphabet, arena)};
		uint8_t *bytes = arena_allocate(arena, total_length(thirds, 3), 1);

		for (size_t i = 0; i < 3; i++)
			memcpy(bytes + total_length(thirds, i), thirds[i].data, thirds[i].length);
		texts[row] = (Span){bytes, total_length(thirds, 3)};
	}
	return with_constant((Pairs){comparison, {texts}, count}, NEW, needle, arena);
}

Pairs
pairs_near_constant(const Comparison *comparison, size_t count, Shape shape, const Arena *arena)
{
	return pairs_around_needle(comparison, count, shape, 0, arena);
}

static UNCHECKED int32_t
plain_osa_distance(Span old, Span new, const Arena *arena)
{
	uint32_t *a;
	uint32_t *b;
	size_t rows = decode_characters(old, &a, arena);
	size_t columns = decode_characters(new, &b, arena);
	int32_t *cells = arena_allocate(arena, 3 * (columns + 1), sizeof(int32_t));

	for (size_t i = 0; i <= rows; i++)
	{
		int32_t *row = cells + i % 3 * (columns + 1);
		const int32_t *above = cells + (i + 2) % 3 * (columns + 1);
		const int32_t *two_above = cells + (i + 1) % 3 * (columns + 1);

		for (size_t j = 0; j <= columns; j++)
		{
			row[j] = i == 0 || j == 0 ? (int32_t) (i + j)
			                          : lesser(lesser(above[j], row[j - 1]) + 1,
			                                   above[j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = lesser(row[j], two_above[j - 2] + 1);
		}
	}
	return cells[rows % 3 * (columns + 1) + columns];
}

/* A cell is its distance and then its start, negated, so that the least is also the shortest. */
UNCHECKED PlainPart
plain_part(Span text, Span needle, const Arena *arena)
{
	const int64_t edit = INT64_C(1) << 32;
	uint32_t *a;
	uint32_t *b;
	size_t rows = decode_characters(text, &a, arena);
	size_t columns = decode_characters(needle, &b, arena);
	int64_t *cells = arena_allocate(arena, columns + 1, sizeof(int64_t));
	PlainPart part = {{(int32_t) columns, 0}, 1};

	for (size_t j = 0; j <= columns; j++)
		cells[j] = (int64_t) j * edit + INT32_MAX - 1;
	for (size_t i = 0; i < rows; i++)
	{
		int64_t diagonal = cells[0]--;

		for (size_t j = 1; j <= columns; j++)
		{
			int64_t beside = (cells[j] < cells[j - 1] ? cells[j] : cells[j - 1]) + edit;
			int64_t across = diagonal + (a[i] == b[j - 1] ? 0 : edit);

			diagonal = cells[j];
			cells[j] = across < beside ? across : beside;
		}
		if (cells[columns] / edit < part.nearest.distance)
			part = (PlainPart){{(int32_t) (cells[columns] / edit), (int32_t) i + 1},
			                   INT32_MAX - (int32_t) (cells[columns] % edit)};
	}
	return part;
}

typedef struct Truth
{
	int64_t lengths[SIDES];
	int32_t levenshtein;
	int32_t osa;
	Nearest nearest;
} Truth;

static int32_t
expected_number(const Truth *truth, Measure measure, int64_t bound, double max_cells)
{
	int64_t longer = (int64_t) larger(truth->lengths[OLD], truth->lengths[NEW]);
	int64_t cells = truth->lengths[OLD] * truth->lengths[NEW];

	if (finds_part(measure) && (double) cells > max_cells)
		return NUMBER_UNSURE;
	switch (measure)
	{
		case MEASURE_OSA:
			return (int32_t) smaller(truth->osa, bound + 1);
		case MEASURE_SIMILARITY:
			return longer == 0 ? 1 << 30
			                   : (int32_t) (((longer - truth->levenshtein) << 30) / longer);
		case MEASURE_FUZZYSTRMATCH:
			return longer > 255
			           ? NUMBER_UNSURE
			           : (int32_t) smaller(truth->levenshtein, cells == 0 ? longer : bound + 1);
		case MEASURE_PART_DISTANCE:
			return truth->nearest.distance;
		case MEASURE_PART_MATCH:
			return truth->nearest.distance <= bound;
		case MEASURE_PART_END:
			return truth->nearest.end;
		default:
			return (int32_t) smaller(truth->levenshtein, bound + 1);
	}
}

typedef struct Question
{
	Measure measure;
	int32_t bound;
} Question;

static size_t
count_wrong(Measurer measurer, const Pairs *pairs, const Question *questions, size_t count,
            const Arena *arena)
{
	Truth *truths = arena_zeroed(arena, pairs->count, sizeof(Truth));
	int32_t *numbers = arena_allocate(arena, pairs->count, sizeof(int32_t));
	size_t wrong = 0;

	for (size_t row = 0; row < pairs->count; row++)
	{
		Span old = pairs->texts[OLD][row];
		Span new = pairs->texts[NEW][row];
		uint32_t *unused;

		truths[row].lengths[OLD] = (int64_t) decode_characters(old, &unused, arena);
		truths[row].lengths[NEW] = (int64_t) decode_characters(new, &unused, arena);
		if (finds_part(questions->measure))
			truths[row].nearest = plain_part(old, new, arena).nearest;
		else
		{
			truths[row].levenshtein = plain_distance(METRIC_LEVENSHTEIN, old, new, arena);
			truths[row].osa = plain_osa_distance(old, new, arena);
		}
	}
	for (const Question *asked = questions; asked < questions + count; asked++)
	{
		measurer(pairs, asked->measure, asked->bound, numbers, arena);
		for (size_t row = 0; row < pairs->count; row++)
			wrong += numbers[row] != expected_number(&truths[row], asked->measure, asked->bound,
			                                         pairs->comparison->max_cells);
	}
	return wrong;
}

size_t
count_wrong_wholes(Measurer measurer, const Pairs *pairs, const Arena *arena)
{
	static const Question questions[] = {
		{MEASURE_FUZZYSTRMATCH, 2}, {MEASURE_LEVENSHTEIN, 3}, {MEASURE_SIMILARITY, INT32_MAX},
		{MEASURE_OSA, 1},           {MEASURE_OSA, 4},         {MEASURE_OSA, 150},
		{MEASURE_OSA, INT32_MAX}};

	return count_wrong(measurer, pairs, questions, sizeof(questions) / sizeof(Question), arena);
}

size_t
count_wrong_parts(Measurer measurer, const Pairs *pairs, const Arena *arena)
{
	static const Question questions[] = {{MEASURE_PART_MATCH, 0},
	                                     {MEASURE_PART_MATCH, 2},
	                                     {MEASURE_PART_MATCH, 9},
	                                     {MEASURE_PART_DISTANCE, INT32_MAX},
	                                     {MEASURE_PART_END, INT32_MAX}};

	return count_wrong(measurer, pairs, questions, sizeof(questions) / sizeof(Question), arena);
}
