/*
 * Reading a batch's pages waits on memory, and matching its rows on the processor. To overlap the
 * two, the engines prefetch the next batch's pages, a few cache lines with each step: all at once
 * would only fill the processor's queue of misses. Pages that were loaded in order tend to lie in
 * order, so the next ones are guessed. They are never read here, and a wrong guess harms nothing.
 *
 * The order is downward in buffers that a DROP or TRUNCATE freed: the last freed is reused first.
 */
#ifndef GPUGREP_COMMON_LOOKAHEAD_H
#define GPUGREP_COMMON_LOOKAHEAD_H

#include "common/span.h"

#define CACHE_LINE 64

/* What a log line takes on a table's page. */
#define ROW_LOOKAHEAD ((size_t) 3 * CACHE_LINE)

typedef struct Lookahead
{
	uintptr_t next;
	uintptr_t end;
	uintptr_t mirror; /* all ones if the other two are inverted addresses, and so rise either way */
} Lookahead;

/* One for the process, as the cache is. */
extern Lookahead lookahead;

/* Scans call this with each page that they read. */
extern void lookahead_follow(const void *page, size_t size);

static inline void
lookahead_fetch(Lookahead *ahead, size_t bytes)
{
	if (ahead->next >= ahead->end)
		return;
	for (size_t offset = 0; offset < bytes; offset += CACHE_LINE)
		__builtin_prefetch((const void *) ((ahead->next + offset) ^ ahead->mirror), 0, 2);
	ahead->next += bytes;
}

#endif
