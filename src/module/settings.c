#include "compat.h"

#include <float.h>

#include "utils/guc.h"

#include "pipeline/chooser.h"
#include "device/settings.h"
#include "planner/batch_plan.h"
#include "module/settings.h"

#define MEGABYTE 1024 /* in kB */

int gpugrep_gpu = 0;
int gpugrep_pinned_memory = 1024 * MEGABYTE;
int gpugrep_cache_size = -1;
int gpugrep_hang_timeout = 10000;
int gpugrep_batch_size = 16 * MEGABYTE;
double gpugrep_max_cells = 1e12;

static const struct config_enum_entry devices[] = {
	{"auto", DEVICE_AUTO, false}, {"cpu", DEVICE_CPU, false}, {"gpu", DEVICE_GPU, false}, {0}};

void
settings_init(void)
{
	DefineCustomEnumVariable("gpugrep.device", "Sets where gpugrep's kernels run.",
	                         "auto uses whichever device it measures to be faster.",
	                         &gpugrep_device, gpugrep_device, devices, PGC_USERSET, 0, NULL, NULL,
	                         NULL);
	DefineCustomRealVariable("gpugrep.round_trip_time",
	                         "Sets the assumed time to reach the GPU and get its reply.",
	                         "auto keeps a small batch on the CPU if that would be done sooner.",
	                         &gpugrep_round_trip_time, gpugrep_round_trip_time, 0, 3600 * 1000,
	                         PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable("gpugrep.enable_batching", "Enables the use of GpuBatch plan nodes.",
	                         NULL, &gpugrep_enable_batching, gpugrep_enable_batching, PGC_USERSET,
	                         GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable("gpugrep.enable_operators",
	                         "Enables batching of PostgreSQL's own ~, LIKE and their kin.", NULL,
	                         &gpugrep_enable_operators, gpugrep_enable_operators, PGC_USERSET,
	                         GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable("gpugrep.batch_size", "Sets the most memory for one batch.", NULL,
	                        &gpugrep_batch_size, gpugrep_batch_size, 64, 256 * MEGABYTE,
	                        PGC_USERSET, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomRealVariable("gpugrep.max_cells", "Sets the most work for one pair of texts.",
	                         "An alignment takes the product of their lengths, and a diff or an "
	                         "edit distance their total length times their distance.",
	                         &gpugrep_max_cells, gpugrep_max_cells, 0, DBL_MAX, PGC_USERSET, 0,
	                         NULL, NULL, NULL);
	DefineCustomIntVariable("gpugrep.gpu", "Sets which GPU to use, as CUDA numbers them.", NULL,
	                        &gpugrep_gpu, gpugrep_gpu, 0, 1023, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpugrep.pinned_memory", "Sets the pinned host memory for all backends together.",
		"Batches beyond it are copied to the GPU more slowly.", &gpugrep_pinned_memory,
		gpugrep_pinned_memory, 0, INT_MAX, PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("gpugrep.cache_size",
	                        "Sets the GPU memory for resident index data and rule sets.",
	                        "-1 means half of the card.", &gpugrep_cache_size, gpugrep_cache_size,
	                        -1, INT_MAX, PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("gpugrep.hang_timeout",
	                        "Sets how long the device process may be silent before it is killed.",
	                        NULL, &gpugrep_hang_timeout, gpugrep_hang_timeout, 1000, 3600 * 1000,
	                        PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	MarkGUCPrefixReserved("gpugrep");
}
