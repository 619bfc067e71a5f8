/* Planted mistakes in host code are caught, and the driver refuses what the real one refuses. */
#include "tests/gpu.h"

static void
check_pinned_download_waits()
{
	Gpu gpu;
	Words host(4);
	CUstream other;

	succeeds(cuMemHostRegister(host.data(), 16, 0));
	succeeds(cuMemcpyDtoHAsync(host.data(), gpu.upload(counting(4)), 16, gpu.stream));
	succeeds(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
	succeeds(cuStreamSynchronize(other));
	expect(host == Words(4));
	gpu.wait();
	expect(host == counting(4));
}

static void
check_upload_timing()
{
	Gpu gpu;
	Words pinned = {1}, pageable = {1};

	succeeds(cuMemHostRegister(pinned.data(), 4, 0));

	CUdeviceptr late = gpu.upload(pinned), staged = gpu.upload(pageable);

	pinned[0] = pageable[0] = 2;
	expect(gpu.download(late, 1)[0] == 2 && gpu.download(staged, 1)[0] == 1);
}

static void
check_memory_is_poisoned()
{
	Gpu gpu;

	succeeds(cuMemFreeAsync(gpu.upload(counting(100)), gpu.stream));
	gpu.wait();
	expect(gpu.download(gpu.allocate(100), 100) == Words(100, POISONED));
}

static void
check_order_of_set_up()
{
	CUcontext context;
	CUstream stream;

	expect(cuDevicePrimaryCtxRetain(&context, 0) == CUDA_ERROR_NOT_INITIALIZED);
	succeeds(cuInit(0));
	expect(cuDevicePrimaryCtxRetain(&context, 1) == CUDA_ERROR_INVALID_DEVICE);
	succeeds(cuDevicePrimaryCtxRetain(&context, 0));
	expect(cuStreamCreate(&stream, 0) == CUDA_ERROR_INVALID_CONTEXT);
	succeeds(cuCtxSetCurrent(context));
	succeeds(cuStreamCreate(&stream, 0));
	succeeds(cuDevicePrimaryCtxRelease(0));
	expect(cuStreamSynchronize(stream) == CUDA_ERROR_CONTEXT_IS_DESTROYED);
	succeeds(cuDevicePrimaryCtxRetain(&context, 0));
	expect(cuStreamSynchronize(stream) == CUDA_ERROR_INVALID_HANDLE);
}

static void
check_bad_arguments()
{
	Gpu gpu;
	Words host(8);
	CUdeviceptr address = gpu.allocate(4), unused;
	CUfunction function;
	const char *name;

	expect(cuMemAllocAsync(&unused, 0, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
	expect(cuMemAllocAsync(&unused, SIZE_MAX, gpu.stream) == CUDA_ERROR_OUT_OF_MEMORY);
	expect(gpu.launch("copy", {0}, {}) == CUDA_ERROR_INVALID_VALUE);
	expect(cuModuleGetFunction(&function, gpu.module, "absent") == CUDA_ERROR_NOT_FOUND);
	expect(cuMemcpyHtoDAsync(address, host.data(), 17, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
	succeeds(cuMemHostRegister(host.data(), 8, 0));
	expect(cuMemcpyHtoDAsync(address, host.data(), 16, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
	expect(cuMemHostRegister(&host[1], 8, 0) == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
	expect(cuMemHostUnregister(&host[1]) == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
	succeeds(cuMemFreeAsync(address, gpu.stream));
	expect(cuMemFreeAsync(address, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
	expect(cuMemsetD8Async(address, 0, 1, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
	succeeds(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &name));
	expect(name == std::string("CUDA_ERROR_NOT_FOUND"));
}

static void
test_mistakes()
{
	is_caught("catches a host read of device memory", "the host touched device memory",
	          []
	          {
				  Gpu gpu;
				  CUdeviceptr address = gpu.upload({7});

				  gpu.wait();
				  expect(*reinterpret_cast<volatile unsigned *>(address) == 7);
			  });
	is_caught("catches a kernel that uses freed memory", "illegal memory access",
	          []
	          {
				  Gpu gpu;
				  CUdeviceptr address = gpu.allocate(4);
				  auto *words = reinterpret_cast<unsigned *>(address);

				  succeeds(cuMemFreeAsync(address, gpu.stream));
				  succeeds(gpu.launch("copy", {}, {words, words, 4, false}));
				  gpu.wait();
			  });
	is_caught("catches use ahead of another stream's allocation", "has yet to allocate",
	          []
	          {
				  succeeds(cuMemsetD8Async(Gpu().allocate(4), 0, 16, nullptr));
				  succeeds(cuStreamSynchronize(nullptr));
			  });
	is_caught("catches unpinning under a queued copy", "before its copy was waited for",
	          []
	          {
				  Gpu gpu;
				  Words host(4);

				  succeeds(cuMemHostRegister(host.data(), 16, 0));
				  gpu.upload(host);
				  cuMemHostUnregister(host.data());
			  });
}

void
test_driver()
{
	test_mistakes();
	passes("a read before synchronisation sees stale data", check_pinned_download_waits);
	passes("a pinned source is read late, and a pageable one at once", check_upload_timing);
	passes("new device memory is poisoned, though reused", check_memory_is_poisoned);
	passes("calls need initialization and a live context", check_order_of_set_up);
	passes("bad arguments are refused", check_bad_arguments);
}
