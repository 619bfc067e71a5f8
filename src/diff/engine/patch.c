/*
 * A patch is a preamble, a header and hunks:
 *
 *     diff --git a/motd b/motd     anything, such as a commit's message
 *     --- a/motd
 *     +++ b/motd
 *     @@ -2,2 +2 @@                two old lines from the second on become one
 *      kept
 *     -removed
 *     \ No newline at end of file
 *
 * patch(1) looks around for a place where a hunk fits, and skips what it cannot read. Here a hunk
 * fits where it says or nowhere, and a line that belongs to no hunk is an error, so that a damaged
 * patch does not quietly give another text. Text and patch are each read once, a line at a time.
 */
#include <stdarg.h>
#include <stdio.h>

#include "diff/engine/patch.h"

/* A git patch that adds or deletes an empty file has only this name for it, in SHA-1 or SHA-256. */
#define EMPTY_BLOB_SHA1 "e69de29"
#define EMPTY_BLOB_SHA256 "473a0f4"

typedef struct Lines
{
	Span rest;
	int64_t taken;
} Lines;

typedef struct Patcher
{
	Lines patch;
	Span line; /* the patch's line in hand, with its ending; empty past the last */
	Lines text;
	int from; /* which of the patch's sides the text is */
	int64_t hunks;

	bool is_mail;          /* so a signature may follow */
	bool is_absent[SIDES]; /* the header says that there is no such file */
	bool has_added_crs;    /* the patch was saved with CRLF, and so is not as diff wrote it */
	bool keeps_crlf;       /* such a patch's CRLF is the text's own */

	bool has_written;
	bool has_ended; /* what was written last has no newline */
	const Writer *writer;
	PatchError *error;
	const Arena *arena;
} Patcher;

static bool
starts_with(Span line, const char *prefix)
{
	return line.length >= strlen(prefix) && memcmp(line.data, prefix, strlen(prefix)) == 0;
}

static bool
ends_with(Span line, const char *suffix)
{
	size_t length = strlen(suffix);

	return line.length >= length && memcmp(line.data + line.length - length, suffix, length) == 0;
}

static bool
holds(Span line, const char *part)
{
	return memmem(line.data, line.length, part, strlen(part)) != NULL;
}

static bool
skip(Span *line, const char *prefix)
{
	if (!starts_with(*line, prefix))
		return false;
	*line = (Span){line->data + strlen(prefix), line->length - strlen(prefix)};
	return true;
}

static Span
trimmed(Span line)
{
	while (line.length > 0 && is_space(line.data[line.length - 1]))
		line.length--;
	return line;
}

static Span
take_line(Lines *lines, const Arena *arena)
{
	Span rest = lines->rest;
	const uint8_t *newline = memchr(rest.data, '\n', rest.length);
	size_t length = newline != NULL ? (size_t) (newline - rest.data) + 1 : rest.length;

	check_cancel_at(lines->taken++, arena);
	lines->rest = (Span){rest.data + length, rest.length - length};
	return (Span){rest.data, length};
}

static void
advance(Patcher *patcher)
{
	patcher->line = take_line(&patcher->patch, patcher->arena);
}

static bool __attribute__((format(printf, 2, 3)))
malformed(Patcher *patcher, const char *format, ...)
{
	char *message = patcher->error->message;
	int length = sprintf(message, "line %lld of the patch ", (long long) patcher->patch.taken);
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(message + length, PATCH_MESSAGE_SIZE - length, format, arguments);
	va_end(arguments);
	return false;
}

static bool
second_file(Patcher *patcher)
{
	patcher->error->hint = "A patch must be for one file.";
	return malformed(patcher, "starts a second file");
}

static bool
mismatch(Patcher *patcher, const char *reason)
{
	(void) snprintf(patcher->error->message, PATCH_MESSAGE_SIZE,
	                "hunk %lld does not match line %lld of the text: %s",
	                (long long) patcher->hunks, (long long) larger(patcher->text.taken, 1), reason);
	return false;
}

static bool
is_header(const Patcher *patcher)
{
	return starts_with(patcher->line, "--- ") && starts_with(patcher->patch.rest, "+++ ");
}

/*
 * Saving with CRLF may give every LF a CR, so that a CRLF has two, and can then be undone. Or it
 * makes all endings alike, and they are taken to be the text's, which must then be of one kind.
 */
static bool
note_line_ending(Patcher *patcher)
{
	bool has_lf = false;

	patcher->has_added_crs = ends_with(patcher->line, "\r\n");
	if (!patcher->has_added_crs || holds(patcher->patch.rest, "\r\r\n"))
		return true;
	for (Lines text = patcher->text; text.rest.length > 0;)
	{
		Span line = take_line(&text, patcher->arena);

		if (ends_with(line, "\r\n"))
			patcher->keeps_crlf = true;
		else if (ends_with(line, "\n"))
			has_lf = true;
	}
	if (has_lf && patcher->keeps_crlf)
		return malformed(patcher, "has been given a CRLF, and the text has both LF and CRLF");
	return true;
}

