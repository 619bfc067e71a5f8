/* What the launch plan, the kernels in cuda/rules*.cu and the sender agree on. */
#ifndef GPUGREP_RULES_GPU_LAUNCH_H
#define GPUGREP_RULES_GPU_LAUNCH_H

#include "regex/gpu/launch.h"
#include "rules/engine/literal_table.h"
#include "rules/engine/wildcards.h"

#define RULES_THREADS 256

/* A block scans so many bytes of one part at a time. */
#define SCAN_BYTES 32768

/* In a sparse matrix, the room for a row's candidates. A row with more is left to the CPU. */
#define SPARSE_SLOTS 128

/* What is wanted of each row. */
typedef struct RulesQuestion
{
	uint32_t is_ascii_only; /* other rows are left to the CPU */

	/* Its list of rules, or else one of two numbers, by whether it matches as many as `needed`. */
	uint32_t wants_list;
	uint32_t needed;
	int32_t if_enough;
	int32_t if_too_few;
} RulesQuestion;

/*
 * A program is this and then a RuleIndex.
 *
 * The load of some rows is how many candidates each has, or if that is more, how many DFA steps
 * those take for each byte. The host plans by the expected load, so that it need not wait to count
 * candidates. Rows that take a slice past it are left to the CPU, and the note tells the sender.
 */
typedef struct RulesRequest
{
	RulesQuestion question;
	uint32_t expected_load;
} RulesRequest;

/* An output's note. */
typedef union RulesNote
{
	uint64_t word;
	struct
	{
		uint32_t false_candidates;
		uint32_t load; /* of the heaviest slice */
	} of;
} RulesNote;

/* The candidates of a row that their machines have not rejected. */
typedef struct RowTally
{
	uint32_t matching;
	uint32_t unsure; /* with ROW_SKIPPED if one was not put to its machine */
} RowTally;

#define ROW_SKIPPED 0x80000000u

typedef struct SliceCounts
{
	unsigned long long work; /* in DFA steps over a unit */
	uint32_t candidates;     /* which may pass the capacity */
	uint32_t answers;
} SliceCounts;

typedef struct PassCounts
{
	RulesNote note;

	/* Before this slice and after it, by turns. It stops once it is past the room. */
	uint32_t answers[2];
} PassCounts;

/* All addresses are on the device. The rows are searched a slice at a time. */
typedef struct RulesLaunch
{
	RulesQuestion question;
	DeviceColumn column;
	PackedColumn machines; /* a row for each rule and one for the LiteralTable; any may be empty */
	const RuleIndex *index;
	IndexView view;
	uint32_t described; /* as in the index */
	PassCounts *pass;

	uint32_t slice;
	uint32_t first_row;
	uint32_t rows;
	uint64_t units;    /* of their text, roughly */
	uint64_t max_work; /* for them */

	/* These three are cleared for each slice. */
	SliceCounts *counts;
	RowTally *tallies;
	uint32_t *matrix; /* a bit for each row and rule, set while the rule may match */
	uint32_t row_words;
	uint32_t is_sparse; /* then a row's words are instead a hash table of its rules, plus one */

	Pair *candidates; /* the same in no order, so that each can have a thread */
	uint32_t capacity;

	int32_t *numbers; /* for each row of the column; or for lists: */
	uint32_t *block_counts;
	SinkOutput *output;
	uint32_t room; /* in Answers */
} RulesLaunch;

ANY_DEVICE uint32_t
traits_of_rule(const RulesLaunch *launch, uint32_t rule)
{
	return rule < launch->described ? launch->view.traits[rule] : 0;
}

#endif
