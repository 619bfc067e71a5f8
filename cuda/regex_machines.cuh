/*
 * The machines as a kernel runs them. Each has a State, and keeps its hottest table in shared
 * memory. The search itself, in regex.cu, is the same for all.
 */
#pragma once

#include "regex/gpu/launch.h"
#include "shared_memory.cuh"

/* Every thread of the block must call this. */
template <typename T>
__device__ __forceinline__ const T *
load_shared_table(const RegexLaunch &launch)
{
	for (uint32_t i = threadIdx.x; i < launch.shared_bytes / sizeof(uint4); i += REGEX_THREADS)
		dynamic_shared<uint4>()[i] = static_cast<const uint4 *>(launch.shared_table)[i];
	__syncthreads();
	return dynamic_shared<T>();
}

struct AnyDfa
{
	using State = uint32_t;
	static constexpr int UNROLLED_WORDS = 4;

	const Dfa *dfa;
	State start;
	const uint8_t *table;

	__device__ AnyDfa(const Machine *machine, const uint8_t *hottest)
		: dfa(reinterpret_cast<const Dfa *>(machine)), start(dfa->start), table(hottest)
	{
	}

	__device__ explicit AnyDfa(const RegexLaunch &launch)
		: dfa(reinterpret_cast<const Dfa *>(launch.machine)), start(dfa->start),
		  table(load_shared_table<uint8_t>(launch))
	{
	}

	__device__ State first() const { return start; }
	__device__ bool is_settled(State state) const { return state <= DFA_ACCEPT; }

	/* A settled state is its own verdict. */
	__device__ uint8_t verdict(State state) const { return (uint8_t) state; }
};

/* The whole table is shared: a byte costs one permute, one multiply-add and one load. */
struct SmallDfa : AnyDfa
{
	using AnyDfa::AnyDfa;

	__device__ void step(State &state, uint32_t symbol) const
	{
		state = table[state * SHARED_DFA_STRIDE + symbol];
	}
};

/* Only the symbols' classes are shared, and the transitions come through the cache. */
struct LargeDfa : AnyDfa
{
	uint32_t classes;

	__device__ explicit LargeDfa(const RegexLaunch &launch) : AnyDfa(launch), classes(dfa->classes)
	{
	}

	/* With nothing shared, for a block whose threads run different machines. */
	__device__ explicit LargeDfa(const Machine *machine)
		: AnyDfa(machine, reinterpret_cast<const Dfa *>(machine)->class_of), classes(dfa->classes)
	{
	}

	__device__ void step(State &state, uint32_t symbol) const
	{
		state = dfa->next[state * classes + table[symbol]];
	}
};

/* The positions that each symbol can enter are shared. All threads read the same jumps. */
template <int WORDS>
struct BitNfa
{
	static constexpr int UNROLLED_WORDS = 1;

	struct State
	{
		uint64_t active[WORDS];

		__device__ bool operator!=(const State &other) const
		{
			uint64_t difference = 0;

			for (int word = 0; word < WORDS; word++)
				difference |= active[word] ^ other.active[word];
			return difference != 0;
		}
	};

	const Nfa *nfa;
	const uint64_t *enterable;

	__device__ explicit BitNfa(const RegexLaunch &launch)
		: nfa(reinterpret_cast<const Nfa *>(launch.machine)),
		  enterable(load_shared_table<uint64_t>(launch))
	{
	}

	__device__ explicit BitNfa(const Machine *machine)
		: nfa(reinterpret_cast<const Nfa *>(machine)), enterable(nfa->sets)
	{
	}

	__device__ State first() const
	{
		State state;

		for (int word = 0; word < WORDS; word++)
			state.active[word] = nfa->start[word];
		return state;
	}

	__device__ uint8_t verdict(const State &state) const
	{
		return positions_meet(state.active, nfa->accepting, WORDS);
	}

	__device__ bool is_settled(const State &state) const
	{
		return verdict(state) || !positions_meet(state.active, state.active, WORDS);
	}

	__device__ void step(State &state, uint32_t symbol) const
	{
		nfa_step(nfa, &enterable[(size_t) symbol * WORDS], state.active, WORDS);
	}
};

template <typename Engine>
__device__ __forceinline__ void
read_unit(const Engine &engine, typename Engine::State &state, uint4 unit)
{
#pragma unroll Engine::UNROLLED_WORDS
	for (int word = 0; word < 4; word++, unit = make_uint4(unit.y, unit.z, unit.w, 0))
#pragma unroll
		for (uint32_t byte = 0; byte < 4; byte++)
			engine.step(state, __byte_perm(unit.x, 0, 0x4440 + byte));
}
