/* Distances and shortest scripts of numbered tokens, on the CPU. box.h tells how. */
#ifndef GPUGREP_DIFF_SEARCH_H
#define GPUGREP_DIFF_SEARCH_H

#include "common/arena.h"
#include "diff/engine/sweep.h"

/* Equal tokens have equal numbers, all below `alphabet`. */
typedef struct Numbered
{
	uint32_t *tokens;
	uint32_t alphabet;
	Box box;
} Numbered;

/* How many tokens match, from these two on. */
extern int32_t count_matches(const uint32_t *a, const uint32_t *b, int32_t room,
                             const Arena *arena);

extern Box box_trim(Box box, const uint32_t *tokens);

/* Returns TOO_FAR for a distance past the cap. */
extern int32_t search_distance(const Numbered *pair, int32_t cap, const Arena *arena);

/* Sets changed[place] for each token that the script removes or adds. */
extern int32_t search_script(const Numbered *pair, int32_t cap, uint8_t *changed,
                             const Arena *arena);

typedef struct Sweeper
{
	const Numbered *pair;
	const Arena *arena;
	uint16_t *mask_of; /* by token, for the strip in hand; made at the first sweep */
	uint8_t *carries;
	uint8_t left_edge; /* a packed carry */
} Sweeper;

extern int32_t sweep_distance(Sweeper *sweeper, Metric metric, Box box, int32_t cap);

/* Leaves the slopes down the last strip's edge in `carries`. */
extern void sweep_table(Sweeper *sweeper, Metric metric, Sweep sweep);

/* The box's distance must be known. */
extern Split sweep_split(Sweeper *sweeper, Box box);

extern void sweeper_release(const Sweeper *sweeper);

#endif
