/* A large text, read by whole lines. One that a table stores uncompressed is never read whole. */
#ifndef GPUGREP_GREP_SQL_DOCUMENT_H
#define GPUGREP_GREP_SQL_DOCUMENT_H

#include "common/span.h"

typedef struct Document
{
	Datum value;
	const uint8_t *bytes; /* NULL if they are fetched as needed, into the current memory context */
	size_t first;         /* after any byte-order mark */
	size_t length;
} Document;

extern Document document_open(Datum value);

/* From a line's start, as many whole lines as fit in the limit, or else one. */
extern Span document_lines_from(const Document *document, size_t offset, size_t limit);

/* The lines just before a line's start. */
extern Span document_lines_before(const Document *document, size_t offset, size_t count);

#endif
