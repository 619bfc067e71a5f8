/*
 * A batch runs ahead of need, so it leaves out any pair that is very large or might be refused.
 * That is judged from bytes, without reading the texts. It also stops short if copies of a constant
 * text would take too much memory. When the query reaches a row that was left out, a further batch
 * starts there: of that pair alone, which may raise an error, or of the next rows that fit.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "align/engine/windows.h"
#include "pipeline/chooser.h"
#include "pipeline/run.h"
#include "align/sql/batch.h"
#include "align/sql/options.h"

/* What a pair costs apart from its cells, in cells. */
#define PAIR_OVERHEAD 1000

/* A batch's leading rows, as the engines will get them. */
typedef struct Portion
{
	int rows;
	bool is_transposed;
	const Span *seqs;
	const Span *queries;
} Portion;

typedef struct Results
{
	Hit *hits;
	bool *is_done;
	Windows windows; /* while the GPU has them */
} Results;

Aligner *
aligner_create(const BatchFunction *function, const NullableDatum *args)
{
	Aligner *aligner = palloc0(sizeof(Aligner));

	aligner->function = function;
	scoring_from_arguments(&aligner->scoring, args);
	aligner->transposed = aligner->scoring;
	scoring_transpose(&aligner->transposed);
	return aligner;
}

Encoder
aligner_encoder(const Scoring *scoring, const Arena *arena)
{
	return (Encoder){scoring, pg_wchar_table[GetDatabaseEncoding()].mblen, arena};
}

static inline double
most_cells(const Batch *batch, int row)
{
	return (double) (int64) (batch->texts[ARG_SEQ][row].length *
	                         batch->texts[ARG_QUERY][row].length);
}

static inline bool
might_pass(double cells, const Aligner *aligner, const Batch *batch, int row)
{
	return most_cells(batch, row) > cells ||
	       score_ceiling(&aligner->scoring, batch->texts[ARG_SEQ][row].length,
	                     batch->texts[ARG_QUERY][row].length) > PG_INT32_MAX;
}

static inline bool
must_wait(const Aligner *aligner, const Batch *batch, int row)
{
	return !batch->is_reached &&
	       might_pass(Min(LARGE_PAIR_CELLS, gpugrep_max_cells), aligner, batch, row);
}

static void
check_limits(const Aligner *aligner, const Batch *batch, const Arena *arena)
{
	Encoder encoder = aligner_encoder(&aligner->scoring, arena);
	size_t seq_length = count_symbols(&encoder, batch->texts[ARG_SEQ][0]);
	size_t query_length = count_symbols(&encoder, batch->texts[ARG_QUERY][0]);
	uint64 ceiling = score_ceiling(&aligner->scoring, seq_length, query_length);

	if ((double) (seq_length * query_length) > gpugrep_max_cells)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("aligning %zu characters with %zu takes %zu cells, more than "
		               "gpugrep.max_cells (%g)",
		               seq_length, query_length, seq_length * query_length, gpugrep_max_cells),
		        errhint("Raise gpugrep.max_cells, or align shorter pieces."));
	if (ceiling > PG_INT32_MAX)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("the alignment's score could be out of range for type integer"),
		        errdetail("A character can score %d, so this pair could reach %llu.",
		                  aligner->scoring.highest, (unsigned long long) ceiling),
		        errhint("Divide the scores and gap costs by a common factor."));
}

/*
 * Whether seq is a constant, or the outer side of a join. Where it comes in fewer runs than each
 * run has rows, the runs are larger than the groups of equal queries would be.
 */
static bool
seq_repeats(const Batch *batch)
{
	const Span *seqs = batch->texts[ARG_SEQ];
	int runs = 1;

	for (int row = 1; row < batch->rows && runs * runs < batch->rows; row++)
		runs += !texts_are_equal(seqs[row - 1], seqs[row]);
	return runs * runs < batch->rows;
}

/* A score is the same either way round, and the engines like a query that is short and shared. */
static bool
is_better_transposed(const Batch *batch)
{
	size_t seq_length = batch->texts[ARG_SEQ][0].length;

	if (batch->constant[ARG_QUERY] || batch->rows == 1)
		return batch->texts[ARG_QUERY][0].length >= Max(LONG_TEXT, seq_length);
	return seq_length < LONG_TEXT && seq_repeats(batch);
}

