#ifndef GPUGREP_ALIGN_SQL_OPTIONS_H
#define GPUGREP_ALIGN_SQL_OPTIONS_H

#include "fmgr.h"

#include "align/engine/scoring.h"

/* The arguments of gpu_sw_score and gpu_sw_align. The others have the mode before the matrix. */
enum
{
	ARG_SEQ,
	ARG_QUERY,
	ARG_MODE,
	ARG_MATRIX = ARG_MODE,
	ARG_GAP_OPEN,
	ARG_GAP_EXTEND,
	ARG_MATCH,
	ARG_MISMATCH
};

#define MATRIX_GAP_OPEN 11 /* the default with a matrix */

/* The name that a `matrix` argument gives, or NULL if it is a matrix's own lines. */
extern const char *matrix_name(const char *argument);

/* Fills a zeroed scoring from a call's arguments, or raises an error. */
extern void scoring_from_arguments(Scoring *scoring, const NullableDatum *args);

/* The same for a call that has a mode. */
extern void scoring_with_mode(Scoring *scoring, const NullableDatum *args);

#endif
