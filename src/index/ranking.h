/* An index's rows in the order of their results, and of their TIDs where those are equal. */
#ifndef GPUGREP_INDEX_RANKING_H
#define GPUGREP_INDEX_RANKING_H

#include "index/request.h"

/* Works out the result of a row that the index is unsure of. Returns false if it is not wanted. */
typedef bool (*Judge)(void *context, Tid tid, Datum *result);

typedef struct Ranking Ranking;

extern Ranking *ranking_begin(const IndexRequest *request, Relation index, Snapshot snapshot,
                              Judge judge, void *context);

/* Points at the next few rows, and returns how many: 0 at the end. */
extern int ranking_next(Ranking *ranking, const Match **matches);

extern void ranking_end(Ranking *ranking);

#endif
