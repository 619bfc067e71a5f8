/*
 * Evicting the least recently used column is the worst policy for scans of more than fits: each
 * column goes just before it is needed. So a place is remembered even while it holds nothing, and
 * its column may evict only those that have gone unused since it was itself last wanted.
 *
 * With room for two, repeated scans of A, B and C keep A and B: both have been used since C was
 * last wanted, so C is streamed. If queries then turn to C alone, the second evicts A. A place
 * that was never wanted before may evict whatever the current statement has not used.
 *
 * A family's tables are needed by every job of a statement, and a segment by only one. So while
 * tables take no more than half of the cache, they may evict whatever no job is holding.
 */
#include <stdlib.h>
#include <sys/queue.h>

#include "device/cache.h"
#include "device/process/job.h"

#define BUCKET_BITS 16

/* A search asks for an index's segments in order, so this many in a row get adjacent buckets. */
#define ADJACENT_PLACES 64

/* Enough to remember half a terabyte of index. */
#define MAX_PLACES (1 << 18)

/* It outlives its place's interest in it for as long as a job is using it. */
typedef struct Contents
{
	Part part;
	bool is_table;
	bool is_ready; /* the job that uploads it has ended */
	int users;
	struct Place *place; /* or NULL */
	LongValue long_rows[];
} Contents;

typedef struct Place
{
	CacheKey key;
	Contents *contents; /* or NULL */
	int64_t last_statement;
	int64_t statement_before; /* the same, if there has been only one */
	LIST_ENTRY(Place) in_bucket;
	TAILQ_ENTRY(Place) in_queue;
} Place;

/* The least recently wanted comes first. */
typedef TAILQ_HEAD(Queue, Place) Queue;

static LIST_HEAD(, Place) buckets[1 << BUCKET_BITS];
static Queue filled = TAILQ_HEAD_INITIALIZER(filled);
static Queue empty = TAILQ_HEAD_INITIALIZER(empty);
static int place_count;

static uint64_t limit = UINT64_MAX;
static uint64_t held_bytes;
static uint64_t table_bytes; /* among those */

uint64_t
cache_bytes(void)
{
	return held_bytes - table_bytes;
}

static void
free_if_unused(Contents *contents)
{
	if (contents->users > 0 || contents->place != NULL)
		return;
	held_bytes -= contents->part.bytes;
	table_bytes -= contents->is_table ? contents->part.bytes : 0;
	memory_free_lasting(contents->part.memory, held_bytes);
	free(contents);
}

static void
vacate(Place *place)
{
	Contents *contents = place->contents;

	TAILQ_REMOVE(&filled, place, in_queue);
	TAILQ_INSERT_TAIL(&empty, place, in_queue);
	place->contents = NULL;
	contents->place = NULL; /* NOLINT(clang-analyzer-core.NullDereference): lost in the macros */
	free_if_unused(contents);
}

static void
forget_oldest_place(void)
{
	Place *place = TAILQ_FIRST(&empty);

	TAILQ_REMOVE(&empty, place, in_queue);
	LIST_REMOVE(place, in_bucket);
	free(place);
	place_count--;
}

/* Returns NULL if the host is out of memory. */
static Place *
place_of(CacheKey key, int64_t statement)
{
	uint64_t multiplier = UINT64_C(0x9E3779B97F4A7C15);
	uint64_t hash = (key.owner * multiplier + key.place / ADJACENT_PLACES) * multiplier;
	size_t bucket = (hash >> (64 - BUCKET_BITS)) ^ (key.place % ADJACENT_PLACES);
	Place *place;

	LIST_FOREACH(place, &buckets[bucket], in_bucket)
	if (place->key.owner == key.owner && place->key.place == key.place)
		return place;
	if (place_count >= MAX_PLACES)
	{
		if (TAILQ_EMPTY(&empty))
			vacate(TAILQ_FIRST(&filled));
		forget_oldest_place();
	}
	if ((place = malloc(sizeof(Place))) == NULL)
		return NULL;
	*place = (Place){key, NULL, statement, statement};
	LIST_INSERT_HEAD(&buckets[bucket], place, in_bucket);
	TAILQ_INSERT_TAIL(&empty, place, in_queue);
	place_count++;
	return place;
}

