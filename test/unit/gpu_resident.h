/* Resident columns, for the families' tests. */
#ifndef GPUGREP_GPU_RESIDENT_H
#define GPUGREP_GPU_RESIDENT_H

#include "device/gpu.h"

/* Caches the rows as parts of random sizes, and names them among parts that the cache lacks. */
extern ColumnInput resident_column(const Span *rows, size_t count, const Arena *arena);

#endif
