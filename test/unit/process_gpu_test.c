/* What the device process does around any family's job. */
#include "device/process/driver.h"
#include "device/process/job.h"
#include "regex/engine/engines.h"
#include "regex/gpu/plan.h"
#include "tap.h"

/* The emulated driver's new memory is not zero, so a flag that nothing wrote would be a match. */
static void
test_unended_row(const Host *host)
{
	SymbolSet a = symbols_between('a', 'a');
	const Dfa *dfa = dfa_build(automaton_of_sequence(&a, 1, host), 10, false, host, host);
	Span row = {(const uint8_t *) "x", 1};
	Cargo cargo = {{(const uint8_t *) dfa, dfa->machine.size}, {{&row, 1}}, sizeof(uint32_t)};
	Manifest manifest;
	GpuJob job;

	manifest_of(&cargo, 1, &manifest);

	Stowage stowage = stowage_of(&manifest);
	uint8_t *buffer = host_allocate(host, stowage.size, 1);

	cargo_write(&cargo, &manifest, buffer);
	memset(buffer + stowage.text[0], 'x', PACKED_UNIT);
	job_begin(&job, &regex_family, &manifest, buffer, stowage.size);
	while (!job_step(&job))
		;
	job_end(&job);
	ok(job.error[0] == '\0' && job.output_size == 0, "a row without its NULs shows no old memory");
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
	GpuJob job = {.host = heap_host_create()};

	gpu_allocate(&job, size);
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
	Host host = heap_host_create();

	open_gpu();
	test_unended_row(&host);
	ok(waits_after_freeing(POOL_BYTES) == 0 && waits_after_freeing(POOL_BYTES + 1) == 1,
	   "a large job ends with the wait that gives its memory back");
	heap_host_destroy(&host);
	return done_testing();
}
