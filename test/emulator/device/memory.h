/* Vector types, loads, atomics and dynamic shared memory. */
#pragma once

#include <type_traits>

#include "device/arithmetic.h"
#include "machine/kernel.h"

namespace emulator
{
template <typename T>
struct alignas(2 * sizeof(T)) Vector2
{
	T x, y;
};

template <typename T>
struct alignas(4 * sizeof(T)) Vector4
{
	T x, y, z, w;
};

/* Keeps an argument out of template deduction, so that it converts as for CUDA's overloads. */
template <typename T>
using Converted = std::common_type_t<T>;
} // namespace emulator

using int2 = emulator::Vector2<int>;
using int4 = emulator::Vector4<int>;
using uint2 = emulator::Vector2<unsigned>;
using uint4 = emulator::Vector4<unsigned>;

inline int2
make_int2(int x, int y)
{
	return {x, y};
}

inline int4
make_int4(int x, int y, int z, int w)
{
	return {x, y, z, w};
}

inline uint2
make_uint2(unsigned x, unsigned y)
{
	return {x, y};
}

inline uint4
make_uint4(unsigned x, unsigned y, unsigned z, unsigned w)
{
	return {x, y, z, w};
}

template <typename T>
T *
dynamic_shared()
{
	return static_cast<T *>(emulator::dynamic_shared_memory);
}

template <typename T>
inline T
__ldg(const T *address)
{
	if (reinterpret_cast<uintptr_t>(address) % alignof(T) != 0)
		emulator::fail("misaligned load of %zu bytes", sizeof(T));
	emulator::thread_did_work = true;
	return *address;
}

/* Threads take turns only at collectives, so a plain update is atomic. */
template <typename T>
T
atomicExch(T *address, emulator::Converted<T> value)
{
	T old = *address;

	*address = value;
	return old;
}

template <typename T>
T
atomicAdd(T *address, emulator::Converted<T> value)
{
	return atomicExch(address, *address + value);
}

template <typename T>
T
atomicMin(T *address, emulator::Converted<T> value)
{
	return atomicExch(address, min(*address, value));
}

template <typename T>
T
atomicMax(T *address, emulator::Converted<T> value)
{
	return atomicExch(address, max(*address, value));
}

template <typename T>
T
atomicOr(T *address, emulator::Converted<T> value)
{
	return atomicExch(address, *address | value);
}

template <typename T>
inline T
atomicAnd(T *address, emulator::Converted<T> value)
{
	return atomicExch(address, *address & value);
}

template <typename T>
T
atomicCAS(T *address, emulator::Converted<T> expected, emulator::Converted<T> value)
{
	return atomicExch(address, *address == expected ? value : *address);
}
