/* Tables of misspelt texts, and a plain search to check the engines and the kernel against. */
#ifndef GPUGREP_TEST_SIMILARITY_SAMPLES_H
#define GPUGREP_TEST_SIMILARITY_SAMPLES_H

#include "similarity/engine/search.h"

typedef struct Population
{
	const char *name;
	const char *alphabet; /* in UTF-8 */
	size_t shortest;
	size_t longest;
	size_t rows;
	size_t probes;
	uint32_t groups;
} Population;

typedef struct SampleJoin
{
	TextTable *table;
	size_t rows;
	Probe *probes;
	size_t count;
	double *values; /* for each probe and each row, from a whole table of distances */
} SampleJoin;

/* They reach each kind of feature, and each way to measure. The last has no name. */
extern const Population populations[];

extern SampleJoin sample_join(const Population *population, Measure measure, const Arena *arena);

/* Gives each probe a bound at random, or with a negative number of edits, none. */
extern void draw_bounds(SampleJoin *join, int32_t most_edits);

/* Whether these are the lists of the probes from `first` on. */
extern bool lists_are_right(const SampleJoin *join, size_t first, Wanted wanted, Neighbours found);

#endif
