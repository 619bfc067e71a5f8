/* edlib's edit distance, without the alignment. */
#include <edlib.h>

#include "pairs_peer.h"

void
peer_start(void)
{
}

long
peer_distance(Span old, Span new)
{
	EdlibAlignResult result =
		edlibAlign((const char *) old.data, (int) old.length, (const char *) new.data,
	               (int) new.length, edlibDefaultAlignConfig());
	long distance = result.editDistance;

	edlibFreeAlignResult(result);
	return distance;
}
