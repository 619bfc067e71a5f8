#include "device/process/connection.h"
#include "regex/gpu_plan.h"

const GpuFamily *const gpu_families[] = {&regex_family, NULL};
