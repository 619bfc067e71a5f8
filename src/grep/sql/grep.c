/*
 * gpu_grep. The document is cut into pieces of whole lines, each a batch of one for a function that
 * lists the lines that match. Inversion and context are then worked out here, in order.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pipeline/chooser.h"
#include "pipeline/run.h"
#include "grep/sql/document.h"
#include "grep/engine/lines.h"
#include "grep/gpu/request.h"
#include "regex/sql/cache.h"

PG_FUNCTION_INFO_V1(gpu_grep);

/* The start of a line. */
typedef struct Cursor
{
	int64 line; /* from 0 */
	Span rest;  /* of its piece */
} Cursor;

typedef struct Piece
{
	MemoryContext memory;
	size_t offset; /* in the document */
	Span text;
	Run run;
} Piece;

typedef struct Grep
{
	Regex *regex;
	bool invert;
	int context;
	Document document;
	size_t unsent; /* the offset of the next piece */
	ReturnSetInfo *set;
	StringInfoData buffer; /* for a line as a text value */

	const Piece *piece; /* whose lines are being returned */
	int64 first_line;   /* of that */
	int64 lines_passed; /* up to the last that was returned */
	Cursor next;        /* what follows that one, as far as it lies in this piece */
	int context_owed;
} Grep;

static void
run_on_cpu(void *program, Batch *batch)
{
	Arena arena = arena_in(CurrentMemoryContext);
	Hits *hits = batch->results = palloc(sizeof(Hits));

	*hits = grep_search(((Regex *) program)->matcher, batch->texts[0][0], &arena);
}

/* A piece is larger than a batch only if it is one line. */
static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	Matcher *matcher = ((Regex *) program)->matcher;
	Arena arena = arena_in(CurrentMemoryContext);

	if (matcher == NULL || matcher->machine == NULL || batch->bytes > batch_limit())
		return false;
	grep_load(matcher, input, &arena);
	return true;
}

static void
unload_from_gpu(void *program, Batch *batch, Span output)
{
	Arena arena = arena_in(CurrentMemoryContext);

	batch->results = palloc(sizeof(Hits));
	if (!grep_unload(((Regex *) program)->matcher, batch->texts[0][0], output, batch->results,
	                 &arena))
		elog(ERROR, "the GPU's matching lines make no sense");
}

static const BatchFunction piece_function = {
	.family = FAMILY_GREP,
	.text_count = 1,
	.batch_bytes = {[DEVICE_CPU] = (size_t) 96 * 1024, [DEVICE_GPU] = (size_t) 4 * 1024 * 1024},
	.run_on_cpu = run_on_cpu,
	.load_for_gpu = load_for_gpu,
	.unload_from_gpu = unload_from_gpu,
};

/* Leaves the piece empty at the end of the document. */
static void
start_piece(Grep *grep, Piece *piece)
{
	piece->text.length = 0;
	if (grep->unsent == grep->document.length)
		return;

	Device device = chooser_prefer(FAMILY_GREP);
	size_t limit = Min(piece_function.batch_bytes[device], batch_limit());

	MemoryContextReset(piece->memory);

	MemoryContext caller = MemoryContextSwitchTo(piece->memory);

	piece->offset = grep->unsent;
	piece->text = document_lines_from(&grep->document, piece->offset, limit);
	piece->run = (Run){&piece_function,
	                   grep->regex,
	                   {.rows = 1, .texts = {&piece->text}, .bytes = piece->text.length},
	                   piece->memory};
	grep->unsent += piece->text.length;
	MemoryContextSwitchTo(caller);
	run_start(&piece->run, device);
}

static void
return_line(Grep *grep, Cursor *cursor, bool matched)
{
	Span line = line_take(&cursor->rest);

	CHECK_FOR_INTERRUPTS();
	enlargeStringInfo(&grep->buffer, (int) (VARHDRSZ + line.length));
	SET_VARSIZE(grep->buffer.data, VARHDRSZ + line.length);
	memcpy(VARDATA(grep->buffer.data), line.data, line.length);
	grep->lines_passed = ++cursor->line;
	tuplestore_putvalues(grep->set->setResult, grep->set->setDesc,
	                     (Datum[]){Int64GetDatum(cursor->line), PointerGetDatum(grep->buffer.data),
	                               BoolGetDatum(matched)},
	                     (bool[]){false, false, false});
}

