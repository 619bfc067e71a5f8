/* Scripts as rows: gpu_diff in its three shapes, and gpu_diff_runs. */
#include "compat.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pipeline/call_site.h"
#include "pipeline/array_shape.h"
#include "diff/sql/batch.h"
#include "pipeline/table_shape.h"

PG_FUNCTION_INFO_V1(gpu_diff);
PG_FUNCTION_INFO_V1(gpu_diff_array);
PG_FUNCTION_INFO_V1(gpu_diff_table);
PG_FUNCTION_INFO_V1(gpu_diff_runs);

enum
{
	COLUMN_ORD, /* only in the array shape */
	COLUMN_OP,
	COLUMN_OLD_NO,
	COLUMN_NEW_NO,
	COLUMN_CONTENT,
	COLUMN_ENDING,
	COLUMNS
};

typedef struct RowWriter
{
	ReturnSetInfo *set;
	const Script *script;
	Unit unit;
	int64 ordinal; /* or 0 for no such column */
} RowWriter;

/* Room for a text with a one-byte header, which spares most tokens an allocation. */
typedef char ShortText[VARATT_SHORT_MAX];

static inline Datum
text_of(const void *bytes, size_t length, ShortText room)
{
	if (length + VARHDRSZ_SHORT > sizeof(ShortText))
		return PointerGetDatum(cstring_to_text_with_len(bytes, (int) length));
	SET_VARSIZE_SHORT(room, length + VARHDRSZ_SHORT);
	memcpy(VARDATA_SHORT(room), bytes, length);
	return PointerGetDatum(room);
}

static size_t
ending_length(Unit unit, Span token)
{
	if (unit != UNIT_LINE || token.data[token.length - 1] != '\n')
		return 0;
	return token.length > 1 && token.data[token.length - 2] == '\r' ? 2 : 1;
}

static void
put_row(const RowWriter *writer, char op, int32 old, int32 new)
{
	const Tokens *tokens = writer->script->tokens;
	Span token = op == '+' ? token_at(&tokens[NEW], new) : token_at(&tokens[OLD], old);
	size_t content = token.length - ending_length(writer->unit, token);
	int first = writer->ordinal > 0 ? COLUMN_ORD : COLUMN_OP;
	ShortText rooms[COLUMNS];
	bool nulls[COLUMNS] = {[COLUMN_OLD_NO] = op == '+', [COLUMN_NEW_NO] = op == '-'};
	Datum values[COLUMNS] = {
		[COLUMN_ORD] = Int64GetDatum(writer->ordinal),
		[COLUMN_OP] = text_of(&op, 1, rooms[COLUMN_OP]),
		[COLUMN_OLD_NO] = Int32GetDatum(old + 1),
		[COLUMN_NEW_NO] = Int32GetDatum(new + 1),
		[COLUMN_CONTENT] = text_of(token.data, content, rooms[COLUMN_CONTENT]),
		[COLUMN_ENDING] =
			text_of(token.data + content, token.length - content, rooms[COLUMN_ENDING]),
	};

	CHECK_FOR_INTERRUPTS();
	tuplestore_putvalues(writer->set->setResult, writer->set->setDesc, values + first,
	                     nulls + first);
	if (DatumGetPointer(values[COLUMN_CONTENT]) != rooms[COLUMN_CONTENT])
		pfree(DatumGetPointer(values[COLUMN_CONTENT]));
}

static void
put_rows(DiffProgram *program, const Batch *batch, int row, ReturnSetInfo *set, int64 ordinal)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep script", ALLOCSET_DEFAULT_SIZES);
	Script script = diff_script(program, batch, row, diff_edits(program, batch, row), memory);
	RowWriter writer = {set, &script, program->comparison.unit, ordinal};
	Change change = {0};
	int32 old = 0;
	int32 new = 0;

	for (bool more = true; more;)
	{
		more = script_next_change(&script, &change);
		while (old < change.start[OLD])
			put_row(&writer, '=', old++, new ++);
		while (old < change.end[OLD])
			put_row(&writer, '-', old++, new);
		while (new < change.end[NEW])
			put_row(&writer, '+', old, new ++);
	}
	MemoryContextDelete(memory);
}

