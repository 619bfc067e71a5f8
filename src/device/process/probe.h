/*
 * A family that tries out what all the others share. Its program is the numbers to put through the
 * sink. With none, each row of its first column gives its length times 256 plus its first byte,
 * negated unless the row is ASCII.
 */
#ifndef GPUGREP_DEVICE_PROCESS_PROBE_H
#define GPUGREP_DEVICE_PROCESS_PROBE_H

#include "device/gpu.h"

extern const GpuFamily probe_family;

#endif
