#include <stdio.h>

#include "common/clock.h"
#include "device/cache.h"
#include "device/process/job.h"
#include "device/process/stream.h"

/* The driver pins whole pages, and none of them twice. */
#define PAGE_BYTES 4096

GpuJob gpu_last_run;
const uint64_t *gpu_last_held[MAX_COLUMNS];

static bool
do_nothing(GpuJob *job)
{
	return true;
}

const GpuFamily no_family = {"", 0, do_nothing};

bool
gpu_reject(GpuJob *job, const char *reason)
{
	if (job->error[0] == '\0')
		(void) snprintf(job->error, sizeof(job->error), "%s", reason);
	return true;
}

static void
begin_program(GpuJob *job)
{
	JobProgress *progress = job->progress;
	uint8_t *buffer = progress->buffer->memory;
	uint32_t i = progress->current;

	job->program = (Span){buffer + progress->layout.program[i], progress->sizes.program_size[i]};
	job->output = buffer + progress->layout.output[i];
	job->output_capacity = progress->sizes.output_capacity[i];
	job->output_size = 0;
	job->sink = progress->options.sinks[i];
	job->steps = 0;
	job->state = arena_zeroed(&job->arena, 1, job->family->state_size);
}

/* Returns false if the column would lie outside its buffer. */
static bool
locate_column(GpuJob *job, int c, const Buffer *shared)
{
	const JobSizes *sizes = &job->progress->sizes;
	const Buffer *buffer = job->progress->buffer;
	size_t text = job->progress->layout.text[c];
	size_t ends = job->progress->layout.ends[c];

	if (sizes->shared[c] > 0)
	{
		if (shared == NULL || sizes->shared[c] > SHARED_COLUMNS)
			return false;
		buffer = &shared[sizes->shared[c] - 1];
		text = 0;
		ends = sizes->shared_ends[c];
	}
	if (buffer->memory == NULL || text + sizes->text_size[c] > buffer->size ||
	    ends % sizeof(uint32_t) != 0 || ends + sizes->rows[c] * sizeof(uint32_t) > buffer->size)
		return false;
	job->columns[c] =
		(PackedColumn){buffer->memory + text, (const uint32_t *) (buffer->memory + ends),
	                   sizes->rows[c], sizes->text_size[c]};
	return true;
}

void
job_begin(GpuJob *job, const GpuFamily *family, const JobSizes *sizes, const Buffer *buffer,
          const Buffer *shared)
{
	*job = (GpuJob){.family = family, .arena = malloc_arena_create()};
	job->progress = arena_allocate(&job->arena, 1, sizeof(JobProgress));
	*job->progress = (JobProgress){.sizes = *sizes, .layout = layout_of(sizes), .buffer = buffer};
	if (family == NULL || sizes->program_count < 1 || sizes->program_count > MAX_PROGRAMS)
		gpu_reject(job, "malformed request");
	else if (buffer->memory == NULL || job->progress->layout.size > buffer->size)
		gpu_reject(job, "the batch's buffer is unusable");
	if (job->error[0] != '\0')
		return;

	memcpy(&job->progress->options, buffer->memory, sizeof(JobOptions));
	begin_program(job);
	for (int c = 0; c < MAX_COLUMNS; c++)
		if (!locate_column(job, c, shared))
			gpu_reject(job, "the column's buffer is unusable");
}

/* Returns true if the next program has begun. */
static bool
queue_step(GpuJob *job)
{
	JobProgress *progress = job->progress;
	bool last = job->family->step(job);

	job->steps++;
	if (!last || job->error[0] != '\0')
		return false;
	progress->output_size[progress->current] = (uint32_t) job->output_size;
	progress->is_complete = progress->current + 1 == progress->sizes.program_count;
	if (progress->is_complete)
		return false;
	progress->current++;
	begin_program(job);
	return true;
}

void
job_start_step(GpuJob *job)
{
	JobProgress *progress = job->progress;

	/* Only now, so that the job finds what those ahead of it have left in the cache. */
	if (job->error[0] != '\0' || (progress->columns == NULL && !columns_open(job)))
		progress->is_complete = true;
	else
		while (queue_step(job))
			;
	stream_submit(job);
}

bool
job_finish_step(GpuJob *job)
{
	JobProgress *progress = job->progress;

	for (uint32_t i = 0; i <= progress->current && job->error[0] == '\0'; i++)
		if (progress->sends_answers[i])
		{
			progress->sends_answers[i] = false;
			progress->output_size[i] = (uint32_t) answers_arrived(job, i);
			if (i == progress->current)
				job->output_size = progress->output_size[i];
		}
	return progress->is_complete || job->error[0] != '\0';
}

bool
job_step(GpuJob *job)
{
	job_start_step(job);
	stream_wait(job);
	return job_finish_step(job);
}

void
job_end(GpuJob *job)
{
	cache_end_job(job);
	memory_end_job(job);
	malloc_arena_destroy(&job->arena);
}

Span
gpu_run(const GpuFamily *family, const JobInput *input, const Arena *arena)
{
	JobSizes sizes;
	GpuJob job;

	if (!sizes_of(input, 1, &sizes))
		return (Span){NULL, 0};

	BufferLayout layout = layout_of(&sizes);
	Buffer buffer = {.size = round_up(layout.size, PAGE_BYTES)};

	buffer.memory = arena_allocate(arena, buffer.size + PAGE_BYTES, 1);
	buffer.memory += -(uintptr_t) buffer.memory % PAGE_BYTES;
	inputs_write(input, &sizes, buffer.memory);
	buffer_use(&buffer, clock_ms());
	job_begin(&job, family != NULL ? family : &no_family, &sizes, &buffer, NULL);
	while (!job_step(&job))
		arena->check_cancel();
	job_end(&job);
	buffer_unpin(&buffer);

	gpu_last_run = job;
	for (int c = 0; c < MAX_COLUMNS; c++)
		gpu_last_held[c] = (const uint64_t *) (buffer.memory + layout.held[c]);
	if (job.error[0] != '\0')
		return (Span){NULL, 0};
	if (inputs_note_held(input, &sizes, buffer.memory))
		return gpu_run(family, input, arena);
	return (Span){job.output, job.output_size};
}
