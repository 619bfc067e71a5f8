/* A small client of the driver. */
#pragma once

#include <cuda.h>
#include <numeric>
#include <vector>

#include "tests/harness.h"
#include "tests/planted.h"

using Words = std::vector<unsigned>;

constexpr unsigned POISONED = 0xcdcdcdcd;

inline void
succeeds(CUresult result, const char *file = __builtin_FILE(), int line = __builtin_LINE())
{
	expect(result == CUDA_SUCCESS, file, line);
}

inline Words
counting(unsigned count)
{
	Words words(count);

	std::iota(words.begin(), words.end(), 0);
	return words;
}

struct Shape
{
	unsigned blocks = 1;
	unsigned threads = THREADS;
	unsigned shared_bytes = 0;
	unsigned height = 1;
};

struct Gpu
{
	CUmodule module;
	CUstream stream;

	Gpu()
	{
		CUcontext context;

		succeeds(cuInit(0));
		succeeds(cuDevicePrimaryCtxRetain(&context, 0));
		succeeds(cuCtxSetCurrent(context));
		succeeds(cuModuleLoadData(&module, "ignored"));
		succeeds(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
	}

	void wait() { succeeds(cuStreamSynchronize(stream)); }

	CUfunction function(const char *name)
	{
		CUfunction found;

		succeeds(cuModuleGetFunction(&found, module, name));
		return found;
	}

	CUdeviceptr allocate(size_t words)
	{
		CUdeviceptr address;

		succeeds(cuMemAllocAsync(&address, words * sizeof(unsigned), stream));
		return address;
	}

	CUdeviceptr upload(const Words &words)
	{
		CUdeviceptr address = allocate(words.size());

		succeeds(cuMemcpyHtoDAsync(address, words.data(), words.size() * sizeof(unsigned), stream));
		return address;
	}

	Words download(CUdeviceptr address, size_t count)
	{
		Words words(count);

		succeeds(cuMemcpyDtoHAsync(words.data(), address, count * sizeof(unsigned), stream));
		return words;
	}

	CUresult launch(const char *name, Shape shape, Planted job)
	{
		void *parameters[] = {&job};

		return cuLaunchKernel(function(name), shape.blocks, 1, 1, shape.threads, shape.height, 1,
		                      shape.shared_bytes, stream, parameters, nullptr);
	}

	void copy(CUdeviceptr target, CUdeviceptr source, unsigned count)
	{
		succeeds(launch("copy", {},
		                {reinterpret_cast<unsigned *>(source), reinterpret_cast<unsigned *>(target),
		                 count, false}));
	}

	/* Runs a kernel on the input 0, 1, ... count - 1, and returns its output, which starts zeroed.
	 */
	Words run(const char *name, Shape shape, unsigned count, size_t output_words,
	          bool faulty = false)
	{
		CUdeviceptr input = count > 0 ? upload(counting(count)) : 0;
		CUdeviceptr output = allocate(output_words);

		succeeds(cuMemsetD8Async(output, 0, output_words * sizeof(unsigned), stream));
		succeeds(launch(name, shape,
		                {reinterpret_cast<unsigned *>(input), reinterpret_cast<unsigned *>(output),
		                 count, faulty}));
		return download(output, output_words);
	}
};
