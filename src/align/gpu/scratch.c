#include "align/gpu/scratch.h"

/* A job's slices and rounds are much alike, so the first leaves a little room for the others. */
static size_t
grown(size_t old, size_t needed)
{
	return larger(2 * old, needed + needed / 16);
}

void *
scratch_on_host(GpuJob *job, Scratch *scratch, size_t size)
{
	if (scratch->host == NULL || size > scratch->host_size)
	{
		scratch->host_size = grown(scratch->host_size, size);
		scratch->host = arena_allocate(&job->arena, scratch->host_size, 1);
	}
	return scratch->host;
}

void *
scratch_on_device(GpuJob *job, Scratch *scratch, size_t size)
{
	if (scratch->device == NULL || size > scratch->device_size)
	{
		scratch->device_size = grown(scratch->device_size, size);
		scratch->device = gpu_allocate(job, scratch->device_size);
	}
	return scratch->device;
}

void *
scratch_upload(GpuJob *job, Scratch *scratch, size_t size)
{
	gpu_copy_in(job, scratch_on_device(job, scratch, size), scratch->host, size);
	return scratch->device;
}

void *
scratch_download(GpuJob *job, Scratch *scratch, size_t size)
{
	gpu_download(job, scratch_on_host(job, scratch, size), scratch->device, size);
	return scratch->host;
}
