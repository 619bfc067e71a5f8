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
load_shared_table(const DeviceRegex &regex)
{
	for (uint32_t i = threadIdx.x; i < regex.shared_bytes / sizeof(uint4); i += REGEX_THREADS)
		dynamic_shared<uint4>()[i] = static_cast<const uint4 *>(regex.shared_table)[i];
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

	__device__ explicit AnyDfa(const DeviceRegex &regex)
		: dfa(reinterpret_cast<const Dfa *>(regex.machine)), start(dfa->start),
		  table(load_shared_table<uint8_t>(regex))
	{
	}

	__device__ State first() const { return start; }
	__device__ bool is_settled(State state) const { return state <= DFA_ACCEPT; }

	/* A settled state is its own verdict. */
	__device__ int32_t verdict(State state) const { return (int32_t) state; }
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

	__device__ explicit LargeDfa(const DeviceRegex &regex) : AnyDfa(regex), classes(dfa->classes) {}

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

	__device__ explicit BitNfa(const DeviceRegex &regex)
		: nfa(reinterpret_cast<const Nfa *>(regex.machine)),
		  enterable(load_shared_table<uint64_t>(regex))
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

	__device__ int32_t verdict(const State &state) const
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

/*
 * Feeds a machine a symbol for each character, as recode() makes them, from a byte at a time. A
 * warp's lanes are at different places in their characters, so every byte takes the same path.
 */
template <typename Engine>
struct Recoding
{
	static constexpr int UNROLLED_WORDS = 1;

	struct State
	{
		typename Engine::State machine;
		uint32_t code;
		uint32_t bytes_due; /* of this character; after damage it wraps, and never comes to 0 */
		uint32_t unknown;   /* a code that the table lacks, or 0 */
	};

	const Engine &engine;
	const RegexOptions *options;
	uint32_t *unknown_blocks;
	uint32_t known_codes;
	bool is_utf8;

	__device__ Recoding(const Engine &reader, const DeviceRegex &regex)
		: engine(reader), options(regex.options),
		  unknown_blocks(reinterpret_cast<uint32_t *>(regex.unknown_blocks)),
		  known_codes(options->known_codes), is_utf8(regex.non_ascii == NON_ASCII_UTF8)
	{
	}

	__device__ State first() const { return {engine.first(), 0, 0, 0}; }

	__device__ bool is_settled(const State &state) const
	{
		return state.unknown != 0 || engine.is_settled(state.machine);
	}

	__device__ int32_t verdict(const State &state) const
	{
		uint32_t block = state.unknown / BLOCK_CODES;

		if (state.unknown == 0 && (state.bytes_due == 0 || engine.is_settled(state.machine)))
			return engine.verdict(state.machine);
		if (state.unknown != 0 && state.unknown < KNOWN_CODES)
			atomicOr(unknown_blocks + block / 32, 1u << block % 32);
		return NUMBER_SKIPPED;
	}

	__device__ void step(State &state, uint32_t byte) const
	{
		uint32_t length = __ldg(&options->length_of[byte]);
		uint32_t first_bits = byte & 0xFF >> (length & (is_utf8 ? 31 : 0));
		uint32_t more_bits = state.code << (is_utf8 ? 6 : 8) | (byte & (is_utf8 ? 0x3F : 0xFF));
		uint32_t still_due = is_utf8 && length != 0 ? 0 : state.bytes_due;

		state.code = state.bytes_due == 0 ? first_bits : more_bits;
		state.bytes_due = (state.bytes_due == 0 ? length : still_due) - 1;

		uint32_t symbol = __ldg(&options->known[min(state.code, known_codes)]);
		bool is_unknown =
			(state.bytes_due == 0) & (symbol == UNKNOWN_SYMBOL) & ((byte | state.code) != 0);

		state.unknown = is_unknown ? state.code | 1 : state.unknown;
		if (state.bytes_due == 0)
			engine.step(state.machine, symbol);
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
