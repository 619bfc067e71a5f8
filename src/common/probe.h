/* What a similarity join asks of a prepared table, and what it is told. */
#ifndef GPUGREP_COMMON_PROBE_H
#define GPUGREP_COMMON_PROBE_H

#include "common/span.h"

/* A text to look for. The table's own rows come in the same form, and their bounds are unused. */
typedef struct Probe
{
	Span text;      /* with no data if the row can have no partner */
	uint32_t group; /* a hash of the join's equality keys; only rows of one group can be partners */
	double bound;   /* the greatest distance or least similarity that will do; may be infinite */
} Probe;

typedef enum WantedKind
{
	WANTED_ALL,
	WANTED_ANY,  /* a probe's search may end once it has `count` rows */
	WANTED_BEST, /* the closest `count`, and of equals the earliest */
	WANTED_BEST_AND_TIES,
	WANTED_KINDS
} WantedKind;

typedef struct Wanted
{
	WantedKind kind;
	uint32_t count;
} Wanted;

typedef struct Neighbour
{
	uint32_t row;
	double value; /* NaN if only the SQL function can tell; the best rows come with all of those */
} Neighbour;

/* The lists of the first probes, as many as there was room for. That may be none. */
typedef struct Neighbours
{
	size_t probes;
	const size_t *starts; /* and where the last list ends */
	const Neighbour *items;
} Neighbours;

#endif
