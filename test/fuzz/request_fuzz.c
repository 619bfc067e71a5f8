/*
 * Requests to the device process, for every family, on the emulated driver. That stops a kernel
 * that leaves its memory. Besides, a job must write only to its outputs and free what it takes.
 * Each input runs twice, with different leftovers in new memory, which must not show in the reply.
 *
 * The seeds are whatever the self-checks ask for, so a new family needs nothing here.
 */
#include "device/cache.h"
#include "device/process/connection.h"
#include "device/process/driver.h"
#include "device/process/job.h"
#include "fuzz.h"
#include "request_input.h"

/* A short request can fairly ask for hours of emulation, so launches fail after so many threads. */
#define MAX_THREADS 20000

/* Small enough for an input to fill. */
#define CACHE_BYTES 50000

#define SEED_ROOM 400000

/* Each seed comes with a quicker twin, whose rows are cut to this. */
#define SHORT_ROW_BYTES 64

/* The emulated driver has its own copy of the kernels, so any image will do. */
const void *const kernel_images[] = {"", NULL};

static Driver emulated;
static Arena heap;
static uint8_t leftover;
static int allocations_to_failure;
static int live_allocations;
static size_t threads;

static CUresult
allocate_on_device(CUdeviceptr *address, size_t size, CUstream stream)
{
	if (--allocations_to_failure == 0 ||
	    emulated.cuMemAllocAsync(address, size, stream) != CUDA_SUCCESS)
		return CUDA_ERROR_OUT_OF_MEMORY;
	live_allocations++;
	return emulated.cuMemsetD8Async(*address, leftover, size, stream);
}

static CUresult
free_on_device(CUdeviceptr address, CUstream stream)
{
	live_allocations--;
	return emulated.cuMemFreeAsync(address, stream);
}

static CUresult
launch(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned block_x,
       unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
       void **parameters, void **extra)
{
	threads += (size_t) blocks * block_x;
	if (threads > MAX_THREADS)
		return CUDA_ERROR_OUT_OF_MEMORY;
	return emulated.cuLaunchKernel(function, blocks, grid_y, grid_z, block_x, block_y, block_z,
	                               shared_bytes, stream, parameters, extra);
}

static void *
allocate_on_host(void *arena, size_t size)
{
	return memset(heap.allocate(arena, size), leftover, size);
}

/* After the families comes a job with none, and then unknown ones. */
static const GpuFamily *
family_at(size_t place)
{
	const GpuFamily *const *family = gpu_families;

	for (; *family != NULL && place > 0; place--)
		family++;
	return *family == NULL && place == 0 ? &no_family : *family;
}

static JobInput
with_short_rows(JobInput input, const Arena *arena)
{
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		Span *values = arena_allocate(arena, input.columns[c].rows, sizeof(Span));

		for (size_t row = 0; row < input.columns[c].rows; row++)
			values[row] = (Span){input.columns[c].values[row].data,
			                     smaller(input.columns[c].values[row].length, SHORT_ROW_BYTES)};
		input.columns[c].values = values;
		input.columns[c].packed = NULL;
	}
	return input;
}

/* Appends a record to a seed. */
static void
append(Span *seed, Heading heading, const JobInput *input, const Arena *arena)
{
	seed->length += write_record(heading, input, 1, (uint8_t *) seed->data + seed->length,
	                             SEED_ROOM - seed->length, arena);
}

/* The linker sends the self-checks' calls here. */
extern Span __real_gpu_run(const GpuFamily *family, const JobInput *input, const Arena *arena);

