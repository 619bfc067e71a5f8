#include "common/simd.h"

#ifdef WITH_AVX2
#define VECTOR_BITS 256
#define LANES_CREATE lanes_create_avx2
#include "align/engine/lanes_template.h"
#endif
