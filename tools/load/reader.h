/* A file's lines as UTF-8. They come in pieces, so that a line of any length needs no memory. */
#ifndef GPUGREP_LOAD_READER_H
#define GPUGREP_LOAD_READER_H

#include <unicode/ucnv.h>

#include "bytes.h"

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

typedef struct Reader
{
	/* Set by the caller. */
	const char *path;
	const char *encoding; /* unless the file has a byte-order mark */
	bool replaces_invalid;
	bool cr_ends_line; /* as well as LF and CRLF */

	int64_t line_no;
	int64_t replaced;
	bool is_in_line;
	bool had_ending; /* the last line that was read to its end */

	ByteSource source;
	Span bytes; /* not yet decoded */
	bool is_drained;
	UConverter *from;
	UConverter *to;
	UChar pivot[4096];
	UChar *pivot_source;
	UChar *pivot_target;

	char *next; /* in the text */
	char *end;
	char text[BLOCK_SIZE + 1]; /* with a NUL after it */
} Reader;

extern void reader_open(Reader *reader);
extern void reader_close(Reader *reader);

/* Moves to the start of the next line, if there is one. */
extern bool reader_next_line(Reader *reader);

/* The line's next byte, or 0 at its end. A byte that is to be replaced counts as one past ASCII. */
extern uint8_t reader_peek(Reader *reader);

/* The line's next bytes, up to any of `stops`. It is empty only there and at the line's end. */
extern Span reader_take(Reader *reader, const char *stops);

/* Takes the ASCII byte that reader_peek() has given. */
static inline uint8_t
reader_take_byte(Reader *reader)
{
	return (uint8_t) *reader->next++;
}

/* Skips any of these bytes. */
extern void reader_skip(Reader *reader, const char *bytes);

/* Skips a byte-order mark, as joining two files leaves one at the start of a line. */
extern void reader_skip_mark(Reader *reader);

/* Names the file and the line, and exits. */
extern void reader_fail(const Reader *reader, const char *format, ...)
	__attribute__((noreturn, format(printf, 2, 3)));

#endif
