/*
 * The executor fetches one match at a time, and would wait for each page, line pointer and tuple
 * in turn. Asking for many at once lets those waits overlap. The pages are neither pinned nor
 * locked, so what is read from them here serves only as an address to prefetch.
 */
#include "compat.h"

#include "access/tableam.h"

#include "index/prefetch.h"

void
prefetch_rows(Relation table, const Match *matches, int count)
{
	BlockNumber last_block = InvalidBlockNumber;
	Buffer buffer = InvalidBuffer;
	const char *pages[PREFETCH_ROWS];
	const volatile ItemIdData *pointers[PREFETCH_ROWS];
	int found = 0;

	if (table->rd_tableam != GetHeapamTableAmRoutine())
		return;
	for (int i = 0; i < count; i++)
	{
		ItemPointerData row = pointer_of(matches[i].tid);

		if (ItemPointerGetBlockNumber(&row) != last_block)
		{
			last_block = ItemPointerGetBlockNumber(&row);
			buffer = PrefetchBuffer(table, MAIN_FORKNUM, last_block).recent_buffer;
		}
		if (buffer == InvalidBuffer || row.ip_posid > MaxHeapTuplesPerPage)
			continue;
		pages[found] = BufferGetPage(buffer);
		pointers[found] = PageGetItemId((Page) pages[found], row.ip_posid);
		__builtin_prefetch(pages[found]);
		__builtin_prefetch((const void *) pointers[found++]);
	}
	for (int i = 0; i < found; i++)
		__builtin_prefetch(pages[i] + pointers[i]->lp_off % BLCKSZ);
}
