/* What is measured, how far a distance is looked for, and what is reported, on either device. */
#ifndef GPUGREP_DISTANCE_LIMITS_H
#define GPUGREP_DISTANCE_LIMITS_H

#include "common/sink.h"
#include "diff/engine/limits.h"
#include "diff/engine/sweep.h"

/* What a pair's number is. */
typedef enum Measure
{
	MEASURE_LEVENSHTEIN,
	MEASURE_OSA,
	MEASURE_SIMILARITY,    /* as similarity_number() gives it */
	MEASURE_FUZZYSTRMATCH, /* Levenshtein's again, with that extension's exceptions */

	/* Of the part of one text that is nearest to the other, the needle. */
	MEASURE_PART_DISTANCE,
	MEASURE_PART_MATCH, /* 1 if that is at most max_distance, or else 0 */
	MEASURE_PART_END,
	MEASURES
} Measure;

#define MAX_FUZZYSTRMATCH_LENGTH 255

/*
 * Sinks take integers, so a similarity goes through them in units of 2^-30, rounded down. Two
 * fractions with denominators up to this length lie more than two units apart, so nothing is lost.
 */
#define SIMILARITY_UNITS (1 << 30)
#define MAX_SIMILARITY_LENGTH 23000

ANY_DEVICE Metric
metric_of(Measure measure)
{
	return measure == MEASURE_OSA ? METRIC_OSA : METRIC_LEVENSHTEIN;
}

ANY_DEVICE bool
finds_part(Measure measure)
{
	return measure >= MEASURE_PART_DISTANCE;
}

static inline double
similarity_of(int32_t distance, int32_t longer)
{
	return longer == 0 ? 1 : 1 - (double) distance / longer;
}

/* A quotient that is not whole is too far from it for a double's rounding to matter. */
ANY_DEVICE int32_t
similarity_number(int32_t distance, int32_t longer)
{
	return longer == 0 ? SIMILARITY_UNITS
	                   : (int32_t) ((double) (longer - distance) * SIMILARITY_UNITS / longer);
}

/* A pair with a text of more characters has NUMBER_UNSURE. */
ANY_DEVICE int32_t
longest_measured(Measure measure)
{
	if (measure == MEASURE_SIMILARITY)
		return MAX_SIMILARITY_LENGTH;
	return measure == MEASURE_FUZZYSTRMATCH ? MAX_FUZZYSTRMATCH_LENGTH : INT32_MAX;
}

/* Whether measured_number() has a use for the lengths. */
ANY_DEVICE bool
needs_lengths(Measure measure)
{
	return longest_measured(measure) < INT32_MAX;
}

/* A pair's number, from what reported_distance() gives and the texts' characters. */
ANY_DEVICE int32_t
measured_number(Measure measure, int32_t reported, int32_t shorter, int32_t longer)
{
	if (reported == NUMBER_UNSURE || longer > longest_measured(measure))
		return NUMBER_UNSURE;
	if (measure == MEASURE_SIMILARITY)
		return similarity_number(reported, longer);
	return measure == MEASURE_FUZZYSTRMATCH && shorter == 0 ? longer : reported;
}

typedef struct DistanceLimits
{
	double max_cells; /* as in a Comparison */
	double spare_cells;
	int32_t max_distance;
} DistanceLimits;

/* The largest distance worth finding between texts of so many bytes, and characters in all. */
ANY_DEVICE int32_t
distance_cap(DistanceLimits limits, size_t old_bytes, size_t new_bytes, size_t characters)
{
	size_t bytes = old_bytes + new_bytes;
	int32_t most = spare_distance(limits.spare_cells, old_bytes, new_bytes, limits.max_distance);

	return affordable_distance(limits.max_cells, characters,
	                           bytes < (size_t) most ? (int32_t) bytes : most);
}

/* What to report when the search found this, which may be TOO_FAR, with that cap. */
ANY_DEVICE int32_t
reported_distance(int32_t found, int32_t cap, int32_t max_distance)
{
	if (found != TOO_FAR && found <= cap)
		return found;
	return cap == max_distance ? max_distance + 1 : NUMBER_UNSURE;
}

/* The part of a text that is nearest to a needle. */
typedef struct Nearest
{
	int32_t distance;
	int32_t
		end; /* the first such part's last character, from 1; or 0 if the empty one is as near */
} Nearest;

/* Parts are to be offered in the order of their ends, or of the stretches that hold them. */
ANY_DEVICE void
keep_nearer(Nearest *nearest, int32_t distance, int32_t end)
{
	Nearest other = {distance, end};

	if (distance < nearest->distance)
		*nearest = other;
}

/* A search for a part has no band, so its whole table counts. Lengths are in characters. */
ANY_DEVICE bool
is_searchable(DistanceLimits limits, size_t needle, size_t text)
{
	double cells = (double) needle * (double) text;

	return cells <= limits.max_cells && (limits.spare_cells == 0 || cells <= limits.spare_cells);
}

ANY_DEVICE int32_t
part_number(Measure measure, int32_t max_distance, Nearest nearest)
{
	if (measure == MEASURE_PART_MATCH)
		return nearest.distance <= max_distance;
	return measure == MEASURE_PART_END ? nearest.end : nearest.distance;
}

#endif
