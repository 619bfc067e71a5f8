/* What gpu_regex_which, ANY, ALL and the pattern join share: a batch of rows against Rules. */
#ifndef GPUGREP_RULES_SQL_WHICH_H
#define GPUGREP_RULES_SQL_WHICH_H

#include "utils/array.h"

#include "pipeline/function.h"
#include "rules/sql/cache.h"

/* Its program is a Rules, its result is gpu_regex_which's, and its verdict is whether any matches.
 */
extern const BatchFunction regex_which_function;
extern const BatchFunction regex_first_function;

/* Ends a batch's run, with the matches of its leading rows. */
extern void batch_set_matches(Batch *batch, Matches matches);

/* For a batch that has run. The answer lasts until another row is asked for. */
extern RowList matches_of_row(void *program, Batch *batch, int row);

/* An array's elements, in a new array that has NULL pointers for its NULLs. */
extern text **texts_of_array(ArrayType *array, int *count);

#endif
