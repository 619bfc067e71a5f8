#include <math.h>

#include "similarity_samples.h"
#include "tap.h"

#define MAX_LETTERS 5000

const Population populations[] = {
	{"names", "abcdefghijklmnoprstuvwy ", 0, 14, 300, 20, 1},
	{"barcodes", "ACGT", 12, 12, 1100, 8, 1},
	{"two letters", "ab", 0, 12, 200, 20, 3},
	{"letters that share symbols", "абв°ұҲ一丁亀企ab", 2, 10, 200, 20, 2},
	{"one word or two", "etaoin shrdlué", 58, 70, 30, 6, 1},
	{"up to the longest short probe", "acgt", 250, 260, 6, 3, 1},
	{"one letter", "a", 0, 300, 6, 3, 1},
	{0},
};

/* A text as numbers of its alphabet's letters. */
typedef struct Word
{
	uint8_t *letters;
	size_t length;
} Word;

static uint8_t character_lengths[256];

static size_t
split_alphabet(const char *alphabet, Span *letters)
{
	size_t count = 0;

	for (int byte = 0; byte < 256; byte++)
		character_lengths[byte] = byte < 0xC0 ? 1 : byte < 0xE0 ? 2 : 3;
	for (const uint8_t *at = (const uint8_t *) alphabet; *at != 0; at += letters[count++].length)
		letters[count] = (Span){at, character_lengths[*at]};
	return count;
}

static Word
fresh_word(const Population *population, size_t letters, const Arena *arena)
{
	size_t length =
		population->shortest + random_below(population->longest - population->shortest + 1);
	Word word = {arena_allocate(arena, length, 1), length};

	for (size_t i = 0; i < length; i++)
		word.letters[i] = random_below(letters);
	return word;
}

static Word
misspelt(Word original, size_t letters, const Arena *arena)
{
	uint32_t edits = random_below(5);
	Word word = {arena_allocate(arena, original.length + edits, 1), original.length};

	memcpy(word.letters, original.letters, word.length);
	for (; edits > 0 && word.length > 1; edits--)
	{
		uint8_t *at = word.letters + random_below(word.length - 1);
		size_t rest = word.letters + word.length - at;
		uint8_t first = at[0];

		switch (random_below(4))
		{
			case 0:
				at[0] = at[1];
				at[1] = first;
				continue;
			case 1:
				memmove(at, at + 1, rest - 1);
				word.length--;
				continue;
			case 2:
				memmove(at + 1, at, rest);
				word.length++;
				break;
			default:
				break;
		}
		at[random_below(2)] = random_below(letters);
	}
	return word;
}

static Span
text_of(Word word, const Span *letters, const Arena *arena)
{
	uint8_t *bytes = arena_allocate(arena, word.length, MAX_CHARACTER_BYTES);
	size_t size = 0;

	for (size_t i = 0; i < word.length; size += letters[word.letters[i++]].length)
		memcpy(bytes + size, letters[word.letters[i]].data, letters[word.letters[i]].length);
	return (Span){bytes, size};
}

static size_t
plain_distance(Word a, Word b, bool counts_swaps)
{
	static size_t cells[3][MAX_LETTERS];

	for (size_t i = 0; i <= a.length; i++)
	{
		size_t *row = cells[i % 3];
		const size_t *above = cells[(i + 2) % 3];

		for (size_t j = 0; j <= b.length; j++)
		{
			if (i == 0 || j == 0)
			{
				row[j] = i + j;
				continue;
			}
			row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
			                 above[j - 1] + (a.letters[i - 1] != b.letters[j - 1]));
			if (counts_swaps && i > 1 && j > 1 && a.letters[i - 1] == b.letters[j - 2] &&
			    a.letters[i - 2] == b.letters[j - 1])
				row[j] = smaller(row[j], cells[(i + 1) % 3][j - 2] + 1);
		}
	}
	return cells[a.length % 3][b.length];
}

static double
plain_value(const Yardstick *yardstick, Word a, Word b)
{
	double distance = (double) plain_distance(a, b, yardstick->measure == MEASURE_OSA);
	size_t longer = larger(a.length, b.length);

	if (yardstick->measure == MEASURE_SIMILARITY)
		return longer == 0 ? 1 : 1 - distance / (double) longer;
	if (yardstick->measure == MEASURE_FUZZYSTRMATCH && longer > MAX_FUZZYSTRMATCH_LENGTH)
		return NAN;
	if (yardstick->measure == MEASURE_FUZZYSTRMATCH && (a.length == 0 || b.length == 0))
		return distance;
	return fmin(distance, yardstick->max_distance + 1.0);
}

