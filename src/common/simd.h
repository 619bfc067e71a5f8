/* Vector code is compiled for AVX2 function by function, and chosen at run time. */
#ifndef GPUGREP_COMMON_SIMD_H
#define GPUGREP_COMMON_SIMD_H

#include <stdbool.h>

#ifdef __x86_64__
#define WITH_AVX2 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define TARGET_AVX512 __attribute__((target("avx512bw,avx512vl,avx512vbmi,bmi,bmi2,popcnt")))
#endif

/* For a function whose callers pass constants that its loops should be specialised on. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Whether TARGET_AVX2 code may run. Tests clear it to reach the portable paths. */
extern bool use_avx2;

/* Whether TARGET_AVX512 code may take the place of that. */
extern bool use_avx512;

#endif
