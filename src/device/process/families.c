#include "device/process/connection.h"
#include "device/process/probe.h"
#include "families.h"

#define DECLARE(name, number) extern const GpuFamily name##_family;
#define ADDRESS(name, number) &name##_family,

FOR_EACH_FAMILY(DECLARE)

const GpuFamily *const gpu_families[] = {FOR_EACH_FAMILY(ADDRESS) & probe_family, NULL};
