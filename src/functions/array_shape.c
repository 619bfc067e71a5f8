#include "compat.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "batch/call_site.h"
#include "batch/chooser.h"
#include "functions/array_shape.h"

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
	Span others[MAX_COLUMNS]; /* the texts after the array */

	ArrayIterator iterator;
	int left;      /* elements that have not been read */
	int64 ordinal; /* of `element` */
	text *element; /* the next that is not NULL, or NULL at the end */
} Walk;

static void
next_element(Walk *walk)
{
	Datum value;
	bool is_null = true;

	while (is_null && array_iterate(walk->iterator, &value, &is_null))
	{
		walk->ordinal++;
		walk->left--;
	}
	walk->element = is_null ? NULL : DatumGetTextPP(value);
}

/* Batches the next elements and starts their run. Leaves no rows at the end. */
static void
start_slice(Walk *walk, Slice *slice)
{
	const Kernel *kernel = walk->site->kernel;

	MemoryContextReset(slice->memory);
	slice->run = (Run){.kernel = kernel, .memory = slice->memory};
	if (walk->element == NULL)
		return;

	Device device = chooser_prefer(kernel->family);
	size_t limit = Min(kernel->batch_bytes[device], batch_limit());
	size_t capacity = Min(limit / ELEMENT_OVERHEAD, (size_t) walk->left + 1);
	Batch *batch = &slice->run.batch;
	size_t used = 0;

	slice->run.program = call_site_program(walk->site, walk->args);
	slice->ordinals = MemoryContextAlloc(slice->memory, capacity * sizeof(int64));
	for (int i = 0; i < kernel->text_count; i++)
	{
		batch->texts[i] = MemoryContextAlloc(slice->memory, capacity * sizeof(Span));
		batch->constant[i] = i > 0;
		batch->bytes += walk->others[i].length;
	}
	for (; walk->element != NULL; next_element(walk))
	{
		Span element = span_of_text(walk->element);

		used += element.length + ELEMENT_OVERHEAD;
		if (used > limit && batch->rows > 0)
			break;
		for (int i = 0; i < kernel->text_count; i++)
			batch->texts[i][batch->rows] = i == 0 ? element : walk->others[i];
		batch->bytes += element.length;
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

Datum
array_shape_call(const Kernel *kernel, EmitElement emit, FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, 0);
	if (kernel_gives_null(kernel, fcinfo->args, 0, fcinfo->nargs))
		return (Datum) 0;

	ArrayType *array = PG_GETARG_ARRAYTYPE_P(0);

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("the array must have one dimension, not %d", ARR_NDIM(array)));

	Walk walk = {
		.site = call_site_of(kernel, fcinfo),
		.args = fcinfo->args,
		.iterator = array_create_iterator(array, 0, NULL),
		.left = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)),
	};
	Slice slices[2];

	for (int i = 1; i < kernel->text_count; i++)
		walk.others[i] = span_of_text(PG_GETARG_TEXT_PP(i));
	for (size_t i = 0; i < lengthof(slices); i++)
		slices[i].memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep slice", ALLOCSET_DEFAULT_SIZES);

	/* One slice is packed while the GPU works on the other. */
	next_element(&walk);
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
