/*
 * A source packs its values straight into one of these memory files, and a job only names the file.
 * Making and pinning one is slow, so they outlast chunks and queries, and the descriptor is kept
 * for the next device process. A file holds the text, and then the ends.
 */
#include "compat.h"

#include <sys/mman.h>
#include <unistd.h>

#include "storage/fd.h"

#include "device/channel.h"
#include "device/client.h"
#include "device/settings.h"
#include "device/shared_column.h"

typedef struct SharedColumn
{
	ColumnWriter writer;
	uint8_t *memory; /* NULL if there is no file */
	size_t capacity; /* of the text */
	int descriptor;

	bool is_owned;
	bool is_attached; /* the device process has it */
	int readers;      /* jobs whose replies are still to come */
} SharedColumn;

static SharedColumn pool[SHARED_COLUMNS];
static int owned;
static int most_owned; /* since none was */

static size_t
file_size(size_t capacity)
{
	return capacity + capacity / PACKED_UNIT * sizeof(uint32_t);
}

/* Readers are no obstacle, since the device process keeps its own mapping until they have ended. */
static void
drop_file(SharedColumn *column)
{
	if (column->memory == NULL)
		return;
	if (column->is_attached)
		channel_send(&(Request){.kind = REQUEST_UNSHARE, .buffer = column - pool}, -1);
	munmap(column->memory, file_size(column->capacity));
	close(column->descriptor);
	ReleaseExternalFD();
	*column = (SharedColumn){.readers = column->readers};
}

static bool
make_file(SharedColumn *column, size_t capacity)
{
	drop_file(column);
	if (!AcquireExternalFD())
		return false;
	column->memory = memory_file_make("gpugrep column", file_size(capacity), &column->descriptor);
	if (column->memory == NULL)
	{
		ReleaseExternalFD();
		return false;
	}
	column->capacity = capacity;
	return true;
}

/* Keeps a batch's worth of idle files for each that was lately in use. The smallest go first. */
static void
release(void *released)
{
	size_t batch = (size_t) gpugrep_batch_size * 1024;

	((SharedColumn *) released)->is_owned = false;
	owned--;
	for (;;)
	{
		SharedColumn *smallest = NULL;
		size_t idle = 0;

		for (SharedColumn *column = pool; column < pool + SHARED_COLUMNS; column++)
		{
			if (!column->is_owned && column->capacity > memory_file_size(batch))
				drop_file(column);
			if (column->is_owned || column->memory == NULL)
				continue;
			idle += column->capacity;
			if (smallest == NULL || column->capacity < smallest->capacity)
				smallest = column;
		}
		if (smallest == NULL || idle <= batch * Max(most_owned, BUFFERS))
			return;
		drop_file(smallest);
	}
}

/* The smallest free one that is large enough, or else the one that is the least loss. */
static SharedColumn *
choose(size_t capacity)
{
	SharedColumn *fitting = NULL;
	SharedColumn *smallest = NULL;

	for (SharedColumn *column = pool; column < pool + SHARED_COLUMNS; column++)
	{
		if (column->is_owned || column->readers > 0)
			continue;
		if (column->capacity >= capacity &&
		    (fitting == NULL || column->capacity < fitting->capacity))
			fitting = column;
		if (smallest == NULL || column->capacity < smallest->capacity)
			smallest = column;
	}
	return fitting != NULL ? fitting : smallest;
}

ColumnWriter *
device_shared_column(size_t capacity, MemoryContext owner)
{
	MemoryContextCallback *on_reset = MemoryContextAlloc(owner, sizeof(MemoryContextCallback));

	capacity = round_up(Max(capacity, 1), PACKED_UNIT);

	SharedColumn *column = capacity <= MAX_BUFFER_BYTES ? choose(capacity) : NULL;

	if (column == NULL ||
	    (column->capacity < capacity && !make_file(column, memory_file_size(capacity))))
	{
		pfree(on_reset);
		return NULL;
	}
	column->writer = (ColumnWriter){
		.text = column->memory,
		.ends = (uint32_t *) (column->memory + column->capacity),
		.capacity = (uint32_t) capacity,
	};
	column->is_owned = true;
	most_owned = owned == 0 ? 1 : Max(most_owned, owned + 1);
	owned++;
	*on_reset = (MemoryContextCallback){.func = release, .arg = column};
	MemoryContextRegisterResetCallback(owner, on_reset);
	return &column->writer;
}

static SharedColumn *
column_of(const ColumnWriter *writer)
{
	for (SharedColumn *column = pool; writer != NULL && column < pool + SHARED_COLUMNS; column++)
		if (column->is_owned && column->memory == writer->text)
			return column;
	return NULL;
}

void
shared_columns_find(const JobInput *input, JobSizes *sizes)
{
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		const SharedColumn *column = column_of(input->columns[c].packed);

		if (column != NULL && sizes->rows[c] > 0)
		{
			sizes->shared[c] = (uint32_t) (column - pool) + 1;
			sizes->shared_ends[c] = (uint32_t) column->capacity;
		}
	}
}

bool
shared_columns_lend(const JobSizes *sizes)
{
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		if (sizes->shared[c] == 0)
			continue;

		Request request = {.kind = REQUEST_SHARE, .buffer = sizes->shared[c] - 1};
		SharedColumn *column = &pool[request.buffer];

		if (!column->is_attached && !channel_send(&request, column->descriptor))
			return false;
		column->is_attached = true;
		column->readers++;
	}
	return true;
}

void
shared_columns_take_back(const JobSizes *sizes)
{
	for (int c = 0; c < MAX_COLUMNS; c++)
		if (sizes->shared[c] > 0)
			pool[sizes->shared[c] - 1].readers--;
}

void
shared_columns_disconnect(void)
{
	for (SharedColumn *column = pool; column < pool + SHARED_COLUMNS; column++)
	{
		column->is_attached = false;
		column->readers = 0;
	}
}
