/* Barriers, votes, shuffles and reductions.  Each notes its call site, to catch divergence. */
#pragma once

#include <string.h>

#include "machine/kernel.h"

namespace emulator
{
template <typename T>
T
shuffle(unsigned mask, T value, unsigned source_lane, Site site)
{
	static_assert(sizeof(T) <= sizeof(int64_t));
	int64_t bits = 0;

	memcpy(&bits, &value, sizeof(T));
	bits = join_warp({Collective::Shuffle, mask, bits, source_lane, site});
	memcpy(&value, &bits, sizeof(T));
	return value;
}

/* The first lane of the caller's group of `width` lanes. */
inline unsigned
group_start(int width)
{
	if (width < 1 || width > warpSize || (width & (width - 1)) != 0)
		fail("shuffle width %d is not a power of two up to 32", width);
	return lane & ~(width - 1);
}
} // namespace emulator

inline void
__syncthreads(emulator::Site site = emulator::here())
{
	emulator::join_block(false, site);
}

inline int
__syncthreads_count(int predicate, emulator::Site site = emulator::here())
{
	return emulator::join_block(predicate, site);
}

inline int
__syncthreads_or(int predicate, emulator::Site site = emulator::here())
{
	return emulator::join_block(predicate, site) != 0;
}

inline int
__syncthreads_and(int predicate, emulator::Site site = emulator::here())
{
	return emulator::join_block(!predicate, site) == 0;
}

inline void
__syncwarp(unsigned mask = ~0u, emulator::Site site = emulator::here())
{
	emulator::join_warp({emulator::Collective::Wait, mask, 0, 0, site});
}

inline unsigned
__ballot_sync(unsigned mask, int predicate, emulator::Site site = emulator::here())
{
	int64_t bit = int64_t(predicate != 0) << emulator::lane;

	return emulator::join_warp({emulator::Collective::Add, mask, bit, 0, site});
}

inline int
__any_sync(unsigned mask, int predicate, emulator::Site site = emulator::here())
{
	return __ballot_sync(mask, predicate, site) != 0;
}

inline int
__all_sync(unsigned mask, int predicate, emulator::Site site = emulator::here())
{
	return __ballot_sync(mask, !predicate, site) == 0;
}

template <typename T>
T
__shfl_sync(unsigned mask, T value, int source, int width = warpSize,
            emulator::Site site = emulator::here())
{
	unsigned start = emulator::group_start(width);

	return emulator::shuffle(mask, value, start + (source & (width - 1)), site);
}

template <typename T>
T
__shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
               emulator::Site site = emulator::here())
{
	int source = int(emulator::lane) - int(delta % warpSize);
	bool inside = source >= int(emulator::group_start(width));

	return emulator::shuffle(mask, value, inside ? source : emulator::lane, site);
}

template <typename T>
T
__shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                 emulator::Site site = emulator::here())
{
	unsigned source = emulator::lane + delta % warpSize;
	bool inside = source < emulator::group_start(width) + width;

	return emulator::shuffle(mask, value, inside ? source : emulator::lane, site);
}

/* A lane may read from an earlier group, but not from a later one. */
template <typename T>
T
__shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize,
                emulator::Site site = emulator::here())
{
	unsigned source = (emulator::lane ^ flipped) % warpSize;
	bool inside = source < emulator::group_start(width) + width;

	return emulator::shuffle(mask, value, inside ? source : emulator::lane, site);
}

template <typename T>
auto
__reduce_add_sync(unsigned mask, T value, emulator::Site site = emulator::here())
{
	return decltype(+value)(emulator::join_warp({emulator::Collective::Add, mask, value, 0, site}));
}

template <typename T>
auto
__reduce_min_sync(unsigned mask, T value, emulator::Site site = emulator::here())
{
	return decltype(+value)(emulator::join_warp({emulator::Collective::Min, mask, value, 0, site}));
}

template <typename T>
auto
__reduce_max_sync(unsigned mask, T value, emulator::Site site = emulator::here())
{
	return decltype(+value)(emulator::join_warp({emulator::Collective::Max, mask, value, 0, site}));
}
