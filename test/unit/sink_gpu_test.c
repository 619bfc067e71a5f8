/* The sinks on the GPU, and how their output comes back. */
#include "device/launch.h"
#include "device/process/buffer.h"
#include "device/process/probe.h"
#include "sink_samples.h"
#include "tap.h"

static Span
run(const SinkCase *sample, const Arena *arena)
{
	JobInput input = {
		.program = {(const uint8_t *) sample->numbers, sample->rows * sizeof(int32_t)},
		.output_capacity = sink_output_size(sample->room),
		.sink = sample->sink,
	};

	return gpu_run(&probe_family, &input, arena);
}

static void
test_generated(const char *buffer)
{
	static const size_t edges[] = {0, 1, 32, 33, SINK_BLOCK_ROWS, SINK_BLOCK_ROWS + 1, 20000};
	int cases = is_quick() ? 14 : 100;
	int wrong = 0;
	int cut_short = 0;

	for (int i = 0; i < cases; i++)
	{
		Arena arena = malloc_arena_create();
		SinkCase sample = random_sink_case(i < 14 ? edges[i / 2] : random_below(600), &arena);

		if (i % 2 == 1)
			sample.room = random_below(sample.rows / 8 + 1);

		Span output = run(&sample, &arena);

		if (!is_sink_output(&sample, output, &arena))
			wrong++;
		else
			cut_short += ((const SinkOutput *) output.data)->rows_done < sample.rows;
		malloc_arena_destroy(&arena);
	}
	ok(wrong == 0 && cut_short > 0, "%s: %d wrong in %d, of which %d filled the output", buffer,
	   wrong, cases, cut_short);
}

/* Returns the bytes that came back for the best 3 of 1000. */
static size_t
bytes_for_best(const char *buffer, const Arena *arena)
{
	int32_t numbers[1000];
	SinkCase sample = {{SINK_HIGHEST, 3, {0, 999}}, numbers, 1000, 1000};

	for (int row = 0; row < 1000; row++)
		numbers[row] = row * 7 % 1000;
	ok(is_sink_output(&sample, run(&sample, arena), arena) && gpu_last_run.steps == 1,
	   "%s: the best 3 take one wait", buffer);
	return gpu_last_run.copied_bytes - sizeof(numbers);
}

static void
test_exact_room(const Arena *arena)
{
	static const int32_t numbers[] = {5, 0, 5, NUMBER_SKIPPED, 0};
	SinkCase sample = {{SINK_ROWS, 0, {1, 9}}, numbers, 5};

	for (sample.room = 0; sample.room <= 4; sample.room++)
		ok(is_sink_output(&sample, run(&sample, arena), arena), "3 answers with room for %zu",
		   sample.room);
}

/* Each thread of the scan must then take several blocks' counts. No other kernel cares. */
static bool
scan_many_blocks(GpuJob *job)
{
	Compaction compaction = {.blocks = (uint32_t) (job->program.length / sizeof(uint32_t)) - 1};

	compaction.block_counts = gpu_upload(job, job->program.data, job->program.length);
	compaction.count = compaction.block_counts + compaction.blocks;
	gpu_launch(job, "compact_scan", (GpuGrid){1, COMPACT_THREADS, 0}, &compaction);
	gpu_download(job, job->output, compaction.block_counts, job->program.length);
	job->output_size = job->program.length;
	return true;
}

static void
test_scan(size_t blocks, const Arena *arena)
{
	static const GpuFamily family = {"scan", 0, scan_many_blocks};
	size_t size = (blocks + 1) * sizeof(uint32_t);
	uint32_t *counts = arena_zeroed(arena, size, 1);
	uint32_t *places = arena_zeroed(arena, size, 1);
	JobInput input = {{(const uint8_t *) counts, size}, .output_capacity = size};

	for (size_t i = 0; i < blocks; i++)
	{
		counts[i] = random_below(SINK_BLOCK_ROWS + 1);
		places[i + 1] = places[i] + counts[i];
	}

	Span output = gpu_run(&family, &input, arena);

	ok(output.length == size && memcmp(output.data, places, size) == 0, "a scan of %zu blocks",
	   blocks);
}

static bool
overstate(GpuJob *job)
{
	SinkOutput *output = arena_zeroed(&job->arena, job->output_capacity, 1);

	output->listed = (uint32_t) gpu_answer_room(job) + 1;
	gpu_send_answers(job, gpu_upload(job, output, job->output_capacity));
	return true;
}

static void
expect_refusal(const GpuFamily *family, JobInput input, const char *error, const Arena *arena)
{
	ok(gpu_run(family, &input, arena).data == NULL && strcmp(gpu_last_run.error, error) == 0,
	   "refused: %s", error);
}

int
main(void)
{
	static const GpuFamily overstating = {"overstating", 0, overstate};
	Arena arena = malloc_arena_create();

	open_gpu();
	test_generated("not pinned");
	ok(bytes_for_best("not pinned", &arena) == sink_output_size(1000), "all the room comes back");

	buffers_limit_pinning(1 << 24);
	test_generated("pinned");
	ok(bytes_for_best("pinned", &arena) == sink_output_size(3), "only the answer comes back");
	test_exact_room(&arena);
	test_scan(COMPACT_THREADS + 1, &arena);
	test_scan(MAX_COLUMN_ROWS / SINK_BLOCK_ROWS, &arena);

	expect_refusal(&probe_family, (JobInput){.output_capacity = 100, .sink = {SINK_KINDS}},
	               "malformed sink", &arena);
	expect_refusal(&probe_family, (JobInput){.output_capacity = sizeof(SinkOutput) - 1},
	               "no room for the output", &arena);
	expect_refusal(&overstating, (JobInput){.output_capacity = sink_output_size(5)},
	               "the GPU listed more answers than fit", &arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
