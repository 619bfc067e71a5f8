/* What the library sets up when it is loaded. */
#include "compat.h"

#include "fmgr.h"

#include "pipeline/stats.h"
#include "pipeline/invariant.h"
#include "planner/batch_plan.h"
#include "planner/index_plan.h"
#include "planner/join_plan.h"
#include "planner/similarity_plan.h"
#include "module/settings.h"

#define INITIALISE(name, number) name##_init();

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_init();
	stats_init();
	FOR_EACH_FAMILY(INITIALISE)
	invariant_init();
	index_planner_init();
	join_planner_init();
	similarity_planner_init();
	nearest_planner_init();
	executor_hooks_init();
}
