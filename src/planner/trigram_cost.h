/* Corrects the cost of a pg_trgm index where a gpugrep index could serve in its place. */
#ifndef GPUGREP_PLANNER_TRIGRAM_COST_H
#define GPUGREP_PLANNER_TRIGRAM_COST_H

extern void trigram_cost_init(void);

#endif
