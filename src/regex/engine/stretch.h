/*
 * The loop that the vector filters share.
 *
 * An index page holds its rows end to end, the last first. Such a stretch is searched backwards as
 * one text. That saves a mispredicted branch for each row, and a hit across two rows only passes
 * one more. Other rows are tested one by one.
 */
#ifndef GPUGREP_REGEX_STRETCH_H
#define GPUGREP_REGEX_STRETCH_H

#include "common/arena.h"
#include "common/lookahead.h"
#include "common/simd.h"

/* Rows that are searched as one text, without looking for a cancel. */
#define MAX_STRETCH_BYTES 65536

#define BLOCK_BYTES 64

/* A bit for each of the BLOCK_BYTES before `end`, set if a hit ends there. */
typedef uint64_t (*HitsBefore)(const void *filter, const uint8_t *end, int width);

/* A filter's parts. Callers pass constants, so that all is inlined for their instruction set. */
typedef struct FilterParts
{
	HitsBefore hits_before;
	bool (*row_passes)(const void *filter, Span row, const Arena *arena, int width);

	int width; /* the filter's own */
	int reach; /* how many bytes before `end` are read */
	int step;  /* for how many of them no hit is missed */
} FilterParts;

/* How many rows, from the first, each end at the start of the one before. */
static inline size_t
stretch_rows(const Span *rows, size_t count)
{
	size_t bytes = rows[0].length;
	size_t row = 1;

	while (row < count && rows[row].data + rows[row].length == rows[row - 1].data &&
	       (bytes += rows[row].length) <= MAX_STRETCH_BYTES)
		row++;
	return row;
}

/* Leaves *next at the first row that it has not settled: the last bytes are too few for a block. */
SPECIALISED size_t
search_stretch(const void *filter, FilterParts parts, const Span *rows, size_t *next,
               const uint8_t *start, uint32_t *passed)
{
	size_t row = *next;
	const uint8_t *end = rows[row].data + rows[row].length;
	Lookahead ahead = lookahead; /* a copy stays in registers */
	size_t found = 0;

	while (end - start >= parts.reach)
	{
		uint64_t hits = parts.hits_before(filter, end, parts.width);

		lookahead_fetch(&ahead, CACHE_LINE);
		if (__builtin_expect(hits == 0, 1))
		{
			end -= parts.step;
			continue;
		}
		for (end -= __builtin_clzll(hits); rows[row].data >= end;)
			row++;
		passed[found++] = (uint32_t) row;
		end = rows[row++].data;
	}
	while (end > start && rows[row].data >= end)
		row++;
	lookahead = ahead;
	*next = row;
	return found;
}

/* Lists the rows that pass, and returns their number. */
SPECIALISED size_t
filter_rows(const void *filter, FilterParts parts, const Span *rows, size_t count, uint32_t *passed,
            const Arena *arena)
{
	size_t found = 0;

	for (size_t row = 0; row < count;)
	{
		size_t stop = row + stretch_rows(&rows[row], count - row);

		if (stop > row + 1)
			found += search_stretch(filter, parts, rows, &row, rows[stop - 1].data, passed + found);
		for (; row < stop; row++)
		{
			passed[found] = (uint32_t) row;
			found += parts.row_passes(filter, rows[row], arena, parts.width);
		}
	}
	return found;
}

#endif