static Part *
hold(GpuJob *job, Contents *contents)
{
	dynarray_add(&job->holds, &contents, sizeof(Contents *), &job->arena);
	contents->users++;
	return &contents->part;
}

Part *
cache_find(GpuJob *job, CachedPart wanted, int64_t statement)
{
	Place *place = place_of(wanted.key, statement);

	if (place == NULL)
		return NULL;
	if (place->contents != NULL && (place->key.version != wanted.key.version ||
	                                place->contents->part.packed.rows != wanted.rows))
		vacate(place);
	if (statement > place->last_statement)
	{
		place->statement_before = place->last_statement;
		place->last_statement = statement;
	}

	Queue *queue = place->contents != NULL ? &filled : &empty;

	TAILQ_REMOVE(queue, place, in_queue);
	TAILQ_INSERT_TAIL(queue, place, in_queue);
	return place->contents != NULL && place->contents->is_ready ? hold(job, place->contents) : NULL;
}

/* Evicts nothing unless that makes enough room. */
static bool
make_room(uint64_t bytes, int64_t unused_since)
{
	uint64_t left = held_bytes;

	for (const Place *victim = TAILQ_FIRST(&filled); left + bytes > limit;
	     victim = TAILQ_NEXT(victim, in_queue))
	{
		if (victim == NULL || victim->last_statement >= unused_since)
			return false;
		if (victim->contents->users == 0)
			left -= victim->contents->part.bytes;
	}
	for (Place *victim = TAILQ_FIRST(&filled), *next; held_bytes > left; victim = next)
	{
		next = TAILQ_NEXT(victim, in_queue);
		if (victim->contents->users == 0)
			vacate(victim);
	}
	return true;
}

/* The part may evict what has gone unused since this statement. */
static int64_t
claim_of(const Place *place, bool insists, uint64_t bytes)
{
	bool is_table = place->key.owner == 0;

	if (is_table && table_bytes + bytes <= limit / 2)
		return INT64_MAX;
	return insists || is_table ? place->last_statement : place->statement_before;
}

Part *
cache_add(GpuJob *job, CacheKey key, bool insists, const Part *part)
{
	Place *place = place_of(key, 0);
	size_t notes_size = part->long_count * sizeof(LongValue);

	if (place == NULL || place->contents != NULL ||
	    !make_room(part->bytes, claim_of(place, insists, part->bytes)))
		return NULL;

	Contents *contents = malloc(sizeof(Contents) + notes_size);
	void *memory = contents != NULL ? memory_allocate_lasting(job, part->bytes, held_bytes) : NULL;

	if (memory == NULL)
	{
		free(contents);
		return NULL;
	}
	*contents = (Contents){.part = *part, .is_table = key.owner == 0, .place = place};
	contents->part.memory = memory;
	contents->part.long_rows = memcpy(contents->long_rows, part->long_rows, notes_size);
	held_bytes += part->bytes;
	table_bytes += contents->is_table ? part->bytes : 0;

	place->key = key;
	place->contents = contents;
	TAILQ_REMOVE(&empty, place, in_queue);
	TAILQ_INSERT_TAIL(&filled, place, in_queue);
	return hold(job, contents);
}

void
cache_end_job(GpuJob *job)
{
	for (DynArray *holds = &job->holds; holds->count > 0;)
	{
		Contents *contents = ((Contents **) holds->items)[--holds->count];

		contents->users--;

		/* A family checks its tables in its first step, which a job may not have come to. */
		contents->is_ready |= job->error[0] == '\0' && (job->steps > 0 || !contents->is_table);
		if (!contents->is_ready && contents->place != NULL)
			vacate(contents->place);
		else
			free_if_unused(contents);
	}
}

void
cache_empty_and_limit(uint64_t bytes)
{
	while (!TAILQ_EMPTY(&filled))
		vacate(TAILQ_FIRST(&filled));
	while (place_count > 0)
		forget_oldest_place();
	limit = bytes;
}
