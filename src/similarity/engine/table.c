#include "common/simd.h"
#include "similarity/engine/table.h"

#define MIN_PLANES 256
#define MAX_PLANES GRAM_CODES
#define PLANES_PER_FEATURE 6

/* Letters alone tell texts apart if they are as varied as this, and the texts no longer than that.
 */
#define VARIED_LETTERS 14
#define SHORT_TEXT 48

#define GRAMS_PER_FEATURE 3
#define MAX_GRAM_LENGTH 7

#define SAMPLE_SYMBOLS 65536
#define FETCHED_AHEAD 8
#define CACHE_LINE 64
#define VECTOR_BYTES 32
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

typedef struct Entry
{
	uint64_t key; /* the group, and then the length */
	uint32_t row;
} Entry;

/* Returns how many it wrote. */
static size_t
spell(const Comparison *comparison, Span text, uint8_t *symbols, const Arena *arena)
{
	size_t count = 0;

	if (has_only_single_bytes(comparison, text))
	{
		memcpy(symbols, text.data, text.length);
		return text.length;
	}
	for (size_t at = 0; at < text.length; count++)
	{
		size_t length = character_length(comparison, text, at);
		uint8_t last = text.data[(at += length) - 1];

		/* In UTF-8 these are the code point's last seven bits, which tell an alphabet apart. */
		symbols[count] = length == 1 ? last : 128 | (last + (text.data[at - 2] << 6));
		check_cancel_at(count, arena);
	}
	return count;
}

/* Slides a window on by a symbol, and gives the code of the gram that is then in it. */
static inline uint32_t
next_code(uint64_t *window, uint8_t symbol, uint32_t gram_length)
{
	*window = *window >> 8 | (uint64_t) symbol << 8 * (gram_length - 1);
	return gram_length == 1 ? symbol : *window * GOLDEN_RATIO >> (64 - GRAM_BITS);
}

/*
 * Lists the first features of a text in the sketch, or without one, enters all in the planes.
 * Returns its signature.
 */
SPECIALISED uint64_t
find_features(TextTable *table, Span symbols, uint32_t gram_length, Sketch *sketch, Planes planes,
              uint32_t row)
{
	uint32_t plane_mask = table->plane_count - 1;
	uint64_t signature = 0;
	uint64_t window = 0;
	size_t first = smaller(gram_length - 1, symbols.length);

	for (size_t i = 0; i < first; i++)
		next_code(&window, symbols.data[i], gram_length);

	uint64_t first_window = window;

	for (size_t i = first; i < symbols.length; i++)
	{
		uint32_t code = next_code(&window, symbols.data[i], gram_length);

		/* The step keeps a letter's first occurrences off the planes of other common letters. */
		uint32_t feature = code + 103 * table->occurrences[code]++;

		signature |= UINT64_C(1) << feature % 64;
		if (sketch == NULL)
			planes.bits[(feature & plane_mask) * planes.stride + row / 8] &= ~(1 << row % 8);
		else if (i - first < MAX_FEATURES)
			sketch->features[i - first] = feature & plane_mask;
		check_cancel_at(i, &table->keep);
	}
	if (symbols.length > GRAM_CODES)
		memset(table->occurrences, 0, sizeof(table->occurrences));
	else
		for (size_t i = first; i < symbols.length; i++)
			table->occurrences[next_code(&first_window, symbols.data[i], gram_length)] = 0;
	return signature;
}

void
text_table_sketch(TextTable *table, Span text, Sketch *sketch)
{
	uint8_t *buffer =
		dynarray_reserve(&table->symbols, text.length + sizeof(uint64_t), 1, &table->keep);
	Span symbols = {buffer, spell(&table->yardstick.comparison, text, buffer, &table->keep)};
	uint32_t gram_length = table->gram_length;
	size_t count = smaller(larger(symbols.length + 1, gram_length) - gram_length, MAX_FEATURES);

	sketch->symbols = buffer;
	sketch->length = symbols.length;
	sketch->signature = gram_length == 1
	                        ? find_features(table, symbols, 1, sketch, (Planes){0}, 0)
	                        : find_features(table, symbols, gram_length, sketch, (Planes){0}, 0);
	sketch->feature_count = round_up(count, FEATURE_STEP);
	while (count < sketch->feature_count)
		sketch->features[count++] = table->plane_count;
}

static uint64_t
key_of_run(const LengthRun *run)
{
	return (uint64_t) run->group << 32 | run->length;
}

LengthRun *
text_table_find_run(const TextTable *table, uint32_t group, uint64_t length)
{
	uint64_t key = (uint64_t) group << 32 | smaller(length, UINT32_MAX);
	LengthRun *run = table->runs;

	for (uint32_t count = table->run_count + 1; count > 1; count -= count / 2)
		run += key_of_run(&run[count / 2 - 1]) < key ? count / 2 : 0;
	return run;
}

/* A radix sort, which keeps rows of one length in their order. It releases what it does not return.
 */
static Entry *
sort_entries(Entry *entries, size_t count, const Arena *arena)
{
	Entry *spare = arena_allocate(arena, count, sizeof(Entry));
	uint64_t varying = 0;

	for (size_t i = 0; i < count; i++)
		varying |= entries[i].key ^ entries[0].key;
	for (int shift = 0; shift < 64; shift += 8)
	{
		if ((uint8_t) (varying >> shift) == 0)
			continue;

		size_t starts[256 + 1] = {0};
		Entry *sorted = spare;

		arena->check_cancel();
		for (size_t i = 0; i < count; i++)
			starts[(uint8_t) (entries[i].key >> shift) + 1]++;
		for (int digit = 0; digit < 256; digit++)
			starts[digit + 1] += starts[digit];
		for (size_t i = 0; i < count; i++)
			sorted[starts[(uint8_t) (entries[i].key >> shift)]++] = entries[i];
		spare = entries;
		entries = sorted;
	}
	arena_release(arena, spare);
	return entries;
}

