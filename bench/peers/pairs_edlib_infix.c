/* Whether edlib finds the new text, with a few edits, in the old one. */
#include <edlib.h>

#include "pairs_peer.h"

/* As in bench/families/fuzzy.py. */
#define TYPOS 2

void
peer_start(void)
{
}

long
peer_distance(Span old, Span new)
{
	EdlibAlignResult result = edlibAlign(
		(const char *) new.data, (int) new.length, (const char *) old.data, (int) old.length,
		edlibNewAlignConfig(TYPOS, EDLIB_MODE_HW, EDLIB_TASK_DISTANCE, NULL, 0));
	bool matches = result.editDistance >= 0;

	edlibFreeAlignResult(result);
	return matches;
}
