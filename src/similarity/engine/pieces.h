/*
 * An index of one run, after Li, Deng, Wang and Feng, "Pass-Join", 2011. Each row is cut into k + 1
 * pieces, and k edits leave one whole. More exactly, they leave some piece i whole that has at most
 * i edits before it and k - i after, which confines it to a few places in the probe. With k = 1:
 *
 *     row     "lon|don"
 *     probe   "lundon"     looks up "lun" as piece 0, and "don" as piece 1
 *
 * A swap could spoil two neighbouring pieces, so under OSA a letter is left out between them.
 */
#ifndef GPUGREP_SIMILARITY_PIECES_H
#define GPUGREP_SIMILARITY_PIECES_H

#include "similarity/engine/table.h"

#define MAX_PIECES 8

/* For one run. */
#define MAX_LOOKUPS (MAX_PIECES * MAX_PIECES)

/* Each has what can rule its row out without a visit. */
typedef struct __attribute__((packed, aligned(4))) PieceEntry
{
	union
	{
		uint64_t signature;
		uint64_t plane_row; /* in a crowded bucket */
	};
	uint32_t place;
} PieceEntry;

typedef struct Pieces
{
	int32_t count; /* in each row. They serve any distance that is less. */
	int shift;     /* from a hash to a bucket */
	uint32_t *starts;
	PieceEntry *entries;
	size_t bytes;

	/* A common word makes a crowded bucket, whose entries get planes of their own if there is room.
	 */
	Planes crowds;
} Pieces;

/* What each takes, as a number of rows that could be scanned in the time. Tests lower them. */
typedef struct PieceCosts
{
	int64_t lookup;
	int64_t entry;
	int64_t building; /* for each piece */
	uint32_t crowd;   /* the entries in a bucket at which planes are faster */
} PieceCosts;

extern PieceCosts piece_costs;

/* A bucket whose rows may be within the distance. */
typedef struct Lookup
{
	LengthRun *run;
	const uint32_t *bounds; /* of its entries */
	int32_t distance;
} Lookup;

/*
 * Lists the buckets to look in, and starts to fetch them. Returns 0 if scanning the run is faster.
 * The index is built once the scans that it would have spared have cost as much as building it.
 */
extern size_t pieces_look_up(TextTable *table, LengthRun *run, const Sketch *sketch,
                             int32_t distance, Lookup *lookups);

/* Starts to fetch a bucket's entries. */
extern void pieces_fetch(const Lookup *lookup);

/* Lists the places of those entries whose features allow the distance. */
extern size_t pieces_filter(const TextTable *table, const Sketch *sketch, const Lookup *lookup,
                            uint32_t first, uint32_t end, uint32_t *places);

#endif
