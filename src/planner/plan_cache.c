/*
 * Placing nodes takes time for every partition, even those that each execution prunes at once. So
 * a plan in the server's cache has the outcome kept in its own memory, and both go together when
 * anything that they depend on changes.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "planner/batch_plan.h"
#include "planner/plan_cache.h"

/* A context's list of callbacks is the one place where others can leave something to find again. */
typedef struct Placed
{
	MemoryContextCallback link;
	const PlannedStmt *original;
	int circumstances;
	PlannedStmt *statement;
} Placed;

static void
marks_placed(void *unused)
{
}

static PlannedStmt *
find_placed(MemoryContext home, const PlannedStmt *original, int circumstances)
{
	for (const MemoryContextCallback *link = home->reset_cbs; link != NULL; link = link->next)
	{
		const Placed *placed = link->arg;

		if (link->func == marks_placed && placed->original == original &&
		    placed->circumstances == circumstances)
			return placed->statement;
	}
	return NULL;
}

static PlannedStmt *
place(PlannedStmt *original, bool is_cursor, bool scrolls, MemoryContext *memory)
{
	if (!statement_has_calls(original))
		return original;
	*memory = AllocSetContextCreate(CurrentMemoryContext, "gpugrep plan", ALLOCSET_DEFAULT_SIZES);

	MemoryContext caller = MemoryContextSwitchTo(*memory);
	PlannedStmt *statement = place_batch_nodes(original, is_cursor, scrolls);

	MemoryContextSwitchTo(caller);
	return statement;
}

PlannedStmt *
batched_statement(PlannedStmt *original, bool is_cursor, bool scrolls, MemoryContext *memory)
{
	MemoryContext home = GetMemoryChunkContext(original);
	int circumstances = is_cursor | scrolls << 1 | gpugrep_enable_operators << 2;

	*memory = NULL;
	if (strcmp(home->name, "CachedPlan") != 0)
		return place(original, is_cursor, scrolls, memory);

	PlannedStmt *statement = find_placed(home, original, circumstances);

	if (statement != NULL)
		return statement;
	statement = place(original, is_cursor, scrolls, memory);

	Placed *placed = MemoryContextAlloc(home, sizeof(Placed));

	*placed = (Placed){{.func = marks_placed, .arg = placed}, original, circumstances, statement};
	MemoryContextRegisterResetCallback(home, &placed->link);
	if (*memory != NULL)
		MemoryContextSetParent(*memory, home);
	*memory = NULL;
	return statement;
}
