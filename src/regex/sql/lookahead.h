/* Look-ahead constraints, worked into the NFA that has them. */
#ifndef GPUGREP_REGEX_SQL_LOOKAHEAD_H
#define GPUGREP_REGEX_SQL_LOOKAHEAD_H

struct cnfa;
struct guts;

/*
 * A search NFA for the same texts with no such arcs, made in `memory`; or the regex's own, if that
 * would be too large. If it has HASLACONS, some constraint is still untested.
 */
extern const struct cnfa *without_lookahead(const struct guts *guts, MemoryContext memory);

#endif
