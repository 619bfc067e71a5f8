/* A file's bytes, unzipped if it is gzipped. */
#ifndef GPUGREP_LOAD_BYTES_H
#define GPUGREP_LOAD_BYTES_H

#include <sys/types.h>
#include <zlib.h>

#include "common/span.h"

#define BLOCK_SIZE ((size_t) 64 * 1024)

typedef struct ByteSource
{
	int descriptor;
	off_t size;        /* of the file, or 0 for a pipe */
	off_t position;    /* in the file */
	const char *fault; /* why the bytes ended early, or NULL */

	bool is_gzip;
	bool is_in_member;
	z_stream stream; /* its input is what has been read and not used, in a plain file too */
	uint8_t input[BLOCK_SIZE];
	uint8_t output[BLOCK_SIZE];
} ByteSource;

/* "-" is standard input. */
extern void bytes_open(ByteSource *source, const char *path);
extern void bytes_close(ByteSource *source);

/* Only the last block may be short. After it, or after a fault, the result is empty. */
extern Span bytes_next(ByteSource *source);

#endif