Span
__wrap_gpu_run(const GpuFamily *family, const JobInput *input, const Arena *arena)
{
	Span seed = {arena_allocate(arena, SEED_ROOM, 1), 0};
	JobInput small = with_short_rows(*input, arena);
	CachedPart part = {{1}, small.columns[0].rows};
	Heading heading = {0};

	while (family_at(heading.family) != (family != NULL ? family : &no_family))
		heading.family++;
	append(&seed, heading, input, arena);
	add_seed(seed);

	seed.length = 0;
	heading.is_pinned = true;
	heading.sizes.shared[0] = 1;
	append(&seed, heading, &small, arena);
	add_seed(seed);

	/* A third leaves its first column in the cache, and reads it from there. */
	seed.length = 0;
	small.columns[0].parts = &part;
	small.columns[0].part_count = 1;
	append(&seed, heading, &small, arena);
	small.columns[0].rows = 0;
	append(&seed, heading, &small, arena);
	if (part.rows > 0)
		add_seed(seed);
	return __real_gpu_run(family, input, arena);
}

void
set_up(const Arena *arena)
{
	assert(driver_open(0).kind == REPORT_READY);
	for (const GpuFamily *const *family = gpu_families; *family != NULL; family++)
		assert((*family)->self_check(arena));
	cache_empty_and_limit(CACHE_BYTES);
	buffers_limit_pinning(SIZE_MAX);
	emulated = driver;
	driver.cuMemAllocAsync = allocate_on_device;
	driver.cuMemFreeAsync = free_on_device;
	driver.cuLaunchKernel = launch;
}

static void
check_buffer(const Record *record, const JobProgress *progress, const Arena *arena)
{
	BufferLayout layout = layout_of(&progress->sizes);
	uint8_t *expected = copy_of(record->buffer, arena);
	bool fits = layout.size <= record->buffer.length;

	for (int c = 0; c < MAX_COLUMNS && fits; c++)
		memcpy(expected + layout.held[c], progress->buffer->memory + layout.held[c],
		       progress->sizes.part_count[c] * sizeof(uint64_t));
	for (int i = 0; i < MAX_PROGRAMS && fits; i++)
	{
		size_t capacity = progress->sizes.output_capacity[i];

		assert(progress->output_size[i] <= capacity);
		memcpy(expected + layout.output[i], progress->buffer->memory + layout.output[i], capacity);
	}
	assert(memcmp(expected, progress->buffer->memory, record->buffer.length) == 0);
}

/* Leaves the job's buffer in `result`. */
static void
run(const Record *record, uint8_t *result, const Arena *arena)
{
	const Heading *heading = &record->heading;
	Buffer buffer = {copy_of(record->buffer, arena), record->buffer.length};
	Buffer shared[SHARED_COLUMNS] = {{copy_of(record->shared, arena), record->shared.length}};
	GpuJob job;

	((GpuInfo *) gpu_info())->compute_capability = heading->is_old_card % 2 ? 75 : 90;
	allocations_to_failure = heading->failing_allocation;
	if (heading->is_pinned % 2)
		buffer_use(&buffer, 0);
	job_begin(&job, family_at(heading->family), &heading->sizes, &buffer, shared);
	heap = job.arena;
	job.arena.allocate = allocate_on_host;
	while (!job_step(&job))
		;
	check_buffer(record, job.progress, arena);
	job_end(&job);
	buffer_unpin(&buffer);
	assert(driver.fault[0] == '\0');
	assert(memcmp(shared->memory, record->shared.data, shared->size) == 0);
	memcpy(result, buffer.memory, record->buffer.length);
}

static uint8_t *
run_all(Span input, uint8_t new_leftover, const Arena *arena)
{
	uint8_t *results = arena_zeroed(arena, input.length, 1);
	Span rest = input;

	/* This starts the threads' order afresh, so that any race that a request causes ends alike. */
	driver.cuInit(0);
	leftover = new_leftover;
	threads = 0;
	for (Record record; take_record(&rest, &record);)
		run(&record, results + (record.buffer.data - input.data), arena);
	cache_empty_and_limit(CACHE_BYTES);
	assert(live_allocations == 0);
	return results;
}

void
try_input(Span input, const Arena *arena)
{
	assert(memcmp(run_all(input, 0, arena), run_all(input, UINT8_MAX, arena), input.length) == 0);
}
