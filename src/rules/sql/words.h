/* One regex that is an alternation of hundreds of words or more, as a rule for each. */
#ifndef GPUGREP_RULES_SQL_WORDS_H
#define GPUGREP_RULES_SQL_WORDS_H

#include "rules/sql/which.h"

/* NULL for any other pattern, or a bad one. They are held until `memory` is reset. */
extern Rules *words_acquire(const RegexSource *source, MemoryContext memory);

extern bool words_match(Rules *words, Span value);

/* As a BatchFunction's callbacks. A row that is left unsure is for words_match(). */
extern void words_run_on_cpu(Rules *words, Batch *batch);
extern void words_load_for_gpu(Rules *words, Batch *batch, JobInput *input);

#endif