static void
return_context_after(Grep *grep, int64 stop)
{
	for (; grep->context_owed > 0 && grep->next.line < stop; grep->context_owed--)
		return_line(grep, &grep->next, false);
}

static void
return_context_before(Grep *grep, Cursor at)
{
	const Piece *piece = grep->piece;
	int64 first = Max(at.line - grep->context, grep->lines_passed);
	Cursor cursor = {first};

	if (first < grep->first_line)
		cursor.rest =
			document_lines_before(&grep->document, piece->offset, grep->first_line - first);
	while (cursor.line < grep->first_line)
		return_line(grep, &cursor, false);

	Span before = {piece->text.data, at.rest.data - piece->text.data};
	size_t bytes = lines_last_bytes(before, at.line - cursor.line);

	for (cursor.rest = (Span){at.rest.data - bytes, bytes}; cursor.line < at.line;)
		return_line(grep, &cursor, false);
}

static void
select_line(Grep *grep, Cursor at)
{
	return_context_after(grep, at.line);
	return_context_before(grep, at);
	grep->next = at;
	return_line(grep, &grep->next, true);
	grep->context_owed = grep->context;
}

/* When inverting, selects the lines from one up to the next that matches. */
static void
select_lines(Grep *grep, Cursor at, int64 stop)
{
	for (; at.line < stop; at = grep->next)
		select_line(grep, at);
}

static bool
hit_matches(const Grep *grep, Cursor at)
{
	if (grep->regex->exact)
		return true;
	CHECK_FOR_INTERRUPTS();
	run_count_recheck(&grep->piece->run);
	return regex_recheck(&grep->regex->source, line_take(&at.rest));
}

static void
finish_piece(Grep *grep, Piece *piece)
{
	run_finish(&piece->run);

	MemoryContext caller = MemoryContextSwitchTo(piece->memory);
	const Hits *hits = piece->run.batch.results;
	Cursor undecided = {grep->first_line, piece->text};
	int64 stop = grep->first_line + (int64) hits->lines;

	grep->piece = piece;
	grep->next = undecided;
	for (const Hit *hit = hits->items; hit < hits->items + hits->count; hit++)
	{
		Cursor at = {grep->first_line + hit->line,
		             {piece->text.data + hit->offset, piece->text.length - hit->offset}};

		if (!hit_matches(grep, at))
			continue;
		if (!grep->invert)
			select_line(grep, at);
		else
		{
			select_lines(grep, undecided, at.line);
			line_take(&at.rest);
			undecided = (Cursor){at.line + 1, at.rest};
		}
	}
	if (grep->invert)
		select_lines(grep, undecided, stop);
	return_context_after(grep, stop);
	grep->first_line = stop;
	MemoryContextSwitchTo(caller);
}

Datum
gpu_grep(PG_FUNCTION_ARGS)
{
	Grep grep = {.invert = PG_GETARG_BOOL(3),
	             .context = PG_GETARG_INT32(4),
	             .set = (ReturnSetInfo *) fcinfo->resultinfo};
	Piece pieces[2];

	if (grep.context < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("context must be 0 or more, not %d", grep.context));
	InitMaterializedSRF(fcinfo, 0);
	grep.regex = regex_acquire(PG_GETARG_TEXT_PP(1), PG_GETARG_TEXT_PP(2), PG_GET_COLLATION());
	grep.document = document_open(PG_GETARG_DATUM(0));
	grep.unsent = grep.document.first;
	initStringInfo(&grep.buffer);
	for (size_t i = 0; i < lengthof(pieces); i++)
		pieces[i].memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep piece", ALLOCSET_DEFAULT_SIZES);

	/* One piece is packed while the GPU works on the other. */
	start_piece(&grep, &pieces[0]);
	for (int current = 0; pieces[current].text.length > 0; current = 1 - current)
	{
		start_piece(&grep, &pieces[1 - current]);
		finish_piece(&grep, &pieces[current]);
	}
	for (size_t i = 0; i < lengthof(pieces); i++)
		MemoryContextDelete(pieces[i].memory);
	return (Datum) 0;
}

/* gpu_grep takes one value at a time, so no plan node needs to know it. */
void
grep_init(void)
{
}
