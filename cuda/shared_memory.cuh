#pragma once

#ifdef __CUDACC__
/* The block's dynamic shared memory. The emulated driver has its own version. */
template <typename T>
__device__ __forceinline__ T *
dynamic_shared()
{
	extern __shared__ uint4 memory[];

	return reinterpret_cast<T *>(memory);
}
#endif
