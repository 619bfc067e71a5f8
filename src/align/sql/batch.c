/*
 * A batch runs ahead of need, and its rows may even be dead. So a pair that is very large or might
 * be refused scores NUMBER_UNSURE, which is judged from bytes, without reading the texts. If the
 * query reaches that row, it runs alone, and only then may it raise an error.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "align/engine/windows.h"
#include "align/gpu/request.h"
#include "pipeline/run.h"
#include "align/sql/batch.h"
#include "align/sql/options.h"

/* What a pair costs apart from its cells, in cells. */
#define PAIR_OVERHEAD 1000

Aligner *
aligner_create(const BatchFunction *function, const NullableDatum *args)
{
	Aligner *aligner = palloc0(sizeof(Aligner));

	aligner->function = function;
	if (function == &mode_score_function || function == &mode_align_function)
		scoring_with_mode(&aligner->scoring, args);
	else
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

static inline bool
might_pass(double cells, const Aligner *aligner, const Batch *batch, int row)
{
	return is_too_large(&aligner->scoring, cells, batch->texts[ARG_SEQ][row].length,
	                    batch->texts[ARG_QUERY][row].length);
}

static inline double
most_cells_ahead(void)
{
	return Min(LARGE_PAIR_CELLS, gpugrep_max_cells);
}

static inline bool
must_wait(const Aligner *aligner, const Batch *batch, int row)
{
	return !batch->is_reached && might_pass(most_cells_ahead(), aligner, batch, row);
}

static void
check_limits(const Aligner *aligner, const Batch *batch)
{
	if (!batch->is_reached || !might_pass(gpugrep_max_cells, aligner, batch, 0))
		return;

	Arena arena = arena_in(CurrentMemoryContext);
	Encoder encoder = aligner_encoder(&aligner->scoring, &arena);
	size_t seq_length = count_symbols(&encoder, batch->texts[ARG_SEQ][0]);
	size_t query_length = count_symbols(&encoder, batch->texts[ARG_QUERY][0]);
	uint64 range = score_range(&aligner->scoring, seq_length, query_length);

	if ((double) (seq_length * query_length) > gpugrep_max_cells)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("aligning %zu characters with %zu takes %zu cells, more than "
		               "gpugrep.max_cells (%g)",
		               seq_length, query_length, seq_length * query_length, gpugrep_max_cells),
		        errhint("Raise gpugrep.max_cells, or align shorter pieces."));
	if (range > PG_INT32_MAX)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("the alignment's score could be out of range for type integer"),
		        aligner->scoring.mode == ALIGN_LOCAL
		            ? errdetail("A character can score %d, so this pair could reach %llu.",
		                        aligner->scoring.highest, (unsigned long long) range)
		            : errdetail("With its gaps, this pair needs a range of %llu.",
		                        (unsigned long long) range),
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

double
align_work(void *program, const Batch *batch)
{
	double cells = (double) batch->rows * PAIR_OVERHEAD;

	for (int row = 0; row < batch->rows; row++)
		if (!must_wait(program, batch, row))
			cells += (double) (int64) (batch->texts[ARG_SEQ][row].length *
			                           batch->texts[ARG_QUERY][row].length);
	return cells;
}

/* The rows from `first` on, as far as their symbols fit in a batch's memory. */
static Search
encode_portion(const Aligner *aligner, const Batch *batch, bool is_transposed, int first,
               const Arena *arena)
{
	int query = is_transposed ? ARG_SEQ : ARG_QUERY;
	const Span *seqs = batch->texts[is_transposed ? ARG_QUERY : ARG_SEQ];
	const Span *queries = batch->texts[query];
	bool is_shared = batch->constant[query] && queries[0].length < LONG_TEXT;
	const Scoring *scoring = is_transposed ? &aligner->transposed : &aligner->scoring;
	Encoder encoder = aligner_encoder(scoring, arena);
	int end = first;

	for (size_t bytes = 0, limit = batch_limit(); end < batch->rows && bytes <= limit; end++)
		bytes += seqs[end].length + (is_shared ? 0 : queries[end].length);

	Pair *pairs = arena_allocate(arena, end - first, sizeof(Pair));

	for (int row = first; row < end; row++)
	{
		Span seq = seqs[row];

		if (must_wait(aligner, batch, row))
			seq.length = 0;
		pairs[row - first] = encode_pair(&encoder, seq, queries[row]);
	}
	return (Search){scoring, pairs, end - first, aligner->wants_ends};
}

static int
search_portion(const Aligner *aligner, const Batch *batch, bool is_transposed, int first, Hit *hits,
               MemoryContext memory)
{
	Arena arena = arena_in(memory);
	Search search = encode_portion(aligner, batch, is_transposed, first, &arena);

	search_on_cpu(&search, hits + first, &arena);
	return (int) search.count;
}

void
align_run_on_cpu(void *program, Batch *batch)
{
	const Aligner *aligner = program;
	bool is_transposed = !aligner->wants_ends && is_better_transposed(batch);
	Hit *hits = palloc(batch->rows * sizeof(Hit));

	check_limits(aligner, batch);

	/* Most batches are one portion, and need no context of their own. */
	for (int done = search_portion(aligner, batch, is_transposed, 0, hits, CurrentMemoryContext);
	     done < batch->rows;)
	{
		MemoryContext memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep pairs", ALLOCSET_DEFAULT_SIZES);

		done += search_portion(aligner, batch, is_transposed, done, hits, memory);
		MemoryContextDelete(memory);
	}
	batch->results = hits;
	batch->numbers = palloc(batch->rows * sizeof(int32));
	for (int row = 0; row < batch->rows; row++)
		batch->numbers[row] = must_wait(aligner, batch, row) ? NUMBER_UNSURE : hits[row].score;
}

bool
align_load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	const Aligner *aligner = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Encoder encoder = aligner_encoder(&aligner->scoring, &arena);
	AlignProgram *request = align_program(&encoder, aligner->wants_ends);

	check_limits(aligner, batch);
	request->max_cells = most_cells_ahead();
	request->is_reached = batch->is_reached;
	input->program = (Span){(const uint8_t *) request, sizeof(AlignProgram)};
	if (aligner->wants_ends)
		input->output_capacity = batch->rows * sizeof(Hit);
	return true;
}

