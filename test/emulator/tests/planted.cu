/* Kernels for the emulator's own tests.  Most make one classic mistake when `faulty` is set. */
#include "planted.h"

constexpr unsigned ALL_LANES = ~0u;

extern "C" __global__ void
copy(Planted job)
{
	unsigned index = blockIdx.x * blockDim.x + threadIdx.x;

	if (index < job.count + job.faulty)
	{
		unsigned value = __ldg(&job.input[index]);

		job.output[index % job.count] = value;
	}
}

extern "C" __global__ void
wide_load(Planted job)
{
	uint4 words = __ldg(reinterpret_cast<const uint4 *>(job.input + (job.faulty ? 1 : 4)));

	job.output[0] = words.x + words.y + words.z + words.w;
}

/* Each thread reads what the one before it wrote, which running them in order would forgive. */
template <unsigned threads>
__device__ __forceinline__ void
take_from_previous(Planted job)
{
	__shared__ unsigned values[threads];

	values[threadIdx.x] = job.input[threadIdx.x];
	if (!job.faulty)
		__syncthreads();
	job.output[threadIdx.x] = values[max(threadIdx.x, 1) - 1];
}

#define NEIGHBOUR_KERNEL(name, threads)                                                            \
	extern "C" __global__ void __launch_bounds__((threads), 1) name(Planted job)                   \
	{                                                                                              \
		take_from_previous<threads>(job);                                                          \
	}

NEIGHBOUR_KERNEL(neighbour, THREADS)

template <typename T>
__device__ T &
shared_in_template()
{
	__shared__ T value;

	return value;
}

/* Reports what a block finds in each kind of shared memory, and leaves zeros for the next. */
extern "C" __global__ void
fresh_shared(Planted job)
{
	__shared__ unsigned in_kernel;
	unsigned *places[] = {&in_kernel, &shared_in_template<unsigned>(), dynamic_shared<unsigned>()};

#pragma unroll
	for (int kind = 0; kind < 3; kind++)
		job.output[3 * blockIdx.x + kind] = atomicExch(places[kind], 0);
}

extern "C" __global__ void
fill_dynamic_shared(Planted job)
{
	for (unsigned index = threadIdx.x; index < job.count + job.faulty; index += blockDim.x)
		dynamic_shared<unsigned>()[index] = index;
	__syncthreads();
	job.output[0] = dynamic_shared<unsigned>()[job.count - 1];
}

extern "C" __global__ void
shuffle_in_branch(Planted job)
{
	if (threadIdx.x % 32 < 16)
		job.output[threadIdx.x] = __shfl_sync(job.faulty ? ALL_LANES : 0xffff, threadIdx.x, 3);
}

extern "C" __global__ void
barrier_after_return(Planted job)
{
	if (job.faulty && threadIdx.x == 7)
		return;
	__syncthreads();
	job.output[threadIdx.x] = 1;
}

extern "C" __global__ void
barrier_in_branch(Planted job)
{
	if ((job.faulty ? threadIdx.x : blockIdx.x) % 2 == 0)
	{
		__syncthreads();
		job.output[threadIdx.x] = 1;
	}
	else
		__syncthreads();
}

extern "C" __global__ void
arrival_order(Planted job)
{
	unsigned place = atomicAdd(&job.output[job.count], 1);

	job.output[place] = blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void
collectives(Planted job)
{
	unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
	unsigned *row = &job.output[thread * COLUMNS];

	row[SHUFFLE] = __shfl_sync(ALL_LANES, thread, 11, 8);
	row[SHUFFLE_UP] = __shfl_up_sync(ALL_LANES, thread, 3, 16);
	row[SHUFFLE_DOWN] = __shfl_down_sync(ALL_LANES, thread, 3, 16);
	row[SHUFFLE_XOR] = __shfl_xor_sync(ALL_LANES, thread, 8, 8);
	row[SHUFFLE_WIDE] = __shfl_xor_sync(ALL_LANES, (unsigned long long) thread << 40, 1) >> 40;
	row[BALLOT] = __ballot_sync(ALL_LANES, thread % 4 == 3);
	row[ANY] = __any_sync(ALL_LANES, thread == 40);
	row[ALL] = __all_sync(ALL_LANES, thread != 40);
	row[LEAST] = __reduce_min_sync(ALL_LANES, int(thread) - 5);
	row[GREATEST] = __reduce_max_sync(ALL_LANES, thread - 5);
	row[HALF_SUM] = 0;
	if (thread % 2 == 1)
		row[HALF_SUM] = __reduce_add_sync(0xaaaaaaaa, thread % 32);
	row[SUM] = __reduce_add_sync(ALL_LANES, thread % 32);
	__syncwarp();
	row[BLOCK_COUNT] = __syncthreads_count(thread < 50);
	row[BLOCK_OR] = __syncthreads_or(thread == 99);
	row[BLOCK_AND] = __syncthreads_and(thread != 99);
}

/* `count` is zero, which keeps the compiler from working out the answers. */
extern "C" __global__ void
arithmetic(Planted job)
{
	unsigned zero = job.count, low = 0x33221100 + zero, high = 0x77665544;
	unsigned *next = job.output;

	*next++ = __popc(low) + 100 * __popcll(~0ull + zero);
	*next++ = __ffs(zero) + __ffs(low) + 100 * __ffsll(1ll << 40);
	*next++ = __clz(zero) + 100 * __clzll(zero) + 10000 * __clz(low);
	*next++ = __brev(low);
	*next++ = __byte_perm(low, high, 0x1742);
	*next++ = __funnelshift_l(low, high, 40);
	*next++ = __funnelshift_r(low, high, 8);
	*next++ = min(-1, zero + 2);
	*next = 5;
	atomicMax(next, 8);
	atomicMin(next, 6);
	atomicOr(next, 1);
	atomicCAS(next, 6, 100);
	atomicCAS(next, 7, 9);
}
