#include "align/gpu_plan.h"
#include "device/process/connection.h"
#include "diff/gpu_plan.h"
#include "grep/gpu_plan.h"
#include "index/gpu_families.h"
#include "regex/gpu_plan.h"
#include "rules/gpu_plan.h"

const GpuFamily *const gpu_families[] = {&regex_family,       &align_family,        &diff_family,
                                         &distance_family,    &rules_family,        &grep_family,
                                         &index_store_family, &index_search_family, NULL};
