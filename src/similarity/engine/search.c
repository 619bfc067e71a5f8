/*
 * A probe visits the runs from its own length outwards, for as far as its bound allows. Its best
 * rows are looked for in rounds, first within one edit and then ever further, because a narrow
 * search costs next to nothing and what it measures tightens the bound. No row is measured twice.
 */
#include <math.h>

#include "common/simd.h"
#include "similarity/engine/pieces.h"
#include "similarity/engine/search.h"

/* The bound is looked at again after so many rows, or entries. */
#define SLICE_ROWS 2048

/* A row's symbols depend on each other, so some rows are measured side by side. */
#define ROWS_AT_ONCE 2

#define HELD_LOOKUPS (2 * MAX_LOOKUPS)

typedef struct Search
{
	TextTable *table;
	const Probe *probe;
	Lists *lists;
	Sketch sketch;
	bool has_masks;

	int32_t reach;    /* of this round, in edits */
	bool falls_short; /* the bound allows more */

	Lookup lookups[HELD_LOOKUPS];
	size_t lookup_count;
} Search;

int32_t
allowed_edits(const Yardstick *yardstick, double bound, uint32_t a, uint32_t b)
{
	int32_t longer = (int32_t) larger(a, b);

	if (yardstick->measure != MEASURE_SIMILARITY)
	{
		if (bound < 0)
			return -1;
		return bound >= longer || bound >= yardstick->max_distance + 1.0 ? longer : (int32_t) bound;
	}
	if (bound > 1 || bound <= 0)
		return bound > 1 ? -1 : longer;

	/* Only the function's own arithmetic can say on which side of the bound a pair falls. */
	int32_t edits = lesser((int32_t) ((1 - bound) * longer) + 1, longer);

	while (similarity_of(edits, longer) < bound)
		edits--;
	return edits;
}

uint32_t
longest_searched(const Yardstick *yardstick)
{
	return yardstick->measure == MEASURE_FUZZYSTRMATCH ? MAX_FUZZYSTRMATCH_LENGTH : INT32_MAX;
}

void
open_list(const TextTable *table, const Probe *probe, uint32_t length, Lists *lists)
{
	uint32_t longest = longest_searched(&table->yardstick);

	lists_open(lists, probe->bound);
	if (probe->text.data == NULL || longest == INT32_MAX)
		return;
	for (const LengthRun *run =
	         text_table_find_run(table, probe->group, length > longest ? 0 : longest + 1);
	     run < table->runs + table->run_count && run->group == probe->group; run++)
		for (uint32_t place = run->first; place < run->end; place++)
			lists_offer(lists, (Neighbour){table->row_at[place], NAN});
}

static int32_t
measure_texts(const TextTable *table, Span a, Span b, int32_t most, const Arena *arena)
{
	Pairs pair = {&table->yardstick.comparison, {&a, &b}, 1};
	int32_t distance;

	distances_on_cpu(&pair,
	                 table->yardstick.measure == MEASURE_OSA ? MEASURE_OSA : MEASURE_LEVENSHTEIN,
	                 most, &distance, arena);
	return distance;
}

static double
value_of(const Yardstick *yardstick, int32_t distance, uint32_t a, uint32_t b)
{
	if (distance == NUMBER_UNSURE)
		return NAN;
	if (yardstick->measure == MEASURE_SIMILARITY)
		return similarity_of(distance, (int32_t) larger(a, b));
	return measured_number(yardstick->measure,
	                       distance > yardstick->max_distance ? yardstick->max_distance + 1
	                                                          : distance,
	                       (int32_t) smaller(a, b), (int32_t) larger(a, b));
}

bool
offer_row(const TextTable *table, const Probe *probe, uint32_t length, uint32_t place,
          uint32_t row_length, int32_t distance, Lists *lists)
{
	const Yardstick *yardstick = &table->yardstick;
	uint32_t row = table->row_at[place];
	int32_t measured = distance;

	if (distance == NOT_KNOWN ||
	    (probe->text.length != length && table->rows[row].text.length != row_length))
	{
		int32_t most = allowed_edits(yardstick, lists->bound, length, row_length);

		if (distance > most || most < 0)
			return true;
		measured = measure_texts(table, probe->text, table->rows[row].text,
		                         lesser(most, yardstick->max_distance), lists->arena);
	}
	lists_offer(lists, (Neighbour){row, value_of(yardstick, measured, length, row_length)});
	return distance == NOT_KNOWN || measured == distance;
}

