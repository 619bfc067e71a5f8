/* gpugrep-load: appends logs, FASTA or FASTQ to a table, whole or not at all. */
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "formats.h"

#define EXIT_USAGE 2

static const char usage[] =
	"Usage: gpugrep-load [OPTION]... lines|fasta|fastq TABLE FILE...\n"
	"\n"
	"Appends plain or gzipped files to TABLE, which it creates if need be, in one transaction.\n"
	"The FILE - is standard input.\n"
	"\n"
	"  --encoding NAME    the encoding of files that have no byte-order mark (default UTF-8)\n"
	"  --replace-invalid  load NULs and bytes that cannot be decoded as U+FFFD\n"
	"  -d, --dbname NAME  -h, --host HOST  -p, --port PORT  -U, --username NAME\n"
	"                     where to connect, as for psql, whose PG* variables also apply\n";

/* libpq's keywords. A connection string in dbname overrides those before it. */
enum
{
	HOST,
	PORT,
	USER,
	PASSWORD,
	DBNAME,
	APPLICATION,
	CLIENT_ENCODING,
	KEYWORDS
};

typedef struct Options
{
	const char *encoding;
	bool replaces_invalid;
	const char *connection[KEYWORDS + 1];
} Options;

typedef struct Loaded
{
	int64_t rows;
	int64_t replaced;
} Loaded;

static void __attribute__((noreturn)) refuse_usage(void)
{
	(void) fputs(usage, stderr);
	exit(EXIT_USAGE);
}

static Options
read_options(int argc, char **argv)
{
	static const struct option names[] = {
		{"encoding", required_argument, NULL, 'E'}, {"replace-invalid", no_argument, NULL, 'R'},
		{"dbname", required_argument, NULL, 'd'},   {"host", required_argument, NULL, 'h'},
		{"port", required_argument, NULL, 'p'},     {"username", required_argument, NULL, 'U'},
		{"help", no_argument, NULL, 'H'},           {NULL}};
	Options options = {
		"UTF-8", false, {[APPLICATION] = "gpugrep-load", [CLIENT_ENCODING] = "UTF8"}};
	UErrorCode status = U_ZERO_ERROR;

	for (int option; (option = getopt_long(argc, argv, "d:h:p:U:", names, NULL)) != -1;)
		switch (option)
		{
			case 'E':
				options.encoding = optarg;
				break;
			case 'R':
				options.replaces_invalid = true;
				break;
			case 'd':
				options.connection[DBNAME] = optarg;
				break;
			case 'h':
				options.connection[HOST] = optarg;
				break;
			case 'p':
				options.connection[PORT] = optarg;
				break;
			case 'U':
				options.connection[USER] = optarg;
				break;
			case 'H':
				exit(fputs(usage, stdout) < 0);
			default:
				refuse_usage();
		}
	ucnv_close(ucnv_open(options.encoding, &status));
	if (U_FAILURE(status))
		errx(EXIT_USAGE,
		     "unknown encoding \"%s\"; names are those of ICU, such as latin1, cp1252, "
		     "UTF-16LE and EUC-JP",
		     options.encoding);
	return options;
}

static PGconn *
connect_to(const char *values[])
{
	static const char *const keywords[KEYWORDS + 1] = {
		"host",           "port", "user", "password", "dbname", "fallback_application_name",
		"client_encoding"};
	PGconn *connection = PQconnectdbParams(keywords, values, true);

	/* With no terminal, getpass() would take a line of the data. */
	if (PQstatus(connection) != CONNECTION_OK && PQconnectionNeedsPassword(connection) &&
	    isatty(STDERR_FILENO))
	{
		PQfinish(connection);
		values[PASSWORD] = getpass("Password: ");
		connection = PQconnectdbParams(keywords, values, true);
	}
	if (PQstatus(connection) != CONNECTION_OK)
		errx(EXIT_FAILURE, "%s", PQerrorMessage(connection));
	return connection;
}

static Loaded
load_file(const char *path, const Format *format, const Options *options, Copy *copy)
{
	static Reader reader;

	reader = (Reader){path, options->encoding, options->replaces_invalid};
	reader_open(&reader);
	copy_begin_file(copy, &reader);
	format->load(&reader, copy);

	Loaded loaded = {copy_end_file(copy), reader.replaced};

	reader_close(&reader);
	return loaded;
}

int
main(int argc, char **argv)
{
	static Copy copy;
	Options options = read_options(argc, argv);
	const Format *format = formats;
	char **paths = argv + optind + 2;
	int count = argc - optind - 2;

	while (count > 0 && format->name != NULL && strcasecmp(format->name, argv[optind]) != 0)
		format++;
	if (count <= 0 || format->name == NULL)
		refuse_usage();
	for (int i = 0; i < count; i++)
		if (strcmp(paths[i], "-") != 0 && access(paths[i], R_OK) != 0)
			err(EXIT_FAILURE, "%s", paths[i]);

	PGconn *connection = connect_to(options.connection);
	Loaded *loaded = calloc(count, sizeof(Loaded));

	if (loaded == NULL)
		errx(EXIT_FAILURE, "out of memory");
	copy_begin(&copy, connection, argv[optind + 1], format->columns, format->definition);
	for (int i = 0; i < count; i++)
		loaded[i] = load_file(paths[i], format, &options, &copy);
	copy_commit(&copy);
	PQfinish(connection);
	for (int i = 0; i < count; i++)
	{
		printf("%s: %" PRId64 " row%s", paths[i], loaded[i].rows, loaded[i].rows == 1 ? "" : "s");
		if (loaded[i].replaced > 0)
			printf(", %" PRId64 " replaced with U+FFFD", loaded[i].replaced);
		printf("\n");
	}
	free(loaded);
	return EXIT_SUCCESS;
}
