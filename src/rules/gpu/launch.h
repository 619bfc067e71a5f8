/* What the launch plan in gpu_plan.c, the kernels in cuda/rules.cu and the sender agree on. */
#ifndef GPUGREP_RULES_GPU_LAUNCH_H
#define GPUGREP_RULES_GPU_LAUNCH_H

#include "regex/gpu/launch.h"
#include "rules/engine/index.h"

#define RULES_THREADS 256

/* Of the matrix, for each thread that counts or lists its bits. */
#define WORDS_PER_THREAD 4

/*
 * The output's head. Pairs follow, in order of row and then rule. Among them are the candidates
 * that the GPU could not settle: those with no machine, a long row, or a row that needs recoding.
 */
typedef struct RulesReport
{
	uint32_t rows; /* that are done, which is all unless the output is full */
	uint32_t lacks_machines;
	uint64_t candidates;
} RulesReport;

/* All addresses are on the device. The rows are searched a slice at a time. */
typedef struct RulesLaunch
{
	PackedColumn column;
	PackedColumn machines; /* a row for each rule, empty if it has none */
	const RuleIndex *index;
	IndexView view;

	uint32_t first_row;
	uint32_t rows;

	/* A bit for each row of the slice and each rule, set while the rule may match. */
	uint32_t *matrix;
	uint32_t row_words;

	/* The same in no order, so that each can have a thread. The count may pass the capacity. */
	Pair *candidates;
	uint32_t *candidate_count;
	uint32_t capacity;
	uint32_t first_candidate; /* for this launch */
	uint32_t last_candidate;

	uint32_t *block_counts; /* and then where each block's matches start */
	Pair *matches;
	uint32_t room; /* in those */
} RulesLaunch;

#endif
