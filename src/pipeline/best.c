#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/float.h"

#include "pipeline/best.h"

static int
ascending(Datum a, Datum b, void *unused)
{
	return (DatumGetInt32(a) > DatumGetInt32(b)) - (DatumGetInt32(a) < DatumGetInt32(b));
}

static int
descending(Datum a, Datum b, void *unused)
{
	return ascending(b, a, NULL);
}

Best
best_create(SinkKind kind, int k, Bounds bounds)
{
	return (Best){{kind, k, bounds},
	              kind == SINK_LOWEST,
	              binaryheap_allocate(k, kind == SINK_LOWEST ? ascending : descending, NULL)};
}

void
best_add(Best *best, int32 number)
{
	Bounds *bounds = &best->sink.bounds;
	int k = (int) best->sink.k;

	if (!is_within(*bounds, number))
		return;
	if (best->heap->bh_size < k)
		binaryheap_add(best->heap, Int32GetDatum(number));
	else
		binaryheap_replace_first(best->heap, Int32GetDatum(number));
	if (best->heap->bh_size < k)
		return;

	int32 worst = DatumGetInt32(binaryheap_first(best->heap));

	if (best->prefers_low)
		bounds->high = Min(bounds->high, worst);
	else
		bounds->low = Max(bounds->low, worst);
}

/* Lower numbers stand for less than the value, and higher for more. `order` is that of this one. */
static int64
number_near(const BatchFunction *function, Datum value, Oid type, int *order)
{
	if (function->number_of_real != NULL)
	{
		double real = type == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value);
		int32 number = function->number_of_real(real);

		*order = float8_cmp_internal(function->real_of_number(number), real);
		return number;
	}

	int64 number = type == INT8OID   ? DatumGetInt64(value)
	               : type == INT4OID ? DatumGetInt32(value)
	                                 : DatumGetInt16(value);

	/* Just past the numbers' range, a value still compares as it did, and cannot overflow. */
	*order = 0;
	return Max(Min(number, (int64) INT32_MAX + 1), MIN_NUMBER - 1);
}

Bounds
bounds_of_comparison(const BatchFunction *function, StrategyNumber strategy, Datum value, Oid type)
{
	int order;
	int64 number = number_near(function, value, type, &order);
	bool passes = order < 0 ? strategy < BTEqualStrategyNumber
	              : order > 0
	                  ? strategy > BTEqualStrategyNumber
	                  : strategy != BTLessStrategyNumber && strategy != BTGreaterStrategyNumber;
	int64 low = strategy < BTEqualStrategyNumber ? MIN_NUMBER : Max(number + !passes, MIN_NUMBER);
	int64 high = strategy > BTEqualStrategyNumber ? INT32_MAX : Min(number - !passes, INT32_MAX);

	return low <= high ? (Bounds){(int32) low, (int32) high} : EMPTY_BOUNDS;
}
