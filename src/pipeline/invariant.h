/* Which of a call's arguments are sure never to change, so that they need no comparing. */
#ifndef GPUGREP_PIPELINE_INVARIANT_H
#define GPUGREP_PIPELINE_INVARIANT_H

#include "fmgr.h"

extern void invariant_init(void);

/* A bit for each argument that has one value for as long as this FmgrInfo lasts. */
extern int invariant_arguments(const FmgrInfo *function);

#endif
