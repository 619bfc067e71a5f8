/* Queues a job's copies and launches on the one stream, and times them. */
#include "device/process/driver.h"
#include "device/process/job.h"

/* A step that switches between copying and computing more often is timed more coarsely. */
#define MAX_PHASES 16

typedef enum Phase
{
	PHASE_COPY,
	PHASE_KERNEL
} Phase;

typedef struct Allocation
{
	CUdeviceptr address;
	struct Allocation *next;
} Allocation;

/* Phase i of the current step lies between events i and i + 1. */
static CUevent events[MAX_PHASES + 1];
static Phase phases[MAX_PHASES];
static int phase_count;

static bool
check(GpuJob *job, CUresult result, const char *doing)
{
	char error[GPU_ERROR_SIZE];

	if (driver_check(result, doing, error))
		return true;
	gpu_reject(job, error);
	return false;
}

static bool
record_event(GpuJob *job, int index)
{
	if (events[index] == NULL &&
	    !check(job, driver.cuEventCreate(&events[index], CU_EVENT_DEFAULT), "make an event"))
		return false;
	return check(job, driver.cuEventRecord(events[index], driver.stream), "record an event");
}

/* Returns false if the job has failed, so that nothing more should be queued. */
static bool
enter(GpuJob *job, Phase phase)
{
	if (job->error[0] != '\0')
		return false;
	if (phase_count == MAX_PHASES || (phase_count > 0 && phases[phase_count - 1] == phase))
		return true;
	phases[phase_count] = phase;
	return record_event(job, phase_count++);
}

void
stream_wait(GpuJob *job)
{
	if (phase_count > 0 && job->error[0] == '\0')
		record_event(job, phase_count);
	check(job, driver.cuStreamSynchronize(driver.stream), "finish the GPU's work");
	for (int i = 0; i < phase_count && job->error[0] == '\0'; i++)
	{
		float ms = 0;

		check(job, driver.cuEventElapsedTime(&ms, events[i], events[i + 1]), "read an event");
		*(phases[i] == PHASE_COPY ? &job->copy_ms : &job->kernel_ms) += ms;
	}
	phase_count = 0;
}

void *
gpu_allocate(GpuJob *job, size_t size)
{
	CUdeviceptr address;

	if (job->error[0] != '\0' ||
	    !check(job, driver.cuMemAllocAsync(&address, larger(size, 1), driver.stream),
	           "allocate GPU memory"))
		return NULL;
	gpu_adopt(job, (void *) address);
	job->allocated_bytes += size;
	return (void *) address;
}

void
gpu_adopt(GpuJob *job, const void *device)
{
	Allocation *allocation = arena_allocate(&job->arena, 1, sizeof(Allocation));

	*allocation = (Allocation){(CUdeviceptr) device, job->allocations};
	job->allocations = allocation;
}

void
gpu_keep(GpuJob *job, const void *device)
{
	Allocation **link = &job->allocations;

	while (*link != NULL && (*link)->address != (CUdeviceptr) device)
		link = &(*link)->next;
	if (*link != NULL)
		*link = (*link)->next;
}

void *
stream_allocate_lasting(GpuJob *job, size_t size, uint64_t others)
{
	void *device = gpu_allocate(job, size);

	if (device == NULL || !check(job, driver_size_pool(others + size), "size the memory pool"))
		return NULL;
	gpu_keep(job, device);
	return device;
}

void
stream_free_lasting(void *device, uint64_t others)
{
	char error[GPU_ERROR_SIZE];

	driver_check(driver.cuMemFreeAsync((CUdeviceptr) device, driver.stream), "free GPU memory",
	             error);
	driver_check(driver_size_pool(others), "size the memory pool", error);
}

void
stream_free_all(GpuJob *job)
{
	for (; job->allocations != NULL; job->allocations = job->allocations->next)
		check(job, driver.cuMemFreeAsync(job->allocations->address, driver.stream),
		      "free GPU memory");

	/* The pool shrinks only at a wait, and the next job may be hours away. */
	if (job->allocated_bytes > POOL_BYTES)
		stream_wait(job);
}

void
gpu_copy_in(GpuJob *job, void *device, const void *source, size_t size)
{
	if (size > 0 && enter(job, PHASE_COPY) &&
	    check(job, driver.cuMemcpyHtoDAsync((CUdeviceptr) device, source, size, driver.stream),
	          "copy to the GPU"))
		job->copied_bytes += size;
}

void *
gpu_upload(GpuJob *job, const void *source, size_t size)
{
	void *device = gpu_allocate(job, size);

	gpu_copy_in(job, device, source, size);
	return device;
}

PackedColumn
gpu_upload_column(GpuJob *job, const PackedColumn *column)
{
	PackedColumn copy = *column;
	int c = 0;

	/* The job's own columns are sent once for all its programs. */
	while (c < MAX_COLUMNS && column != &job->columns[c])
		c++;
	if (c < MAX_COLUMNS && job->uploaded[c].text != NULL)
		return job->uploaded[c];
	copy.ends = gpu_upload(job, column->ends, column->rows * sizeof(uint32_t));
	copy.text = gpu_upload(job, column->text, column->size);
	if (c < MAX_COLUMNS)
		job->uploaded[c] = copy;
	return copy;
}

void
gpu_download(GpuJob *job, void *target, const void *device, size_t size)
{
	if (size > 0 && enter(job, PHASE_COPY))
		check(job, driver.cuMemcpyDtoHAsync(target, (CUdeviceptr) device, size, driver.stream),
		      "copy from the GPU");
}

void
gpu_fill(GpuJob *job, void *device, uint8_t byte, size_t size)
{
	if (size > 0 && enter(job, PHASE_KERNEL))
		check(job, driver.cuMemsetD8Async((CUdeviceptr) device, byte, size, driver.stream),
		      "fill GPU memory");
}

void
gpu_launch(GpuJob *job, const char *kernel, GpuGrid grid, const void *parameters)
{
	void *arguments[] = {(void *) parameters};
	CUfunction function;

	if (grid.blocks == 0 || job->error[0] != '\0' ||
	    !check(job, driver_find_kernel(kernel, &function), "find a kernel"))
		return;

	/* Needed past 48 KB, static shared memory included, and harmless below. */
	if (grid.shared_bytes > 0)
		check(job,
		      driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
		                                (int) grid.shared_bytes),
		      "reserve shared memory");
	if (enter(job, PHASE_KERNEL))
		check(job,
		      driver.cuLaunchKernel(function, grid.blocks, 1, 1, grid.threads, 1, 1,
		                            grid.shared_bytes, driver.stream, arguments, NULL),
		      "launch a kernel");
}
