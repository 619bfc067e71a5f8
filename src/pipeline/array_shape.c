#include "compat.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "pipeline/call_site.h"
#include "pipeline/chooser.h"
#include "pipeline/array_shape.h"

/* What an element takes in a batch's arrays and in its packed copy. */
#define ELEMENT_OVERHEAD 64

typedef struct Slice
{
	MemoryContext memory;
	Run run;
	int64 *ordinals;
} Slice;

typedef struct Walk
{
	CallSite *site;
	const NullableDatum *args;
	int arrays; /* how many of the texts are arrays */
	ArrayIterator iterators[MAX_COLUMNS];

	int left;                /* elements that have not been read */
	int64 ordinal;           /* of the next row without a NULL */
	Span texts[MAX_COLUMNS]; /* that row's */
	bool has_row;
} Walk;

static void
next_row(Walk *walk)
{
	for (walk->has_row = false; !walk->has_row && walk->left > 0; walk->left--, walk->ordinal++)
	{
		walk->has_row = true;
		for (int i = 0; i < walk->arrays; i++)
		{
			Datum value;
			bool is_null;

			array_iterate(walk->iterators[i], &value, &is_null);
			if (is_null)
				walk->has_row = false;
			else
				walk->texts[i] = span_of_text(DatumGetTextPP(value));
		}
	}
}

/* Batches the next elements and starts their run. Leaves no rows at the end. */
static void
start_slice(Walk *walk, Slice *slice)
{
	const BatchFunction *function = walk->site->function;

	MemoryContextReset(slice->memory);
	slice->run = (Run){.function = function, .memory = slice->memory};
	if (!walk->has_row)
		return;

	Device device = chooser_prefer(function->family);
	size_t limit = Min(function->batch_bytes[device], batch_limit());
	size_t capacity = Min(limit / ELEMENT_OVERHEAD, (size_t) walk->left + 1);
	Batch *batch = &slice->run.batch;
	size_t used = 0;

	slice->run.program = call_site_program(walk->site, walk->args);
	slice->ordinals = MemoryContextAlloc(slice->memory, capacity * sizeof(int64));
	for (int i = 0; i < function->text_count; i++)
	{
		batch->texts[i] = MemoryContextAlloc(slice->memory, capacity * sizeof(Span));
		batch->constant[i] = i >= walk->arrays;
		batch->bytes += batch->constant[i] ? walk->texts[i].length : 0;
	}
	for (; walk->has_row; next_row(walk))
	{
		size_t bytes = 0;

		for (int i = 0; i < walk->arrays; i++)
			bytes += walk->texts[i].length;
		used += bytes + ELEMENT_OVERHEAD;
		if (used > limit && batch->rows > 0)
			break;
		for (int i = 0; i < function->text_count; i++)
			batch->texts[i][batch->rows] = walk->texts[i];
		batch->bytes += bytes;
		slice->ordinals[batch->rows++] = walk->ordinal;
	}
	run_start(&slice->run, device);
}

static void
emit_slice(Slice *slice, EmitElement emit, ReturnSetInfo *result, MemoryContext row_memory)
{
	MemoryContext caller = MemoryContextSwitchTo(row_memory);

	run_finish(&slice->run);
	for (int row = 0; row < slice->run.batch.rows; row++)
	{
		CHECK_FOR_INTERRUPTS();
		emit(result, slice->ordinals[row], &slice->run, row);
		MemoryContextReset(row_memory);
	}
	MemoryContextSwitchTo(caller);
}

static void
open_array(Walk *walk, int argument)
{
	ArrayType *array = DatumGetArrayTypeP(walk->args[argument].value);
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("the array must have one dimension, not %d", ARR_NDIM(array)));
	if (argument > 0 && count != walk->left)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("the arrays must have the same length, not %d and %d", walk->left, count));
	walk->iterators[argument] = array_create_iterator(array, 0, NULL);
	walk->left = count;
}

static Datum
walk_arrays(const BatchFunction *function, int arrays, EmitElement emit, FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, 0);
	if (call_gives_null(function, fcinfo->args, 0, fcinfo->nargs))
		return (Datum) 0;

	Walk walk = {.site = call_site_of(function, fcinfo), .args = fcinfo->args, .arrays = arrays};
	Slice slices[2];

	for (int i = 0; i < arrays; i++)
		open_array(&walk, i);
	for (int i = arrays; i < function->text_count; i++)
		walk.texts[i] = span_of_text(PG_GETARG_TEXT_PP(i));
	for (size_t i = 0; i < lengthof(slices); i++)
		slices[i].memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep slice", ALLOCSET_DEFAULT_SIZES);

	/* One slice is packed while the GPU works on the other. */
	next_row(&walk);
	start_slice(&walk, &slices[0]);
	for (int current = 0; slices[current].run.batch.rows > 0; current = 1 - current)
	{
		start_slice(&walk, &slices[1 - current]);
		emit_slice(&slices[current], emit, (ReturnSetInfo *) fcinfo->resultinfo,
		           walk.site->single_memory);
	}
	for (size_t i = 0; i < lengthof(slices); i++)
		MemoryContextDelete(slices[i].memory);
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
