/*
 * PCRE2's match limit starts afresh at each place in the text, and a step may scan all the rest.
 * So it does not bound the time, and only a callout lets a match be cancelled. But callouts make
 * matching several times slower. A match is therefore first tried without them, under a limit so
 * low that it must end soon, and with a small stack. The few that need more are run again.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pcre/engine/syntax.h"
#include "pcre/sql/code.h"
#include "pipeline/function.h"

/* Steps from one place: PCRE2's default, and some more for each byte of a long text. */
#define MATCH_LIMIT 10000000
#define STEPS_PER_BYTE 16

/* Places, times steps, times bytes: the most that runs with no look for a cancel. */
#define UNWATCHED_WORK (UINT64_C(1) << 31)

#define FIRST_STACK_BYTES ((size_t) 32 * 1024)
#define SMALL_STACK_BYTES ((size_t) 1024 * 1024)
#define LARGE_STACK_BYTES ((size_t) 256 * 1024 * 1024)

/* Compiling cannot be cancelled, and takes four bytes of memory for each of the pattern's. */
#define MAX_PATTERN_BYTES ((size_t) 1024 * 1024)

#define MAX_MESSAGE_BYTES 256

/* What a match works in. The JIT backtracks on the stack, and the interpreter in the data. */
typedef struct Workspace
{
	pcre2_match_context *context;
	pcre2_jit_stack *stack; /* NULL if PCRE2 has no JIT */
	pcre2_match_data *data;
	uint32 pairs;
} Workspace;

/* Kept for the life of the backend. */
static Workspace small;

static void *
checked(void *allocated)
{
	if (allocated == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return allocated;
}

static char *
message_of(int error)
{
	PCRE2_UCHAR *message = palloc0(MAX_MESSAGE_BYTES);

	pcre2_get_error_message(error, message, MAX_MESSAGE_BYTES);
	return (char *) message;
}

/* With the options that all our patterns have. Returns NULL for a bad one. */
static pcre2_code *
compile(Span pattern, uint32 options, int *error, size_t *offset)
{
	static pcre2_compile_context *context;

	if (context == NULL)
	{
		context = checked(pcre2_compile_context_create(NULL));
		pcre2_set_max_pattern_length(context, MAX_PATTERN_BYTES);

		/* These two defaults depend on how the library was built. */
		pcre2_set_newline(context, PCRE2_NEWLINE_LF);
		pcre2_set_bsr(context, PCRE2_BSR_UNICODE);
	}
	options |= PCRE2_NEVER_BACKSLASH_C | (pcre_uses_utf() ? PCRE2_UTF : PCRE2_NEVER_UTF);
	return pcre2_compile(pattern.data, pattern.length, options, error, offset, context);
}

static void
free_code(void *argument)
{
	PcreCode *code = argument;

	if (code->watched != code->plain)
		pcre2_code_free(code->watched);
	pcre2_code_free(code->plain);
}

PcreCode *
pcre_code_try(Span pattern, uint32 options, MemoryContext memory)
{
	PcreCode *code = MemoryContextAllocHuge(memory, sizeof(PcreCode) + pattern.length);

	*code = (PcreCode){{memcpy(code + 1, pattern.data, pattern.length), pattern.length},
	                   options,
	                   .on_reset = {.func = free_code, .arg = code}};
	MemoryContextRegisterResetCallback(memory, &code->on_reset);
	code->plain = compile(pattern, options, &code->error, &code->error_offset);
	if (code->plain != NULL)
		pcre2_pattern_info(code->plain, PCRE2_INFO_CAPTURECOUNT, &code->groups);
	return code;
}

static void
report_bad_pattern(const PcreCode *code)
{
	size_t characters = 0;

	for (size_t i = 0; i < Min(code->error_offset, code->pattern.length); i++)
		characters += !pcre_uses_utf() || (code->pattern.data[i] & 0xC0) != 0x80;
	ereport(ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
	        errmsg("invalid regular expression: %s at offset %zu", message_of(code->error),
	               characters));
}

PcreCode *
pcre_code_create(const RegexSource *source, MemoryContext memory)
{
	Subject pattern = subject_open(span_of_text(source->pattern));
	int options = regex_pcre_options(source);
	PcreCode *code = pcre_code_try(pattern.text,
	                               (options & SYNTAX_CASELESS ? PCRE2_CASELESS : 0) |
	                                   (options & SYNTAX_MULTILINE ? PCRE2_MULTILINE : 0) |
	                                   (options & SYNTAX_DOTALL ? PCRE2_DOTALL : 0) |
	                                   (options & SYNTAX_EXTENDED ? PCRE2_EXTENDED : 0),
	                               memory);

	subject_close(&pattern);
	if (code->plain == NULL)
		report_bad_pattern(code);
	return code;
}

/* The pattern with one callout, which is reached at each place that a match is tried. */
static Span
with_first_callout(Span pattern)
{
	char *copy = pnstrdup((const char *) pattern.data, pattern.length);
	char *rest = copy;

	/* Settings such as (*UCP) must stay in front. */
	while (strncmp(rest, "(*", 2) == 0 && rest[2] >= 'A' && rest[2] <= 'Z')
		rest += strcspn(rest, ")") + (strchr(rest, ')') != NULL);
	copy = psprintf("%.*s(?C)%s", (int) (rest - copy), copy, rest);
	return (Span){(uint8 *) copy, strlen(copy)};
}

/* A callout before every item can make a long pattern too large for PCRE2. */
static const pcre2_code *
watched_code(PcreCode *code)
{
	int error;
	size_t offset;

	if (code->watched != NULL)
		return code->watched;
	code->watched = compile(code->pattern, code->options | PCRE2_AUTO_CALLOUT, &error, &offset);
	if (code->watched == NULL)
		code->watched = compile(with_first_callout(code->pattern), code->options, &error, &offset);
	if (code->watched == NULL)
		code->watched = code->plain;
	pcre2_jit_compile(code->watched, PCRE2_JIT_COMPLETE);
	return code->watched;
}

/* It may leave by longjmp: a match holds nothing outside its workspace. */
static int
check_cancel(pcre2_callout_block *block, void *unused)
{
	CHECK_FOR_INTERRUPTS();
	return 0;
}

static void
workspace_prepare(Workspace *workspace, size_t stack_bytes, uint32 pairs)
{
	if (workspace->context == NULL)
	{
		workspace->context = checked(pcre2_match_context_create(NULL));
		workspace->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, stack_bytes, NULL);
		pcre2_jit_stack_assign(workspace->context, NULL, workspace->stack);
		pcre2_set_heap_limit(workspace->context, stack_bytes / 1024);
		pcre2_set_callout(workspace->context, check_cancel, NULL);
	}
	if (workspace->pairs < pairs)
	{
		pcre2_match_data *data = checked(pcre2_match_data_create(pairs, NULL));

		pcre2_match_data_free(workspace->data);
		workspace->data = data;
		workspace->pairs = pairs;
	}
}