/* Returns all the rows' symbols. */
static Span
make_runs(TextTable *table, size_t count)
{
	const Comparison *comparison = &table->yardstick.comparison;
	const Arena *keep = &table->keep;
	Entry *entries = arena_allocate(keep, count, sizeof(Entry));
	DynArray runs = {0};
	size_t total = 0;

	for (uint32_t row = 0; row < count; row++)
	{
		const Probe *probe = &table->rows[row];

		check_cancel_at(row, keep);
		if (probe->text.data == NULL)
			continue;

		uint32_t length = characters_in(comparison, probe->text, keep);

		entries[table->places++] = (Entry){(uint64_t) probe->group << 32 | length, row};
		table->bytes += probe->text.length;
		total += length;
	}
	entries = sort_entries(entries, table->places, keep);
	table->row_at = arena_allocate(keep, table->places, sizeof(uint32_t));

	uint8_t *symbols = arena_allocate(keep, total + sizeof(uint64_t), 1);
	uint8_t *next = symbols;

	for (uint32_t place = 0; place < table->places; place++)
	{
		uint64_t key = entries[place].key;

		if (place == 0 || key != entries[place - 1].key)
			dynarray_add(&runs, &(LengthRun){key >> 32, (uint32_t) key, place, place, next},
			             sizeof(LengthRun), keep);
		((LengthRun *) runs.items)[runs.count - 1].end++;
		table->row_at[place] = entries[place].row;
		if (place + 2 * FETCHED_AHEAD < table->places)
		{
			__builtin_prefetch(&table->rows[entries[place + 2 * FETCHED_AHEAD].row]);
			__builtin_prefetch(table->rows[entries[place + FETCHED_AHEAD].row].text.data);
		}
		next += spell(comparison, table->rows[entries[place].row].text, next, keep);
		check_cancel_at(place, keep);
	}
	memset(next, 0, sizeof(uint64_t));
	dynarray_reserve(&runs, 0, sizeof(LengthRun), keep); /* so that even none are somewhere */
	arena_release(keep, entries);
	table->runs = runs.items;
	table->run_count = runs.count;
	return (Span){symbols, total};
}

/* As many equally common letters would make two at random agree as often. */
static double
count_letters(Span symbols)
{
	size_t counts[SYMBOLS] = {0};
	size_t step = symbols.length / SAMPLE_SYMBOLS | 1;
	double sampled = 0;
	double agreeing = 1;

	for (size_t i = 0; i < symbols.length; i += step)
	{
		agreeing += (double) (2 * counts[symbols.data[i]]++ + 1);
		sampled++;
	}
	return sampled * sampled / agreeing;
}

static void
choose_features(TextTable *table, Span symbols)
{
	size_t length = symbols.length / larger(table->places, 1);
	double letters = count_letters(symbols);
	double grams = letters;

	table->gram_length = 1;
	if (letters < VARIED_LETTERS || length > SHORT_TEXT)
		for (;
		     table->gram_length < MAX_GRAM_LENGTH && grams < (double) (GRAMS_PER_FEATURE * length);
		     table->gram_length++)
			grams *= letters;

	/* A swap changes no letter, but one more gram than other edits do. */
	table->loss =
		table->gram_length + (table->yardstick.measure == MEASURE_OSA && table->gram_length > 1);
	table->plane_count = MIN_PLANES;
	while (table->plane_count < smaller(PLANES_PER_FEATURE * length, MAX_PLANES))
		table->plane_count *= 2;
}

Planes
planes_create(const TextTable *table, size_t rows)
{
	/* An odd number of lines apart, so that the planes' lines spread over the whole cache. */
	size_t stride = (divide_up(rows / 8 + VECTOR_BYTES, CACHE_LINE) | 1) * CACHE_LINE;
	uint8_t *bits = arena_allocate(&table->keep, table->plane_count + 1, stride);

	for (uint32_t plane = 0; plane <= table->plane_count; plane++)
	{
		table->keep.check_cancel();
		memset(bits + plane * stride, plane < table->plane_count ? 0xFF : 0, stride);
	}
	return (Planes){bits, stride};
}

uint64_t
planes_enter(TextTable *table, Planes planes, uint32_t row, Span symbols)
{
	table->keep.check_cancel();
	if (table->gram_length == 1)
		return find_features(table, symbols, 1, NULL, planes, row);
	return find_features(table, symbols, table->gram_length, NULL, planes, row);
}

TextTable *
text_table_create(const Yardstick *yardstick, const Probe *rows, size_t count, const Arena *keep)
{
	TextTable *table = arena_zeroed(keep, 1, sizeof(TextTable));

	table->yardstick = *yardstick;
	table->keep = *keep;
	table->rows = rows;
	choose_features(table, make_runs(table, count));
	table->planes = planes_create(table, table->places);
	table->signatures = arena_allocate(keep, table->places, sizeof(uint64_t));
	for (const LengthRun *run = table->runs; run < table->runs + table->run_count; run++)
		for (uint32_t place = run->first; place < run->end; place++)
			table->signatures[place] = planes_enter(table, table->planes, place,
			                                        (Span){symbols_at(run, place), run->length});
	table->measured_for = arena_zeroed(keep, table->places, sizeof(uint32_t));
	return table;
}
