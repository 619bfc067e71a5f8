/* Which device runs a batch. */
#ifndef GPUGREP_PIPELINE_CHOOSER_H
#define GPUGREP_PIPELINE_CHOOSER_H

#include "pipeline/function.h"

#define DEVICE_AUTO DEVICES

extern int gpugrep_device;             /* a Device, or DEVICE_AUTO */
extern double gpugrep_round_trip_time; /* ms */

/* The device to gather the next batch for. It never waits for the GPU. */
extern Device chooser_prefer(Family family);

/* Under auto: whether a batch that was gathered for the GPU turned out large enough to send. */
extern bool chooser_is_worth_sending(Family family, double work, size_t bytes);

/* Notes what a batch cost. */
extern void chooser_record(Family family, Device device, double work, double ms);
extern void chooser_record_fault(Family family);

/*
 * Resident segments need no copying, so auto takes them to be fastest on the GPU. But a card can be
 * slow or busy. After a long pass it now and then has doubts, and wants to know the CPU's time for
 * the same pass, as worked out from a sample that took `trial_ms`.
 */
extern bool chooser_wants_cache(Family family);
extern bool chooser_doubts_cache(Family family, double gpu_ms);
extern void chooser_compare_cache(Family family, double gpu_ms, double cpu_ms, double trial_ms);

#endif
