#ifndef GPUGREP_PIPELINE_ROW_TYPE_H
#define GPUGREP_PIPELINE_ROW_TYPE_H

#include "access/tupdesc.h"

/* One of the extension's composite types, for a function whose results have it. */
extern TupleDesc extension_row_type(const char *name, int columns);

#endif
