/* What the library sets up when it is loaded. */
#ifndef GPUGREP_MODULE_H
#define GPUGREP_MODULE_H

#include "batch/kernel.h"

extern const Kernel regex_match_kernel;

extern void settings_init(void);

#endif
