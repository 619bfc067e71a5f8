/* An extractor's trip to the GPU, as the sender sees it. */
#ifndef GPUGREP_EXTRACT_GPU_REQUEST_H
#define GPUGREP_EXTRACT_GPU_REQUEST_H

#include "extract/engine/search.h"
#include "extract/gpu/launch.h"

static inline bool
extractor_suits_gpu(const Extractor *extractor)
{
	return extractor->cut_count <= MAX_GPU_CUTS;
}

extern Span extract_program(const Extractor *extractor, Wanted wanted, bool reads_any_byte,
                            const Arena *arena);

/*
 * Takes the offsets from an output whose answers are in order, for rows that start with none. The
 * rows that the GPU has skipped, is unsure of or had no room for are left NOT_FOUND_YET.
 */
extern void extract_unload(const SinkOutput *output, size_t rows, Found *found, const Arena *arena);

#endif
