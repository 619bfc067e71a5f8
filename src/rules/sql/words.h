/* One regex that is an alternation of hundreds of words or more, as a rule for each. */
#ifndef GPUGREP_RULES_SQL_WORDS_H
#define GPUGREP_RULES_SQL_WORDS_H

#include "pipeline/function.h"
#include "regex/sql/import.h"

struct Rules;

/* NULL for any other pattern, or a bad one. They are held until `memory` is reset. */
extern struct Rules *words_acquire(const RegexSource *source, MemoryContext memory);

/* Whether it may have many words, but so short that most rows would hold the keys of some. */
extern bool words_are_short(const RegexSource *source);

/* Whether for that or another reason one machine would be faster, and so should be tried first. */
extern bool words_suit_one_machine(const RegexSource *source);

extern bool words_are_exact(const struct Rules *words);
extern bool words_match(struct Rules *words, Span value);

/* As a BatchFunction's callbacks. A row that is left unsure is for words_match(). */
extern void words_run_on_cpu(struct Rules *words, Batch *batch);
extern bool words_load_for_gpu(struct Rules *words, Batch *batch, JobInput *input);
extern void words_review(struct Rules *words, const SinkOutput *output);
extern bool words_may_match(struct Rules *words, Summary *summary);

#endif
