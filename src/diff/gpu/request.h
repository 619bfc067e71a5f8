/*
 * What a backend asks of the device process for diffs. The two columns are raw text, and a column
 * of one row serves every pair. The output is a DiffReply for each pair, and then, if scripts are
 * wanted, a bit for each token that lies between its texts' common ends: whether it is changed.
 */
#ifndef GPUGREP_DIFF_GPU_REQUEST_H
#define GPUGREP_DIFF_GPU_REQUEST_H

#include "device/input.h"
#include "diff/engine/edits.h"
#include "diff/gpu/launch.h"

/* Of all the pairs' texts, a constant counted for each. A token's place must fit in an int32_t. */
#define MAX_DIFF_BYTES ((size_t) INT32_MAX)

typedef struct DiffRequest
{
	DiffOptions options;
	uint32_t with_scripts;
	Encoding encoding;
} DiffRequest;

typedef struct DiffReply
{
	Box middle; /* in the bits. Its distance may be TOO_FAR, or NOT_KNOWN to leave it to the CPU */
	uint32_t skipped_bytes;
} DiffReply;

static inline size_t
diff_output_size(size_t pairs, bool with_scripts, size_t tokens)
{
	return pairs * sizeof(DiffReply) + (with_scripts ? token_words(tokens) * sizeof(uint32_t) : 0);
}

extern Encoding encoding_of(const Comparison *comparison);

/* Sets the program and the room for output. Returns false if the pairs are too much for a job. */
extern bool diffs_load(const Pairs *pairs, bool with_scripts, JobInput *input, const Arena *arena);

/* Returns false if the output makes no sense. */
extern bool diffs_unload(const Pairs *pairs, bool with_scripts, Span output, Edits *edits,
                         const Arena *arena);

#endif
