#include "compat.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "pipeline/array_shape.h"
#include "pipeline/call_site.h"
#include "pipeline/pipeline.h"

/* The elements of one array, or of several side by side. A row's record is its ordinal. */
typedef struct ArraySource
{
	Source source;
	ArrayIterator iterators[MAX_COLUMNS];

	int left;                /* elements that have not been read */
	int64 ordinal;           /* of the next row without a NULL */
	Span texts[MAX_COLUMNS]; /* that row's */
	bool has_row;
} ArraySource;

static void
next_row(ArraySource *arrays)
{
	for (arrays->has_row = false; !arrays->has_row && arrays->left > 0;
	     arrays->left--, arrays->ordinal++)
	{
		arrays->has_row = true;
		for (int i = 0; i < MAX_COLUMNS && arrays->iterators[i] != NULL; i++)
		{
			Datum value;
			bool is_null;

			array_iterate(arrays->iterators[i], &value, &is_null);
			if (is_null)
				arrays->has_row = false;
			else
				arrays->texts[i] = span_of_text(DatumGetTextPP(value));
		}
	}
}

static bool
read_elements(Source *source, Chunk *chunk)
{
	ArraySource *arrays = (ArraySource *) source;

	for (; arrays->has_row && !chunk->is_full; next_row(arrays))
	{
		if (!chunk_charge(chunk, chunk->count, total_length(arrays->texts, source->column_count)))
			break;
		chunk_reserve(chunk, 1);
		for (int i = 0; i < source->column_count; i++)
			chunk->columns[i].values[chunk->count] = arrays->texts[i];
		((int64 *) chunk->rows)[chunk->count++] = arrays->ordinal;
	}
	return arrays->has_row;
}

static void
emit_chunk(Run *run, const Chunk *chunk, EmitElement emit, ReturnSetInfo *result,
           MemoryContext row_memory)
{
	MemoryContext caller = MemoryContextSwitchTo(row_memory);

	for (int row = 0; row < chunk->count; row++)
	{
		CHECK_FOR_INTERRUPTS();
		emit(result, ((const int64 *) chunk->rows)[row], run, row);
		MemoryContextReset(row_memory);
	}
	MemoryContextSwitchTo(caller);
}

static void
open_array(ArraySource *arrays, Datum value, int argument)
{
	ArrayType *array = DatumGetArrayTypeP(value);
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("the array must have one dimension, not %d", ARR_NDIM(array)));
	if (argument > 0 && count != arrays->left)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("the arrays must have the same length, not %d and %d", arrays->left, count));
	arrays->iterators[argument] = array_create_iterator(array, 0, NULL);
	arrays->left = count;
}

static Datum
walk_arrays(const BatchFunction *function, int count, EmitElement emit, FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, 0);
	if (call_gives_null(function, fcinfo->args, 0, fcinfo->nargs))
		return (Datum) 0;

	CallSite *site = call_site_of(function, fcinfo);
	ArraySource arrays = {
		{read_elements, .column_count = count, sizeof(int64), ALLOCSET_DEFAULT_INITSIZE}};
	Pipeline pipeline;

	for (int i = 0; i < count; i++)
		open_array(&arrays, PG_GETARG_DATUM(i), i);
	next_row(&arrays);
	if (!arrays.has_row)
		return (Datum) 0;
	pipeline_init(&pipeline, &arrays.source, NULL);

	Step *step = pipeline_add_step(&pipeline, function);

	for (int i = count; i < function->text_count; i++)
	{
		step->columns[i] = NO_COLUMN;
		step->constants[i] = span_of_text(PG_GETARG_TEXT_PP(i));
	}
	step->program = call_site_program(site, fcinfo->args);
	for (Chunk *chunk; (chunk = pipeline_next(&pipeline, READ_TO_END)) != NULL;)
		emit_chunk(&pass_finish(&pipeline, step, chunk)->run, chunk, emit,
		           (ReturnSetInfo *) fcinfo->resultinfo, site->single_memory);
	pipeline_reset(&pipeline);
	return (Datum) 0;
}

Datum
array_shape_call(const BatchFunction *function, EmitElement emit, FunctionCallInfo fcinfo)
{
	return walk_arrays(function, 1, emit, fcinfo);
}

Datum
array_shape_call_paired(const BatchFunction *function, EmitElement emit, FunctionCallInfo fcinfo)
{
	return walk_arrays(function, function->text_count, emit, fcinfo);
}
