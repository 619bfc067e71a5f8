#ifndef GPUGREP_COMMON_CLOCK_H
#define GPUGREP_COMMON_CLOCK_H

#include <time.h>

/* Milliseconds on a clock that all the machine's processes share, and that never goes back. */
static inline double
clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec * 1e-6;
}

#endif
