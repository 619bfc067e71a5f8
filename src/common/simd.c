#include "common/simd.h"

bool use_avx2 = false;
bool use_avx512 = false;

#ifdef WITH_AVX2
__attribute__((constructor)) static void
detect_avx2(void)
{
	__builtin_cpu_init();
	use_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");

	/* The first processors with AVX-512 slow their clock for it. They are those without VBMI2. */
	use_avx512 = use_avx2 && __builtin_cpu_supports("avx512bw") &&
	             __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
	             __builtin_cpu_supports("avx512vbmi2");
}
#endif
