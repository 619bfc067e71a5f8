/*
 * Blocks run one after another in shuffled order.  Within a block, a thread runs until it meets a
 * collective or returns, and the last thread to reach a collective works out everyone's result
 * and makes them ready again, in shuffled order.  The ready threads form a stack, so one warp runs
 * as far ahead of the others as its barriers allow, which is what shows up a missing one.
 *
 * If no thread is ready and some have not returned, they wait for threads that went elsewhere.
 * Hardware forgives that when the others have returned; the emulator does not.
 */
#include "machine/grid.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>

#include "machine/fiber.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

/* See static_shared.ld. */
extern "C" __attribute__((visibility("hidden"))) char static_shared_begin[], static_shared_end[];

namespace emulator
{
unsigned lane;
bool thread_did_work;
void *dynamic_shared_memory;

constexpr uint64_t POISON_WORD = POISON * 0x0101010101010101u;

struct Thread
{
	std::unique_ptr<Fiber> fiber;
	dim3 index;
	bool returned;
	bool did_work;
	Collective waits_at;
	int64_t result;
};

struct Barrier
{
	unsigned arrived;
	int votes;
	Site site;
};

static const Launch *launch;
static std::mt19937_64 generator;
static Thread threads[MAX_BLOCK_THREADS];
static unsigned thread_count;
static unsigned current;
static unsigned ready[MAX_BLOCK_THREADS];
static unsigned ready_count;
static unsigned waiting_lanes[MAX_BLOCK_THREADS / warpSize];
static Barrier barrier;

static dim3
index_in(dim3 size, uint64_t number)
{
	return {unsigned(number % size.x), unsigned(number / size.x % size.y),
	        unsigned(number / size.x / size.y)};
}

static void
require_same_site(const char *what, Site one, Site other)
{
	if (one.line != other.line || (one.file != other.file && strcmp(one.file, other.file) != 0))
		fail("divergent %s: threads wait at both %s:%d and %s:%d", what, one.file, one.line,
		     other.file, other.line);
}

static void
release_block(int result)
{
	for (unsigned number = 0; number < thread_count; number++)
		threads[number].result = result;
	ready_count = thread_count;
	std::iota(ready, ready + ready_count, 0);
	std::shuffle(ready, ready + ready_count, generator);
	barrier = {};
}

int
join_block(bool predicate, Site site)
{
	if (barrier.arrived++ == 0)
		barrier.site = site;
	require_same_site("barrier", barrier.site, site);
	barrier.votes += predicate;
	if (barrier.arrived == thread_count)
		release_block(barrier.votes);
	Fiber::suspend();
	return threads[current].result;
}

static int64_t
combine(Collective::Kind kind, int64_t left, int64_t right)
{
	switch (kind)
	{
		case Collective::Add:
			return left + right;
		case Collective::Min:
			return std::min(left, right);
		case Collective::Max:
			return std::max(left, right);
		default:
			return 0;
	}
}

/* Completes the caller's collective, unless one of `lanes` is still in another with fewer lanes. */
static void
try_release_lanes(unsigned warp, unsigned lanes)
{
	Thread *members = &threads[warp * warpSize];
	const Collective &mine = members[lane].waits_at;
	int64_t total = mine.value;
	unsigned first_released = ready_count;

	for (unsigned rest = lanes & ~(1u << lane); rest != 0; rest &= rest - 1)
	{
		const Collective &other = members[__builtin_ctz(rest)].waits_at;

		if (other.mask != mine.mask || other.kind != mine.kind)
			return;
		if (mine.kind != Collective::Wait)
			require_same_site("warp operation", mine.site, other.site);
		total = combine(mine.kind, total, other.value);
	}
	for (unsigned rest = lanes; rest != 0; rest &= rest - 1)
	{
		Thread &member = members[__builtin_ctz(rest)];
		unsigned source = member.waits_at.source_lane;

		if (mine.kind != Collective::Shuffle)
			member.result = total;
		else
			member.result = lanes >> source & 1 ? members[source].waits_at.value : POISON_WORD;
		ready[ready_count++] = &member - threads;
	}
	std::shuffle(ready + first_released, ready + ready_count, generator);
	waiting_lanes[warp] &= ~lanes;
}

int64_t
join_warp(const Collective &collective)
{
	unsigned warp = current / warpSize;
	unsigned present = std::min<unsigned>(warpSize, thread_count - warp * warpSize);
	unsigned lanes = collective.mask & ~0u >> (warpSize - present);

	if ((lanes >> lane & 1) == 0)
		fail("mask %#x at %s:%d leaves out the calling lane", collective.mask, collective.site.file,
		     collective.site.line);
	threads[current].waits_at = collective;
	waiting_lanes[warp] |= 1u << lane;
	if ((waiting_lanes[warp] & lanes) == lanes)
		try_release_lanes(warp, lanes);
	Fiber::suspend();
	return threads[current].result;
}

static void
run_thread()
{
	launch->kernel->run(launch->parameters.data());
	threads[current].returned = true;
}

/* Not memset, which AddressSanitizer would stop at the red zones between the variables. */
__attribute__((no_sanitize("address", "undefined"))) static void
poison_static_shared()
{
	for (char *word = static_shared_begin; word < static_shared_end; word += sizeof(uint64_t))
		*reinterpret_cast<volatile uint64_t *>(word) = POISON_WORD;
}

static void
require_all_returned()
{
	for (unsigned number = 0; number < thread_count; number++)
	{
		const Collective &stuck = threads[number].waits_at;

		if (threads[number].returned)
			continue;
		threadIdx = threads[number].index;
		if (waiting_lanes[number / warpSize] >> number % warpSize & 1)
			fail("divergent warp operation: not all lanes of mask %#x reach %s:%d", stuck.mask,
			     stuck.site.file, stuck.site.line);
		fail("divergent barrier: %u of %u threads reach %s:%d", barrier.arrived, thread_count,
		     barrier.site.file, barrier.site.line);
	}
}

static unsigned
run_block()
{
	static GuardedPages shared_pages(MAX_SHARED_BYTES);

	dynamic_shared_memory = shared_pages.use_tail(launch->dynamic_shared_bytes);
	poison_static_shared();
	for (unsigned number = 0; number < thread_count; number++)
		threads[number].returned = threads[number].did_work = false;
	release_block(0);
	while (ready_count > 0)
	{
		current = ready[--ready_count];
		lane = current % warpSize;
		threadIdx = threads[current].index;
		thread_did_work = false;
		threads[current].fiber->resume();
		threads[current].did_work |= thread_did_work;
	}
	require_all_returned();
	return std::count_if(threads, threads + thread_count,
	                     [](const Thread &thread) { return thread.did_work; });
}

uint64_t
run_grid(const Launch &next)
{
	std::vector<uint64_t> blocks(volume(next.grid));
	uint64_t working_threads = 0;

	gridDim = next.grid;
	blockDim = next.block;
	thread_count = volume(blockDim);
	for (unsigned number = 0; number < thread_count; number++)
	{
		if (!threads[number].fiber)
			threads[number].fiber = std::make_unique<Fiber>(run_thread);
		threads[number].index = index_in(blockDim, number);
	}
	std::iota(blocks.begin(), blocks.end(), 0);
	std::shuffle(blocks.begin(), blocks.end(), generator);
	launch = &next;
	for (uint64_t block : blocks)
	{
		blockIdx = index_in(gridDim, block);
		working_threads += run_block();
	}
	launch = nullptr;
	return working_threads;
}

void
seed_schedule(uint64_t seed)
{
	generator.seed(seed);
}

const Kernel *
running_kernel()
{
	return launch ? launch->kernel : nullptr;
}
} // namespace emulator
