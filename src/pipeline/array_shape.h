/* The array shapes: a function over the elements of an array. */
#ifndef GPUGREP_PIPELINE_ARRAY_SHAPE_H
#define GPUGREP_PIPELINE_ARRAY_SHAPE_H

#include "funcapi.h"

#include "pipeline/run.h"

/* Adds an element's rows, if it has any, to the result. Its memory is freed afterwards. */
typedef void (*EmitElement)(ReturnSetInfo *result, int64 ordinal, Run *run, int row);

/*
 * The whole of an array shape's C function. Its arguments are the function's, with an array in
 * place of the first text.
 */
extern Datum array_shape_call(const BatchFunction *function, EmitElement emit,
                              FunctionCallInfo fcinfo);

/* The same with an array in place of each text. Their elements are paired by position. */
extern Datum array_shape_call_paired(const BatchFunction *function, EmitElement emit,
                                     FunctionCallInfo fcinfo);

#endif
