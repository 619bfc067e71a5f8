/* Queues a sink's launches, and brings its output to the backend. */
#include "device/launch.h"
#include "device/process/job.h"

/* Enough stores in flight to fill the bus. */
#define MAX_SEND_BLOCKS 32

static size_t
room_in(size_t capacity)
{
	return (larger(capacity, sizeof(SinkOutput)) - sizeof(SinkOutput)) / sizeof(Answer);
}

size_t
gpu_answer_room(const GpuJob *job)
{
	return room_in(job->output_capacity);
}

/*
 * Only the card knows the size, so a kernel writes the output straight into the backend's buffer.
 * If that is not pinned, the whole room is downloaded, from a copy that shows no old memory.
 */
static void
send_answers(GpuJob *job, const SinkOutput *output, size_t room)
{
	const Buffer *buffer = job->progress->buffer;
	size_t size = sink_output_size(room);
	size_t blocks = smaller(divide_up(size, (size_t) SINK_THREADS * PACKED_UNIT), MAX_SEND_BLOCKS);
	SendLaunch launch = {output, NULL, (uint32_t) room};

	if (job->output_capacity < sizeof(SinkOutput))
		gpu_reject(job, "no room for the output");
	if (buffer->mapped != NULL)
		launch.target = (SinkOutput *) (buffer->mapped + (job->output - buffer->memory));
	else
	{
		launch.target = gpu_allocate(job, size);
		gpu_fill(job, launch.target, 0, size);
	}
	gpu_launch(job, "sink_send", (GpuGrid){blocks, SINK_THREADS, 0}, &launch);
	if (buffer->mapped == NULL)
		gpu_download(job, job->output, launch.target, size);
	job->progress->sends_answers[job->progress->current] = true;
}

void
gpu_send_answers(GpuJob *job, const SinkOutput *output)
{
	send_answers(job, output, gpu_answer_room(job));
}

size_t
answers_arrived(GpuJob *job, uint32_t program)
{
	const JobProgress *progress = job->progress;
	const uint8_t *output = progress->buffer->memory + progress->layout.output[program];
	uint32_t listed = ((const SinkOutput *) output)->listed;

	if (listed > room_in(progress->sizes.output_capacity[program]))
	{
		gpu_reject(job, "the GPU listed more answers than fit");
		return 0;
	}
	if (progress->buffer->mapped != NULL)
		job->copied_bytes += sink_output_size(listed);
	return sink_output_size(listed);
}

void
gpu_sink_with_note(GpuJob *job, const int32_t *numbers, uint32_t rows, const uint64_t *note)
{
	if (job->sink.kind >= SINK_KINDS || rows > MAX_COLUMN_ROWS)
		gpu_reject(job, "malformed sink");

	SinkLaunch launch = {job->sink, numbers, compaction_of(job, rows), .note = note};
	GpuGrid all = {launch.listed.blocks, SINK_THREADS, 0};
	GpuGrid one = {1, SINK_THREADS, 0};

	launch.room = (uint32_t) smaller(gpu_answer_room(job), rows);
	launch.output = gpu_allocate(job, sink_output_size(launch.room));
	launch.state = gpu_allocate(job, sizeof(SinkState));
	gpu_fill(job, launch.state, 0, sizeof(SinkState));
	for (launch.shift = first_shift(job->sink, rows); launch.shift >= 0; launch.shift -= DIGIT_BITS)
	{
		gpu_launch(job, "sink_count_digits", all, &launch);
		gpu_launch(job, "sink_pick_digit", one, &launch);
	}
	gpu_launch(job, "sink_mark", all, &launch);
	gpu_launch(job, "compact_scan", one, &launch.listed);
	gpu_launch(job, "sink_list", all, &launch);
	send_answers(job, launch.output, launch.room);
}

void
gpu_sink(GpuJob *job, const int32_t *numbers, uint32_t rows)
{
	gpu_sink_with_note(job, numbers, rows, NULL);
}
