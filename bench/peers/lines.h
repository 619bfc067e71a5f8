/* A file's lines, in memory. Each ends in a newline. */
#ifndef GPUGREP_PEERS_LINES_H
#define GPUGREP_PEERS_LINES_H

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

typedef struct Lines
{
	const char **starts; /* one more than there are lines */
	size_t count;
} Lines;

static inline Lines
read_lines(const char *path)
{
	int file = open(path, O_RDONLY);
	struct stat status;
	const char *text;
	const char *end;
	Lines lines = {0};

	if (file < 0 || fstat(file, &status) != 0)
		err(1, "%s", path);
	text = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
	if (text == MAP_FAILED)
		err(1, "%s", path);
	end = text + status.st_size;

	for (const char *at = text; (at = memchr(at, '\n', end - at)) != NULL; at++)
		lines.count++;
	lines.starts = calloc(lines.count + 1, sizeof(char *));
	if (lines.starts == NULL)
		err(1, "%s", path);
	lines.starts[0] = text;
	for (size_t i = 0; i < lines.count; i++)
		lines.starts[i + 1] =
			(const char *) memchr(lines.starts[i], '\n', end - lines.starts[i]) + 1;
	return lines;
}

#endif
