/* Makes Wildcards from the parts of a pattern, in order. As in LIKE, both ends are anchored. */
#ifndef GPUGREP_RULES_WILDCARDS_BUILD_H
#define GPUGREP_RULES_WILDCARDS_BUILD_H

#include "common/dynarray.h"
#include "rules/engine/wildcards.h"

/* It starts as zeroes but for the arena, and can make one pattern after another. */
typedef struct WildcardsBuilder
{
	const Arena *arena;
	DynArray bytes;
	bool folds;
	bool has_failed;
	size_t open_piece; /* where the piece is that more text would lengthen, or 0 */

	/* What has come since the last text. */
	bool floats;
	size_t skipped;
	uint32_t edge;
} WildcardsBuilder;

extern void wildcards_begin(WildcardsBuilder *builder, bool folds);
extern void wildcards_add_text(WildcardsBuilder *builder, Span text);
extern void wildcards_add_gap(WildcardsBuilder *builder);       /* % */
extern void wildcards_add_character(WildcardsBuilder *builder); /* _ */
extern void wildcards_add_edge(WildcardsBuilder *builder, uint32_t allowed);

/* It lasts until the next is begun. Returns NULL if an edge of a word has no text beside it. */
extern const Wildcards *wildcards_finish(WildcardsBuilder *builder);

/* Returns NULL if the pattern ends in an escape. */
extern const Wildcards *wildcards_of_like(WildcardsBuilder *builder, Span pattern, bool folds);

extern bool wildcards_are_valid(Span block);

#endif