/* Setting them a second time clears them. */
static void
flip_masks(Search *search)
{
	for (uint32_t i = 0; i < search->sketch.length; i++)
		search->table->masks[i / WORD_COLUMNS][search->sketch.symbols[i]] ^= UINT64_C(1)
		                                                                     << i % WORD_COLUMNS;
	search->has_masks = !search->has_masks;
}

SPECIALISED void
measure_short(Search *search, const LengthRun *run, const uint32_t *places, size_t count,
              Metric metric, int words)
{
	const TextTable *table = search->table;
	uint32_t length = search->sketch.length;
	int lanes = words == 1 ? ROWS_AT_ONCE : 1;
	int32_t most = allowed_edits(&table->yardstick, search->lists->bound, length, run->length);

	for (size_t first = 0; first < count && !lists_have_enough(search->lists); first += lanes)
	{
		Slopes rows[ROWS_AT_ONCE][MAX_PROBE_WORDS];
		const uint8_t *symbols[ROWS_AT_ONCE];

		UNROLLED
		for (int lane = 0; lane < lanes; lane++)
		{
			symbols[lane] = symbols_at(run, places[smaller(first + lane, count - 1)]);
			start_row(words, rows[lane]);
		}
		for (uint32_t i = 0; i < run->length; i++)
		{
			UNROLLED
			for (int lane = 0; lane < lanes; lane++)
				take_symbol(metric, words, table->masks, symbols[lane][i], rows[lane]);
		}
		UNROLLED
		for (int lane = 0; lane < lanes; lane++)
		{
			int32_t distance = distance_at_end(words, rows[lane], length, run->length);

			if (distance <= most && first + lane < count)
				offer_row(table, search->probe, length, places[first + lane], run->length, distance,
				          search->lists);
		}
	}
}

SPECIALISED void
measure_in_fewest_words(Search *search, const LengthRun *run, const uint32_t *places, size_t count,
                        Metric metric)
{
	if (search->sketch.length <= WORD_COLUMNS)
		measure_short(search, run, places, count, metric, 1);
	else if (search->sketch.length <= 2 * WORD_COLUMNS)
		measure_short(search, run, places, count, metric, 2);
	else
		measure_short(search, run, places, count, metric, MAX_PROBE_WORDS);
}

#ifdef WITH_AVX2
TARGET_AVX2 static void
measure_with_avx2(Search *search, const LengthRun *run, const uint32_t *places, size_t count)
{
	if (search->table->yardstick.measure == MEASURE_OSA)
		measure_in_fewest_words(search, run, places, count, METRIC_OSA);
	else
		measure_in_fewest_words(search, run, places, count, METRIC_LEVENSHTEIN);
}
#endif

/* Measures and offers those of the places that this probe has not met yet. */
static void
measure(Search *search, const LengthRun *run, uint32_t *places, size_t listed)
{
	TextTable *table = search->table;
	uint32_t length = search->sketch.length;
	size_t count = 0;

	for (size_t i = 0; i < listed; i++)
	{
		uint32_t place = places[count] = places[i];

		__builtin_prefetch(symbols_at(run, place));
		__builtin_prefetch(&table->row_at[place]);
		count += table->measured_for[place] != table->probe_number;
		table->measured_for[place] = table->probe_number;
	}
	if (count == 0)
		return;
	search->lists->arena->check_cancel();
	if (length > MAX_SHORT_PROBE || run->length > MAX_SHORT_ROW)
	{
		for (size_t i = 0; i < count && !lists_have_enough(search->lists); i++)
			offer_row(table, search->probe, length, places[i], run->length, NOT_KNOWN,
			          search->lists);
		return;
	}
	if (!search->has_masks)
		flip_masks(search);
#ifdef WITH_AVX2
	if (use_avx2)
	{
		measure_with_avx2(search, run, places, count);
		return;
	}
#endif
	measure_in_fewest_words(search, run, places, count, metric_of(table->yardstick.measure));
}

