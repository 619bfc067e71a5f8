/*
 * The table is cut into slices, each a batch of one group's rows. A probe runs over those as a
 * constant runs over a scan, through the same engines and sinks. From the second probe on, the GPU
 * is asked to keep each slice, so that only the probes cross the bus.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "common/dynarray.h"
#include "pipeline/batch_finder.h"
#include "pipeline/best.h"
#include "pipeline/chooser.h"
#include "pipeline/run.h"

/* The planner charges a nested loop a whole call for each pair. Measured beside that, we take: */
#define SHARE_OF_CALL 0.45

/* Fewer rows leave an engine's lanes idle, so a probe costs at least as much as so many pairs. */
#define PAIRS_PER_PROBE 64

/* What a batch takes for a row, beside its text. */
#define ROW_BYTES (MAX_COLUMNS * sizeof(Span) + PACKED_UNIT)

/* A smaller slice is sent in less time than a job takes anyway. */
#define MIN_CACHED_BYTES ((size_t) 64 * 1024)

typedef struct Slice
{
	uint32 group;
	int first; /* place */
	int count;
	bool is_on_gpu;
	size_t bytes;
} Slice;

typedef struct SlicedTable
{
	FinderCall call;
	void *program;
	uint64 name; /* in the GPU's cache, where each slice adds its number; or 0 */
	bool has_been_probed;

	/* By place, which goes by group and then by row. A row that has no text has none. */
	uint32 *rows;
	Span *texts;

	DynArray slices;
} SlicedTable;

typedef struct Probing
{
	SlicedTable *table;
	Span text;
	Tally *tally;
	Best best; /* with no heap unless the best are wanted */
	DynArray found;
	size_t sure_count;
} Probing;

FinderCosts
batch_finder_costs(const FinderCall *call, WantedKind wanted)
{
	double pair = SHARE_OF_CALL * call->function->single_cost;

	return (FinderCosts){.row = 1, .probe = PAIRS_PER_PROBE * pair, .pair = pair};
}

static int
by_group(const void *a, const void *b, void *rows)
{
	uint32 first = *(const uint32 *) a;
	uint32 second = *(const uint32 *) b;
	uint32 first_group = ((const Probe *) rows)[first].group;
	uint32 second_group = ((const Probe *) rows)[second].group;

	CHECK_FOR_INTERRUPTS();
	if (first_group != second_group)
		return first_group < second_group ? -1 : 1;
	return (first > second) - (first < second);
}

void *
batch_finder_prepare(const FinderCall *call, void *program, const Probe *rows, int count)
{
	Arena arena = arena_in(CurrentMemoryContext);
	SlicedTable *table = palloc(sizeof(SlicedTable));
	size_t most = smaller(call->function->batch_bytes[DEVICE_GPU], batch_limit());
	Slice *slice = NULL;
	int places = 0;

	*table = (SlicedTable){*call, program, .rows = arena_allocate(&arena, count, sizeof(uint32)),
	                       .texts = arena_allocate(&arena, count, sizeof(Span))};
	for (int row = 0; row < count; row++)
		if (rows[row].text.data != NULL)
			table->rows[places++] = row;
	qsort_arg(table->rows, places, sizeof(uint32), by_group, unconstify(Probe *, rows));
	for (int place = 0; place < places; place++)
	{
		const Probe *row = &rows[table->rows[place]];

		if (slice == NULL || slice->group != row->group ||
		    slice->bytes + slice->count * ROW_BYTES + row->text.length > most)
		{
			dynarray_add(&table->slices, &(Slice){row->group, place}, sizeof(Slice), &arena);
			slice = (Slice *) table->slices.items + table->slices.count - 1;
		}
		table->texts[place] = row->text;
		slice->count++;
		slice->bytes += row->text.length;
	}
	return table;
}

