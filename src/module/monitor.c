/* The functions behind gpugrep_devices and gpugrep_stats. */
#include "compat.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "pipeline/stats.h"
#include "device/settings.h"
#include "device/status.h"

PG_FUNCTION_INFO_V1(gpugrep_devices);
PG_FUNCTION_INFO_V1(gpugrep_stats);
PG_FUNCTION_INFO_V1(gpugrep_stats_reset);

Datum
gpugrep_devices(PG_FUNCTION_ARGS)
{
	static const char *const states[] = {
		[DEVICE_STOPPED] = "stopped", [DEVICE_STARTING] = "starting", [DEVICE_READY] = "ready",
		[DEVICE_ABSENT] = "absent",   [DEVICE_FAILED] = "failed",
	};
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	DeviceStatus status = device_start(true);
	const GpuInfo *info = &status.info;
	bool no_card = info->compute_capability == 0;
	Datum values[] = {
		Int32GetDatum(gpugrep_gpu),
		CStringGetTextDatum(info->name),
		CStringGetTextDatum(states[status.state]),
		CStringGetTextDatum(status.reason),
		CStringGetTextDatum(
			psprintf("%d.%d", info->compute_capability / 10, info->compute_capability % 10)),
		Int64GetDatum((int64) info->memory_bytes),
		Int64GetDatum((int64) device_cached_bytes()),
		Int32GetDatum(status.restarts),
	};
	bool nulls[] = {false,   no_card, false,   status.reason[0] == '\0',
	                no_card, no_card, no_card, false};

	InitMaterializedSRF(fcinfo, 0);
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	return (Datum) 0;
}

Datum
gpugrep_stats(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	stats_collect();
	for (int family = 0; family < FAMILIES; family++)
		for (int device = 0; device < DEVICES; device++)
		{
			const double *counts = process_tallies[family].of[device];
			Datum values[] = {
				CStringGetTextDatum(family_names[family]),
				CStringGetTextDatum(device == DEVICE_CPU ? "cpu" : "gpu"),
				Int64GetDatum((int64) counts[COUNT_BATCHES]),
				Int64GetDatum((int64) counts[COUNT_ROWS]),
				Int64GetDatum((int64) counts[COUNT_BYTES]),
				Int64GetDatum((int64) counts[COUNT_COPIED_BYTES]),
				Int64GetDatum((int64) counts[COUNT_RECHECKS]),
				Int64GetDatum((int64) counts[COUNT_FALLBACKS]),
				Float8GetDatum(counts[COUNT_PACK_MS] + counts[COUNT_COPY_MS] +
			                   counts[COUNT_KERNEL_MS]),
			};
			bool nulls[lengthof(values)] = {false};

			tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
		}
	return (Datum) 0;
}

Datum
gpugrep_stats_reset(PG_FUNCTION_ARGS)
{
	stats_collect();
	memset(process_tallies, 0, sizeof(process_tallies));
	PG_RETURN_VOID();
}
