/*
 * A scan returns only when a row passes its conditions, which may take the rest of the table. To
 * get control back sooner, we wrap the conditions. Each row that they reject counts as the source's
 * work, and the one that reaches the limit is let through, for the source to throw away.
 *
 * That suits only the plans that plan_is_harmless() accepts, where such a row comes straight up.
 */
#ifndef GPUGREP_PIPELINE_PAUSE_H
#define GPUGREP_PIPELINE_PAUSE_H

#include "pipeline/source.h"

typedef struct Pause
{
	Source *source;  /* NULL until the conditions are wrapped */
	bool has_paused; /* the row in hand is a rejected one */
} Pause;

extern void pause_install(Pause *pause, Source *source, PlanState *child);

#endif
