#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <string.h>

#include "formats.h"

#define BLANKS " \t\v\f\r"

/* Copies the line up to any of `stops`. */
static void
copy_until(Reader *reader, Copy *copy, const char *stops)
{
	for (Span piece; (piece = reader_take(reader, stops)).length > 0;)
		copy_text(copy, piece);
}

static void
load_lines(Reader *reader, Copy *copy)
{
	bool has_cr = false;

	while (reader_next_line(reader))
	{
		uint8_t digits[20];
		size_t count = 0;

		/* printf() would take as long as all the rest. */
		for (int64_t number = reader->line_no; number > 0; number /= 10)
			digits[sizeof(digits) - ++count] = '0' + number % 10;
		copy_begin_row(copy);
		copy_text(copy, (Span){digits + sizeof(digits) - count, count});
		copy_next_column(copy);
		copy_until(reader, copy, "\r");
		has_cr |= reader->is_in_line;
		copy_until(reader, copy, "");
		copy_end_row(copy);
	}
	if (has_cr && reader->line_no == 1 && !reader->had_ending)
		warnx("%s is loaded as one line: a CR without an LF does not end a line", reader->path);
}

/* The first byte of the next line that is not blank, or 0 at the end of the file. */
static uint8_t
next_line_start(Reader *reader)
{
	while (reader_next_line(reader))
	{
		reader_skip_mark(reader);
		reader_skip(reader, BLANKS);
		if (reader_peek(reader) != 0)
			return reader_peek(reader);
	}
	return 0;
}

/* Blanks wait until a word follows them, so that those at the end are dropped, up to 256. */
static void
copy_description(Reader *reader, Copy *copy)
{
	uint8_t blanks[256];

	for (size_t count = 0; reader_peek(reader) != 0;)
	{
		if (strchr(BLANKS, reader_peek(reader)) == NULL || count == sizeof(blanks))
		{
			copy_text(copy, (Span){blanks, count});
			copy_until(reader, copy, BLANKS);
			count = 0;
		}
		else
			blanks[count++] = reader_take_byte(reader);
	}
}

/* Starts a row with the id and the description on the line in hand. */
static void
copy_header(Reader *reader, Copy *copy)
{
	copy_begin_row(copy);
	reader_take_byte(reader);
	reader_skip(reader, BLANKS);
	copy_until(reader, copy, BLANKS);
	copy_next_column(copy);
	reader_skip(reader, BLANKS);
	copy_description(reader, copy);
	copy_next_column(copy);
	if (!reader->had_ending)
		reader_fail(reader, "the file is cut short in a header");
}

/* These would make a score quietly wrong, or show that two records have run together. */
static const char *
sequence_fault(uint8_t byte)
{
	if (isdigit(byte))
		return "a digit in a sequence";
	if (byte == '>' || byte == '@' || byte == '+')
		return "a sequence runs into a header, or the file has the other format";
	return isgraph(byte) ? NULL : "a sequence has a character that is not printable ASCII";
}

static const char *
quality_fault(uint8_t byte)
{
	return isgraph(byte) ? NULL : "a quality has a character that is not printable ASCII";
}

/* Copies the rest of the line without its blanks, and returns how many characters that is. */
static int64_t
copy_letters(Reader *reader, Copy *copy, const char *(*fault_of)(uint8_t byte))
{
	int64_t count = 0;

	for (; reader_peek(reader) != 0; reader_skip(reader, BLANKS))
	{
		int64_t replaced = reader->replaced;
		Span piece = reader_take(reader, BLANKS);
		bool is_replaced = reader->replaced > replaced;

		for (size_t i = 0; i < piece.length && !is_replaced; i++)
			if (!isalpha(piece.data[i]) && fault_of(piece.data[i]) != NULL)
				reader_fail(reader, "%s", fault_of(piece.data[i]));
		copy_text(copy, piece);
		count += is_replaced ? 1 : (int64_t) piece.length;
	}
	return count;
}

static void
load_fasta(Reader *reader, Copy *copy)
{
	bool has_row = false;

	reader->cr_ends_line = true;
	for (uint8_t first; (first = next_line_start(reader)) != 0;)
	{
		if (first == ';')
			continue;
		if (first == '>')
		{
			if (has_row)
				copy_end_row(copy);
			copy_header(reader, copy);
			has_row = true;
		}
		else if (has_row)
			copy_letters(reader, copy, sequence_fault);
		else
			reader_fail(reader, "text before the first header, which in FASTA starts with \">\"");
	}
	if (has_row)
		copy_end_row(copy);
}

/*
 * A quality's line may start with @ or +, so only its length tells where it ends. One that is short
 * by just the next record's size would swallow that. It then has a + line, and unlike wrapped text,
 * a line that is longer than the one before.
 */
static void
copy_quality(Reader *reader, Copy *copy, int64_t expected)
{
	int64_t first_line = reader->line_no + 1;
	int64_t length = 0;
	int64_t last_width = expected;
	bool has_plus_line = false;
	bool is_ragged = false;

	for (uint8_t first; length < expected && (first = next_line_start(reader)) != 0;)
	{
		int64_t width = copy_letters(reader, copy, quality_fault);

		has_plus_line |= first == '+' && length > 0;
		is_ragged |= width > last_width;
		last_width = width;
		length += width;
	}
	if (length == expected && !(has_plus_line && is_ragged))
		return;
	reader->line_no = first_line;
	reader_fail(reader, "%s the sequence's %" PRId64 " letters",
	            length < expected ? "the file is cut short in a quality that is shorter than"
	                              : "the length of the quality that starts here is not that of",
	            expected);
}

static void
load_fastq(Reader *reader, Copy *copy)
{
	reader->cr_ends_line = true;
	for (uint8_t first; (first = next_line_start(reader)) != 0;)
	{
		int64_t length = 0;

		if (first != '@')
			reader_fail(reader, "%s, which in FASTQ starts with \"@\"",
			            copy->rows == 0
			                ? "text before the first header"
			                : "a quality of the wrong length, or text in place of a header");
		copy_header(reader, copy);
		while ((first = next_line_start(reader)) != '+')
		{
			if (first == 0)
				reader_fail(reader, "the file is cut short before a quality");
			length += copy_letters(reader, copy, sequence_fault);
		}
		copy_next_column(copy);
		copy_quality(reader, copy, length);
		copy_end_row(copy);
	}
}

const Format formats[] = {
	{"lines", "file, line_no, line", "file text, line_no bigint, line text", load_lines},
	{"fasta", "file, id, description, seq", "file text, id text, description text, seq text",
     load_fasta},
	{"fastq", "file, id, description, seq, quality",
     "file text, id text, description text, seq text, quality text", load_fastq},
	{NULL},
};
