/*
 * An alignment job. Its columns are the seqs and the queries as raw text, and either may be one row
 * that every pair shares. Its output is its sink's, or a Hit for each pair if it wants the ends.
 */
#ifndef GPUGREP_ALIGN_GPU_REQUEST_H
#define GPUGREP_ALIGN_GPU_REQUEST_H

#include "align/engine/symbols.h"

typedef struct AlignProgram
{
	double max_cells;    /* a pair that is_too_large() scores NUMBER_UNSURE, */
	uint32_t is_reached; /* unless the sender has checked it */
	uint32_t wants_ends;
	uint8_t character_lengths[128]; /* by first byte, from 128 on */
	Scoring scoring;
} AlignProgram;

/* The caller sets the limits. */
extern AlignProgram *align_program(const Encoder *encoder, bool wants_ends);

#endif
