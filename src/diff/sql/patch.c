/* gpu_patch and gpu_merge, which make a new revision from others. */
#include "compat.h"

#include "access/htup_details.h"
#include "utils/memutils.h"

#include "diff/engine/patch.h"
#include "diff/sql/batch.h"
#include "pipeline/row_type.h"
#include "pipeline/run.h"

PG_FUNCTION_INFO_V1(gpu_patch);
PG_FUNCTION_INFO_V1(gpu_merge);

Datum
gpu_patch(PG_FUNCTION_ARGS)
{
	Arena arena = arena_in(CurrentMemoryContext);
	StringInfoData buffer;
	Writer writer = text_writer_start(&buffer);
	PatchError error;

	if (!patch_apply(span_of_text(PG_GETARG_TEXT_PP(0)), span_of_text(PG_GETARG_TEXT_PP(1)),
	                 PG_GETARG_BOOL(2), &writer, &error, &arena))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg_internal("%s", error.message),
		        error.hint != NULL ? errhint("%s", error.hint) : 0);
	return text_writer_finish(&buffer);
}

Datum
gpu_merge(PG_FUNCTION_ARGS)
{
	TupleDesc type = cached_row_type(fcinfo, "gpu_merge_result", 2);
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep merge", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Arena arena = arena_in(memory);
	DiffProgram program = {&diff_unified_function, diff_comparison(UNIT_LINE, NULL), true};
	Span base = span_of_text(PG_GETARG_TEXT_PP(0));
	Script scripts[BRANCHES];

	for (int side = OURS; side < BRANCHES; side++)
	{
		Span branch = span_of_text(PG_GETARG_TEXT_PP(1 + side));
		Batch pair = run_alone(program.function, &program, &(Batch){1, {&base, &branch}}, 0);

		scripts[side] = diff_script(&program, &pair, 0, diff_edits(&program, &pair, 0), memory);
	}

	StringInfoData buffer;
	Writer writer = text_writer_start(&buffer);
	int32 conflicts = scripts_merge(scripts, &writer, &arena);
	Datum values[] = {text_writer_finish(&buffer), Int32GetDatum(conflicts)};

	MemoryContextSwitchTo(caller);

	Datum result = HeapTupleGetDatum(heap_form_tuple(type, values, (bool[]){false, false}));

	MemoryContextDelete(memory);
	return result;
}