/* The CPU takes the rare pairs whose characters the GPU cannot number. */
void
align_unload_hits(void *program, Batch *batch, Span output)
{
	if (output.length != batch->rows * sizeof(Hit))
		elog(ERROR, "the GPU returned %zu bytes for %d alignments", output.length, batch->rows);

	Hit *hits = batch->results = memcpy(palloc(output.length), output.data, output.length);
	int *rows = palloc(batch->rows * sizeof(int));
	int count = 0;

	batch->numbers = palloc(batch->rows * sizeof(int32));
	for (int row = 0; row < batch->rows; row++)
		if ((batch->numbers[row] = hits[row].score) == NUMBER_SKIPPED)
			rows[count++] = row;
	if (count == 0)
		return;

	Batch skipped = batch_subset(((const Aligner *) program)->function, batch, rows, count);

	align_run_on_cpu(program, &skipped);
	for (int i = 0; i < count; i++)
	{
		hits[rows[i]] = ((const Hit *) skipped.results)[i];
		batch->numbers[rows[i]] = skipped.numbers[i];
	}
}

static Hit
hit_of(const Aligner *aligner, const Batch *batch, int row)
{
	return aligner->wants_ends ? ((const Hit *) batch->results)[row] : (Hit){batch->numbers[row]};
}

static pg_noinline Hit
hit_alone(Aligner *aligner, const Batch *batch, int row)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep pair", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Batch alone = run_alone(aligner->function, aligner, batch, row);
	Hit hit = hit_of(aligner, &alone, 0);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	return hit;
}

Hit
align_hit(Aligner *aligner, const Batch *batch, int row)
{
	return batch->numbers[row] == NUMBER_UNSURE ? hit_alone(aligner, batch, row)
	                                            : hit_of(aligner, batch, row);
}

void
align_init(void)
{
	batch_function_register(&sw_score_function);
	batch_function_register(&sw_align_function);
	batch_function_register(&mode_score_function);
	batch_function_register(&mode_align_function);
	pair_finder_register(&score_finder);
}
