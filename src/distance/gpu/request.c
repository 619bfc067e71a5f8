#include "distance/gpu/request.h"

Span
distance_request(const Comparison *comparison, int32_t max_distance, const Arena *arena)
{
	DistanceRequest *request = arena_zeroed(arena, 1, sizeof(DistanceRequest));

	request->limits.max_cells = comparison->max_cells;
	request->limits.spare_cells = comparison->spare_cells;
	request->limits.max_distance = max_distance;
	request->is_multibyte = comparison->character_lengths != NULL;
	if (request->is_multibyte)
		memcpy(request->character_lengths, comparison->character_lengths,
		       sizeof(request->character_lengths));
	return (Span){(const uint8_t *) request, sizeof(DistanceRequest)};
}
