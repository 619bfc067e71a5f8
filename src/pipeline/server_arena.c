/* What engines allocate with and are cancelled by, inside the server. */
#include "compat.h"

#include "miscadmin.h"

#include "pipeline/function.h"

static void *
allocate(void *context, size_t size)
{
	return MemoryContextAllocHuge(context, size);
}

static void
release(void *context, void *memory)
{
	pfree(memory);
}

static void
check_cancel(void)
{
	CHECK_FOR_INTERRUPTS();
}

Arena
arena_in(MemoryContext context)
{
	return (Arena){context, allocate, release, check_cancel};
}
