/*
 * The GPU as a kernel family's launch plan sees it, inside the device process.
 *
 * A job advances in steps. A step queues copies and launches, and returns. Other jobs' steps run
 * beside it, and a cancelled job is dropped before its next. So a step should keep the GPU for
 * 50 ms at most. What it downloads can be read only by the next one, and its target must last until
 * then. A program's last step is followed at once by the next program's first.
 *
 * The first call that fails is noted in the job and turns the later ones into no-ops, so a plan
 * does not check each of them.
 */
#ifndef GPUGREP_DEVICE_GPU_H
#define GPUGREP_DEVICE_GPU_H

#include "common/dynarray.h"
#include "device/column.h"
#include "device/input.h"

#define GPU_NAME_SIZE 96
#define GPU_ERROR_SIZE 256
#define KERNEL_NAME_SIZE 64

typedef struct GpuInfo
{
	char name[GPU_NAME_SIZE];
	int compute_capability; /* 90 for 9.0 */
	int multiprocessors;
	int shared_bytes; /* the most that one block can have */
	uint64_t memory_bytes;
	uint64_t cache_bytes; /* the limit; only in the device process's reports */
} GpuInfo;

typedef struct GpuJob GpuJob;

typedef struct GpuFamily
{
	const char *name;
	size_t state_size;

	/* Queues the next piece of work. Returns true if it was the last. */
	bool (*step)(GpuJob *job);

	/* Runs every kernel on input with known answers. Returns false if one is wrong. */
	bool (*self_check)(const Arena *arena);
} GpuFamily;

struct GpuJob
{
	const GpuFamily *family;
	Span program;                      /* aligned to 16 bytes, and not yet validated */
	PackedColumn columns[MAX_COLUMNS]; /* in host memory, and valid; empty if resident */
	uint8_t *output;                   /* aligned to 16 bytes */
	size_t output_capacity;
	size_t output_size; /* set by the family, or by gpu_send_answers() */
	Sink sink;

	int steps;   /* taken so far for this program */
	void *state; /* the family's own, zeroed at first */
	Arena arena; /* memory that lasts as long as the job */

	/* The rest is the device process's own. */
	struct JobProgress *progress;
	struct Stream *stream; /* while a step is under way */
	struct Allocation *allocations;
	uint64_t allocated_bytes;
	DynArray holds; /* on cached columns */
	uint64_t copied_bytes;
	double copy_ms;
	double kernel_ms;
	char error[GPU_ERROR_SIZE]; /* empty until something fails */
};

typedef struct GpuGrid
{
	size_t blocks;
	size_t threads;
	size_t shared_bytes; /* dynamic shared memory */
} GpuGrid;

extern const GpuInfo *gpu_info(void);

/* Device memory lasts until the job ends. Its addresses are only for kernels to follow. */
extern void *gpu_allocate(GpuJob *job, size_t size);
extern void *gpu_upload(GpuJob *job, const void *source, size_t size);
extern void gpu_copy_in(GpuJob *job, void *device, const void *source, size_t size);
extern void gpu_download(GpuJob *job, void *target, const void *device, size_t size);
extern void gpu_fill(GpuJob *job, void *device, uint8_t byte, size_t size);

/* Every kernel takes one struct by value, which is copied before this returns. */
extern void gpu_launch(GpuJob *job, const char *kernel, GpuGrid grid, const void *parameters);

/* One of the job's columns on the card, and what the host knows of it without reading a row. */
typedef struct GpuColumn
{
	DeviceColumn device;     /* with no rows if the job has no such column */
	const ColumnPart *parts; /* the host's copy; its addresses are still the device's */
	uint64_t bytes;          /* of all the parts, padding included */
	uint32_t longest;        /* of the rows */

	uint32_t long_count; /* of rows past LONG_ROW_BYTES */
	const struct LongValue
	{
		uint32_t row;
		uint32_t offset; /* in its part */
		uint32_t length;
	} * long_rows;

	/* The family's own, 0 at first. It stays with a column of one part for as long as the cache. */
	uint64_t *note;
} GpuColumn;

/*
 * Queues the column's upload, unless that is done or it is resident. A job whose resident column
 * has no part left in the cache ends before its first step, with no output.
 */
extern const GpuColumn *gpu_column(GpuJob *job, int column);

/* As the end of a program's last step: puts the rows' numbers through the job's sink. */
extern void gpu_sink(GpuJob *job, const int32_t *numbers, uint32_t rows);

/* The same, with the output's note taken from device memory unless that is NULL. */
extern void gpu_sink_with_note(GpuJob *job, const int32_t *numbers, uint32_t rows,
                               const uint64_t *note);

/* How many Answers the job's output can take. */
extern size_t gpu_answer_room(const GpuJob *job);

/*
 * The end of gpu_sink(), for a family that lists its own Answers, in device memory with that room.
 * The host need not wait to learn how many there are.
 */
extern void gpu_send_answers(GpuJob *job, const SinkOutput *output);

/* Fails a job whose request makes no sense. Returns true, for a step to pass on. */
extern bool gpu_reject(GpuJob *job, const char *reason);

/* Runs a whole job as a backend would, for self-checks and tests. If it fails, the data is NULL. */
extern Span gpu_run(const GpuFamily *family, const JobInput *input, const Arena *arena);

/* That job as it ended, for its error and its times. */
extern GpuJob gpu_last_run;

/* And for each of its parts, the bytes that the cache has of it. They lie in that arena. */
extern const uint64_t *gpu_last_held[MAX_COLUMNS];

#endif
