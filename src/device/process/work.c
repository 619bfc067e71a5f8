/* Queues a step's copies, fills and launches. */
#include "device/process/buffer.h"
#include "device/process/stream.h"

/* Timing less than this by itself would cost more than it takes. */
#define BRIEF_COPY_BYTES 16384

/* A copy of pageable memory may hold the process up until the stream reaches it, so it is staged.
 */
void
gpu_copy_in(GpuJob *job, void *device, const void *source, size_t size)
{
	CUstream stream = size > 0 ? stream_for(job, PHASE_COPY, size < BRIEF_COPY_BYTES) : NULL;

	if (stream == NULL)
		return;

	void *staged = buffers_have_pinned(source) ? NULL : stream_stage(job, size, NULL);

	if (staged != NULL)
		source = memcpy(staged, source, size);
	if (stream_check(job, driver.cuMemcpyHtoDAsync((CUdeviceptr) device, source, size, stream),
	                 "copy to the GPU"))
		job->copied_bytes += size;
}

void
gpu_download(GpuJob *job, void *target, const void *device, size_t size)
{
	CUstream stream = size > 0 ? stream_for(job, PHASE_COPY, size < BRIEF_COPY_BYTES) : NULL;

	if (stream == NULL)
		return;

	void *staged = buffers_have_pinned(target) ? NULL : stream_stage(job, size, target);

	if (staged != NULL)
		target = staged;
	if (stream_check(job, driver.cuMemcpyDtoHAsync(target, (CUdeviceptr) device, size, stream),
	                 "copy from the GPU"))
		job->copied_bytes += size;
}

void *
gpu_upload(GpuJob *job, const void *source, size_t size)
{
	void *device = gpu_allocate(job, size);

	gpu_copy_in(job, device, source, size);
	return device;
}

void
gpu_fill(GpuJob *job, void *device, uint8_t byte, size_t size)
{
	CUstream stream = size > 0 ? stream_for(job, PHASE_KERNEL, true) : NULL;

	if (stream != NULL)
		stream_check(job, driver.cuMemsetD8Async((CUdeviceptr) device, byte, size, stream),
		             "fill GPU memory");
}

void
gpu_launch(GpuJob *job, const char *kernel, GpuGrid grid, const void *parameters)
{
	CUstream stream = grid.blocks > 0 ? stream_for(job, PHASE_KERNEL, false) : NULL;
	void *arguments[] = {(void *) parameters};
	CUfunction function;

	if (stream != NULL &&
	    stream_check(job, driver_find_kernel(kernel, grid.shared_bytes, &function),
	                 "prepare a kernel"))
		stream_check(job,
		             driver.cuLaunchKernel(function, grid.blocks, 1, 1, grid.threads, 1, 1,
		                                   grid.shared_bytes, stream, arguments, NULL),
		             "launch a kernel");
}
