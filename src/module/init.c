/* What the library sets up when it is loaded. */
#include "compat.h"

#include "fmgr.h"

#include "batch/stats.h"
#include "batch/steady.h"
#include "executor/node.h"
#include "functions/functions.h"
#include "functions/rules_kernel.h"
#include "join/join.h"
#include "module/settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_init();
	stats_init();
	kernel_register(&regex_match_kernel);
	kernel_register(&sw_score_kernel);
	kernel_register(&sw_align_kernel);
	kernel_register(&diff_rows_kernel);
	kernel_register(&diff_stats_kernel);
	kernel_register(&diff_unified_kernel);
	kernel_register(&edit_distance_kernel);
	kernel_register(&regex_which_kernel);
	operators_init();
	steady_init();
	join_planner_init();
	executor_hooks_init();
}
