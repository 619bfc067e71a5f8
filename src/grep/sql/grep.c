/*
 * gpu_grep. The document is cut into pieces of whole lines, each a batch of one for a function that
 * lists the lines that match. Inversion and context are then worked out here, in order.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pipeline/pipeline.h"
#include "grep/sql/document.h"
#include "grep/engine/lines.h"
#include "grep/gpu/request.h"
#include "regex/sql/cache.h"
#include "rules/sql/words.h"

PG_FUNCTION_INFO_V1(gpu_grep);

/* The start of a line. */
typedef struct Cursor
{
	int64 line; /* from 0 */
	Span rest;  /* of its piece */
} Cursor;

/* A chunk has one row: a piece of whole lines. Its record is its offset in the document. */
typedef struct PieceSource
{
	Source source;
	Document document;
	size_t offset; /* of the next piece */
} PieceSource;

typedef struct Piece
{
	size_t offset;
	Span text;
	Run *run;
} Piece;

typedef struct Grep
{
	Regex *regex;
	bool invert;
	int context;
	const Document *document;
	ReturnSetInfo *set;
	StringInfoData buffer; /* for a line as a text value */

	const Piece *piece; /* whose lines are being returned */
	int64 first_line;   /* of that */
	int64 lines_passed; /* up to the last that was returned */
	Cursor next;        /* what follows that one, as far as it lies in this piece */
	int context_owed;
} Grep;

/* With no matcher, every line is a hit so far. */
static void
keep_lines_with_words(struct Rules *words, Span piece, Hits *hits)
{
	Batch lines = {(int) hits->count, {palloc(hits->count * sizeof(Span))}};
	size_t kept = 0;

	lines_take(&piece, lines.texts[0], hits->count);
	words_run_on_cpu(words, &lines);
	for (size_t i = 0; i < hits->count; i++)
		if (lines.verdicts[i] != VERDICT_FALSE)
			hits->items[kept++] = hits->items[i];
	hits->count = kept;
}

static void
run_on_cpu(void *program, Batch *batch)
{
	const Regex *regex = program;
	Arena arena = arena_in(CurrentMemoryContext);
	Hits *hits = batch->results = palloc(sizeof(Hits));

	*hits = grep_search(regex->matcher, batch->texts[0][0], &arena);
	if (regex->words != NULL)
		keep_lines_with_words(regex->words, batch->texts[0][0], hits);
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

static bool
read_piece(Source *source, Chunk *chunk)
{
	PieceSource *pieces = (PieceSource *) source;

	if (pieces->offset == pieces->document.length)
		return false;

	MemoryContext caller = MemoryContextSwitchTo(chunk->memory);
	Span text = document_lines_from(&pieces->document, pieces->offset, chunk->limit);

	MemoryContextSwitchTo(caller);
	chunk_reserve(chunk, 1);
	chunk->columns[0].values[0] = text;
	*(size_t *) chunk->rows = pieces->offset;
	chunk->count = 1;
	chunk->is_full = true;
	pieces->offset += text.length;
	return true;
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
			document_lines_before(grep->document, piece->offset, grep->first_line - first);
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
	run_count_recheck(grep->piece->run);
	return regex_confirms(grep->regex, line_take(&at.rest));
}

static void
select_in_piece(Grep *grep, const Piece *piece)
{
	MemoryContext caller = MemoryContextSwitchTo(piece->run->memory);
	const Hits *hits = piece->run->batch.results;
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
	PieceSource pieces = {
		{read_piece, .column_count = 1, sizeof(size_t), ALLOCSET_DEFAULT_INITSIZE}};
	Pipeline pipeline;

	if (grep.context < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("context must be 0 or more, not %d", grep.context));
	InitMaterializedSRF(fcinfo, 0);
	grep.regex = regex_acquire(PG_GETARG_TEXT_PP(1), PG_GETARG_TEXT_PP(2), PG_GET_COLLATION());
	pieces.document = document_open(PG_GETARG_DATUM(0));
	pieces.offset = pieces.document.first;
	grep.document = &pieces.document;
	initStringInfo(&grep.buffer);
	pipeline_init(&pipeline, &pieces.source, NULL);

	Step *step = pipeline_add_step(&pipeline, &piece_function);

	step->program = grep.regex;
	for (Chunk *chunk; (chunk = pipeline_next(&pipeline, READ_TO_END)) != NULL;)
		select_in_piece(&grep, &(Piece){*(size_t *) chunk->rows, chunk->columns[0].values[0],
		                                &pass_finish(&pipeline, step, chunk)->run});
	pipeline_reset(&pipeline);
	return (Datum) 0;
}

/* gpu_grep takes one value at a time, so no plan node needs to know it. */
void
grep_init(void)
{
}
