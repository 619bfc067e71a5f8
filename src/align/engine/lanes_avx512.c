#include "common/simd.h"

#ifdef WITH_AVX2
#define VECTOR_BITS 512
#define LANES_CREATE lanes_create_avx512
#include "align/engine/lanes_template.h"
#endif
