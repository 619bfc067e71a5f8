/* The conditions that the operator class takes. */
#ifndef GPUGREP_INDEX_QUERY_H
#define GPUGREP_INDEX_QUERY_H

#include "access/skey.h"

#include "index/search.h"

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

typedef enum QueryFit
{
	QUERY_EXACT,
	QUERY_INCOMPLETE,   /* some condition is left to the server, so every match is rechecked */
	QUERY_UNSATISFIABLE /* some condition has no pattern, or a NULL */
} QueryFit;

/* The programs are held for as long as the current memory context. */
extern QueryFit query_add_steps(IndexSearch *search, const ScanKeyData *keys, int count);

/* Whether the pattern of one of the server's operators can be searched for. */
extern bool query_takes(Strategy strategy, text *pattern, Oid collation);

#endif
