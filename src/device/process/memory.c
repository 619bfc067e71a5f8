/* Device memory, from the driver's pool. It is freed only when no step can be using it. */
#include "device/process/job.h"
#include "device/process/stream.h"

typedef struct Allocation
{
	CUdeviceptr address;
	struct Allocation *next;
} Allocation;

static uint64_t all_jobs_bytes;

/* The pool may hold more than it is meant to keep. */
static bool has_surplus;

void *
gpu_allocate(GpuJob *job, size_t size)
{
	CUstream stream = stream_of(job);
	CUdeviceptr address;

	if (stream == NULL ||
	    !stream_check(job, driver.cuMemAllocAsync(&address, larger(size, 1), stream),
	                  "allocate GPU memory"))
		return NULL;

	Allocation *allocation = arena_allocate(&job->arena, 1, sizeof(Allocation));

	*allocation = (Allocation){address, job->allocations};
	job->allocations = allocation;
	job->allocated_bytes += size;
	all_jobs_bytes += size;
	return (void *) address;
}

void *
memory_allocate_lasting(GpuJob *job, size_t size, uint64_t others)
{
	void *device = gpu_allocate(job, size);

	if (device == NULL ||
	    !stream_check(job, driver_size_pool(others + size), "size the memory pool"))
		return NULL;

	/* It is the job's newest, and no longer the job's to free. */
	job->allocations = job->allocations->next;
	return device;
}

void
memory_free_lasting(void *device, uint64_t others)
{
	char error[GPU_ERROR_SIZE];

	driver_check(driver.cuMemFreeAsync((CUdeviceptr) device, driver.free_stream), "free GPU memory",
	             error);
	driver_check(driver_size_pool(others), "size the memory pool", error);
	has_surplus = true;
}

void
memory_end_job(GpuJob *job)
{
	for (; job->allocations != NULL; job->allocations = job->allocations->next)
		stream_check(job, driver.cuMemFreeAsync(job->allocations->address, driver.free_stream),
		             "free GPU memory");
	has_surplus |= all_jobs_bytes > POOL_BYTES;
	all_jobs_bytes -= job->allocated_bytes;

	/*
	 * The pool shrinks only in this call, which has no work to wait for. While other jobs are
	 * under way the surplus is of use, but after the last the next may be hours away.
	 */
	if (has_surplus && all_jobs_bytes == 0)
	{
		stream_check(job, driver.cuStreamSynchronize(driver.free_stream), "give GPU memory back");
		has_surplus = false;
	}
}
