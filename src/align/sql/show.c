/*
 * gpu_sw_align and gpu_align. A batch finds where each alignment ends, and the CPU traces those
 * that are used.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "align/engine/traceback.h"
#include "pipeline/call_site.h"
#include "align/sql/batch.h"
#include "align/sql/options.h"
#include "pipeline/row_type.h"

PG_FUNCTION_INFO_V1(gpu_sw_align);
PG_FUNCTION_INFO_V1(gpu_align);

/* The columns of gpu_alignment. */
enum
{
	SCORE,
	SEQ_START,
	SEQ_END,
	QUERY_START,
	QUERY_END,
	CIGAR,
	SEQ_ALIGNED,
	MIDLINE,
	QUERY_ALIGNED,
	COLUMNS
};

static Aligner *
tracer_create(const BatchFunction *function, const NullableDatum *args)
{
	Aligner *aligner = aligner_create(function, args);

	aligner->wants_ends = true;
	aligner->result_type = extension_row_type("gpu_alignment", COLUMNS);
	return aligner;
}

static void *
prepare_local(const NullableDatum *args, int count, Oid collation)
{
	return tracer_create(&sw_align_function, args);
}

static void *
prepare_mode(const NullableDatum *args, int count, Oid collation)
{
	return tracer_create(&mode_align_function, args);
}

static Datum
text_of(Span span)
{
	return PointerGetDatum(
		cstring_to_text_with_len((const char *) span.data, (int) Min(span.length, MaxAllocSize)));
}

static void
describe(const Scoring *scoring, Span seq, Span query, Hit hit, Datum values[COLUMNS])
{
	Arena arena = arena_in(CurrentMemoryContext);
	Encoder encoder = aligner_encoder(scoring, &arena);
	Pair pair = encode_pair(&encoder, seq, query);

	if (hit.seq_end > pair.seq.length || hit.query_end > pair.query.length)
		elog(ERROR, "an alignment ends outside its texts, at %u and %u", hit.seq_end,
		     hit.query_end);

	Path path = trace_back(scoring, &pair, hit, &arena);
	Display display = display_path(&encoder, &path, &pair, seq, query);

	values[SEQ_START] = UInt32GetDatum(path.seq_start);
	values[SEQ_END] = UInt32GetDatum(hit.seq_end);
	values[QUERY_START] = UInt32GetDatum(path.query_start);
	values[QUERY_END] = UInt32GetDatum(hit.query_end);
	values[CIGAR] = text_of(display.cigar);
	values[SEQ_ALIGNED] = text_of(display.seq);
	values[MIDLINE] = text_of(display.midline);
	values[QUERY_ALIGNED] = text_of(display.query);
}

static Datum
result(void *program, Batch *batch, int row)
{
	Aligner *aligner = program;
	Hit hit = align_hit(aligner, batch, row);
	Datum values[COLUMNS] = {[SCORE] = Int32GetDatum(hit.score)};
	bool is_empty = hit.seq_end == 0 && hit.query_end == 0;
	bool nulls[COLUMNS];

	for (int column = 0; column < COLUMNS; column++)
		nulls[column] = column != SCORE && is_empty;
	if (!is_empty)
		describe(&aligner->scoring, batch->texts[ARG_SEQ][row], batch->texts[ARG_QUERY][row], hit,
		         values);
	return HeapTupleGetDatum(heap_form_tuple(aligner->result_type, values, nulls));
}

/* The CPU takes these pairs one at a time, so it gains nothing from reading far ahead. */
/* clang-format off */
#define SHOW_FUNCTION_MEMBERS \
	.single_cost = 1000, \
	.batched_cost = 900, \
	.batch_bytes = {[DEVICE_CPU] = (size_t) 32 * 1024, [DEVICE_GPU] = (size_t) 2 * 1024 * 1024}, \
	.unload_from_gpu = align_unload_hits, \
	.result = result
/* clang-format on */

const BatchFunction sw_align_function = {
	.entry = gpu_sw_align,
	.prepare = prepare_local,
	ALIGN_FUNCTION_MEMBERS(false),
	SHOW_FUNCTION_MEMBERS,
};

const BatchFunction mode_align_function = {
	.entry = gpu_align,
	.prepare = prepare_mode,
	ALIGN_FUNCTION_MEMBERS(true),
	SHOW_FUNCTION_MEMBERS,
};

Datum
gpu_align(PG_FUNCTION_ARGS)
{
	return batch_function_call(&mode_align_function, fcinfo);
}

Datum
gpu_sw_align(PG_FUNCTION_ARGS)
{
	return batch_function_call(&sw_align_function, fcinfo);
}
