#include "compat.h"

#include "fmgr.h"

PG_FUNCTION_INFO_V1(gpugrep_prewarm);

Datum
gpugrep_prewarm(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(0);
}