static Portion
portion_of(const Aligner *aligner, const Batch *batch)
{
	bool is_transposed = !aligner->wants_ends && is_better_transposed(batch);
	int query = is_transposed ? ARG_SEQ : ARG_QUERY;
	Portion portion = {0, is_transposed, batch->texts[is_transposed ? ARG_QUERY : ARG_SEQ],
	                   batch->texts[query]};
	bool is_shared = batch->constant[query] && portion.queries[0].length < LONG_TEXT;

	for (size_t bytes = 0, limit = batch_limit(); portion.rows < batch->rows && bytes <= limit;
	     portion.rows++)
		bytes += portion.seqs[portion.rows].length +
		         (is_shared ? 0 : portion.queries[portion.rows].length);
	return portion;
}

double
align_work(void *program, const Batch *batch)
{
	int rows = portion_of(program, batch).rows;
	double cells = (double) rows * PAIR_OVERHEAD;

	for (int row = 0; row < rows; row++)
		if (!must_wait(program, batch, row))
			cells += most_cells(batch, row);
	return cells;
}

static Search
make_search(const Aligner *aligner, Batch *batch, const Arena *arena)
{
	Portion portion = portion_of(aligner, batch);
	Results *results = batch->results = palloc(sizeof(Results));
	Pair *pairs = palloc(portion.rows * sizeof(Pair));
	const Scoring *scoring = portion.is_transposed ? &aligner->transposed : &aligner->scoring;
	Encoder encoder = aligner_encoder(scoring, arena);

	if (batch->is_reached && might_pass(gpugrep_max_cells, aligner, batch, 0))
		check_limits(aligner, batch, arena);
	results->hits = palloc(batch->rows * sizeof(Hit));
	results->is_done = palloc0(batch->rows * sizeof(bool));
	for (int row = 0; row < portion.rows; row++)
	{
		Span seq = portion.seqs[row];

		results->is_done[row] = !must_wait(aligner, batch, row);
		if (!results->is_done[row])
			seq.length = 0;
		pairs[row] = encode_pair(&encoder, seq, portion.queries[row]);
	}
	return (Search){scoring, pairs, portion.rows, aligner->wants_ends};
}

void
align_run_on_cpu(void *program, Batch *batch)
{
	Arena arena = arena_in(CurrentMemoryContext);
	Search search = make_search(program, batch, &arena);

	search_on_cpu(&search, ((Results *) batch->results)->hits, &arena);
}

bool
align_load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	Arena arena = arena_in(CurrentMemoryContext);
	Search search = make_search(program, batch, &arena);
	Results *results = batch->results;

	results->windows = windows_cut(&search, &arena);
	*input = search_input(&results->windows.search, &arena);
	return true;
}

void
align_unload_from_gpu(void *program, Batch *batch, Span output)
{
	const Results *results = batch->results;
	size_t count = results->windows.search.count;

	if (output.length != count * sizeof(Hit))
		elog(ERROR, "the GPU returned %zu bytes for %zu alignments", output.length, count);
	windows_join(&results->windows, (const Hit *) output.data, results->hits);
}

static pg_noinline void
run_from(Aligner *aligner, const Batch *batch, int first)
{
	Run run = {
		.function = aligner->function,
		.program = aligner,
		.batch = {batch->rows - first,
	              {batch->texts[ARG_SEQ] + first, batch->texts[ARG_QUERY] + first},
	              {batch->constant[ARG_SEQ], batch->constant[ARG_QUERY]},
	              .is_reached = must_wait(aligner, batch, first)},
		.memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep pairs", ALLOCSET_SMALL_SIZES),
	};
	Batch *rest = &run.batch;

	rest->rows = rest->is_reached ? 1 : portion_of(aligner, rest).rows;
	for (int i = ARG_SEQ; i <= ARG_QUERY; i++)
		rest->bytes += total_length(rest->texts[i], rest->constant[i] ? 1 : rest->rows);
	run_start(&run, chooser_prefer(FAMILY_ALIGN));
	run_finish(&run);

	const Results *found = rest->results;
	const Results *results = batch->results;

	memcpy(results->hits + first, found->hits, rest->rows * sizeof(Hit));
	memcpy(results->is_done + first, found->is_done, rest->rows * sizeof(bool));
	MemoryContextDelete(run.memory);
}

Hit
align_hit(Aligner *aligner, const Batch *batch, int row)
{
	const Results *results = batch->results;

	if (!results->is_done[row])
		run_from(aligner, batch, row);
	return results->hits[row];
}

void
align_init(void)
{
	batch_function_register(&sw_score_function);
	batch_function_register(&sw_align_function);
}
