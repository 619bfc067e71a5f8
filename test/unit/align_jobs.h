/* A search spelt out as text for the GPU, so that its pairs' own symbols judge the encoding too. */
#ifndef GPUGREP_ALIGN_JOBS_H
#define GPUGREP_ALIGN_JOBS_H

#include "align/gpu/request.h"
#include "align_samples.h"
#include "device/input.h"

typedef enum Spelling
{
	SPELL_PLAINLY,     /* an ASCII byte for each symbol */
	SPELL_SINGLE_BYTE, /* symbols above 4 are not ASCII; with a matrix, case and spaces vary */
	SPELL_MULTIBYTE    /* the same in two to four bytes, of which any could be a first */
} Spelling;

extern int multibyte_length(const uint8_t *character);

/* Under a matrix, only UNKNOWN_SYMBOL is not ASCII. A side that all pairs share gets one row. */
extern JobInput job_of(const Search *search, Spelling spelling, const Arena *arena);

static inline AlignProgram *
program_of(const JobInput *input)
{
	return (AlignProgram *) input->program.data;
}

/* From the output of a job that lists every row. NULL if it does not. */
extern const Hit *hits_of(const Search *search, Span output, const Arena *arena);

/* The first pair has those lengths, and the others at most. */
extern Search random_search(const Scoring *scoring, size_t count, size_t rows, size_t columns,
                            bool shares_query, const Arena *arena);

/* Each pair with its sides exchanged, under the same scoring. */
extern Search with_sides_swapped(Search search, const Arena *arena);

#endif
