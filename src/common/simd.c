#include "common/simd.h"

bool use_avx2 = false;

#ifdef WITH_AVX2
__attribute__((constructor)) static void
detect_avx2(void)
{
	__builtin_cpu_init();
	use_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#endif
