#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/ucnv_cb.h>

#include "common/text.h"
#include "reader.h"

#define MAX_STOPS 8

void
reader_fail(const Reader *reader, const char *format, ...)
{
	char message[400];
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	errx(EXIT_FAILURE, "%s: line %" PRId64 ": %s", reader->path, reader->line_no, message);
}

/* Bytes that cannot be decoded become a NUL, which is dealt with once its line is known. */
static void
decode_as_nul(const void *context, UConverterToUnicodeArgs *arguments, const char *bytes,
              int32_t length, UConverterCallbackReason reason, UErrorCode *status)
{
	if (reason > UCNV_IRREGULAR)
		return;
	*status = U_ZERO_ERROR;
	ucnv_cbToUWriteUChars(arguments, (UChar[]){0}, 1, 0, status);
}

void
reader_open(Reader *reader)
{
	UErrorCode status = U_ZERO_ERROR;
	int32_t mark_length;

	bytes_open(&reader->source, reader->path);
	reader->bytes = bytes_next(&reader->source);

	const char *marked = ucnv_detectUnicodeSignature(
		(const char *) reader->bytes.data, (int32_t) reader->bytes.length, &mark_length, &status);

	/* ICU also knows UTF-7's mark, which is plain ASCII. */
	if (marked != NULL && strncmp(marked, "UTF-", 4) == 0 && strcmp(marked, "UTF-7") != 0)
	{
		reader->encoding = marked;
		reader->bytes =
			(Span){reader->bytes.data + mark_length, reader->bytes.length - mark_length};
	}
	reader->from = ucnv_open(reader->encoding, &status);
	reader->to = ucnv_open("UTF-8", &status);
	ucnv_setToUCallBack(reader->from, decode_as_nul, NULL, NULL, NULL, &status);
	if (U_FAILURE(status))
		errx(EXIT_FAILURE, "%s: cannot decode %s: %s", reader->path, reader->encoding,
		     u_errorName(status));

	/* ICU would assume big-endian. The other order then decodes as well, to one line of noise. */
	if (reader->bytes.length > 0 &&
	    (ucnv_getType(reader->from) == UCNV_UTF16 || ucnv_getType(reader->from) == UCNV_UTF32))
		errx(EXIT_FAILURE, "%s: no byte-order mark, so --encoding must end in LE or BE",
		     reader->path);
	reader->pivot_source = reader->pivot_target = reader->pivot;
	reader->next = reader->end = reader->text;
}

void
reader_close(Reader *reader)
{
	ucnv_close(reader->from);
	ucnv_close(reader->to);
	bytes_close(&reader->source);
}

/* Adds to the text that is left. */
static void
decode_more(Reader *reader)
{
	size_t left = reader->end - reader->next;
	UErrorCode status = U_ZERO_ERROR;

	reader->next = memmove(reader->text, reader->next, left);
	reader->end = reader->next + left;
	if (reader->bytes.length == 0)
		reader->bytes = bytes_next(&reader->source);

	const char *start = (const char *) reader->bytes.data;
	const char *next = start;
	bool is_last = reader->bytes.length == 0;

	/* A character that a fault has cut in two is not reported as a fault of its own. */
	ucnv_convertEx(reader->to, reader->from, &reader->end, reader->text + BLOCK_SIZE, &next,
	               start + reader->bytes.length, reader->pivot, &reader->pivot_source,
	               &reader->pivot_target, reader->pivot + sizeof(reader->pivot) / sizeof(UChar),
	               false, (UBool) (is_last && reader->source.fault == NULL), &status);
	if (U_FAILURE(status) && status != U_BUFFER_OVERFLOW_ERROR)
		reader_fail(reader, "cannot decode %s: %s", reader->encoding, u_errorName(status));
	reader->bytes = (Span){(const uint8_t *) next, reader->bytes.length - (next - start)};
	reader->is_drained = is_last && status != U_BUFFER_OVERFLOW_ERROR;
	*reader->end = '\0';
}

/* Returns whether any text is left. If so, a CRLF or a character at its start is there whole. */
static inline bool
has_text(Reader *reader)
{
	while (reader->end - reader->next < MAX_CHARACTER_BYTES && !reader->is_drained)
		decode_more(reader);
	if (reader->next == reader->end && reader->source.fault != NULL)
		reader_fail(reader, "%s", reader->source.fault);
	return reader->next < reader->end;
}

uint8_t
reader_peek(Reader *reader)
{
	if (!reader->is_in_line)
		return 0;
	if (!has_text(reader))
	{
		reader->is_in_line = reader->had_ending = false;
		return 0;
	}

	const char *next = reader->next;
	bool is_crlf = next[0] == '\r' && next[1] == '\n';

	if (*next == '\n' || is_crlf || (*next == '\r' && reader->cr_ends_line))
	{
		reader->next += 1 + is_crlf;
		reader->is_in_line = false;
		reader->had_ending = true;
		return 0;
	}
	if (*next == '\0' && !reader->replaces_invalid)
		reader_fail(reader,
		            "a NUL, or bytes that are not %s\n"
		            "If the file has another encoding, name it with --encoding. "
		            "If it is packed by anything but gzip, unpack it first. "
		            "If it is damaged, --replace-invalid loads such bytes as U+FFFD.",
		            reader->encoding);
	return *next == '\0' ? (uint8_t) *REPLACEMENT_CHARACTER : (uint8_t) *next;
}

Span
reader_take(Reader *reader, const char *stops)
{
	uint8_t first = reader_peek(reader);
	const char *start = reader->next;
	char all_stops[MAX_STOPS + sizeof("\r\n")] = "\r\n";

	if (strchr(stops, first) != NULL)
		return (Span){(const uint8_t *) start, 0};
	reader->next++;
	if (*start == '\0')
	{
		reader->replaced++;
		return (Span){(const uint8_t *) REPLACEMENT_CHARACTER, strlen(REPLACEMENT_CHARACTER)};
	}
	reader->next += strcspn(reader->next, strncat(all_stops, stops, MAX_STOPS));
	return (Span){(const uint8_t *) start, reader->next - start};
}

void
reader_skip(Reader *reader, const char *bytes)
{
	for (uint8_t byte; (byte = reader_peek(reader)) != 0 && strchr(bytes, byte) != NULL;)
		reader_take_byte(reader);
}

void
reader_skip_mark(Reader *reader)
{
	if (reader_peek(reader) != 0 &&
	    strncmp(reader->next, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		reader->next += strlen(BYTE_ORDER_MARK);
}

bool
reader_next_line(Reader *reader)
{
	while (reader_take(reader, "").length > 0)
		;
	reader->line_no++;
	reader->is_in_line = has_text(reader);
	reader->line_no -= !reader->is_in_line;
	return reader->is_in_line;
}
