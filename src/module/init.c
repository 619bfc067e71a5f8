/* What the library sets up when it is loaded. */
#include "compat.h"

#include "fmgr.h"

#include "pipeline/stats.h"
#include "pipeline/invariant.h"
#include "planner/batch_plan.h"
#include "pipeline/functions.h"
#include "rules/sql/which.h"
#include "planner/join_plan.h"
#include "module/settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_init();
	stats_init();
	batch_function_register(&regex_match_function);
	batch_function_register(&sw_score_function);
	batch_function_register(&sw_align_function);
	batch_function_register(&diff_rows_function);
	batch_function_register(&diff_stats_function);
	batch_function_register(&diff_unified_function);
	batch_function_register(&edit_distance_function);
	batch_function_register(&regex_which_function);
	operators_init();
	invariant_init();
	join_planner_init();
	executor_hooks_init();
}
