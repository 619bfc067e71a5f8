#include "align/gpu/plan.h"
#include "device/process/connection.h"
#include "diff/gpu/plan.h"
#include "grep/gpu/plan.h"
#include "index/gpu_families.h"
#include "regex/gpu/plan.h"
#include "rules/gpu/plan.h"

const GpuFamily *const gpu_families[] = {&regex_family,       &align_family,        &diff_family,
                                         &distance_family,    &rules_family,        &grep_family,
                                         &index_store_family, &index_search_family, NULL};
