/* A scan's conditions, compiled. */
#ifndef GPUGREP_INDEX_QUERY_H
#define GPUGREP_INDEX_QUERY_H

#include "access/skey.h"

#include "index/rows.h"
#include "regex/sql/cache.h"

/* The operators, as the operator class numbers them. */
typedef enum Strategy
{
	STRATEGY_REGEX = 1,
	STRATEGY_REGEX_ICASE,
	STRATEGY_LIKE,
	STRATEGY_ILIKE,
	STRATEGY_FLAGGED, /* text ~@ ARRAY[pattern, flags], for gpu_regex_match */
	STRATEGIES = STRATEGY_FLAGGED
} Strategy;

typedef struct IndexQuery
{
	BatchFunction function;
	List *conditions;   /* a row must meet all, each by matching any Regex in its List */
	bool incomplete;    /* some condition is left to the server, so every row is rechecked */
	bool unsatisfiable; /* some condition has no pattern but NULL */
} IndexQuery;

/* Under gpugrep.device = gpu, a gpu_* call may not fall back on the CPU as an operator may. */
extern BatchFunction query_function(bool for_call);

/* The regexes are held for as long as the current memory context. */
extern IndexQuery query_compile(const ScanKeyData *keys, int count);

/* Whether the pattern of one of the server's operators can be searched for. */
extern bool query_takes(Strategy strategy, text *pattern, Oid collation);

/* The CPU, for rows that are already in gpugrep_stats as a GPU's. */
#define DEVICE_UNCOUNTED DEVICES

/* A Verdict for each row, of which there must be some. */
extern const uint8 *query_judge(const IndexQuery *query, const Rows *rows, Device device);

#endif
