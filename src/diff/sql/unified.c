/* gpu_diff_unified. */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pipeline/call_site.h"
#include "diff/sql/batch.h"

PG_FUNCTION_INFO_V1(gpu_diff_unified);

typedef struct UnifiedProgram
{
	DiffProgram diff;
	int32 context;
	const char *labels[SIDES];
} UnifiedProgram;

/* A line break would let a label add lines of its own to the patch. */
static const char *
label_option(Datum value, const char *name)
{
	const char *label = TextDatumGetCString(value);

	if (strpbrk(label, "\r\n") != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must not contain a newline or a carriage return", name));

	/* patch takes a file's name to end at a tab if there is one, and otherwise at a space. */
	return strchr(label, ' ') != NULL && strchr(label, '\t') == NULL ? psprintf("%s\t", label)
	                                                                 : label;
}

static void *
prepare(const NullableDatum *args, int count, Oid collation)
{
	UnifiedProgram *program = palloc(sizeof(UnifiedProgram));

	program->context = diff_count_option(args[2].value, "context");
	program->diff = (DiffProgram){&diff_unified_function,
	                              diff_comparison(UNIT_LINE, DatumGetTextPP(args[3].value)), true};
	program->labels[OLD] = label_option(args[4].value, "old_label");
	program->labels[NEW] = label_option(args[5].value, "new_label");
	return program;
}

static Datum
result(void *program, Batch *batch, int row)
{
	const UnifiedProgram *unified = program;
	const Edits *edits = diff_edits(program, batch, row);

	if (edits->distance == 0)
		return CStringGetTextDatum("");

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep script", ALLOCSET_DEFAULT_SIZES);
	Script script = diff_script(&unified->diff, batch, row, edits, memory);
	StringInfoData buffer;
	Writer writer = text_writer_start(&buffer);

	appendStringInfo(&buffer, "--- %s\n+++ %s\n", unified->labels[OLD], unified->labels[NEW]);
	script_write_hunks(&script, unified->context, &writer);
	MemoryContextDelete(memory);
	return text_writer_finish(&buffer);
}

const BatchFunction diff_unified_function = {
	.entry = gpu_diff_unified,
	DIFF_FUNCTION_MEMBERS,
	.single_cost = 200,
	.batched_cost = 100,
	.prepare = prepare,
	.result = result,
};

Datum
gpu_diff_unified(PG_FUNCTION_ARGS)
{
	return batch_function_call(&diff_unified_function, fcinfo);
}
