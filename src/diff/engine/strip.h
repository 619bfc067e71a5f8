/* One strip of a sweep, on the CPU. Its slopes stay in registers. */
#ifndef GPUGREP_DIFF_STRIP_H
#define GPUGREP_DIFF_STRIP_H

#include "diff/engine/search.h"
#include "diff/engine/vector.h"

/* A narrow strip is what one lane takes of a wide one. */
#define NARROW_WORDS 2
#define WIDE_WORDS (LANES * NARROW_WORDS)

/* `masks` has the words of each mask that sweeper->mask_of names. Gives the last row's slopes. */
extern void strip_sweep_narrow(const Sweeper *sweeper, Metric metric, const Sweep *sweep,
                               Strip strip, const uint64_t *masks, Slopes slopes[NARROW_WORDS]);

/* Needs use_avx2. */
extern void strip_sweep_wide(const Sweeper *sweeper, Metric metric, const Sweep *sweep, Strip strip,
                             const uint64_t *masks, Slopes slopes[WIDE_WORDS]);

#endif
