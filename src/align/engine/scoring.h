/* What an alignment is worth. A Scoring has no pointers, so that it can be sent to the GPU. */
#ifndef GPUGREP_ALIGN_SCORING_H
#define GPUGREP_ALIGN_SCORING_H

#include "common/packed.h"

/* Under a matrix a symbol has five bits, so that two byte shuffles can look up its score. */
#define MATRIX_SYMBOLS 32
#define UNKNOWN_SYMBOL 31
#define MAX_MATRIX_LETTERS 30

/*
 * Vector code runs past the ends of the shorter sequences. There it reads these symbols, which
 * never score above 0, so the optimum stays as it is. A matrix pads both sides with PADDING.
 */
#define PADDING 0
#define QUERY_PADDING 255

#define MATRIX_ERROR_SIZE 160

/* Which parts of the texts an alignment may leave out at no cost. */
typedef enum AlignMode
{
	ALIGN_LOCAL,     /* any of each */
	ALIGN_GLOBAL,    /* none */
	ALIGN_INFIX,     /* the ends of seq */
	ALIGN_OVERLAP,   /* at each end, those of one text */
	ALIGN_SEQ_INFIX, /* the ends of the query: what ALIGN_INFIX becomes when transposed */
	ALIGN_MODES
} AlignMode;

typedef struct Scoring
{
	int32_t gap_open; /* for a gap's first character; at least gap_extend */
	int32_t gap_extend;
	int32_t highest; /* of any two symbols, and at least 0; without a matrix, a match */
	int32_t lowest;  /* at most 0; without a matrix, a mismatch */
	uint32_t mode;   /* an AlignMode */

	uint32_t has_matrix;
	uint8_t symbol_of[128];                         /* PADDING for white space */
	int32_t matrix[MATRIX_SYMBOLS][MATRIX_SYMBOLS]; /* by seq's symbol, then the query's */
} Scoring;

ANY_DEVICE int32_t
score_of(const Scoring *scoring, uint32_t seq_symbol, uint32_t query_symbol)
{
	if (scoring->has_matrix)
		return scoring->matrix[seq_symbol][query_symbol];
	return seq_symbol == query_symbol ? scoring->highest : scoring->lowest;
}

/* No alignment of sequences of these lengths scores more. */
ANY_DEVICE uint64_t
score_ceiling(const Scoring *scoring, size_t seq_length, size_t query_length)
{
	return (uint64_t) scoring->highest * (seq_length < query_length ? seq_length : query_length);
}

ANY_DEVICE bool
frees_seq_ends(const Scoring *scoring)
{
	return scoring->mode != ALIGN_GLOBAL && scoring->mode != ALIGN_SEQ_INFIX;
}

ANY_DEVICE bool
frees_query_ends(const Scoring *scoring)
{
	return scoring->mode != ALIGN_GLOBAL && scoring->mode != ALIGN_INFIX;
}

ANY_DEVICE int64_t
gap_cost(const Scoring *scoring, size_t length)
{
	return length == 0 ? 0 : scoring->gap_open + (int64_t) (length - 1) * scoring->gap_extend;
}

/* The cost of putting in gaps all that the mode cannot leave out. No best alignment costs more. */
ANY_DEVICE int64_t
cost_of_no_match(const Scoring *scoring, size_t seq_length, size_t query_length)
{
	return (frees_seq_ends(scoring) ? 0 : gap_cost(scoring, seq_length)) +
	       (frees_query_ends(scoring) ? 0 : gap_cost(scoring, query_length));
}

/* What lifts every cell of such a pair's table above 0, unless it is local. See borders.c. */
ANY_DEVICE int64_t
score_bias(const Scoring *scoring, size_t seq_length, size_t query_length)
{
	if (scoring->mode == ALIGN_LOCAL)
		return 0;
	if (scoring->mode == ALIGN_OVERLAP)
		return 1 + gap_cost(scoring, seq_length < query_length ? seq_length : query_length);
	return 1 + cost_of_no_match(scoring, seq_length, query_length);
}

/* No engine holds a larger number for such a pair. A traceback's bias can be a ceiling higher. */
ANY_DEVICE uint64_t
score_range(const Scoring *scoring, size_t seq_length, size_t query_length)
{
	return score_ceiling(scoring, seq_length, query_length) *
	           (scoring->mode == ALIGN_LOCAL ? 1 : 2) +
	       score_bias(scoring, seq_length, query_length);
}

/* Whether such a pair has more cells than that, or needs more than 32 bits. */
ANY_DEVICE bool
is_too_large(const Scoring *scoring, double max_cells, size_t seq_length, size_t query_length)
{
	return (double) (int64_t) (seq_length * query_length) > max_cells ||
	       score_range(scoring, seq_length, query_length) > INT32_MAX;
}

/* Whether every score and penalty is within `limit` of 0. */
static inline bool
scoring_fits(const Scoring *scoring, int32_t limit)
{
	return scoring->highest <= limit && scoring->lowest >= -limit && scoring->gap_open <= limit;
}

/* Whether the members are as described above, and padding never scores. */
extern bool scoring_is_valid(const Scoring *scoring);

/* Sets all but the gaps and the mode from text in NCBI's format, or says what is wrong with it. */
extern bool scoring_read_matrix(Scoring *scoring, const char *text, char error[MATRIX_ERROR_SIZE]);

/* Makes the scoring right for the two sequences in each other's place. */
extern void scoring_transpose(Scoring *scoring);

/* How many of a matrix's first letters score as if there were none, and with what scoring. */
extern int scoring_plain_part(const Scoring *scoring, Scoring *plain);

typedef struct NamedMatrix
{
	const char *name;
	const char *text;
} NamedMatrix;

/* The last has no name. */
extern const NamedMatrix named_matrices[];

#endif
