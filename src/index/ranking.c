/*
 * A round is one search, which keeps the k best rows and all that tie with them. Some may turn out
 * to be dead or to fail another condition, so if more are asked for, the next round searches for
 * the best of those that are worse. It takes many more, and a third takes all that are left.
 */
#include "compat.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"

#include "index/ranking.h"
#include "pipeline/best.h"

/* Room for dead rows, and for the few that an incremental sort reads past its limit. */
#define SPARE_ROWS 64

#define HANDED_ROWS 64

/* The sorter's columns, of which the first two are its keys. */
enum
{
	VALUE,
	TID,
	NUMBER, /* NUMBER_UNSURE if none stands for the value */
	COLUMNS
};

struct Ranking
{
	const IndexRequest *request;
	Relation index;
	Snapshot snapshot;
	Judge judge;
	void *context;

	int rounds;
	Bounds left;  /* for later rounds; empty after the last */
	Bounds round; /* the sorter has every row within these, and maybe worse ones */
	MemoryContext round_memory;
	Tuplesortstate *sorter; /* NULL between rounds */
	TupleTableSlot *in;
	TupleTableSlot *out;
	Match matches[HANDED_ROWS];
};

Ranking *
ranking_begin(const IndexRequest *request, Relation index, Snapshot snapshot, Judge judge,
              void *context)
{
	Ranking *ranking = palloc(sizeof(Ranking));
	TupleDesc columns = CreateTemplateTupleDesc(COLUMNS);

	TupleDescInitEntry(columns, VALUE + 1, "value", FLOAT8OID, -1, 0);
	TupleDescInitEntry(columns, TID + 1, "tid", TIDOID, -1, 0);
	TupleDescInitEntry(columns, NUMBER + 1, "number", INT4OID, -1, 0);
	*ranking = (Ranking){
		request,
		index,
		snapshot,
		judge,
		context,
		.left = request->bounds,
		.round_memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep ranking", ALLOCSET_DEFAULT_SIZES),
		.in = MakeSingleTupleTableSlot(columns, &TTSOpsVirtual),
		.out = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple),
	};
	return ranking;
}

static Tuplesortstate *
begin_sort(const Ranking *ranking)
{
	Oid by_value = ranking->request->order == SINK_LOWEST ? Float8LessOperator
	                                                      : get_commutator(Float8LessOperator);

	return tuplesort_begin_heap(ranking->in->tts_tupleDescriptor, 2,
	                            (AttrNumber[]){VALUE + 1, TID + 1},
	                            (Oid[]){by_value, TIDLessOperator}, (Oid[]){InvalidOid, InvalidOid},
	                            (bool[]){false, false}, work_mem, NULL, TUPLESORT_NONE);
}

static int32
number_of_value(const BatchFunction *function, double value)
{
	return function->number_of_real != NULL ? function->number_of_real(value) : (int32) value;
}

static void
put(Ranking *ranking, Match match, double value)
{
	ItemPointerData tid = pointer_of(match.tid);

	ExecClearTuple(ranking->in);
	ranking->in->tts_values[VALUE] = Float8GetDatum(value);
	ranking->in->tts_values[TID] = PointerGetDatum(&tid);
	ranking->in->tts_values[NUMBER] = Int32GetDatum(match.number);
	memset(ranking->in->tts_isnull, false, COLUMNS * sizeof(bool));
	tuplesort_puttupleslot(ranking->sorter, ExecStoreVirtualTuple(ranking->in));
}

/* Gives a match to the sorter, and returns its number, unless it is not wanted. */
static bool
admit(Ranking *ranking, Match match, Bounds bounds, int32 *number)
{
	const BatchFunction *function = ranking->request->function;
	bool is_real = function->real_of_number != NULL;
	Datum result = 0;

	*number = match.number;
	if (match.number == NUMBER_UNSURE)
	{
		if (!ranking->judge(ranking->context, match.tid, &result))
			return false;
		*number = number_of_result(function, result);
	}
	if (!is_within(bounds, *number))
		return false;
	if (!is_real)
		match.number = *number;
	else if (match.number != NUMBER_UNSURE)
		result = result_of_number(function, match.number);
	put(ranking, match, is_real ? DatumGetFloat8(result) : *number);
	return true;
}

/* Returns 0 for all that are left. */
static int
round_size(const Ranking *ranking)
{
	int64 first = 2 * (int64) ranking->request->expected_rows + SPARE_ROWS;

	if (ranking->rounds > 1 || first > MAX_BEST)
		return 0;
	return ranking->rounds == 0 ? (int) first : MAX_BEST;
}

static void
run_round(Ranking *ranking)
{
	MemoryContext caller = MemoryContextSwitchTo(ranking->round_memory);
	int k = round_size(ranking);
	Best best = k > 0 ? best_create(ranking->request->order, k, ranking->left)
	                  : (Best){{SINK_ROWS, .bounds = ranking->left}};
	IndexSearch *search =
		request_search(ranking->request, ranking->index, ranking->snapshot, &best.sink);

	search->reads_to_end = true;
	ranking->sorter = begin_sort(ranking);
	while (search_next(search))
	{
		best.sink.bounds = bounds_of_both(best.sink.bounds, search->bounds);
		for (Match *match = search->matches; match < search->matches + search->count; match++)
		{
			int32 number;

			CHECK_FOR_INTERRUPTS();
			if (admit(ranking, *match, best.sink.bounds, &number) && k > 0)
				best_add(&best, number);
		}
	}
	tuplesort_performsort(ranking->sorter);
	ranking->round = bounds_of_both(best.sink.bounds, search->bounds);
	ranking->rounds++;
	if (ranking->round.high < ranking->left.high)
		ranking->left.low = ranking->round.high + 1;
	else if (ranking->round.low > ranking->left.low)
		ranking->left.high = ranking->round.low - 1;
	else
		ranking->left = EMPTY_BOUNDS;
	MemoryContextSwitchTo(caller);
}

void
ranking_end(Ranking *ranking)
{
	ExecClearTuple(ranking->out);
	if (ranking->sorter != NULL)
		tuplesort_end(ranking->sorter);
	ranking->sorter = NULL;
	MemoryContextReset(ranking->round_memory);
}

/* Returns false, having ended the round, if it has no more rows. */
static bool
take_sorted(Ranking *ranking, Match *match)
{
	TupleTableSlot *slot = ranking->out;

	if (tuplesort_gettupleslot(ranking->sorter, true, false, slot, NULL))
	{
		slot_getallattrs(slot);
		match->is_later_item = false;
		match->number = DatumGetInt32(slot->tts_values[NUMBER]);
		memcpy(&match->tid, DatumGetPointer(slot->tts_values[TID]), sizeof(Tid));
		if (is_within(ranking->round, number_of_value(ranking->request->function,
		                                              DatumGetFloat8(slot->tts_values[VALUE]))))
			return true;
	}
	ranking_end(ranking);
	return false;
}

int
ranking_next(Ranking *ranking, const Match **matches)
{
	int count = 0;

	*matches = ranking->matches;
	while (count == 0 && (ranking->sorter != NULL || !bounds_are_empty(ranking->left)))
	{
		if (ranking->sorter == NULL)
			run_round(ranking);
		while (count < HANDED_ROWS && take_sorted(ranking, &ranking->matches[count]))
			count++;
	}
	return count;
}
