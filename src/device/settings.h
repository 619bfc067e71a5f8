/* The settings that concern the device process. They are defined in module/settings.c. */
#ifndef GPUGREP_DEVICE_SETTINGS_H
#define GPUGREP_DEVICE_SETTINGS_H

extern int gpugrep_gpu;
extern int gpugrep_pinned_memory; /* kB */
extern int gpugrep_cache_size;    /* kB, or -1 for half of the card */
extern int gpugrep_hang_timeout;  /* ms */
extern int gpugrep_batch_size;    /* kB */

#endif