/* Leaves the first hunk's line in hand, or none if the patch rightly has no hunk. */
static bool
read_preamble(Patcher *patcher)
{
	bool is_blank = true;
	bool is_git = false;
	bool is_whole = false; /* as git's patch for a renamed or an empty file is, with no hunk */

	patcher->is_mail = starts_with(patcher->line, "From ");
	for (; patcher->line.length > 0 && !is_header(patcher); advance(patcher))
	{
		Span line = trimmed(patcher->line);

		if (starts_with(line, "@@ -"))
			return is_blank ? note_line_ending(patcher)
			                : malformed(patcher, "starts a hunk with no --- and +++ before it");
		if (starts_with(line, "GIT binary patch") ||
		    (starts_with(line, "Binary files ") && ends_with(line, " differ")))
			return malformed(patcher, "is about a binary file");
		if (starts_with(line, "diff --git ") && is_git)
			return second_file(patcher);
		is_blank &= line.length == 0;
		is_git |= starts_with(line, "diff --git ");
		if (!is_git)
			continue;
		patcher->is_absent[OLD] |= starts_with(line, "new file mode ");
		patcher->is_absent[NEW] |= starts_with(line, "deleted file mode ");
		if (starts_with(line, "similarity index "))
			is_whole = ends_with(line, " 100%");
		else if (starts_with(line, "index "))
			is_whole = holds(line, "0000000") &&
			           (holds(line, EMPTY_BLOB_SHA1) || holds(line, EMPTY_BLOB_SHA256));
		else if (starts_with(line, "new mode "))
			is_whole = true;
	}
	if (patcher->line.length == 0 && (is_blank || is_whole))
		return true;
	if (patcher->line.length == 0)
	{
		patcher->error->hint = "A patch must be in the unified format, with LF or CRLF line ends.";
		return malformed(patcher, "is missing: no unified diff has begun");
	}
	if (!note_line_ending(patcher))
		return false;
	for (int side = OLD; side < SIDES; side++, advance(patcher))
	{
		Span label = {patcher->line.data + strlen("--- "), patcher->line.length - strlen("--- ")};

		patcher->is_absent[side] |=
			skip(&label, "/dev/null") && (trimmed(label).length == 0 || starts_with(label, "\t"));
	}
	return patcher->line.length > 0 ||
	       malformed(patcher, "is missing: it is cut short before hunk 1");
}

static bool
read_number(Span *line, int64_t *number)
{
	size_t digits = 0;

	for (*number = 0; digits < line->length && line->data[digits] - (unsigned) '0' < 10; digits++)
		if ((*number = *number * 10 + line->data[digits] - '0') > INT32_MAX)
			return false;
	*line = (Span){line->data + digits, line->length - digits};
	return digits > 0;
}

/* Gives each side's lines before the hunk and in it. An empty range names the line before it. */
static bool
read_ranges(Span line, int64_t before[SIDES], int64_t count[SIDES])
{
	for (int side = OLD; side < SIDES; side++)
	{
		count[side] = 1;
		if (!skip(&line, side == OLD ? "@@ -" : " +") || !read_number(&line, &before[side]) ||
		    (skip(&line, ",") && !read_number(&line, &count[side])))
			return false;
		before[side] -= count[side] > 0;
	}
	return skip(&line, " @@") && before[OLD] >= 0 && before[NEW] >= 0 &&
	       count[OLD] + count[NEW] > 0;
}

static bool
put(Patcher *patcher, Span bytes, bool with_newline)
{
	if (bytes.length == 0 && !with_newline)
		return true;
	if (patcher->has_ended)
		return mismatch(patcher, "more would follow a line that has no newline");
	write_span(patcher->writer, bytes);
	if (with_newline)
		write_text(patcher->writer, "\n");
	patcher->has_written = true;
	patcher->has_ended = !with_newline && !ends_with(bytes, "\n");
	return true;
}

static bool
copy_lines(Patcher *patcher, int64_t last)
{
	const uint8_t *start = patcher->text.rest.data;

	if (last < patcher->text.taken)
		return malformed(patcher, "starts hunk %lld before the end of the previous one",
		                 (long long) patcher->hunks);
	while (patcher->text.taken < last)
		if (take_line(&patcher->text, patcher->arena).length == 0)
			return mismatch(patcher, "the text has no such line");
	return put(patcher, (Span){start, patcher->text.rest.data - start}, false);
}

