/*
 * gpugrep.device = auto. Each backend measures, for each family, the time that a unit of work has
 * lately taken on each device, and uses the faster. The other gets a trial batch now and then,
 * since patterns and other backends' load change: often enough to spend about 3% of the time on it.
 */
#include "compat.h"

#include "pipeline/chooser.h"
#include "device/status.h"

/* A backend that computes for less than this never causes the GPU to start. */
#define FIRST_TRIAL_MS 10.0
#define TRIAL_SPACING 30

/* After a fault, leave the GPU for this much CPU time. */
#define FAULT_PENALTY_MS 200.0

/* Sent even if the CPU would be done before a round trip. */
#define ALWAYS_SENT_BYTES ((size_t) 1024 * 1024)

/* The CPU's time on a sample leaves out reading the pages. */
#define CLEARLY_SLOWER 2

/*
 * The least weight that the past keeps at each batch. It keeps more at a short one, or a backend
 * that lost the processor for one time slice would take the CPU to be hundreds of times slower.
 */
#define MEMORY 0.75
#define MEMORY_MS 20.0

typedef struct Record
{
	double work[DEVICES];
	double ms[DEVICES];
	Device leader;
	double ms_since_trial;
	double trial_after_ms;

	double cache_rest_ms; /* of batches, before resident segments are used again */
	double ms_to_cache_trial;
} Record;

int gpugrep_device = DEVICE_AUTO;
double gpugrep_round_trip_time = 0.2;

static Record records[FAMILIES];

Device
chooser_prefer(Family family)
{
	Record *record = &records[family];

	if (gpugrep_device != DEVICE_AUTO)
		return gpugrep_device;

	bool trial = record->ms_since_trial > Max(record->trial_after_ms, FIRST_TRIAL_MS);

	if ((record->leader == DEVICE_GPU) == trial)
		return DEVICE_CPU;
	if (device_start(false).state == DEVICE_READY)
		return DEVICE_GPU;
	record->leader = DEVICE_CPU;
	record->ms_since_trial = 0;
	record->trial_after_ms = 0;
	return DEVICE_CPU;
}

bool
chooser_is_worth_sending(Family family, double work, size_t bytes)
{
	const Record *record = &records[family];

	return bytes >= ALWAYS_SENT_BYTES ||
	       work * record->ms[DEVICE_CPU] >= gpugrep_round_trip_time * record->work[DEVICE_CPU];
}

void
chooser_record(Family family, Device device, double work, double ms)
{
	Record *record = &records[family];
	bool due = record->ms_since_trial > Max(record->trial_after_ms, FIRST_TRIAL_MS);
	bool trial = device != record->leader && due;

	if (gpugrep_device != DEVICE_AUTO)
		return;

	/* What a device did before its trial is too old to count. */
	double kept = trial ? 0 : Max(MEMORY, 1 - ms / MEMORY_MS);

	record->work[device] = kept * record->work[device] + work;
	record->ms[device] = kept * record->ms[device] + ms;

	bool gpu_is_faster = record->ms[DEVICE_GPU] * record->work[DEVICE_CPU] <
	                     record->ms[DEVICE_CPU] * record->work[DEVICE_GPU];
	Device leader = gpu_is_faster ? DEVICE_GPU : DEVICE_CPU;

	if (trial || leader != record->leader)
		record->ms_since_trial = record->trial_after_ms = 0;
	record->leader = leader;

	/* A second batch is on its way before a trial ends, and is part of what the trial cost. */
	if (device == leader)
		record->ms_since_trial += ms;
	else
		record->trial_after_ms += TRIAL_SPACING * ms;
	record->cache_rest_ms -= Min(ms, record->cache_rest_ms);
}

bool
chooser_wants_cache(Family family)
{
	return gpugrep_device == DEVICE_GPU ||
	       (gpugrep_device == DEVICE_AUTO && records[family].cache_rest_ms == 0);
}

bool
chooser_doubts_cache(Family family, double gpu_ms)
{
	Record *record = &records[family];

	record->ms_to_cache_trial -= gpu_ms;
	return gpugrep_device == DEVICE_AUTO && gpu_ms > FIRST_TRIAL_MS &&
	       record->ms_to_cache_trial < 0;
}

void
chooser_compare_cache(Family family, double gpu_ms, double cpu_ms, double trial_ms)
{
	Record *record = &records[family];

	record->ms_to_cache_trial = TRIAL_SPACING * trial_ms;
	if (gpu_ms > CLEARLY_SLOWER * cpu_ms)
		record->cache_rest_ms = TRIAL_SPACING * (gpu_ms - cpu_ms);
}

void
chooser_record_fault(Family family)
{
	Record *record = &records[family];

	record->work[DEVICE_GPU] = record->ms[DEVICE_GPU] = 0;
	record->leader = DEVICE_CPU;
	record->ms_since_trial = 0;
	record->trial_after_ms = FAULT_PENALTY_MS;
}