/* The arguments of pcre2_match(). */
typedef struct Attempt
{
	const pcre2_code *code;
	Span text;
	size_t start;
	uint32 options;
	uint32 limit;
	bool calls_jit;
} Attempt;

static int
attempt_in(const Workspace *workspace, const Attempt *attempt)
{
	pcre2_set_match_limit(workspace->context, attempt->limit);
	return (attempt->calls_jit ? pcre2_jit_match : pcre2_match)(
		attempt->code, attempt->text.data, attempt->text.length, attempt->start,
		attempt->options | PCRE2_NO_UTF_CHECK, workspace->data, workspace->context);
}

static bool
lacks_room(int result)
{
	return result == PCRE2_ERROR_JIT_STACKLIMIT || result == PCRE2_ERROR_HEAPLIMIT;
}

/* The large stack is given back at once. The offsets go to the small workspace. */
static int
attempt_with_large_stack(const Attempt *attempt)
{
	Workspace *large = palloc0(sizeof(Workspace));
	volatile int result = 0;

	PG_TRY();
	{
		workspace_prepare(large, LARGE_STACK_BYTES, small.pairs);
		result = attempt_in(large, attempt);
		memcpy(pcre2_get_ovector_pointer(small.data), pcre2_get_ovector_pointer(large->data),
		       2 * sizeof(size_t) * Max(result, 0));
	}
	PG_FINALLY();
	{
		pcre2_match_data_free(large->data);
		pcre2_jit_stack_free(large->stack);
		pcre2_match_context_free(large->context);
	}
	PG_END_TRY();
	pfree(large);
	return result;
}

static int
match_at_length(PcreCode *code, Attempt attempt)
{
	attempt.code = watched_code(code);
	attempt.calls_jit = false;
	attempt.limit = Min(MATCH_LIMIT + (uint64) STEPS_PER_BYTE * attempt.text.length, PG_INT32_MAX);

	int result = attempt_in(&small, &attempt);

	if (lacks_room(result))
		result = attempt_with_large_stack(&attempt);
	if (result < PCRE2_ERROR_NOMATCH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("regular expression failed: %s", message_of(result)),
		        errhint("Make the pattern backtrack less, as with a possessive quantifier or an "
		                "atomic group."));
	return result;
}

const size_t *
pcre_code_match(PcreCode *code, Span text, size_t start, uint32 options)
{
	uint64 bytes = text.length - start + 1;
	Attempt attempt = {code->plain, text, start, options,
	                   Min(UNWATCHED_WORK / (bytes * bytes), MATCH_LIMIT)};

	CHECK_FOR_INTERRUPTS();
	workspace_prepare(&small, SMALL_STACK_BYTES, code->groups + 1);

	/* Without the JIT the interpreter runs. A direct call would miss settings like (*NOTEMPTY). */
	if (!code->has_run)
		code->calls_jit = pcre2_jit_compile(code->plain, PCRE2_JIT_COMPLETE) == 0 &&
		                  (code->pattern.length < 2 || memcmp(code->pattern.data, "(*", 2) != 0);
	code->has_run = true;
	attempt.calls_jit = code->calls_jit && options == 0;

	int result = attempt.limit > 0 ? attempt_in(&small, &attempt) : PCRE2_ERROR_MATCHLIMIT;

	if (result < PCRE2_ERROR_NOMATCH)
		result = match_at_length(code, attempt);
	if (result == PCRE2_ERROR_NOMATCH)
		return NULL;

	size_t *offsets = pcre2_get_ovector_pointer(small.data);

	for (uint32 i = 2 * result; i < 2 * (code->groups + 1); i++)
		offsets[i] = PCRE2_UNSET;
	return offsets;
}
