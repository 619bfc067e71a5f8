/*
 * Evicting the least recently used column is the worst policy for scans of more than fits: each
 * column goes just before it is needed. So a place is remembered even while it holds nothing, and
 * its column may evict only those that have gone unused since it was itself last wanted.
 *
 * With room for two, repeated scans of A, B and C keep A and B: both have been used since C was
 * last wanted, so C is streamed. If queries then turn to C alone, the second evicts A. A place
 * that was never wanted before may evict whatever the current statement has not used.
 */
#include <stdlib.h>
#include <sys/queue.h>

#include "device/cache.h"
#include "device/process/job.h"

#define BUCKET_BITS 16

/* Enough to remember half a terabyte of index. */
#define MAX_PLACES (1 << 18)

/* It outlives its place's interest in it for as long as a job is using it. */
typedef struct Contents
{
	Cached cached;
	int users;
	struct Place *place; /* or NULL */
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

typedef struct Hold
{
	Contents *contents;
	bool is_copying;
	struct Hold *next;
} Hold;

/* The least recently wanted comes first. */
typedef TAILQ_HEAD(Queue, Place) Queue;

static LIST_HEAD(, Place) buckets[1 << BUCKET_BITS];
static Queue filled = TAILQ_HEAD_INITIALIZER(filled);
static Queue empty = TAILQ_HEAD_INITIALIZER(empty);
static int place_count;

static uint64_t limit = UINT64_MAX;
static uint64_t held_bytes;

uint64_t
cache_bytes(void)
{
	return held_bytes;
}

static void
free_if_unused(Contents *contents)
{
	if (contents->users > 0 || contents->place != NULL)
		return;
	held_bytes -= contents->cached.bytes;
	stream_free_lasting((void *) contents->cached.column.text, held_bytes);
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
	size_t bucket = (key.owner * multiplier + key.place) * multiplier >> (64 - BUCKET_BITS);
	Place *place;

	LIST_FOREACH(place, &buckets[bucket], in_bucket)
	if (place->key.owner == key.owner && place->key.place == key.place)
		return place;
	if (place_count >= MAX_PLACES && !TAILQ_EMPTY(&empty))
		forget_oldest_place();
	if ((place = malloc(sizeof(Place))) == NULL)
		return NULL;
	*place = (Place){key, NULL, statement, statement};
	LIST_INSERT_HEAD(&buckets[bucket], place, in_bucket);
	TAILQ_INSERT_TAIL(&empty, place, in_queue);
	place_count++;
	return place;
}

static const Cached *
hold(GpuJob *job, Contents *contents, bool is_copying)
{
	Hold *entry = arena_allocate(&job->arena, 1, sizeof(Hold));

	*entry = (Hold){contents, is_copying, job->holds};
	job->holds = entry;
	contents->users++;
	return &contents->cached;
}

const Cached *
cache_find(GpuJob *job, CacheKey key, int64_t statement)
{
	Place *place = place_of(key, statement);

	if (place == NULL)
		return NULL;
	if (place->contents != NULL && place->key.version != key.version)
		vacate(place);
	if (statement > place->last_statement)
	{
		place->statement_before = place->last_statement;
		place->last_statement = statement;
	}

	Queue *queue = place->contents != NULL ? &filled : &empty;

	TAILQ_REMOVE(queue, place, in_queue);
	TAILQ_INSERT_TAIL(queue, place, in_queue);
	return place->contents != NULL ? hold(job, place->contents, false) : NULL;
}

/* Evicts nothing unless that makes enough room. */
static bool
make_room(uint64_t bytes, int64_t unused_since)
{
	uint64_t left = held_bytes;

	for (const Place *victim = TAILQ_FIRST(&filled); left + bytes > limit;
	     victim = TAILQ_NEXT(victim, in_queue))
	{
		if (victim == NULL || victim->last_statement >= unused_since || victim->contents->users > 0)
			return false;
		left -= victim->contents->cached.bytes;
	}
	while (held_bytes > left)
		vacate(TAILQ_FIRST(&filled));
	return true;
}

const Cached *
cache_add(GpuJob *job, CacheKey key, bool insist, const PackedColumn *column, size_t notes_size)
{
	Place *place = place_of(key, 0);
	uint64_t bytes = column->size + column->rows * sizeof(uint32_t);

	if (place == NULL ||
	    !make_room(bytes, insist ? place->last_statement : place->statement_before))
		return NULL;

	Contents *contents = calloc(1, sizeof(Contents) + notes_size);
	uint8_t *text = contents != NULL ? stream_allocate_lasting(job, bytes, held_bytes) : NULL;

	if (text == NULL)
	{
		free(contents);
		return NULL;
	}
	gpu_copy_in(job, text, column->text, column->size);
	gpu_copy_in(job, text + column->size, column->ends, column->rows * sizeof(uint32_t));
	contents->cached = (Cached){*column, bytes, contents + 1};
	contents->cached.column.text = text;
	contents->cached.column.ends = (const uint32_t *) (text + column->size);
	contents->place = place;
	held_bytes += bytes;

	place->key = key;
	place->contents = contents;
	TAILQ_REMOVE(&empty, place, in_queue);
	TAILQ_INSERT_TAIL(&filled, place, in_queue);
	return hold(job, contents, true);
}

/* A job that adds a column ends with that step, so no other sees a copy that has failed. */
void
cache_end_job(GpuJob *job)
{
	for (; job->holds != NULL; job->holds = job->holds->next)
	{
		Contents *contents = job->holds->contents;

		contents->users--;
		if (job->holds->is_copying && job->error[0] != '\0' && contents->place != NULL)
			vacate(contents->place);
		else
			free_if_unused(contents);
	}
}

void
cache_empty_and_limit(uint64_t bytes)
{
	limit = 0;
	make_room(0, INT64_MAX);
	while (place_count > 0)
		forget_oldest_place();
	limit = bytes;
}
