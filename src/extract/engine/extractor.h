/*
 * An extractor finds where a pattern's matches and groups lie, just as the server does.
 *
 * The server takes the leftmost match, of the length that the whole pattern prefers, and then cuts
 * it up from the top of the pattern's tree down. A sequence is cut where its left piece is as long
 * (or short) as it can be while the right piece still matches the rest. An alternation takes its
 * first branch that matches. A repeat is cut from the left likewise, and its last round counts.
 *
 * The server tries one cut after another. We get each in one pass each way. For '(.*\D)(\d+) '
 * on "a1 b22 ":
 *
 *     text                                a 1   b 2 2
 *     backwards, a match can start at     ^ ^ ^ ^          the first is the leftmost
 *     forwards from there, it can end at        ^       ^  the last is the longest
 *     forwards, '.*\D' can end at           ^     ^        before a digit
 *     backwards, '(\d+) ' can start at            ^ ^      so the cut is where both can
 *
 * Mostly there is less to do. A piece of a fixed length needs no pass, and nor does the right piece
 * if the left can end in only one place, as '\S+' before a space can.
 *
 * So an extractor is a list of cuts, each of which works out one offset from two earlier ones, and
 * the DFAs that they run. It is one block without pointers, which is sent to the GPU as it is.
 */
#ifndef GPUGREP_EXTRACT_EXTRACTOR_H
#define GPUGREP_EXTRACT_EXTRACTOR_H

#include "common/packed.h"
#include "regex/engine/automaton.h"

/* The class of what lies before and after a text. */
#define EDGE 0

/* The offsets of a group that has no part in a match. It is past any text, yet fits in a list. */
#define UNSET UINT32_C(0x3FFFFFFF)

/* Offsets are kept in slots: these, and then one for each cut. */
enum
{
	SLOT_BEGIN,
	SLOT_END,
	SLOT_UNSET,
	FIRST_CUT_SLOT
};

#define MAX_CUTS 250
#define MAX_GROUPS 127

/*
 * All the DFAs share one table. A state is the index of its row, and is odd if the piece matches up
 * to the symbol before the one just read. A DFA goes by the state that it starts in.
 */
#define STATE_DEAD 0
#define STATE_LAST_MATCH 1
#define NO_DFA STATE_DEAD

typedef enum CutKind
{
	CUT_AFTER,      /* `count` symbols after the beginning */
	CUT_BEFORE,     /* or before the end */
	CUT_SEQUENCE,   /* between the two pieces */
	CUT_IF_MATCHES, /* the beginning if the piece matches it all, or else UNSET */
	CUT_OTHERWISE,  /* the beginning if the cut before gave UNSET */
	CUT_LAST_ROUND, /* of at most `count` */
	CUT_KINDS
} CutKind;

typedef struct Cut
{
	uint8_t kind;
	uint8_t prefers_shorter;
	uint8_t begin; /* the slots of the text to cut. If this one is UNSET, so is the result */
	uint8_t end;
	uint32_t count;
	uint32_t forward;  /* the left piece's DFA, the branch's, or one round's */
	uint32_t backward; /* the right piece's, or the whole repeat's; or NO_DFA */
	uint32_t rest;     /* the right piece's forwards, if the left prefers shorter; or NO_DFA */
} Cut;

typedef struct SlotPair
{
	uint8_t begin;
	uint8_t end;
} SlotPair;

typedef struct Extractor
{
	uint32_t groups;
	uint32_t cut_count;
	uint32_t classes;
	uint32_t table_size;
	uint32_t first_moving; /* the states below this one change only at the EDGE */

	uint32_t starts; /* finds every match's start, backwards; with NO_DFA each place is tried */
	uint32_t last_start;
	uint32_t ends;
	uint32_t prefers_shorter;
	uint32_t fixed_length; /* of every match, or UNSET */

	uint8_t class_of[SYMBOLS];
	SlotPair slots_of[MAX_GROUPS + 1]; /* the whole match, and then each group */
	Cut cuts[];                        /* and then the table */
} Extractor;

/* Which of a text's matches are needed. */
typedef struct Wanted
{
	uint32_t start; /* in characters, from 0 */
	uint32_t skip;  /* matches */
	uint32_t most;  /* of those after them; 1 or ALL_MATCHES */
} Wanted;

#define ALL_MATCHES UINT32_MAX

ANY_DEVICE const uint32_t *
extractor_table(const Extractor *extractor)
{
	return (const uint32_t *) (extractor->cuts + extractor->cut_count);
}

static inline size_t
extractor_size(size_t cut_count, size_t table_size)
{
	return sizeof(Extractor) + cut_count * sizeof(Cut) + table_size * sizeof(uint32_t);
}

/* A match is reported as so many offsets: where it begins and ends, and then each group does. */
ANY_DEVICE uint32_t
offsets_per_match(uint32_t groups)
{
	return 2 * (groups + 1);
}

#endif
