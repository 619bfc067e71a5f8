#include "compat.h"

#include "fmgr.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"

#include "batch/stats.h"
#include "batch/steady.h"
#include "executor/node.h"
#include "functions/module.h"
#include "functions/rules_kernel.h"
#include "join/join.h"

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

/*
 * The planner support function of every value shape. Being asked at all loads this library, in
 * time for its executor hook to see a connection's first query.
 */
PG_FUNCTION_INFO_V1(gpugrep_support);

Datum
gpugrep_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestCost))
		PG_RETURN_POINTER(regex_match_support(request));

	SupportRequestCost *cost = (SupportRequestCost *) request;
	const Kernel *kernel = kernel_of_function(cost->funcid);

	if (kernel == NULL)
		PG_RETURN_POINTER(NULL);
	cost->startup = 0;
	cost->per_tuple = kernel->single_cost * cpu_operator_cost;
	PG_RETURN_POINTER(cost);
}
