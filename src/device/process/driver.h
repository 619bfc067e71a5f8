/* The CUDA driver, loaded at run time so that nothing links against it. */
#ifndef GPUGREP_DEVICE_PROCESS_DRIVER_H
#define GPUGREP_DEVICE_PROCESS_DRIVER_H

#include <cuda.h>

#include "device/protocol.h"

#if CUDA_VERSION < 12000
#error "the kernels need CUDA 12 or later; for a CPU-only build, run: make NVCC="
#endif

#define MAX_MODULES 32

/* Enough for an upload, a download and two backends' kernels to be under way at once. */
#define STREAMS 4

/* Pinned memory for each stream, through which a step's copies of pageable memory pass. */
#define STAGING_BYTES ((size_t) 2 << 20)

/* Freed device memory up to this much stays in the pool, which makes allocating cheap. */
#define POOL_BYTES (UINT64_C(256) << 20)

/* cuda.h turns some of these names into versioned ones, as members and as symbols alike. */
#define DRIVER_FUNCTIONS(X)                                                                        \
	X(cuInit)                                                                                      \
	X(cuDriverGetVersion)                                                                          \
	X(cuGetErrorName)                                                                              \
	X(cuGetErrorString)                                                                            \
	X(cuDeviceGetCount)                                                                            \
	X(cuDeviceGet)                                                                                 \
	X(cuDeviceGetName)                                                                             \
	X(cuDeviceGetAttribute)                                                                        \
	X(cuDeviceTotalMem)                                                                            \
	X(cuDevicePrimaryCtxRetain)                                                                    \
	X(cuDevicePrimaryCtxSetFlags)                                                                  \
	X(cuCtxSetCurrent)                                                                             \
	X(cuModuleLoadData)                                                                            \
	X(cuModuleGetFunction)                                                                         \
	X(cuFuncSetAttribute)                                                                          \
	X(cuStreamCreate)                                                                              \
	X(cuStreamSynchronize)                                                                         \
	X(cuDeviceGetDefaultMemPool)                                                                   \
	X(cuMemPoolSetAttribute)                                                                       \
	X(cuMemAllocAsync)                                                                             \
	X(cuMemFreeAsync)                                                                              \
	X(cuMemHostAlloc)                                                                              \
	X(cuMemHostRegister)                                                                           \
	X(cuMemHostGetDevicePointer)                                                                   \
	X(cuMemHostUnregister)                                                                         \
	X(cuMemcpyHtoDAsync)                                                                           \
	X(cuMemcpyDtoHAsync)                                                                           \
	X(cuMemsetD8Async)                                                                             \
	X(cuLaunchKernel)                                                                              \
	X(cuLaunchHostFunc)                                                                            \
	X(cuEventCreate)                                                                               \
	X(cuEventRecord)                                                                               \
	X(cuEventQuery)                                                                                \
	X(cuEventElapsedTime)

#define DRIVER_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

typedef struct Driver
{
	DRIVER_FUNCTIONS(DRIVER_MEMBER)

	CUstream streams[STREAMS];
	CUstream free_stream; /* has no other work, so that freed memory can be used again at once */
	uint8_t *staging;
	int wakeups; /* an eventfd */

	/* After most errors the context is useless, and only a new process gets a new one. */
	char fault[GPU_ERROR_SIZE];
} Driver;

extern Driver driver;

/* Loads the driver and the kernels, and makes the GPU current. */
extern Report driver_open(int gpu);

/* Returns whether a call succeeded. If not, describes it in `error`, of GPU_ERROR_SIZE bytes. */
extern bool driver_check(CUresult result, const char *doing, char *error);

/* The pool's threshold counts memory in use, so it must follow what outlasts jobs. */
extern CUresult driver_size_pool(uint64_t lasting_bytes);

/* Also allows the kernel that much dynamic shared memory. */
extern CUresult driver_find_kernel(const char *name, size_t shared_bytes, CUfunction *function);

/* One fatbin for each file in cuda/, and then NULL. The build generates it. */
extern const void *const kernel_images[];

#endif
