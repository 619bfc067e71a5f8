#include <stdio.h>

#include "device/compact.h"
#include "regex/automaton.h"
#include "regex/gpu_plan.h"
#include "regex/launch.h"

/* A chunk of several rows evens out a warp's lanes, but a small batch must still fill the card. */
#define LEAST_CHUNK_BYTES 256
#define THREADS_PER_MULTIPROCESSOR 2048

/* A DFA's round is calculated to take some 40 microseconds. */
#define DFA_ROUNDS_PER_LAUNCH 512

#define KERNEL_NAME_SIZE 32

typedef struct Plan
{
	RegexLaunch launch;
	const char *engine; /* as in the kernels' names */
	uint32_t long_rows;
	uint32_t unfinished;
	Compaction compaction;
	uint32_t matches;
} Plan;

static bool
dfa_is_valid(const Dfa *dfa, size_t size)
{
	size_t states = dfa->machine.states;

	if (size < sizeof(Dfa) || dfa->classes > SYMBOLS || size != dfa_size(states, dfa->classes) ||
	    dfa->start >= states)
		return false;
	for (int symbol = 0; symbol < SYMBOLS; symbol++)
		if (dfa->class_of[symbol] >= dfa->classes)
			return false;
	for (size_t i = 0; i < states * dfa->classes; i++)
		if (dfa->next[i] >= states)
			return false;
	return true;
}

static bool
nfa_is_valid(const Nfa *nfa, size_t size)
{
	return size >= sizeof(Nfa) && nfa->words <= NFA_MAX_WORDS &&
	       __builtin_popcount(nfa->words) == 1 && nfa->jumps <= nfa->words * 64 &&
	       size == nfa_size(nfa->words, nfa->jumps);
}

static void
share_table(GpuJob *job, Plan *plan, const void *table, size_t size)
{
	plan->launch.shared_table = gpu_upload(job, table, size);
	plan->launch.shared_bytes = (uint32_t) size;
}

static void
plan_dfa(GpuJob *job, Plan *plan, const Dfa *dfa)
{
	size_t states = dfa->machine.states;

	plan->launch.rounds = DFA_ROUNDS_PER_LAUNCH;
	if (states > SHARED_DFA_STATES)
	{
		plan->engine = "large_dfa";
		share_table(job, plan, dfa->class_of, sizeof(dfa->class_of));
		return;
	}

	size_t size = round_up(states * SHARED_DFA_STRIDE, PACKED_UNIT);
	uint8_t *table = host_zeroed(&job->host, size, 1);

	for (size_t state = 0; state < states; state++)
		for (int symbol = 0; symbol < SYMBOLS; symbol++)
			table[state * SHARED_DFA_STRIDE + symbol] =
				(uint8_t) dfa->next[state * dfa->classes + dfa->class_of[symbol]];
	plan->engine = "dfa";
	share_table(job, plan, table, size);
}

static void
plan_nfa(GpuJob *job, Plan *plan, const Nfa *nfa)
{
	static const char *const engines[] = {"nfa1", "nfa2", "nfa4", "nfa8"};

	plan->engine = engines[__builtin_ctz(nfa->words)];
	plan->launch.rounds = divide_up(DFA_ROUNDS_PER_LAUNCH, (size_t) nfa->words * (1 + nfa->jumps));
	share_table(job, plan, nfa->sets, sizeof(uint64_t) * SYMBOLS * nfa->words);
}

static bool
plan_machine(GpuJob *job, Plan *plan)
{
	const Machine *machine = (const Machine *) job->program.data;
	size_t size = job->program.length;

	if (size < sizeof(Machine))
		return false;
	if (machine->kind == MACHINE_DFA && dfa_is_valid((const Dfa *) machine, size))
		plan_dfa(job, plan, (const Dfa *) machine);
	else if (machine->kind == MACHINE_NFA && nfa_is_valid((const Nfa *) machine, size))
		plan_nfa(job, plan, (const Nfa *) machine);
	else
		return false;
	plan->launch.machine = gpu_upload(job, machine, size);
	return true;
}

static void
launch(GpuJob *job, const Plan *plan, const char *rows, size_t blocks)
{
	char kernel[KERNEL_NAME_SIZE];

	(void) snprintf(kernel, sizeof(kernel), "regex_%s_%s", plan->engine, rows);
	gpu_launch(job, kernel, (GpuGrid){blocks, REGEX_THREADS, plan->launch.shared_bytes},
	           &plan->launch);
}

static void
list_long_rows(GpuJob *job, Plan *plan)
{
	const PackedColumn *column = &job->columns[0];
	size_t most = column->size / LONG_ROW_BYTES;
	LongRow *long_rows = host_allocate(&job->host, most, sizeof(LongRow));

	for (uint32_t row = 0; row < column->rows && plan->long_rows < most; row++)
		if (packed_length(column->ends, row) > LONG_ROW_BYTES)
			long_rows[plan->long_rows++] = (LongRow){.row = row};
	if (plan->long_rows == 0)
		return;
	plan->launch.long_rows = gpu_upload(job, long_rows, plan->long_rows * sizeof(LongRow));
	plan->launch.unfinished = gpu_allocate(job, sizeof(uint32_t));
	plan->unfinished = true;
}

static void
search_short_rows(GpuJob *job, Plan *plan)
{
	const PackedColumn *column = &job->columns[0];
	size_t threads = (size_t) gpu_info()->multiprocessors * THREADS_PER_MULTIPROCESSOR;
	size_t chunk = smaller(larger(column->size / threads, LEAST_CHUNK_BYTES), LONG_ROW_BYTES);

	plan->launch.chunk_bytes = (uint32_t) chunk;
	launch(job, plan, "rows", divide_up(column->size, chunk * REGEX_THREADS));
}

static bool
step(GpuJob *job)
{
	Plan *plan = job->state;
	uint32_t rows = job->columns[0].rows;

	if (job->steps == 0)
	{
		if (rows == 0 || job->output_capacity < rows * sizeof(uint32_t) || !plan_machine(job, plan))
			return gpu_reject(job, "malformed regex request");
		plan->launch.column = gpu_upload_column(job, &job->columns[0]);

		/* Room for a row in each unit, so that stray NULs cannot make a kernel overrun it. */
		plan->launch.matched = gpu_allocate(job, job->columns[0].size / PACKED_UNIT);
		list_long_rows(job, plan);
		search_short_rows(job, plan);
	}
	if (plan->unfinished)
	{
		/* Each round reads at least a unit, so only a faulty GPU could keep this going for ever. */
		if ((size_t) job->steps * plan->launch.rounds > job->columns[0].size / PACKED_UNIT)
			return gpu_reject(job, "the GPU made no progress in a long row");
		gpu_fill(job, plan->launch.unfinished, 0, sizeof(uint32_t));
		launch(job, plan, "long", plan->long_rows);
		gpu_download(job, &plan->unfinished, plan->launch.unfinished, sizeof(uint32_t));
		return false;
	}
	if (plan->compaction.rows == 0)
	{
		plan->compaction = gpu_compact(job, plan->launch.matched, rows);
		gpu_download(job, &plan->matches, plan->compaction.count, sizeof(uint32_t));
		return false;
	}
	if (plan->matches > rows)
		return gpu_reject(job, "the GPU found more matches than rows");
	job->output_size = plan->matches * sizeof(uint32_t);
	gpu_download(job, job->output, plan->compaction.numbers, job->output_size);
	return true;
}

const GpuFamily regex_family = {"regex", sizeof(Plan), step, regex_self_check};
