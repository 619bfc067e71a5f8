/* What nvcc gives a .cu file without being asked, for a host compiler. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "machine/kernel.h"

#ifndef EMULATOR_LISTS_KERNELS
#define __global__
#define __launch_bounds__(...)
#endif
#define __device__
#define __host__
/* `used` stops the compiler from assuming that the variable starts as zero. */
#define __shared__ static __attribute__((used))
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
/* A host compiler would take this as leave to keep a value in a register across a barrier. */
#define __restrict__

#include "device/arithmetic.h"
#include "device/collectives.h"
#include "device/halves.h"
#include "device/memory.h"
