/* What a kernel compiled for the host needs from the emulated machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct dim3
{
	unsigned x, y, z;
};

constexpr int warpSize = 32;

#pragma GCC visibility push(hidden)

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator
{
constexpr unsigned MAX_BLOCK_THREADS = 1024;

extern unsigned lane;
extern bool thread_did_work;
extern void *dynamic_shared_memory;

/* Reports a fault in the program under test, with the running thread if any, and aborts. */
[[noreturn]] void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct Site
{
	const char *file;
	int line;
};

inline Site
here(const char *file = __builtin_FILE(), int line = __builtin_LINE())
{
	return {file, line};
}

/* One lane's part in an operation of several lanes. */
struct Collective
{
	enum Kind
	{
		Wait,
		Shuffle,
		Add,
		Min,
		Max
	} kind;
	unsigned mask;
	int64_t value;
	unsigned source_lane;
	Site site;
};

/* Waits for the lanes in the mask, and returns this lane's result. */
int64_t join_warp(const Collective &collective);

/* Waits for the whole block, and returns how many threads passed true. */
int join_block(bool predicate, Site site);

struct Kernel
{
	const char *name;
	void (*run)(const void *parameters);
	size_t parameter_bytes;
	size_t static_shared_bytes;
	unsigned most_threads;
};

void register_kernel(const Kernel &kernel);

/* Takes the arguments of __launch_bounds__. */
constexpr unsigned
most_threads(unsigned threads = MAX_BLOCK_THREADS, unsigned /* blocks */ = 0)
{
	return threads;
}

template <typename Parameters>
Parameters parameters_of(void (*kernel)(Parameters));

/* compile-kernels writes one of these for each kernel. */
template <auto kernel>
struct Registration
{
	using Parameters = decltype(parameters_of(kernel));

	static void run(const void *parameters)
	{
		kernel(*static_cast<const Parameters *>(parameters));
	}

	Registration(const char *name, size_t static_shared_bytes, unsigned threads)
	{
		register_kernel({name, run, sizeof(Parameters), static_shared_bytes, threads});
	}
};
} // namespace emulator

#pragma GCC visibility pop