/* The buckets of several runs are fetched together, since each is likely to miss the cache. */
static void
finish_lookups(Search *search)
{
	const Lookup *end = search->lookups + search->lookup_count;
	uint32_t places[SLICE_ROWS];

	for (const Lookup *lookup = search->lookups; lookup < end; lookup++)
		pieces_fetch(lookup);
	for (const Lookup *lookup = search->lookups; lookup < end; lookup++)
		for (uint32_t first = lookup->bounds[0];
		     first < lookup->bounds[1] && !lists_have_enough(search->lists); first += SLICE_ROWS)
		{
			size_t count = pieces_filter(search->table, &search->sketch, lookup, first,
			                             smaller(first + SLICE_ROWS, lookup->bounds[1]), places);

			if (count > 0)
				measure(search, lookup->run, places, count);
		}
	search->lookup_count = 0;
}

/* How many edits to look for in a run, or -1 if its length rules it out. */
static int32_t
edits_for(Search *search, const LengthRun *run)
{
	uint32_t length = search->sketch.length;
	int32_t excess = (int32_t) (larger(length, run->length) - smaller(length, run->length));
	int32_t edits =
		allowed_edits(&search->table->yardstick, search->lists->bound, length, run->length);

	if (edits < excess || lists_have_enough(search->lists))
		return -1;
	search->falls_short |= edits > search->reach;
	return excess > search->reach ? -1 : lesser(edits, search->reach);
}

/* Returns false if no run beyond this one is worth a visit either. */
static bool
visit(Search *search, LengthRun *run)
{
	TextTable *table = search->table;
	uint32_t places[SLICE_ROWS];

	if (run->group != search->probe->group || run->length > longest_searched(&table->yardstick))
		return false;

	int32_t edits = edits_for(search, run);

	if (edits < 0)
		return false;
	if (search->lookup_count + MAX_LOOKUPS > HELD_LOOKUPS)
		finish_lookups(search);

	size_t lookups =
		pieces_look_up(table, run, &search->sketch, edits, search->lookups + search->lookup_count);

	search->lookup_count += lookups;
	for (uint32_t first = run->first; lookups == 0 && edits >= 0; edits = edits_for(search, run))
	{
		/* A slice that starts on a whole byte wastes no vector. */
		uint32_t end = smaller((first + SLICE_ROWS) & ~7u, run->end);
		uint32_t limit = miss_limit(table->loss, edits, search->sketch.length, run->length);

		measure(search, run, places,
		        planes_filter(table->planes, &search->sketch, first, end, limit, places));
		if ((first = end) == run->end)
			break;
	}
	return true;
}

static void
search_round(Search *search, LengthRun *middle)
{
	const TextTable *table = search->table;
	LengthRun *longer = middle;
	LengthRun *shorter = middle; /* the one before it is next */
	bool goes_up = true;
	bool goes_down = true;

	search->falls_short = false;
	while (goes_up || goes_down)
	{
		goes_up = goes_up && longer < table->runs + table->run_count && visit(search, longer++);
		goes_down = goes_down && shorter > table->runs && visit(search, --shorter);
	}
	finish_lookups(search);
}

static void
search_runs(Search *search)
{
	TextTable *table = search->table;
	LengthRun *middle = text_table_find_run(table, search->probe->group, search->sketch.length);

	if (++table->probe_number == 0)
	{
		memset(table->measured_for, 0, table->places * sizeof(uint32_t));
		table->probe_number++;
	}
	search->has_masks = false;
	search->lookup_count = 0;
	search->reach = wants_best(search->lists->wanted) ? 1 : INT32_MAX;
	for (search_round(search, middle); search->falls_short; search_round(search, middle))
		search->reach += 1 + search->reach / 3;
	if (search->has_masks)
		flip_masks(search);
}

void
search_probe(TextTable *table, const Probe *probe, Lists *lists)
{
	Search search; /* too large to clear for each probe */

	lists->arena->check_cancel();
	search.table = table;
	search.probe = probe;
	search.lists = lists;
	search.sketch.length = 0;
	if (probe->text.data != NULL)
		text_table_sketch(table, probe->text, &search.sketch);
	open_list(table, probe, search.sketch.length, lists);
	if (probe->text.data != NULL && search.sketch.length <= longest_searched(&table->yardstick))
		search_runs(&search);
	lists_close(lists);
}

Neighbours
text_table_search(TextTable *table, const Probe *probes, size_t count, Wanted wanted,
                  const Arena *scratch)
{
	Lists lists = lists_begin(wanted, table->yardstick.measure == MEASURE_SIMILARITY, scratch);

	for (size_t i = 0; i < count && lists.items.count < ROOM_FOR_NEIGHBOURS; i++)
		search_probe(table, &probes[i], &lists);
	return lists_so_far(&lists);
}
