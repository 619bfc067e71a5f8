/* Runs an extractor over a batch of rows on the CPU. */
#ifndef GPUGREP_EXTRACT_SEARCH_H
#define GPUGREP_EXTRACT_SEARCH_H

#include "common/dynarray.h"
#include "extract/engine/extractor.h"
#include "regex/engine/recode.h"

/* No list is longer, so that a count of offsets fits in an int. */
#define MAX_OFFSETS (UINT32_C(1) << 30)

/* Where a row's offsets lie among a batch's. */
typedef struct RowOffsets
{
	uint32_t first;
	uint32_t count; /* or NOT_FOUND_YET */
} RowOffsets;

#define NOT_FOUND_YET UINT32_MAX

typedef struct Found
{
	RowOffsets *rows;
	DynArray offsets; /* of uint32_t, in bytes */
} Found;

/*
 * Searches the rows that are NOT_FOUND_YET, and leaves so those that it gives up on. The recoder is
 * NULL for a single-byte encoding.
 */
extern void extractor_search(const Extractor *extractor, Recoder *recoder, Wanted wanted,
                             const Span *rows, size_t count, Found *found, const Arena *arena);

/* Turns offsets in characters, or UNSET, into bytes. `length_of` is as in a Recoder. */
extern void offsets_to_bytes(const uint8_t *length_of, Span text, uint32_t *offsets, size_t count,
                             const Arena *arena);

#endif
