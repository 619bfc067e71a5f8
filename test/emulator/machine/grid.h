/* Runs a launch. */
#pragma once

#include <vector>

#include "machine/kernel.h"

namespace emulator
{
/* The most that any card gives a block. */
constexpr size_t MAX_SHARED_BYTES = 227 * 1024;

struct Launch
{
	const Kernel *kernel;
	dim3 grid;
	dim3 block;
	size_t dynamic_shared_bytes;
	std::vector<char> parameters;
};

inline uint64_t
volume(dim3 size)
{
	return uint64_t(size.x) * size.y * size.z;
}

/* Returns how many threads did work, which means that they called __ldg. */
uint64_t run_grid(const Launch &launch);

void seed_schedule(uint64_t seed);

/* Null outside run_grid. */
const Kernel *running_kernel();
} // namespace emulator
