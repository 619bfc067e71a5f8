/*
 * One pass of some functions over an index, in the order of its pages. It gives the TIDs of the
 * rows that their sinks let through, dead rows among them.
 *
 * Segments that the GPU holds are searched there, many at a time (resident.c). The others, and the
 * tail, go through a pipeline like a table's rows, and the GPU keeps each segment that it is sent.
 */
#ifndef GPUGREP_INDEX_SEARCH_H
#define GPUGREP_INDEX_SEARCH_H

#include "port/atomics.h"

#include "index/page_source.h"
#include "pipeline/pipeline.h"

/* A row with a list has one of these for each item, and all come together. */
typedef struct Match
{
	Tid tid;
	bool is_later_item; /* not by the TID, which a dead row may share with a new one */
	int32 number;       /* may be NUMBER_UNSURE */
} Match;

/* As the one item of an empty list. */
#define NO_ITEMS (-1)

/*
 * What the processes of a parallel search share. Each takes the next segments as it needs them. One
 * that started later may know of more, but their rows are too young for the snapshot.
 */
typedef struct SharedSearch
{
	pg_atomic_uint32 next_segment;
	pg_atomic_uint32 are_nulls_taken;
} SharedSearch;

extern void shared_search_init(SharedSearch *shared);

typedef struct IndexSearch
{
	SharedSearch *shared; /* or NULL */
	bool wants_empty_lists;
	bool reads_to_end; /* so it need not start small */

	/* For a count: the table, for as long as its visibility map can spare rows from being matches.
	 */
	Relation counted_table;
	uint64 counted; /* such rows */

	Match *matches; /* until the next call */
	int count;
	Bounds bounds; /* no row within these has been left out by a sink that narrows its own */

	Reader reader;
	PageSource pages;
	Pipeline pipeline;
	bool has_started;
	bool is_streaming;
	uint32 next_segment;
	uint32 stop_segment; /* of those that this process has taken */
	struct Round *round; /* NULL if the GPU's cache is not in use */
	MemoryContext match_memory;
} IndexSearch;

/* It holds only memory, below the current context. With no step, it is unsure of every row. */
extern IndexSearch *search_create(Relation index, Snapshot snapshot, Tally *tally);

/* None of several steps may give lists. The indexed text is the first, unless it is moved. */
extern Step *search_add_step(IndexSearch *search, const BatchFunction *function, void *program,
                             const Sink *sink);

/* Replaces the matches with at least one more. Returns false at the end of the index. */
extern bool search_next(IndexSearch *search);

/* The rest is for resident.c. */

typedef struct Answers
{
	const Answer *items;
	uint32 count;
} Answers;

/* Notes a step's output in the search's bounds and counts. */
extern void search_note_output(IndexSearch *search, const Run *run);

/* Adds the match for one of the answers, if its row is not known to be dead. */
static inline void
search_add_match(IndexSearch *search, Answers answers, uint32 i, Tid tid)
{
	bool is_later_item = i > 0 && answers.items[i - 1].row == answers.items[i].row;

	search->matches[search->count] = (Match){tid, is_later_item, answers.items[i].number};
	search->count += tid.offset != 0;
}

/* What the steps' answers for so many rows come to. */
extern Answers search_combine(const IndexSearch *search, const Answers *by_step, uint32 rows);

extern struct Round *resident_begin(const IndexSearch *search);

/* Goes on from next_segment: adds a segment's matches, or has the pipeline read some, or both. */
extern void resident_advance(IndexSearch *search);

#endif
