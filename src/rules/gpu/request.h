/* A rule set's trip to the GPU, as the sender sees it. */
#ifndef GPUGREP_RULES_GPU_REQUEST_H
#define GPUGREP_RULES_GPU_REQUEST_H

#include "device/input.h"
#include "rules/engine/rule_set.h"
#include "rules/gpu/launch.h"

/*
 * Completes an input whose first column is set. `rows` are its values, or a sample if it is
 * resident. The machines can be far larger than the rows, so they go only if the GPU lacks them.
 * Returns false if the GPU would have to leave every row to the CPU.
 */
extern bool rules_load(RuleSet *set, RulesQuestion question, const Span *rows, size_t count,
                       JobInput *input, const Arena *scratch);

/* Learns from an output's note how good the keys are, and what load to expect. */
extern void rules_review(RuleSet *set, const SinkOutput *output);

/*
 * Takes the lists of rows that were sent, and searches those that the GPU skipped. The matches may
 * stop short of the last row. Returns false if the output makes no sense.
 */
extern bool rules_unload(RuleSet *set, const Span *rows, size_t count, Span output,
                         Matches *matches, const Arena *scratch);

#endif
