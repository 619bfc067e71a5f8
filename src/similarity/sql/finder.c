/* The PairFinder of the edit distances, and of the similarity that is made from one. */
#include "compat.h"

#include <math.h>

#include "pipeline/chooser.h"
#include "pipeline/finder.h"
#include "pipeline/run.h"
#include "distance/sql/measures.h"
#include "similarity/gpu/request.h"

/* The more probes are sorted, the more of them share each part of a large table. */
#define CHUNK_ROWS (1 << 18)

/* A search is a batch, so that the pipeline picks its device, counts it and recovers from faults.
 */
typedef struct SearchProgram
{
	TextTable *table;
	const Probe *probes;
	Wanted wanted;
	JobInput input;
	Neighbours found;
} SearchProgram;

static double
work(void *program, const Batch *batch)
{
	return (double) batch->rows * ((SearchProgram *) program)->table->places;
}

static void
run_on_cpu(void *program, Batch *batch)
{
	SearchProgram *search = program;
	Arena arena = arena_in(CurrentMemoryContext);

	search->found =
		text_table_search(search->table, search->probes, batch->rows, search->wanted, &arena);
	batch->rows = (int) search->found.probes;
}

static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	SearchProgram *search = program;
	Arena arena = arena_in(CurrentMemoryContext);

	if (search->table->id == 0 && !pg_strong_random(&search->table->id, sizeof(uint64)))
		elog(ERROR, "could not name a table for the GPU");
	similarity_load(search->table, search->probes, batch->rows, search->wanted, input, &arena);
	search->input = *input;
	return true;
}

static void
unload_from_gpu(void *program, Batch *batch, Span output)
{
	SearchProgram *search = program;
	Arena arena = arena_in(CurrentMemoryContext);

	if (!similarity_unload(search->table, search->probes, search->wanted, &search->input, output,
	                       &search->found, &arena))
		elog(ERROR, "the GPU's pairs do not fit their texts");
}

/* The batch has no texts of its own: load_for_gpu() makes both columns. */
#define SEARCH_MEMBERS                                                                             \
	.family = FAMILY_SIMILARITY, .work = work, .run_on_cpu = run_on_cpu,                           \
	.load_for_gpu = load_for_gpu, .unload_from_gpu = unload_from_gpu

static const BatchFunction search_function = {SEARCH_MEMBERS};
static const BatchFunction fuzzystrmatch_search_function = {.is_operator = true, SEARCH_MEMBERS};

/* The card keeps the table, so its size is no reason to send a search that is soon over. */
static Device
choose_device(const TextTable *table, int probes)
{
	if (gpugrep_device == DEVICE_AUTO &&
	    !chooser_is_worth_sending(FAMILY_SIMILARITY, (double) probes * table->places, 0))
		return DEVICE_CPU;
	return chooser_prefer(FAMILY_SIMILARITY);
}

static Neighbours
search_table(void *prepared, const Probe *probes, int count, Wanted wanted, Tally *tally)
{
	TextTable *table = prepared;
	SearchProgram program = {table, probes, wanted};
	Device device = choose_device(table, count);
	Run run = {table->yardstick.measure == MEASURE_FUZZYSTRMATCH ? &fuzzystrmatch_search_function
	                                                             : &search_function,
	           &program,
	           {.rows = device == DEVICE_GPU ? (int) similarity_quota(table, count) : count,
	            .bytes = table->bytes},
	           CurrentMemoryContext,
	           tally};

	run_start(&run, device);
	run_finish(&run);
	return program.found;
}

static void *
prepare(const FinderCall *call, void *program, const Probe *rows, int count)
{
	const DistanceProgram *distance = program;
	Yardstick yardstick = {distance->measure, distance->max_distance, distance->diff.comparison};
	Arena keep = arena_in(CurrentMemoryContext);

	/* No setting of ours may refuse another extension's call. */
	yardstick.comparison.max_cells = call->function->is_operator ? INFINITY : gpugrep_max_cells;
	return text_table_create(&yardstick, rows, count, &keep);
}

static bool
serves(const FuncExpr *expression, FinderCall *call)
{
	Measure measure;

	call->function = batch_function_of(expression->funcid);
	if (call->function == NULL && is_fuzzystrmatch_call(expression->funcid, &call->args))
		call->function = &fuzzystrmatch_function;
	if (!function_measure(call->function, &measure))
		return false;
	call->is_similarity = measure == MEASURE_SIMILARITY;
	return true;
}

/* Calls of the function alone cost 20, so a hash join stays cheaper where its keys leave few pairs.
 */
static FinderCosts
costs(const FinderCall *call, WantedKind wanted)
{
	return (FinderCosts){.row = 16, .probe = 24, .pair = wanted == WANTED_ALL ? 0.002 : 0.05};
}

static const PairFinder distance_finder = {
	.serves = serves,
	.costs = costs,
	.family = FAMILY_SIMILARITY,
	.chunk_rows = CHUNK_ROWS,
	.bytes_per_row = 128,
	.bytes_per_byte = 3,
	.prepare = prepare,
	.search = search_table,
};

void
similarity_init(void)
{
	pair_finder_register(&distance_finder);
}
