#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "pipeline/run.h"
#include "diff/gpu/request.h"
#include "diff/sql/batch.h"

/* A batch runs ahead of need, so it spends no more on a pair. The rest wait to be reached. */
#define SPARE_CELLS 1e10

Unit
diff_unit(const text *name)
{
	static const char *const names[] = {
		[UNIT_LINE] = "line", [UNIT_WORD] = "word", [UNIT_CHARACTER] = "char"};
	const char *given = text_to_cstring(name);

	for (Unit unit = 0; unit < lengthof(names); unit++)
		if (pg_strcasecmp(given, names[unit]) == 0)
			return unit;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("unknown diff unit \"%s\"", given),
	        errhint("The units are \"line\", \"word\" and \"char\"."));
}

/* In every server encoding, a character's first byte tells its length. */
static const uint8 *
character_lengths(void)
{
	static uint8 lengths[256];

	if (pg_database_encoding_max_length() == 1)
		return NULL;
	if (lengths[0] == 0)
		for (size_t byte = 0; byte < lengthof(lengths); byte++)
			lengths[byte] = pg_encoding_mblen(GetDatabaseEncoding(), (char[]){(char) byte, '\0'});
	return lengths;
}

static Spacing
spacing_of(const char *flag, Unit unit)
{
	Spacing spacing = *flag == 'w'   ? IGNORE_ALL_SPACE
	                  : *flag == 'b' ? IGNORE_SPACE_AMOUNT
	                  : *flag == 'Z' ? IGNORE_TRAILING_SPACE
	                                 : IGNORE_NO_SPACE;

	if (spacing == IGNORE_NO_SPACE)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("unknown diff flag \"%.*s\"",
		               pg_encoding_mblen_bounded(GetDatabaseEncoding(), flag), flag),
		        errhint("The flags ignore letter case (i), all white space (w), its amount (b), or "
		                "that at a line's end (Z)."));
	if (unit == UNIT_CHARACTER || (unit == UNIT_WORD && spacing == IGNORE_TRAILING_SPACE))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("diff flag \"%c\" needs the unit \"line\"%s", *flag,
		               spacing == IGNORE_TRAILING_SPACE ? "" : " or \"word\""));
	return spacing;
}

Comparison
diff_comparison(Unit unit, const text *flags)
{
	Comparison comparison = {.unit = unit, .character_lengths = character_lengths()};

	for (const char *flag = flags != NULL ? text_to_cstring(flags) : ""; *flag != '\0'; flag++)
	{
		CHECK_FOR_INTERRUPTS();
		if (*flag == 'i')
			comparison.ignore_case = true;
		else
			comparison.spacing = larger(comparison.spacing, spacing_of(flag, unit));
	}
	return comparison;
}

int32
diff_count_option(Datum value, const char *name)
{
	if (DatumGetInt32(value) < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must not be negative", name));
	return DatumGetInt32(value);
}

Pairs
diff_pairs(Comparison *comparison, const Batch *batch)
{
	comparison->max_cells = gpugrep_max_cells;
	comparison->spare_cells = batch->is_reached ? 0 : SPARE_CELLS;
	return (Pairs){comparison, {batch->texts[OLD], batch->texts[NEW]}, batch->rows};
}

Batch
diff_retry(DiffProgram *program, const Batch *batch, int row)
{
	if (batch->is_reached)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("the texts differ too much for gpugrep.max_cells"),
		        errdetail("Their total length in tokens, times their distance, is more than %g.",
		                  gpugrep_max_cells),
		        errhint("Raise gpugrep.max_cells, compare by a larger unit, or give "
		                "gpu_edit_distance a max_distance."));
	return run_alone(program->function, program, batch, row);
}

void
diff_run_on_cpu(void *program, Batch *batch)
{
	DiffProgram *diff = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Pairs pairs = diff_pairs(&diff->comparison, batch);
	Edits *edits = palloc(batch->rows * sizeof(Edits));

	for (int row = 0; row < batch->rows; row++)
	{
		CHECK_FOR_INTERRUPTS();
		edits[row] = diff_on_cpu(pairs.comparison, pairs.texts[OLD][row], pairs.texts[NEW][row],
		                         diff->with_script, &arena);
	}
	batch->results = edits;
}

/* Tokens are numbered pair by pair, so the GPU needs memory for a constant text for every row. */
static bool
repeats_too_much(const Batch *batch)
{
	for (int side = OLD; side < SIDES; side++)
		if (batch->constant[side] &&
		    batch->texts[side][0].length * (batch->rows - 1) > 4 * batch_limit())
			return true;
	return false;
}

bool
diff_load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	DiffProgram *diff = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Pairs pairs = diff_pairs(&diff->comparison, batch);

	return !repeats_too_much(batch) && diffs_load(&pairs, diff->with_script, input, &arena);
}

void
diff_unload_from_gpu(void *program, Batch *batch, Span output)
{
	DiffProgram *diff = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Pairs pairs = diff_pairs(&diff->comparison, batch);
	Edits *edits = palloc(batch->rows * sizeof(Edits));

	if (!diffs_unload(&pairs, diff->with_script, output, edits, &arena))
		elog(ERROR, "the GPU's diffs do not fit their texts");
	batch->results = edits;
}

const Edits *
diff_edits(DiffProgram *program, const Batch *batch, int row)
{
	const Edits *edits = (const Edits *) batch->results + row;

	if (edits->distance != TOO_FAR)
		return edits;

	Batch alone = diff_retry(program, batch, row);

	return diff_edits(program, &alone, 0);
}

Script
diff_script(const DiffProgram *program, const Batch *batch, int row, const Edits *edits,
            MemoryContext memory)
{
	Arena arena = arena_in(memory);
	Script script = script_of(&program->comparison, batch->texts[OLD][row], batch->texts[NEW][row],
	                          edits, &arena);

	if (script.changed[OLD] == NULL)
		elog(ERROR, "the GPU's diffs do not fit their texts");
	return script;
}

static void
append(void *buffer, const void *bytes, size_t size)
{
	CHECK_FOR_INTERRUPTS();
	appendBinaryStringInfoNT(buffer, bytes, (int) size);
}

Writer
text_writer_start(StringInfo buffer)
{
	initStringInfo(buffer);
	appendStringInfoSpaces(buffer, VARHDRSZ);
	return (Writer){append, buffer};
}

Datum
text_writer_finish(StringInfo buffer)
{
	SET_VARSIZE(buffer->data, buffer->len);
	return PointerGetDatum(buffer->data);
}

void
diff_init(void)
{
	batch_function_register(&diff_runs_function);
	batch_function_register(&diff_rows_function);
	batch_function_register(&diff_stats_function);
	batch_function_register(&diff_unified_function);
}
