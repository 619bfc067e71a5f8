/* What the device process does around any family's job. */
#include "device/process/job.h"
#include "device/process/stream.h"
#include "regex/engine/engines.h"
#include "regex/gpu/plan.h"
#include "tap.h"

/* The emulated driver's new memory is not zero, so a flag that nothing wrote would be a match. */
static void
test_unended_row(const Arena *arena)
{
	SymbolSet a = symbols_between('a', 'a');
	const Dfa *dfa = dfa_build(automaton_of_sequence(&a, 1, arena), 10, false, arena, arena);
	Span row = {(const uint8_t *) "x", 1};
	JobInput input = {{(const uint8_t *) dfa, dfa->machine.size},
	                  {{&row, 1}},
	                  sink_output_size(1),
	                  {SINK_ROWS, 0, {MIN_NUMBER, -1}}};
	JobSizes sizes;
	GpuJob job;

	sizes_of(&input, 1, &sizes);

	BufferLayout layout = layout_of(&sizes);
	uint8_t *buffer = arena_allocate(arena, layout.size, 1);
	Buffer mapping = {buffer, layout.size};

	inputs_write(&input, &sizes, buffer);
	memset(buffer + layout.text[0], 'x', PACKED_UNIT);
	job_begin(&job, &regex_family, &sizes, &mapping, NULL);
	while (!job_step(&job))
		;
	job_end(&job);
	ok(job.error[0] == '\0' && job.output_size == sink_output_size(0),
	   "a row without its NULs shows no old memory");
}

static __typeof__(cuStreamSynchronize) *synchronize;
static int waits;

static CUresult
count_wait(CUstream stream)
{
	waits++;
	return synchronize(stream);
}

static int
waits_after_freeing(size_t size)
{
	GpuJob job = {.arena = malloc_arena_create()};

	gpu_allocate(&job, size);
	stream_submit(&job);
	stream_wait(&job);
	synchronize = driver.cuStreamSynchronize;
	driver.cuStreamSynchronize = count_wait;
	waits = 0;
	job_end(&job);
	driver.cuStreamSynchronize = synchronize;
	return waits;
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	test_unended_row(&arena);
	ok(waits_after_freeing(POOL_BYTES) == 0 && waits_after_freeing(POOL_BYTES + 1) == 1,
	   "a large job ends with the wait that gives its memory back");
	malloc_arena_destroy(&arena);
	return done_testing();
}
