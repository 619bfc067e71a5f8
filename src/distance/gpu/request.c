#include "distance/gpu/request.h"
#include "diff/gpu/request.h"

Span
distance_request(const Comparison *comparison, Measure measure, int32_t max_distance,
                 const Arena *arena)
{
	DistanceRequest *request = arena_zeroed(arena, 1, sizeof(DistanceRequest));

	request->limits.max_cells = comparison->max_cells;
	request->limits.spare_cells = comparison->spare_cells;
	request->limits.max_distance = max_distance;
	request->measure = measure;
	request->encoding = encoding_of(comparison);
	return (Span){(const uint8_t *) request, sizeof(DistanceRequest)};
}
