#include <stdio.h>

#include "device/cache.h"
#include "device/process/job.h"

GpuJob gpu_last_run;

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
	const JobProgress *progress = job->progress;
	BufferLayout layout = layout_of(&progress->sizes);
	uint32_t i = progress->current;

	job->program = (Span){progress->buffer + layout.program[i], progress->sizes.program_size[i]};
	job->output = progress->buffer + layout.output[i];
	job->output_capacity = progress->sizes.output_capacity[i];
	job->output_size = 0;
	job->steps = 0;
	job->state = arena_zeroed(&job->arena, 1, job->family->state_size);
}

void
job_begin(GpuJob *job, const GpuFamily *family, const JobSizes *sizes, uint8_t *buffer,
          size_t buffer_size)
{
	BufferLayout layout = layout_of(sizes);

	*job = (GpuJob){.family = family, .arena = malloc_arena_create()};
	job->progress = arena_allocate(&job->arena, 1, sizeof(JobProgress));
	*job->progress = (JobProgress){*sizes, buffer};
	if (family == NULL || sizes->program_count < 1 || sizes->program_count > MAX_PROGRAMS)
		gpu_reject(job, "malformed request");
	else if (buffer == NULL || layout.size > buffer_size)
		gpu_reject(job, "the batch's buffer is unusable");
	if (job->error[0] != '\0')
		return;

	begin_program(job);
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		job->columns[c] =
			(PackedColumn){buffer + layout.text[c], (const uint32_t *) (buffer + layout.ends[c]),
		                   sizes->rows[c], sizes->text_size[c]};
		if (!packed_is_valid(&job->columns[c]))
			gpu_reject(job, "malformed column");
	}
}

bool
job_step(GpuJob *job)
{
	if (job->error[0] != '\0')
		return true;

	bool last = job->family->step(job);

	/* Even after a failure: queued copies may still be using the buffer. */
	stream_wait(job);
	job->steps++;
	if (!last || job->error[0] != '\0')
		return job->error[0] != '\0';

	JobProgress *progress = job->progress;

	progress->output_size[progress->current++] = (uint32_t) job->output_size;
	if (progress->current == progress->sizes.program_count)
		return true;
	begin_program(job);
	return false;
}

void
job_end(GpuJob *job)
{
	cache_end_job(job);
	stream_free_all(job);
	malloc_arena_destroy(&job->arena);
}

Span
gpu_run(const GpuFamily *family, const JobInput *input, const Arena *arena)
{
	JobSizes sizes;
	GpuJob job;

	if (!sizes_of(input, 1, &sizes))
		return (Span){NULL, 0};

	size_t size = layout_of(&sizes).size;
	uint8_t *buffer = arena_allocate(arena, size + PACKED_UNIT, 1);

	buffer += -(uintptr_t) buffer % PACKED_UNIT;
	inputs_write(input, &sizes, buffer);
	job_begin(&job, family, &sizes, buffer, size);
	while (!job_step(&job))
		arena->check_cancel();
	job_end(&job);
	gpu_last_run = job;
	return job.error[0] == '\0' ? (Span){job.output, job.output_size} : (Span){NULL, 0};
}
