/* Nothing here rolls back: the server does, when the program ends for any reason but a COMMIT. */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "copy.h"

/* The server holds a row of COPY, and then its tuple, in at most 1 GB. */
#define MAX_ROW_SIZE (((size_t) 1 << 30) - 1024)

/* The table as the search path finds it, or else the name to create it under. */
#define FIND_TABLE                                                                                 \
	"SELECT pg_catalog.to_regclass($1), pg_catalog.string_agg(pg_catalog.quote_ident(part), '.') " \
	"FROM pg_catalog.unnest(pg_catalog.parse_ident($1)) part"

#define UNIQUE_VIOLATION "23505"
#define DUPLICATE_TABLE "42P07"

#define SHORT_TEXT 16
#define CLEAR_LINE "\r\033[K"

/* Each byte that COPY's text format gives a meaning to, with its letter after a backslash. */
static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};

static void __attribute__((noreturn)) fail(const Copy *copy)
{
	const char *message = PQerrorMessage(copy->connection);

	errx(EXIT_FAILURE, "%s%s%.*s", copy->reader != NULL ? copy->reader->path : "",
	     copy->reader != NULL ? ": " : "", (int) strlen(message) - 1, message);
}

static PGresult *
expect(const Copy *copy, PGresult *result, ExecStatusType status)
{
	if (PQresultStatus(result) != status)
		fail(copy);
	return result;
}

static void
execute(const Copy *copy, const char *statement, ExecStatusType status)
{
	PQclear(expect(copy, PQexec(copy->connection, statement), status));
}

/* Another load may be creating the same table. This one then waits for it, and appends. */
static void
create_table(const Copy *copy, const char *statement)
{
	execute(copy, "SAVEPOINT creation", PGRES_COMMAND_OK);

	PGresult *result = PQexec(copy->connection, statement);
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	if (state != NULL &&
	    (strcmp(state, UNIQUE_VIOLATION) == 0 || strcmp(state, DUPLICATE_TABLE) == 0))
		execute(copy, "ROLLBACK TO creation", PGRES_COMMAND_OK);
	else
		expect(copy, result, PGRES_COMMAND_OK);
	PQclear(result);
	execute(copy, "RELEASE creation", PGRES_COMMAND_OK);
}

void
copy_begin(Copy *copy, PGconn *connection, const char *table, const char *columns,
           const char *definition)
{
	char *creation;

	*copy = (Copy){connection, .shows_progress = isatty(STDERR_FILENO)};
	execute(copy, "BEGIN", PGRES_COMMAND_OK);

	PGresult *found =
		expect(copy, PQexecParams(connection, FIND_TABLE, 1, NULL, &table, NULL, NULL, 0),
	           PGRES_TUPLES_OK);
	bool is_new = PQgetisnull(found, 0, 0);
	const char *name = PQgetvalue(found, 0, is_new ? 1 : 0);

	if (asprintf(&creation, "CREATE TABLE %s (%s)", name, definition) < 0 ||
	    asprintf(&copy->statement, "COPY %s (%s) FROM STDIN", name, columns) < 0)
		errx(EXIT_FAILURE, "out of memory");
	if (is_new)
		create_table(copy, creation);
	free(creation);
	PQclear(found);
}

/* The cursor goes back to the start of the line, where a message would overwrite this one. */
static void
show_progress(Copy *copy)
{
	const ByteSource *source = &copy->reader->source;

	if (!copy->shows_progress || time(NULL) == copy->shown_at)
		return;
	copy->shown_at = time(NULL);
	(void) fprintf(stderr, CLEAR_LINE "%.40s: %" PRId64 " rows", copy->reader->path, copy->rows);
	if (source->size > 0)
		(void) fprintf(stderr, ", %d%%", (int) (100 * source->position / source->size));
	(void) fputc('\r', stderr);
}

static void
flush(Copy *copy)
{
	if (PQputCopyData(copy->connection, copy->buffer, (int) copy->used) != 1)
		fail(copy);
	copy->used = 0;
	show_progress(copy);
}

static void
put(Copy *copy, const void *bytes, size_t size)
{
	if ((copy->row_size += size) > MAX_ROW_SIZE)
		reader_fail(copy->reader, "the row is longer than PostgreSQL's limit of 1 GB");
	if (copy->used + size > sizeof(copy->buffer))
		flush(copy);
	memcpy(copy->buffer + copy->used, bytes, size);
	copy->used += size;
}

/* Few lines have any, and memchr() shows that many times faster than a loop does. */
static bool
needs_escapes(Span text)
{
	for (const char *special = "\\\t\n\r"; *special != '\0'; special++)
		if (memchr(text.data, *special, text.length) != NULL)
			return true;
	return false;
}

void
copy_text(Copy *copy, Span text)
{
	const uint8_t *end = text.data + text.length;

	if (text.length > SHORT_TEXT && !needs_escapes(text))
	{
		put(copy, text.data, text.length);
		return;
	}
	for (const uint8_t *next = text.data; next < end; next++)
	{
		const uint8_t *start = next;

		while (next < end && escapes[*next] == 0)
			next++;
		put(copy, start, next - start);
		if (next < end)
			put(copy, (char[]){'\\', escapes[*next]}, 2);
	}
}

void
copy_begin_file(Copy *copy, const Reader *reader)
{
	int32_t room = (int32_t) (strlen(reader->path) * strlen(REPLACEMENT_CHARACTER) + 1);
	UErrorCode status = U_ZERO_ERROR;

	copy->reader = reader;
	copy->rows = 0;
	if ((copy->file = calloc(room, 1)) == NULL)
		errx(EXIT_FAILURE, "out of memory");
	ucnv_convert("UTF-8", "UTF-8", copy->file, room, reader->path, -1, &status);
	if (strcmp(copy->file, reader->path) != 0 && !reader->replaces_invalid)
		errx(EXIT_FAILURE, "%s: the name is not UTF-8; --replace-invalid stores it with U+FFFD",
		     reader->path);
	execute(copy, copy->statement, PGRES_COPY_IN);
}

void
copy_begin_row(Copy *copy)
{
	copy->row_size = 0;
	copy_text(copy, (Span){(const uint8_t *) copy->file, strlen(copy->file)});
	copy_next_column(copy);
}

void
copy_next_column(Copy *copy)
{
	put(copy, "\t", 1);
}

void
copy_end_row(Copy *copy)
{
	put(copy, "\n", 1);
	copy->rows++;
}

int64_t
copy_end_file(Copy *copy)
{
	flush(copy);
	if (PQputCopyEnd(copy->connection, NULL) != 1)
		fail(copy);

	PGresult *result = expect(copy, PQgetResult(copy->connection), PGRES_COMMAND_OK);
	int64_t rows = strtoll(PQcmdTuples(result), NULL, 10);

	if (copy->shows_progress)
		(void) fputs(CLEAR_LINE, stderr);
	PQclear(result);
	free(copy->file);
	copy->reader = NULL;
	return rows;
}

void
copy_commit(Copy *copy)
{
	sigset_t interrupts;

	/* From here on, an interrupt would leave the user thinking that nothing was loaded. */
	sigfillset(&interrupts);
	sigprocmask(SIG_BLOCK, &interrupts, NULL);
	execute(copy, "COMMIT", PGRES_COMMAND_OK);
	free(copy->statement);
}
