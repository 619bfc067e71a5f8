#include "align/gpu_plan.h"
#include "device/process/connection.h"
#include "diff/gpu_plan.h"
#include "regex/gpu_plan.h"

const GpuFamily *const gpu_families[] = {&regex_family, &align_family, &diff_family,
                                         &distance_family, NULL};
