#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device/process/buffer.h"
#include "device/process/driver.h"

/* Pinning is slow, so a buffer keeps its pin against others until it has been idle this long. */
#define IDLE_MS 1000

static size_t pinnable_bytes;
static Buffer *first_pinned;

void
buffers_limit_pinning(size_t bytes)
{
	pinnable_bytes = bytes;
}

bool
buffers_have_pinned(const void *address)
{
	const Buffer *buffer = first_pinned;

	while (buffer != NULL && (uintptr_t) address - (uintptr_t) buffer->memory >= buffer->size)
		buffer = buffer->next_pinned;
	return buffer != NULL;
}

void
buffer_unpin(Buffer *buffer)
{
	Buffer **link = &first_pinned;
	char error[GPU_ERROR_SIZE];

	if (!buffer->pinned)
		return;
	while (*link != buffer)
		link = &(*link)->next_pinned;
	*link = buffer->next_pinned;
	buffer->pinned = false;
	buffer->mapped = NULL;
	pinnable_bytes += buffer->size;
	driver_check(driver.cuMemHostUnregister(buffer->memory), "unpin a buffer", error);
}

void
buffer_detach(Buffer *buffer)
{
	buffer_unpin(buffer);
	if (buffer->memory != NULL)
		munmap(buffer->memory, buffer->size);
	*buffer = (Buffer){0};
}

void
buffer_attach(Buffer *buffer, int descriptor)
{
	int seals = fcntl(descriptor, F_GET_SEALS);
	struct stat file;

	buffer_detach(buffer);

	/* A file that shrank under us would raise SIGBUS. */
	if (seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(descriptor, &file) == 0)
	{
		void *memory = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

		if (memory != MAP_FAILED)
			*buffer = (Buffer){.memory = memory, .size = file.st_size};
	}
	close(descriptor);
}

void
buffer_use(Buffer *buffer, double now_ms)
{
	buffer->users++;
	buffer->last_used_ms = now_ms;
	if (buffer->memory == NULL || buffer->pinned || buffer->unpinnable)
		return;

	for (Buffer *other = first_pinned; other != NULL && pinnable_bytes < buffer->size;
	     other = other->next_pinned)
		if (other->users == 0 && now_ms - other->last_used_ms > IDLE_MS)
			buffer_unpin(other);
	if (pinnable_bytes < buffer->size)
		return;

	buffer->pinned = driver.cuMemHostRegister(buffer->memory, buffer->size,
	                                          CU_MEMHOSTREGISTER_DEVICEMAP) == CUDA_SUCCESS;
	buffer->unpinnable = !buffer->pinned;
	if (buffer->pinned)
	{
		CUdeviceptr mapped;

		if (driver.cuMemHostGetDevicePointer(&mapped, buffer->memory, 0) == CUDA_SUCCESS)
			buffer->mapped = (uint8_t *) mapped;
		pinnable_bytes -= buffer->size;
		buffer->next_pinned = first_pinned;
		first_pinned = buffer;
	}
}

void
buffer_release(Buffer *buffer)
{
	if (--buffer->users == 0 && buffer->is_done)
		buffer_detach(buffer);
}