static DiffProgram *
program_of(const BatchFunction *function, const NullableDatum *args)
{
	DiffProgram *program = palloc(sizeof(DiffProgram));
	Unit unit = diff_unit(DatumGetTextPP(args[2].value));

	*program = (DiffProgram){function, diff_comparison(unit, DatumGetTextPP(args[3].value)), true};
	return program;
}

static void *
prepare(const NullableDatum *args, int count, Oid collation)
{
	return program_of(&diff_rows_function, args);
}

static void
result_rows(void *program, Batch *batch, int row, ReturnSetInfo *set)
{
	put_rows(program, batch, row, set, 0);
}

const BatchFunction diff_rows_function = {
	.entry = gpu_diff,
	DIFF_FUNCTION_MEMBERS,
	.single_cost = 200,
	.batched_cost = 100,
	.prepare = prepare,
	.result_rows = result_rows,
};

Datum
gpu_diff(PG_FUNCTION_ARGS)
{
	return batch_function_call(&diff_rows_function, fcinfo);
}

static void
emit_pair(ReturnSetInfo *set, int64 ordinal, Run *run, int row)
{
	put_rows(run->program, &run->batch, row, set, ordinal);
}

Datum
gpu_diff_array(PG_FUNCTION_ARGS)
{
	return array_shape_call_paired(&diff_rows_function, emit_pair, fcinfo);
}

Datum
gpu_diff_table(PG_FUNCTION_ARGS)
{
	char *relation = table_shape_relation(fcinfo);

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return (Datum) 0;

	char *old_column = table_shape_column(fcinfo, 1);
	char *new_column = table_shape_column(fcinfo, 2);

	return table_shape_query(
		fcinfo,
		psprintf("SELECT t.*::%s, d.* FROM %s t, %s.gpu_diff(%s, %s, $1, $2) d", relation, relation,
	             table_shape_schema(fcinfo), old_column, new_column),
		3);
}

static void
put_run(ReturnSetInfo *set, char op, const Tokens *tokens, int32 start, int32 end)
{
	Span run = tokens_between(tokens, start, end);
	ShortText rooms[2];

	if (run.length == 0)
		return;

	Datum values[] = {text_of(&op, 1, rooms[0]), text_of(run.data, run.length, rooms[1])};

	tuplestore_putvalues(set->setResult, set->setDesc, values, (bool[]){false, false});
	if (DatumGetPointer(values[1]) != rooms[1])
		pfree(DatumGetPointer(values[1]));
}

/* Like script_next_change(), but it goes on past the white space between two changed words. */
static bool
next_phrase(const Script *script, Change *phrase)
{
	if (!script_next_change(script, phrase))
		return false;
	for (Change next = *phrase; script_next_change(script, &next) &&
	                            next.start[OLD] == phrase->end[OLD] + 1 &&
	                            is_space(*token_at(&script->tokens[OLD], phrase->end[OLD]).data);)
	{
		CHECK_FOR_INTERRUPTS();
		memcpy(phrase->end, next.end, sizeof(next.end));
	}
	return true;
}

static void
put_runs(void *program, Batch *batch, int row, ReturnSetInfo *set)
{
	DiffProgram *diff = program;
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep script", ALLOCSET_DEFAULT_SIZES);
	Script script = diff_script(diff, batch, row, diff_edits(diff, batch, row), memory);
	Change change = {0};

	for (bool more = true; more;)
	{
		int32 kept = change.end[OLD];

		CHECK_FOR_INTERRUPTS();
		more = diff->comparison.unit == UNIT_WORD ? next_phrase(&script, &change)
		                                          : script_next_change(&script, &change);
		put_run(set, '=', &script.tokens[OLD], kept, change.start[OLD]);
		put_run(set, '-', &script.tokens[OLD], change.start[OLD], change.end[OLD]);
		put_run(set, '+', &script.tokens[NEW], change.start[NEW], change.end[NEW]);
	}
	MemoryContextDelete(memory);
}

static void *
prepare_runs(const NullableDatum *args, int count, Oid collation)
{
	return program_of(&diff_runs_function, args);
}

const BatchFunction diff_runs_function = {
	.entry = gpu_diff_runs,
	DIFF_FUNCTION_MEMBERS,
	.single_cost = 200,
	.batched_cost = 100,
	.prepare = prepare_runs,
	.result_rows = put_runs,
};

Datum
gpu_diff_runs(PG_FUNCTION_ARGS)
{
	return batch_function_call(&diff_runs_function, fcinfo);
}
