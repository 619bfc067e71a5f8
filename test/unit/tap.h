/* What every unit test needs: TAP output and seeded random numbers. */
#ifndef GPUGREP_TAP_H
#define GPUGREP_TAP_H

#include "common/arena.h"

extern bool ok(bool passed, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the plan, and returns the program's exit status. */
extern int done_testing(void);

/* From 0 to limit - 1. The environment variable SEED picks another sequence. */
extern uint32_t random_below(uint32_t limit);

/* Whether QUICK=1 asks for few cases, as under compute-sanitizer. */
extern bool is_quick(void);

/* Opens the first GPU, or exits. In gpu_open.c. */
extern void open_gpu(void);

#endif
