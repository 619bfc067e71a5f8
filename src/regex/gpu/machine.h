/* Putting a pattern's machine on the GPU. */
#ifndef GPUGREP_REGEX_GPU_MACHINE_H
#define GPUGREP_REGEX_GPU_MACHINE_H

#include "device/gpu.h"
#include "regex/gpu/launch.h"

/* Whether a block is a machine that no text could lead out of its tables. */
extern bool machine_is_valid(Span block);

/* Sets the launch's machine, shared table and rounds. Returns the engine, as kernels name it. */
extern const char *machine_upload(GpuJob *job, const Machine *machine, RegexLaunch *launch);

#endif
