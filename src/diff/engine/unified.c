/* The unified format, as GNU diff writes it and patch reads it. */
#include <stdio.h>

#include "diff/engine/script.h"

#define RANGE_SIZE 32

/* An empty range is named by the line before it. */
static void
write_range(const Writer *writer, const char *opening, int32_t start, int32_t count)
{
	char range[RANGE_SIZE];

	(void) snprintf(range, sizeof(range), count == 1 ? "%s%d" : "%s%d,%d", opening,
	                start + (count > 0), count);
	write_text(writer, range);
}

static void
write_lines(const Writer *writer, char sign, const Tokens *lines, int32_t start, int32_t end)
{
	for (int32_t i = start; i < end; i++)
	{
		Span line = token_at(lines, i);

		writer->write(writer->target, &sign, 1);
		write_span(writer, line);
		if (line.data[line.length - 1] != '\n')
			write_text(writer, "\n\\ No newline at end of file\n");
	}
}

static void
write_hunk(const Script *script, Change first, Change last, int32_t context, const Writer *writer)
{
	const Tokens *old = &script->tokens[OLD];
	int32_t before = lesser(context, first.start[OLD]);
	int32_t after = lesser(context, old->count - last.end[OLD]);
	int32_t written = first.start[OLD] - before;

	for (int side = OLD; side < SIDES; side++)
		write_range(writer, side == OLD ? "@@ -" : " +", first.start[side] - before,
		            before + last.end[side] - first.start[side] + after);
	write_text(writer, " @@\n");
	for (Change change = first;; script_next_change(script, &change))
	{
		write_lines(writer, ' ', old, written, change.start[OLD]);
		write_lines(writer, '-', old, change.start[OLD], change.end[OLD]);
		write_lines(writer, '+', &script->tokens[NEW], change.start[NEW], change.end[NEW]);
		written = change.end[OLD];
		if (change.start[OLD] == last.start[OLD])
			break;
	}
	write_lines(writer, ' ', old, written, written + after);
}

void
script_write_hunks(const Script *script, int32_t context, const Writer *writer)
{
	Change next = {0};

	for (bool more = script_next_change(script, &next); more;)
	{
		Change first = next;
		Change last;

		/* Changes whose contexts would touch share a hunk. */
		do
		{
			last = next;
			more = script_next_change(script, &next);
		} while (more && next.start[OLD] - last.end[OLD] <= 2 * (int64_t) context);
		write_hunk(script, first, last, context, writer);
	}
}