static bool
match_line(Patcher *patcher, Span expected, bool has_newline)
{
	Span line = take_line(&patcher->text, patcher->arena);

	if (line.length == 0)
		return mismatch(patcher, "the text has no such line");
	if (ends_with(line, "\n") == has_newline &&
	    texts_are_equal(expected, (Span){line.data, line.length - has_newline}))
		return true;
	if (texts_are_equal(trimmed(expected), trimmed(line)))
		return mismatch(patcher, "they differ in their line ending, or the white space before it");
	if (skip(&line, BYTE_ORDER_MARK) != skip(&expected, BYTE_ORDER_MARK))
		return mismatch(patcher, "only one of them has a byte-order mark");
	return mismatch(patcher, "the patch has another line there");
}

/* Applies the line in hand, and takes it off the hunk's counts. */
static bool
apply_line(Patcher *patcher, int64_t count[SIDES])
{
	Span line = patcher->line;
	bool has_newline = !starts_with(patcher->patch.rest, "\\");
	bool is_cut = !ends_with(line, "\n");

	line.length -= !is_cut;
	if (patcher->has_added_crs && ends_with(line, "\r") && !(patcher->keeps_crlf && has_newline))
		line.length--;

	/* Editors and mail drop the space that is all of a kept empty line. */
	bool is_kept = skip(&line, " ") || line.length == 0 || (line.length == 1 && *line.data == '\r');
	bool is_on[SIDES];

	is_on[OLD] = is_kept || skip(&line, "-");
	is_on[NEW] = is_kept || (!is_on[OLD] && skip(&line, "+"));
	if (patcher->line.length == 0 || !(is_on[OLD] || is_on[NEW]))
		return malformed(patcher, "is %s: hunk %lld is cut short",
		                 patcher->line.length == 0 ? "missing" : "not a line of a hunk",
		                 (long long) patcher->hunks);
	for (int side = OLD; side < SIDES; side++)
		if ((count[side] -= is_on[side]) < 0)
			return malformed(patcher, "is more than hunk %lld says that it has",
			                 (long long) patcher->hunks);

	/* The text can show that a last line lacks only its newline, but not one that is added. */
	if (is_cut && !is_on[patcher->from])
	{
		patcher->error->hint = "If the line is whole, add a newline to the patch.";
		return malformed(patcher, "has no newline: hunk %lld may be cut short",
		                 (long long) patcher->hunks);
	}
	if ((is_on[patcher->from] && !match_line(patcher, line, has_newline)) ||
	    (is_on[!patcher->from] && !put(patcher, line, has_newline)))
		return false;
	if (!has_newline)
		advance(patcher);
	return true;
}

static bool
apply_hunk(Patcher *patcher)
{
	int64_t before[SIDES];
	int64_t count[SIDES];

	patcher->hunks++;
	if (!read_ranges(patcher->line, before, count))
		return malformed(patcher, "should start hunk %lld, as \"@@ -1,2 +1,3 @@\" does",
		                 (long long) patcher->hunks);
	if (!copy_lines(patcher, before[patcher->from]))
		return false;
	for (advance(patcher); count[OLD] + count[NEW] > 0; advance(patcher))
		if (!apply_line(patcher, count))
			return false;
	return true;
}

/* Only blank lines and a mail's base and signature may follow the last hunk. */
static bool
read_trailer(Patcher *patcher)
{
	bool is_signed = false;

	for (; patcher->line.length > 0; advance(patcher))
	{
		Span line = trimmed(patcher->line);

		if (is_header(patcher) || starts_with(line, "diff ") || starts_with(line, "Index: "))
			return second_file(patcher);
		is_signed |= patcher->is_mail && ((line.length == 2 && starts_with(line, "--")) ||
		                                  starts_with(line, "base-commit: "));
		if (line.length > 0 && (!is_signed || starts_with(line, "@@")))
			return malformed(patcher, "is past the end of hunk %lld, and starts no other",
			                 (long long) patcher->hunks);
	}
	return true;
}

bool
patch_apply(Span text, Span patch, bool reverse, const Writer *writer, PatchError *error,
            const Arena *arena)
{
	Patcher patcher = {.patch = {patch},
	                   .text = {text},
	                   .from = reverse ? NEW : OLD,
	                   .writer = writer,
	                   .error = error,
	                   .arena = arena};

	*error = (PatchError){0};
	skip(&patcher.patch.rest, BYTE_ORDER_MARK);
	advance(&patcher);
	if (!read_preamble(&patcher))
		return false;
	while (patcher.line.length > 0 && (patcher.hunks == 0 || starts_with(patcher.line, "@@")))
		if (!apply_hunk(&patcher))
			return false;
	if (!read_trailer(&patcher) || !put(&patcher, patcher.text.rest, false))
		return false;
	patcher.hunks = (int64_t) larger(patcher.hunks, 1);
	if (patcher.is_absent[patcher.from] && text.length > 0)
		return mismatch(&patcher, "the patch creates a file, and the text is not empty");
	if (patcher.is_absent[!patcher.from] && patcher.has_written)
		return mismatch(&patcher, "the patch deletes a file, and the text has more lines");
	return true;
}
