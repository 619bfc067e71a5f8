/*
 * A batch runs ahead of need, so it leaves out any pair that is very large or might be refused.
 * That is judged from bytes, without reading the texts. If the query does reach such a pair, it
 * then runs as a batch of its own, which may raise an error.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "batch/chooser.h"
#include "batch/run.h"
#include "functions/align_batch.h"
#include "functions/align_options.h"
#include "functions/module.h"

/* Some 50 ms of one CPU. */
#define MOST_CELLS_AHEAD 5e8

/* What a pair costs apart from its cells, in cells. */
#define PAIR_OVERHEAD 1000

typedef struct Results
{
	Hit *hits;
	bool *left_out;
} Results;

Aligner *
aligner_create(const Kernel *kernel, const NullableDatum *args)
{
	Aligner *aligner = palloc0(sizeof(Aligner));

	aligner->kernel = kernel;
	scoring_from_arguments(&aligner->scoring, args);
	return aligner;
}

static int
character_length(const uint8_t *character)
{
	return pg_encoding_mblen(GetDatabaseEncoding(), (const char *) character);
}

Encoder
aligner_encoder(const Scoring *scoring, const Host *host)
{
	return (Encoder){scoring, character_length, host};
}

static inline double
most_cells(const Batch *batch, int row)
{
	return (double) (int64) (batch->texts[ARG_SEQ][row].length *
	                         batch->texts[ARG_QUERY][row].length);
}

static inline bool
must_wait(const Aligner *aligner, const Batch *batch, int row)
{
	return !batch->is_reached &&
	       (most_cells(batch, row) > Min(MOST_CELLS_AHEAD, gpugrep_max_cells) ||
	        score_ceiling(&aligner->scoring, batch->texts[ARG_SEQ][row].length,
	                      batch->texts[ARG_QUERY][row].length) > PG_INT32_MAX);
}

double
align_work(void *program, const Batch *batch)
{
	double cells = (double) batch->rows * PAIR_OVERHEAD;

	for (int row = 0; row < batch->rows; row++)
		if (!must_wait(program, batch, row))
			cells += most_cells(batch, row);
	return cells;
}

static void
check_limits(const Scoring *scoring, const Pair *pair)
{
	uint64 ceiling = score_ceiling(scoring, pair->seq.length, pair->query.length);

	if ((double) cells_of(pair) > gpugrep_max_cells)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("aligning %u characters with %u takes %llu cells, more than "
		               "gpugrep.max_cells (%g)",
		               pair->seq.length, pair->query.length, (unsigned long long) cells_of(pair),
		               gpugrep_max_cells),
		        errhint("Raise gpugrep.max_cells, or align shorter pieces."));
	if (ceiling > PG_INT32_MAX)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("the alignment's score could be out of range for type integer"),
		        errdetail("A character can score %d, so this pair could reach %llu.",
		                  scoring->highest, (unsigned long long) ceiling),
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

static Search
make_search(const Aligner *aligner, Batch *batch, const Host *host)
{
	const Span *seqs = batch->texts[ARG_SEQ];
	const Span *queries = batch->texts[ARG_QUERY];
	Results *results = batch->results = palloc(sizeof(Results));
	Pair *pairs = palloc(batch->rows * sizeof(Pair));
	Search search = {&aligner->scoring, pairs, batch->rows, aligner->wants_ends};

	/* The engines are fastest with one query, and a score is the same either way round. */
	if (!aligner->wants_ends && !batch->constant[ARG_QUERY] && seq_repeats(batch))
	{
		Scoring *transposed = palloc(sizeof(Scoring));

		*transposed = aligner->scoring;
		scoring_transpose(transposed);
		search.scoring = transposed;
		seqs = batch->texts[ARG_QUERY];
		queries = batch->texts[ARG_SEQ];
	}

	Encoder encoder = aligner_encoder(search.scoring, host);

	results->left_out = palloc(batch->rows * sizeof(bool));
	for (int row = 0; row < batch->rows; row++)
	{
		Span seq = seqs[row];

		results->left_out[row] = must_wait(aligner, batch, row);
		if (results->left_out[row])
			seq.length = 0;
		pairs[row] = encode_pair(&encoder, seq, queries[row]);
		if (batch->is_reached)
			check_limits(search.scoring, &pairs[row]);
	}
	return search;
}

void
align_run_on_cpu(void *program, Batch *batch)
{
	Host host = host_in(CurrentMemoryContext);
	Search search = make_search(program, batch, &host);
	Results *results = batch->results;

	results->hits = palloc(batch->rows * sizeof(Hit));
	search_on_cpu(&search, results->hits, &host);
}

bool
align_load_for_gpu(void *program, Batch *batch, Cargo *cargo)
{
	Host host = host_in(CurrentMemoryContext);
	Search search = make_search(program, batch, &host);

	*cargo = search_cargo(&search, &host);
	return true;
}

void
align_unload_from_gpu(void *program, Batch *batch, Span output)
{
	if (output.length != batch->rows * sizeof(Hit))
		elog(ERROR, "the GPU returned %zu bytes for %d alignments", output.length, batch->rows);
	((Results *) batch->results)->hits = (Hit *) output.data;
}

static pg_noinline Hit
run_alone(Aligner *aligner, const Batch *batch, int row)
{
	Span *seq = &batch->texts[ARG_SEQ][row];
	Span *query = &batch->texts[ARG_QUERY][row];
	Run run = {
		.kernel = aligner->kernel,
		.program = aligner,
		.batch = {1, {seq, query}, .bytes = seq->length + query->length, .is_reached = true},
		.memory = AllocSetContextCreate(CurrentMemoryContext, "gpugrep pair", ALLOCSET_SMALL_SIZES),
	};

	run_start(&run, chooser_prefer(FAMILY_ALIGN));
	run_finish(&run);

	Hit hit = ((Results *) run.batch.results)->hits[0];

	MemoryContextDelete(run.memory);
	return hit;
}

Hit
align_hit(Aligner *aligner, const Batch *batch, int row)
{
	Results *results = batch->results;

	if (results->left_out[row])
	{
		results->hits[row] = run_alone(aligner, batch, row);
		results->left_out[row] = false;
	}
	return results->hits[row];
}
