/* A compiled pattern: the best machine for an automaton, and the stages before it. */
#ifndef GPUGREP_REGEX_MATCHER_H
#define GPUGREP_REGEX_MATCHER_H

#include "regex/engine/end_filter.h"
#include "regex/engine/engines.h"
#include "regex/engine/prefilter.h"
#include "regex/engine/recode.h"
#include "regex/engine/word_filter.h"

/* Past this, the NFA is tried first: a larger DFA misses the cache and is slow to build. */
#define SMALL_DFA_STATES 1024
#define LARGE_DFA_STATES 32768

/* A small DFA, or else an NFA, or else a large DFA, or else NULL. */
extern const Machine *machine_build(const Automaton *automaton, int small_states, int large_states,
                                    const Arena *keep, const Arena *scratch);

/* Whether non-ASCII text must be recoded before that machine reads it. */
extern bool machine_needs_recoder(const Machine *machine, const Automaton *automaton);

/* How a filter has done of late. */
typedef struct FilterRecord
{
	size_t rows_tried;
	size_t rows_passed;
	size_t rows_to_skip; /* before it is tried again */
} FilterRecord;

typedef struct Matcher
{
	const Machine *machine; /* NULL if neither kind fits */
	const LinkedDfa *linked;
	bool anchored;
	Recoder *recoder; /* NULL if the machine reads the text as it is */
	bool often_recodes;
	bool ascii_only;

	EndFilter *end_filter; /* or NULL */
	FilterRecord end_record;
	Prefilter *prefilter; /* or NULL */
	FilterRecord prefilter_record;
	WordFilter *word_filter; /* or NULL */
	FilterRecord word_record;
} Matcher;

/* The recoder is kept if it is needed, and may be NULL for a single-byte encoding. */
extern Matcher *matcher_compile(const Automaton *automaton, Recoder *recoder, const Arena *keep,
                                const Arena *scratch);

/* From now on the matcher reports each row that is not ASCII as MATCHED_NON_ASCII. */
extern void matcher_limit_to_ascii(Matcher *matcher);

#define MATCHED_NON_ASCII 2

/* Sets matched[row] to 0 or 1. Without a machine, 1 means only that the row may match. */
extern void matcher_search(Matcher *matcher, const Span *rows, size_t count, uint8_t *matched,
                           const Arena *scratch);

#endif
