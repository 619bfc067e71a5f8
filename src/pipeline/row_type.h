#ifndef GPUGREP_PIPELINE_ROW_TYPE_H
#define GPUGREP_PIPELINE_ROW_TYPE_H

#include "access/tupdesc.h"
#include "fmgr.h"

/* One of the extension's composite types, for a function whose results have it. */
extern TupleDesc extension_row_type(const char *name, int columns);

/* The same, kept in fn_extra, for a function that has no program to keep it in. */
extern TupleDesc cached_row_type(FunctionCallInfo fcinfo, const char *name, int columns);

#endif