SampleJoin
sample_join(const Population *population, Measure measure, const Arena *arena)
{
	Span letters[SYMBOLS];
	size_t letter_count = split_alphabet(population->alphabet, letters);
	size_t rows = population->rows;
	size_t total = rows + population->probes;
	Word *words = arena_allocate(arena, total, sizeof(Word));
	Probe *texts = arena_allocate(arena, total, sizeof(Probe));
	bool has_cap = measure != MEASURE_SIMILARITY && random_below(3) == 0;
	Yardstick yardstick = {
		measure,
		has_cap ? 2 : INT32_MAX,
		{UNIT_CHARACTER, .character_lengths = character_lengths, .max_cells = 1e12}};

	for (size_t i = 0; i < total; i++)
	{
		words[i] = i == 0 || random_below(4) == 0
		               ? fresh_word(population, letter_count, arena)
		               : misspelt(words[random_below(smaller(i, rows))], letter_count, arena);
		texts[i] = (Probe){i % 13 == 12 ? (Span){0} : text_of(words[i], letters, arena),
		                   random_below(population->groups) * UINT32_C(0x61C88647)};
	}

	SampleJoin join = {text_table_create(&yardstick, texts, rows, arena), rows, texts + rows,
	                   population->probes,
	                   arena_allocate(arena, rows * population->probes, sizeof(double))};

	for (size_t probe = 0; probe < join.count; probe++)
		for (size_t row = 0; row < rows; row++)
			join.values[probe * rows + row] =
				plain_value(&yardstick, words[rows + probe], words[row]);
	return join;
}

void
draw_bounds(SampleJoin *join, int32_t most_edits)
{
	for (size_t i = 0; i < join->count; i++)
	{
		double edits = most_edits < 0 ? INFINITY : random_below(most_edits + 1);

		join->probes[i].bound =
			join->table->yardstick.measure == MEASURE_SIMILARITY ? 1 - edits / 12 : edits;
	}
}

static bool
list_is_right(const SampleJoin *join, size_t probe, Wanted wanted, const Neighbour *items,
              size_t count)
{
	const Probe *sought = &join->probes[probe];
	const Probe *rows = join->table->rows;
	const double *values = join->values + probe * join->rows;
	double sign = join->table->yardstick.measure == MEASURE_SIMILARITY ? -1 : 1;
	bool is_candidate[join->rows];
	size_t listings[join->rows];
	bool is_right = true;

	for (size_t row = 0; row < join->rows; row++)
	{
		listings[row] = 0;
		is_candidate[row] = sought->text.data != NULL && rows[row].text.data != NULL &&
		                    rows[row].group == sought->group &&
		                    !(sign * values[row] > sign * sought->bound);
	}
	for (const Neighbour *item = items; item < items + count; item++)
		is_right &=
			listings[item->row]++ == 0 && is_candidate[item->row] &&
			(isnan(values[item->row]) ? isnan(item->value) : item->value == values[item->row]);
	if (wanted.kind == WANTED_ANY && count >= wanted.count)
		return is_right;
	for (size_t row = 0; row < join->rows; row++)
	{
		size_t ahead = 0;

		for (size_t other = 0; wants_best(wanted) && other < join->rows && ahead < wanted.count;
		     other++)
			ahead += is_candidate[other] &&
			         (sign * values[other] < sign * values[row] ||
			          (wanted.kind == WANTED_BEST && values[other] == values[row] && other < row));
		is_right &= listings[row] == (is_candidate[row] && ahead < wanted.count);
	}
	return is_right;
}

bool
lists_are_right(const SampleJoin *join, size_t first, Wanted wanted, Neighbours found)
{
	bool are_right = first + found.probes <= join->count;

	for (size_t i = 0; i < found.probes && are_right; i++)
		are_right = list_is_right(join, first + i, wanted, found.items + found.starts[i],
		                          found.starts[i + 1] - found.starts[i]);
	return are_right;
}
