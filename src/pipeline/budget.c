#include "compat.h"

#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"

#include "pipeline/budget.h"
#include "pipeline/run.h"

#define MAX_BACKEND_PINS 32

typedef struct Holding
{
	MemoryContextCallback on_reset;
	size_t bytes;
	int pins;
} Holding;

static size_t bytes_held;
static int pins_held;

/* Half of what is left, so that those that come later get some too. */
size_t
budget_bytes(void)
{
	size_t total = 4 * batch_limit();

	return Max((total - Min(bytes_held, total)) / 2, BLCKSZ);
}

int
budget_pins(bool is_drained)
{
	/* A backend's fair share of a tiny buffer pool may be less, and temp_buffers can be 100. */
	int total = Min(Min(NBuffers / MaxBackends, num_temp_buffers / 8), MAX_BACKEND_PINS);

	return Max((is_drained ? total : total / 2) - pins_held, 0);
}

static void
give_back(void *holding)
{
	bytes_held -= ((Holding *) holding)->bytes;
	pins_held -= ((Holding *) holding)->pins;
}

void
budget_take(MemoryContext owner, size_t bytes, int pins)
{
	Holding *holding = MemoryContextAlloc(owner, sizeof(Holding));

	*holding = (Holding){{.func = give_back, .arg = holding}, bytes, pins};
	MemoryContextRegisterResetCallback(owner, &holding->on_reset);
	bytes_held += bytes;
	pins_held += pins;
}
