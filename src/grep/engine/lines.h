/* The lines of a text. Each ends at LF or CRLF, which is not part of it, or with the text. */
#ifndef GPUGREP_GREP_LINES_H
#define GPUGREP_GREP_LINES_H

#include "common/span.h"

/* Takes up to `most` lines off the front of a text, and returns their number. */
extern size_t lines_take(Span *text, Span *lines, size_t most);

/* The same for one line. The text must not be empty. */
extern Span line_take(Span *text);

/* The same without looking at them. */
extern size_t lines_skip(Span *text, size_t most);

/* How many bytes the last `count` lines of a text take, which must be empty or end in LF. */
extern size_t lines_last_bytes(Span text, size_t count);

#endif