/* The first of a group's slices, if it has any. */
static size_t
find_group(const SlicedTable *table, uint32 group)
{
	const Slice *slices = table->slices.items;
	size_t first = 0;

	for (size_t end = table->slices.count; first < end;)
	{
		size_t middle = first + (end - first) / 2;

		if (slices[middle].group < group)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

static Bounds
bounds_of_probe(const FinderCall *call, double bound)
{
	StrategyNumber strategy =
		call->is_similarity ? BTGreaterEqualStrategyNumber : BTLessEqualStrategyNumber;

	if (call->function->number_of_real != NULL)
		return bounds_of_comparison(call->function, strategy, Float8GetDatum(bound), FLOAT8OID);

	double whole = call->is_similarity ? ceil(bound) : floor(bound);

	return bounds_of_comparison(call->function, strategy,
	                            Int64GetDatum((int64) fmax(fmin(whole, 1e10), -1e10)), INT8OID);
}

static Batch
batch_of_slice(const Probing *probing, const Slice *slice)
{
	int side = probing->table->call.table_text;
	Batch batch = {slice->count, .bytes = slice->bytes + probing->text.length};

	batch.texts[side] = probing->table->texts + slice->first;
	batch.texts[!side] = repeat_text(probing->text, slice->count);
	batch.constant[!side] = true;
	return batch;
}

/* The answers lie in the current memory context. */
static const SinkOutput *
run_slice(Probing *probing, size_t number)
{
	SlicedTable *table = probing->table;
	Slice *slice = (Slice *) table->slices.items + number;
	const BatchFunction *function = table->call.function;
	Device device = chooser_prefer(function->family);
	Run run = {
		function,       table->program,     batch_of_slice(probing, slice), CurrentMemoryContext,
		probing->tally, &probing->best.sink};
	CachedPart part = {.rows = slice->count};

	if (device == DEVICE_GPU && table->has_been_probed && slice->bytes >= MIN_CACHED_BYTES &&
	    (table->name != 0 || pg_strong_random(&table->name, sizeof(table->name))))
	{
		part.key.place = table->name + number;
		run.segments = (Segments){&part, 1, .is_cached = &slice->is_on_gpu};
	}
	run_start(&run, device);
	run_finish(&run);
	return run.output;
}

static void
keep_answers(Probing *probing, const Slice *slice, const SinkOutput *output, const Arena *arena)
{
	for (uint32 i = 0; i < output->listed; i++)
	{
		Answer answer = answers_of(output)[i];

		answer.row = probing->table->rows[slice->first + answer.row];
		dynarray_add(&probing->found, &answer, sizeof(Answer), arena);
		if (answer.number == NUMBER_UNSURE)
			continue;
		probing->sure_count++;
		if (probing->best.heap != NULL)
			best_add(&probing->best, answer.number);
	}
}

/* Leaves out the rows that later slices have beaten. */
static Neighbours
list_neighbours(const Probing *probing, const Arena *arena)
{
	const BatchFunction *function = probing->table->call.function;
	const Answer *answers = probing->found.items;
	Neighbour *items = arena_allocate(arena, probing->found.count, sizeof(Neighbour));
	size_t *starts = arena_zeroed(arena, 2, sizeof(size_t));

	for (size_t i = 0; i < probing->found.count; i++)
	{
		int32 number = answers[i].number;

		if (number == NUMBER_UNSURE)
			items[starts[1]++] = (Neighbour){answers[i].row, NAN};
		else if (is_within(probing->best.sink.bounds, number))
			items[starts[1]++] = (Neighbour){answers[i].row, function->real_of_number != NULL
			                                                     ? function->real_of_number(number)
			                                                     : number};
	}
	return (Neighbours){1, starts, items};
}

Neighbours
batch_finder_search(void *prepared, const Probe *probes, int count, Wanted wanted, Tally *tally)
{
	SlicedTable *table = prepared;
	const Slice *slices = table->slices.items;
	Bounds bounds = bounds_of_probe(&table->call, probes->bound);
	Probing probing = {table, probes->text, tally, {{SINK_ROWS, .bounds = bounds}}};
	Arena arena = arena_in(CurrentMemoryContext);

	if (probes->text.data == NULL || bounds_are_empty(bounds))
		return list_neighbours(&probing, &arena);
	if (wanted.kind >= WANTED_BEST && wanted.count <= MAX_BEST)
		probing.best = best_create(table->call.is_similarity ? SINK_HIGHEST : SINK_LOWEST,
		                           (int) wanted.count, bounds);

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep slice", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	for (size_t number = find_group(table, probes->group);
	     number < table->slices.count && slices[number].group == probes->group &&
	     (wanted.kind != WANTED_ANY || probing.sure_count < wanted.count);
	     number++)
	{
		CHECK_FOR_INTERRUPTS();
		keep_answers(&probing, &slices[number], run_slice(&probing, number), &arena);
		MemoryContextReset(memory);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	table->has_been_probed = true;
	return list_neighbours(&probing, &arena);
}
