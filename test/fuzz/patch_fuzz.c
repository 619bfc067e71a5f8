/* Patches. An input is a text, a patch that may be anything, and a second text. */
#include <ctype.h>

#include "common/dynarray.h"
#include "diff/engine/patch.h"
#include "fuzz.h"

typedef struct Output
{
	DynArray bytes;
	const Arena *arena;
} Output;

void
set_up(const Arena *arena)
{
	add_seed(LITERAL("a\nb\0--- a\n+++ b\n@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline\n+c\n\0a\r\nc\n"));
	add_seed(LITERAL("\0From 1\ndiff --git a b\nnew file mode 1\nindex 0000000..e69de29\n"
	                 "--- /dev/null\r\n+++ b\r\n@@ -0,0 +1 @@\r\n+a\r\n-- \n2\n\0\n"));
	add_seed(LITERAL("a\n\nb\nc\n\0@@ -1,2 +1 @@\n-a\n\n@@ -4,0 +4 @@\n+d\n\0\nb\nc\nd\n"));
}

static void
append(void *target, const void *bytes, size_t size)
{
	Output *output = target;

	memcpy(dynarray_reserve(&output->bytes, size + 1, 1, output->arena), bytes, size);
	output->bytes.count += size;
}

static Span
written(const Output *output)
{
	Span bytes = {output->bytes.count > 0 ? output->bytes.items : "", output->bytes.count};

	return (Span){copy_of(bytes, output->arena), bytes.length};
}

static bool
apply(Span text, Span patch, bool reverse, Span *result, const Arena *arena)
{
	Output output = {.arena = arena};
	PatchError error;
	bool fits = patch_apply(text, patch, reverse, &(Writer){append, &output}, &error, arena);

	/* A message must be valid in every encoding. */
	assert(fits == (error.message[0] == '\0'));
	for (const char *letter = error.message; *letter != '\0'; letter++)
		assert(isprint((uint8_t) *letter));
	*result = written(&output);
	assert(result->length <= text.length + patch.length);
	return fits;
}

static void
check_round_trip(Span old, Span new, int32_t context, const Arena *arena)
{
	Comparison by_line = {UNIT_LINE, .max_cells = 1e30};
	Edits edits = diff_on_cpu(&by_line, old, new, true, arena);
	Script script = script_of(&by_line, old, new, &edits, arena);
	Output patch = {.arena = arena};
	Span result;

	script_write_hunks(&script, context, &(Writer){append, &patch});
	assert(apply(old, written(&patch), false, &result, arena) && texts_are_equal(result, new));
	assert(apply(new, written(&patch), true, &result, arena) && texts_are_equal(result, old));
}

void
try_input(Span input, const Arena *arena)
{
	Span text = take_text(&input, arena);
	Span patch = take_text(&input, arena);
	Span other = take_text(&input, arena);
	Span result;

	apply(text, patch, true, &result, arena);
	if (apply(text, patch, false, &result, arena))
		check_round_trip(text, result, 0, arena);
	check_round_trip(text, other, take_byte(&input) % 4, arena);
}
