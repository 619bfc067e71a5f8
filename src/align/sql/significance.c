/* gpu_sw_bits and gpu_sw_evalue. */
#include "compat.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "align/engine/statistics.h"
#include "align/sql/options.h"

PG_FUNCTION_INFO_V1(gpu_sw_bits);
PG_FUNCTION_INFO_V1(gpu_sw_evalue);

static const MatrixStatistics *
statistics_of(const char *argument)
{
	const char *name = matrix_name(argument);
	StringInfoData names;

	for (const MatrixStatistics *matrix = matrix_statistics; matrix->name != NULL; matrix++)
		if (name != NULL && pg_strcasecmp(name, matrix->name) == 0)
			return matrix;
	initStringInfo(&names);
	for (const MatrixStatistics *matrix = matrix_statistics; matrix->name != NULL; matrix++)
		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", matrix->name);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("only the built-in protein matrices have statistics"),
	        errhint("They are %s.", names.data));
}

/* From a call's last three arguments. Returns NULL if the call's result is. */
static const KarlinAltschul *
parameters_of(FunctionCallInfo fcinfo)
{
	const int matrix_arg = PG_NARGS() - 3;
	const int open_arg = PG_NARGS() - 2;

	for (int i = 0; i < PG_NARGS(); i++)
		if (i != open_arg && PG_ARGISNULL(i))
			return NULL;

	const MatrixStatistics *matrix = statistics_of(text_to_cstring(PG_GETARG_TEXT_PP(matrix_arg)));
	int32 open = PG_ARGISNULL(open_arg) ? MATRIX_GAP_OPEN : PG_GETARG_INT32(open_arg);
	int32 extend = PG_GETARG_INT32(open_arg + 1);
	StringInfoData costs;

	for (const KarlinAltschul *known = matrix->by_costs; known->gap_open > 0; known++)
		if (known->gap_open == open && known->gap_extend == extend)
			return known;
	initStringInfo(&costs);
	for (const KarlinAltschul *known = matrix->by_costs; known->gap_open > 0; known++)
		appendStringInfo(&costs, "%s%d/%d", costs.len > 0 ? ", " : "", known->gap_open,
		                 known->gap_extend);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("%s has no statistics for gap_open/gap_extend %d/%d, but only for %s",
	               matrix->name, open, extend, costs.data),
	        errhint("Score with one of those. BLAST's cost of opening a gap is gap_open less "
	                "gap_extend."));
}

Datum
gpu_sw_bits(PG_FUNCTION_ARGS)
{
	const KarlinAltschul *parameters = parameters_of(fcinfo);

	if (parameters == NULL)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8((parameters->lambda * PG_GETARG_INT32(0) - log(parameters->k)) / M_LN2);
}

Datum
gpu_sw_evalue(PG_FUNCTION_ARGS)
{
	const KarlinAltschul *parameters = parameters_of(fcinfo);

	if (parameters == NULL)
		PG_RETURN_NULL();

	double query_length = PG_GETARG_INT32(1);
	double database_length = (double) PG_GETARG_INT64(2);

	if (query_length < 0 || database_length < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s must not be negative",
		               query_length < 0 ? "query_length" : "database_length"));

	/* In logarithms, or a strong hit's probability would reach 0 before its E-value does. */
	PG_RETURN_FLOAT8(exp(log(parameters->k * query_length * database_length) -
	                     parameters->lambda * PG_GETARG_INT32(0)));
}
