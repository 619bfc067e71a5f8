/* The server's side of a load: one transaction, with a COPY for each file. */
#ifndef GPUGREP_LOAD_COPY_H
#define GPUGREP_LOAD_COPY_H

#include <libpq-fe.h>

#include "reader.h"

typedef struct Copy
{
	PGconn *connection;
	char *statement;

	const Reader *reader; /* of the file in hand */
	char *file;           /* its name, as the first column holds it */
	int64_t rows;
	size_t row_size;
	bool shows_progress;
	time_t shown_at;

	size_t used;
	char buffer[BLOCK_SIZE];
} Copy;

/* Creates the table with `definition` if it does not exist. Any error here or later exits. */
extern void copy_begin(Copy *copy, PGconn *connection, const char *table, const char *columns,
                       const char *definition);

extern void copy_begin_file(Copy *copy, const Reader *reader);

/* Writes the file's name, and starts the second column. */
extern void copy_begin_row(Copy *copy);
extern void copy_text(Copy *copy, Span text);
extern void copy_next_column(Copy *copy);
extern void copy_end_row(Copy *copy);

/* Returns the rows that the server has stored. */
extern int64_t copy_end_file(Copy *copy);

extern void copy_commit(Copy *copy);

#endif
