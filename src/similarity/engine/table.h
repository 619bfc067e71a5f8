/*
 * One side of a similarity join, prepared so that few of its rows need be measured for a probe.
 *
 * The rows are sorted by group and length, since no distance is less than the difference in length.
 * A row's number in that order is its place, and the places of one length make a run.
 *
 * Within a run, features rule most rows out. A feature is a letter and which occurrence of it this
 * is, so that "anna" has a1, n1, n2 and a2. An edit takes at most one feature from a text. "dana"
 * lacks one of those four, and "otto" all, so "otto" is at least four edits from "anna". Where the
 * letters are few or the texts long, all have much the same features, so grams of q letters stand
 * in for letters. An edit then takes up to q.
 *
 * Each feature is hashed to a plane, which has a bit for each place: whether that row lacks all of
 * the plane's features. A probe reads only its own features' planes, and adds them up for hundreds
 * of rows at once (misses.h). A collision can only hide a miss, so no pair is lost.
 *
 * That is still a pass over all pairs, so a large run that is probed often gets an index
 * (pieces.h).
 */
#ifndef GPUGREP_SIMILARITY_TABLE_H
#define GPUGREP_SIMILARITY_TABLE_H

#include "common/dynarray.h"
#include "common/probe.h"
#include "distance/engine/distances.h"
#include "similarity/engine/symbols.h"

#define GRAM_BITS 15
#define GRAM_CODES (1 << GRAM_BITS)

/* What is asked of each pair. */
typedef struct Yardstick
{
	Measure measure;
	int32_t max_distance; /* one that is greater counts as this plus 1 */
	Comparison comparison;
} Yardstick;

typedef struct Planes
{
	uint8_t *bits;
	size_t stride; /* in bytes, from one plane to the next */
} Planes;

typedef struct LengthRun
{
	uint32_t group;
	uint32_t length; /* in characters */
	uint32_t first;  /* place */
	uint32_t end;
	const uint8_t *symbols; /* of each row in turn */

	struct Pieces *pieces; /* or NULL */
	int64_t debt;          /* in rows scanned: what an index of more pieces would have saved */
	int64_t saving;        /* and what this one has lately */
} LengthRun;

/* A text as the filters see it. */
typedef struct Sketch
{
	const uint8_t *symbols;
	uint32_t length;
	uint64_t signature;     /* a bit for each feature, hashed */
	uint32_t feature_count; /* padded to FEATURE_STEP with a plane that no row lacks */
	uint16_t features[MAX_FEATURES];
} Sketch;

typedef struct TextTable
{
	Yardstick yardstick;
	Arena keep;
	const Probe *rows;
	size_t bytes; /* of their texts */

	uint32_t places;
	uint32_t *row_at;
	uint64_t *signatures;
	LengthRun *runs;
	uint32_t run_count;

	uint32_t gram_length;
	uint32_t loss;        /* the most features that one edit takes */
	uint32_t plane_count; /* a power of two; the padding's plane follows them */
	Planes planes;
	size_t piece_bytes; /* of all the runs' indexes */

	/* For one text at a time. */
	DynArray symbols;
	uint16_t occurrences[GRAM_CODES]; /* all zeroes between texts */
	SymbolMasks masks;                /* likewise */
	uint32_t *measured_for;           /* by place: the last probe that it was measured for */
	uint32_t probe_number;

	/* See gpu/request.h. */
	uint64_t id;
	const Span *column;
	bool is_on_gpu;
	size_t gpu_probes;
} TextTable;

/* The rows must last as long as the table. Those without a text are left out. */
extern TextTable *text_table_create(const Yardstick *yardstick, const Probe *rows, size_t count,
                                    const Arena *keep);

/* Its symbols last until the next call, and a word may be read from any of them. */
extern void text_table_sketch(TextTable *table, Span text, Sketch *sketch);

/* The first run of that group and at least that length, or the place where it would be. */
extern LengthRun *text_table_find_run(const TextTable *table, uint32_t group, uint64_t length);

static inline const uint8_t *
symbols_at(const LengthRun *run, uint32_t place)
{
	return run->symbols + (size_t) (place - run->first) * run->length;
}

/* Planes for so many rows, which lack every feature until they are entered. */
extern Planes planes_create(const TextTable *table, size_t rows);

/* Enters a text of the table as that row of the planes. Returns its signature. */
extern uint64_t planes_enter(TextTable *table, Planes planes, uint32_t row, Span symbols);

/* Lists the rows in a range that lack no more than `limit` of the features. */
extern size_t planes_filter(Planes planes, const Sketch *sketch, uint32_t first, uint32_t end,
                            uint32_t limit, uint32_t *rows);

#endif
