/* This calls inflate() and not gzread(), which silently drops whatever follows the last member. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bytes.h"

#define GZIP_MAGIC "\x1F\x8B"
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

/* Returns whether there is any input. */
static bool
fill(ByteSource *source)
{
	z_stream *stream = &source->stream;

	if (stream->avail_in > 0)
		return true;
	stream->next_in = source->input;
	while (stream->avail_in < BLOCK_SIZE && source->descriptor >= 0)
	{
		ssize_t count = read(source->descriptor, source->input + stream->avail_in,
		                     BLOCK_SIZE - stream->avail_in);

		if (count < 0)
			source->fault = strerror(errno);
		if (count <= 0)
		{
			close(source->descriptor);
			source->descriptor = -1;
		}
		else
			stream->avail_in += count;
	}
	source->position += stream->avail_in;
	return stream->avail_in > 0;
}

void
bytes_open(ByteSource *source, const char *path)
{
	int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
	struct stat status;

	if (descriptor < 0 || fstat(descriptor, &status) != 0)
		err(EXIT_FAILURE, "%s", path);
	*source = (ByteSource){descriptor, S_ISREG(status.st_mode) ? status.st_size : 0};
	source->is_gzip = fill(source) && memcmp(source->input, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0;
	if (inflateInit2(&source->stream, GZIP_WINDOW_BITS) != Z_OK)
		errx(EXIT_FAILURE, "out of memory");
}

void
bytes_close(ByteSource *source)
{
	inflateEnd(&source->stream);
}

static void
inflate_some(ByteSource *source)
{
	z_stream *stream = &source->stream;

	/* Tapes and some archivers pad a file with zeroes. */
	if (!source->is_in_member && *stream->next_in == 0)
	{
		stream->next_in++;
		stream->avail_in--;
		return;
	}

	int status = inflate(stream, Z_NO_FLUSH);

	source->is_in_member = status != Z_STREAM_END;
	if (status == Z_STREAM_END)
		inflateReset(stream);
	else if (status == Z_BUF_ERROR)
		source->fault = "the gzip data is cut short";
	else if (status != Z_OK)
		source->fault = "the gzip data is damaged, or has something else after it";
}

Span
bytes_next(ByteSource *source)
{
	z_stream *stream = &source->stream;

	if (!source->is_gzip)
	{
		Span block = {source->input, fill(source) ? stream->avail_in : 0};

		stream->avail_in = 0;
		return block;
	}
	stream->next_out = source->output;
	stream->avail_out = BLOCK_SIZE;
	while (stream->avail_out > 0 && (fill(source) || source->is_in_member) && source->fault == NULL)
		inflate_some(source);
	return (Span){source->output, BLOCK_SIZE - stream->avail_out};
}
