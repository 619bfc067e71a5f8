/* A piece of text's trip to the GPU, as the sender sees it. */
#ifndef GPUGREP_GREP_GPU_REQUEST_H
#define GPUGREP_GREP_GPU_REQUEST_H

#include "device/input.h"
#include "grep/engine/search.h"

/* The input's column must be a piece that is not empty, and the matcher must have a machine. */
extern void grep_load(Matcher *matcher, JobInput *input, const Arena *scratch);

/* Searches the lines that the GPU left. Returns false if the output makes no sense. */
extern bool grep_unload(Matcher *matcher, Span piece, Span output, Hits *hits,
                        const Arena *scratch);

#endif
