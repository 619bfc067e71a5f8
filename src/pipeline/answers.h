/* A batch's results as a sink gives them, whichever device made them. */
#ifndef GPUGREP_PIPELINE_ANSWERS_H
#define GPUGREP_PIPELINE_ANSWERS_H

#include "pipeline/function.h"

/* All that is not false, which for a list is every item. */
extern Sink sink_of_matches(void);

/* For a batch that has run. A list's items are not held to the bounds. */
extern SinkOutput *answers_reduce(const BatchFunction *function, void *program, Batch *batch,
                                  Sink sink);

/* Raises an error unless the GPU's output makes sense for so many rows. */
extern const SinkOutput *answers_check(const BatchFunction *function, Span output, size_t rows);

/* The same output with each skipped row answered by the CPU. `skipped` has their texts, in order.
 */
extern const SinkOutput *answers_complete(const BatchFunction *function, void *program,
                                          const SinkOutput *output, Sink sink, Batch *skipped);

/* Sets the verdicts or numbers. Those of rows that are not listed are false or NUMBER_SKIPPED. */
extern void answers_scatter(const BatchFunction *function, const SinkOutput *output, Batch *batch);

#endif
