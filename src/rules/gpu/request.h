/* A rule set's trip to the GPU, as the sender sees it. */
#ifndef GPUGREP_RULES_GPU_REQUEST_H
#define GPUGREP_RULES_GPU_REQUEST_H

#include "device/input.h"
#include "rules/engine/rule_set.h"

typedef enum Unloading
{
	UNLOADED,
	UNLOAD_AGAIN, /* the GPU no longer has the machines */
	UNLOAD_MALFORMED
} Unloading;

/* The machines can be far larger than the rows, so they go only if the GPU may lack them. */
extern JobInput rules_load(RuleSet *set, const Span *rows, size_t count, const Arena *scratch);

/* The matches may stop short of the last row, or even cover none. */
extern Unloading rules_unload(RuleSet *set, const Span *rows, size_t count, Span output,
                              Matches *matches, const Arena *scratch);

#endif
