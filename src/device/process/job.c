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
begin_cargo(GpuJob *job)
{
	const Delivery *delivery = job->delivery;
	Stowage stowage = stowage_of(&delivery->manifest);
	uint32_t i = delivery->current;

	job->program =
		(Span){delivery->buffer + stowage.program[i], delivery->manifest.program_size[i]};
	job->output = delivery->buffer + stowage.output[i];
	job->output_capacity = delivery->manifest.output_capacity[i];
	job->output_size = 0;
	job->steps = 0;
	job->state = host_zeroed(&job->host, 1, job->family->state_size);
}

void
job_begin(GpuJob *job, const GpuFamily *family, const Manifest *manifest, uint8_t *buffer,
          size_t buffer_size)
{
	Stowage stowage = stowage_of(manifest);

	*job = (GpuJob){.family = family, .host = heap_host_create()};
	job->delivery = host_allocate(&job->host, 1, sizeof(Delivery));
	*job->delivery = (Delivery){*manifest, buffer};
	if (family == NULL || manifest->cargo_count < 1 || manifest->cargo_count > MAX_CARGOES)
		gpu_reject(job, "malformed request");
	else if (buffer == NULL || stowage.size > buffer_size)
		gpu_reject(job, "the batch's buffer is unusable");
	if (job->error[0] != '\0')
		return;

	begin_cargo(job);
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		job->columns[c] =
			(PackedColumn){buffer + stowage.text[c], (const uint32_t *) (buffer + stowage.ends[c]),
		                   manifest->rows[c], manifest->text_size[c]};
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

	Delivery *delivery = job->delivery;

	delivery->output_size[delivery->current++] = (uint32_t) job->output_size;
	if (delivery->current == delivery->manifest.cargo_count)
		return true;
	begin_cargo(job);
	return false;
}

void
job_end(GpuJob *job)
{
	cache_end_job(job);
	stream_free_all(job);
	heap_host_destroy(&job->host);
}

Span
gpu_run(const GpuFamily *family, const Cargo *cargo, const Host *host)
{
	Manifest manifest;
	GpuJob job;

	if (!manifest_of(cargo, 1, &manifest))
		return (Span){NULL, 0};

	size_t size = stowage_of(&manifest).size;
	uint8_t *buffer = host_allocate(host, size + PACKED_UNIT, 1);

	buffer += -(uintptr_t) buffer % PACKED_UNIT;
	cargo_write(cargo, &manifest, buffer);
	job_begin(&job, family, &manifest, buffer, size);
	while (!job_step(&job))
		host->check_cancel();
	job_end(&job);
	gpu_last_run = job;
	return job.error[0] == '\0' ? (Span){job.output, job.output_size} : (Span){NULL, 0};
}
