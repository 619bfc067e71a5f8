/* The table shapes: a query that runs a value shape over the relation named by NULL::relation. */
#ifndef GPUGREP_PIPELINE_TABLE_SHAPE_H
#define GPUGREP_PIPELINE_TABLE_SHAPE_H

#include "fmgr.h"

/* The names are quoted, and qualified so that search_path does not matter. */
extern char *table_shape_relation(FunctionCallInfo fcinfo);
extern const char *table_shape_schema(FunctionCallInfo fcinfo);

/* The column that an argument names, as text, for a query that calls the relation "t". */
extern char *table_shape_column(FunctionCallInfo fcinfo, int argument);

/*
 * Returns the query's rows from the function, which has called InitMaterializedSRF(). The
 * function's arguments from first_parameter on are $1, $2 and so on.
 */
extern Datum table_shape_query(FunctionCallInfo fcinfo, const char *query, int first_parameter);

#endif
