/* Finds probes' neighbours in a table, on the CPU. table.h tells how. */
#ifndef GPUGREP_SIMILARITY_SEARCH_H
#define GPUGREP_SIMILARITY_SEARCH_H

#include "similarity/engine/lists.h"
#include "similarity/engine/table.h"

/* It stops after the probe at which the lists have this many rows. */
#define ROOM_FOR_NEIGHBOURS 65536

extern Neighbours text_table_search(TextTable *table, const Probe *probes, size_t count,
                                    Wanted wanted, const Arena *scratch);

/* The rest is for the GPU's search too. */

/* The greatest distance at which texts of these lengths are within a bound, or -1. */
extern int32_t allowed_edits(const Yardstick *yardstick, double bound, uint32_t a, uint32_t b);

/* The rows of more characters than this are left to the SQL function. */
extern uint32_t longest_searched(const Yardstick *yardstick);

/* Adds a probe's list. */
extern void search_probe(TextTable *table, const Probe *probe, Lists *lists);

/* Opens a probe's list with the rows that are left to the function. */
extern void open_list(const TextTable *table, const Probe *probe, uint32_t length, Lists *lists);

/*
 * Offers a row to a probe's open list, given the distance of their symbols or NOT_KNOWN. Returns
 * false if that turns out not to be the distance of their texts.
 */
extern bool offer_row(const TextTable *table, const Probe *probe, uint32_t length, uint32_t place,
                      uint32_t row_length, int32_t distance, Lists *lists);

#endif
