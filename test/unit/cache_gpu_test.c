/* What the GPU's cache keeps when not everything fits, and while jobs overlap. */
#include "device/cache.h"
#include "device/process/job.h"
#include "tap.h"

static const Span one_row = {(const uint8_t *) "text", 4};
static uint64_t part_bytes; /* what the cache takes for that */
static int64_t statement;
static Arena arena;

/* A capital letter is a segment, and a small one a family's table. */
static ColumnInput
column_at(const char *places, size_t count, bool with_values)
{
	CachedPart *parts = arena_allocate(&arena, count, sizeof(CachedPart));

	for (size_t i = 0; i < count; i++)
		parts[i] = (CachedPart){{places[i] < 'a', places[i]}, 1};
	return (ColumnInput){&one_row, with_values, NULL, parts, count};
}

static uint64_t
held(const char *place, bool with_values, bool insists)
{
	JobInput input = {.statement = statement, .insists = insists};

	input.columns[0] = column_at(place, 1, with_values);
	return gpu_run(NULL, &input, &arena).data != NULL ? gpu_last_held[0][0] : 0;
}

/* One statement, which offers each place that it misses. Gives H for a hit, + or - for a miss. */
static void
expect_scan(const char *places, bool insists, const char *expected, const char *description)
{
	char outcome[8] = {0};

	statement++;
	for (size_t i = 0; places[i] != '\0'; i++)
		if (held(&places[i], false, false) > 0)
			outcome[i] = 'H';
		else
			outcome[i] = held(&places[i], true, insists) > 0 ? '+' : '-';
	ok(strcmp(outcome, expected) == 0, "%s: %s", description, outcome);
}

static void
test_policy(void)
{
	cache_empty_and_limit(2 * part_bytes);
	expect_scan("ABC", false, "++-", "a scan fills the cache");
	expect_scan("ABC", false, "HH-", "and then keeps what it has");
	expect_scan("CAB", false, "-HH", "in any order");
	expect_scan("C", false, "-", "one query for other data evicts nothing");
	expect_scan("C", false, "+", "but a second does");
	expect_scan("DE", false, "++", "new data evicts old at once");
	expect_scan("ABC", true, "++-", "a prewarm evicts all but its own");
	ok(cache_bytes() == 2 * part_bytes, "the limit holds");

	expect_scan("ABrAr", false, "HH+-H", "a table evicts a segment of its own statement");
	ok(cache_bytes() == part_bytes, "and does not count as index data");
	expect_scan("BrsB", false, "HH-H", "but tables take only half of the cache that way");
	expect_scan("Bs", false, "H+", "beyond that, they evict what earlier statements used");
}

/* Gives the table's note, which counts the jobs that have used the table. */
static bool
count_uses(GpuJob *job)
{
	uint64_t *note = gpu_column(job, 1)->note;

	memcpy(job->output, note, sizeof(uint64_t));
	job->output_size = sizeof(uint64_t);
	(*note)++;
	return true;
}

static void
test_tables(void)
{
	static const GpuFamily family = {"count", 0, count_uses};
	bool is_cached = false;
	JobInput input = {.columns = {column_at("AB", 2, false), column_at("r", 1, true)}};
	uint64_t uses[4];
	bool was_sent[4];

	cache_empty_and_limit(2 * part_bytes);
	expect_scan("AB", false, "++", "segments fill the cache");
	input.columns[1].is_cached = &is_cached;
	input.output_capacity = sizeof(uint64_t);
	input.statement = statement;
	for (int i = 0; i < 4; i++)
	{
		if (i == 2)
		{
			cache_empty_and_limit(2 * part_bytes);
			held("B", true, false);
		}

		Span output = gpu_run(&family, &input, &arena);

		uses[i] = output.length > 0 ? *(const uint64_t *) output.data : UINT64_MAX;
		was_sent[i] = gpu_last_run.columns[1].rows > 0;
	}
	ok(uses[0] == 0 && was_sent[0], "a job that reads them all still stores its table");
	ok(uses[1] == 1 && !was_sent[1], "the next leaves it out, and finds its note");
	ok(uses[2] == 0 && was_sent[2], "once it has gone, the job is sent again with it");
	ok(uses[3] == 1 && !was_sent[3] && is_cached, "but only once");
}

static bool
never_finish(GpuJob *job)
{
	return false;
}

/* Leaves the job running, after its first step. */
static void
start(GpuJob *job, const char *place, bool with_values)
{
	static const GpuFamily family = {"endless", 0, never_finish};
	JobInput input = {.columns = {column_at(place, 1, with_values)}, .statement = statement};
	Buffer *buffer = arena_zeroed(&arena, 1, sizeof(Buffer));
	JobSizes sizes;

	sizes_of(&input, 1, &sizes);
	buffer->size = layout_of(&sizes).size;
	buffer->memory = arena_allocate(&arena, buffer->size, 1);
	inputs_write(&input, &sizes, buffer->memory);
	job_begin(job, &family, &sizes, buffer, NULL);
	job_step(job);
}

static void
test_overlapping_jobs(void)
{
	GpuJob job;

	cache_empty_and_limit(2 * part_bytes);
	start(&job, "A", true);
	expect_scan("A", false, "-", "a part is not found while its job is running");
	gpu_reject(&job, "cancelled");
	job_end(&job);
	ok(cache_bytes() == 0, "and goes if that fails");

	expect_scan("AB", false, "++", "other jobs can then store it");
	start(&job, "A", false);
	expect_scan("CD", true, "+-", "a part that a job holds is not evicted");

	CachedPart changed = {{1, 'A', 1}, 1};

	gpu_run(NULL, &(JobInput){.columns = {{.parts = &changed, .part_count = 1}}}, &arena);
	ok(cache_bytes() == 2 * part_bytes, "nor freed for a new version");
	job_end(&job);
	ok(cache_bytes() == part_bytes, "until the job ends");
}

int
main(void)
{
	arena = malloc_arena_create();
	open_gpu();
	part_bytes = held("A", true, false);
	test_policy();
	test_tables();
	test_overlapping_jobs();
	malloc_arena_destroy(&arena);
	return done_testing();
}
