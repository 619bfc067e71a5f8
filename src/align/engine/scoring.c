#include "align/engine/scoring.h"

bool
scoring_is_valid(const Scoring *scoring)
{
	for (size_t byte = 0; byte < sizeof(scoring->symbol_of); byte++)
		if (scoring->symbol_of[byte] >= MATRIX_SYMBOLS)
			return false;
	for (int row = 0; row < MATRIX_SYMBOLS && scoring->has_matrix; row++)
		for (int column = 0; column < MATRIX_SYMBOLS; column++)
		{
			int32_t most = row == PADDING || column == PADDING ? 0 : scoring->highest;

			if (scoring->matrix[row][column] < scoring->lowest ||
			    scoring->matrix[row][column] > most)
				return false;
		}
	return scoring->gap_open >= scoring->gap_extend && scoring->gap_extend >= 0 &&
	       scoring->highest >= 0 && scoring->lowest <= 0 && scoring->mode < ALIGN_MODES;
}

void
scoring_transpose(Scoring *scoring)
{
	if (frees_seq_ends(scoring) != frees_query_ends(scoring))
		scoring->mode = scoring->mode == ALIGN_INFIX ? ALIGN_SEQ_INFIX : ALIGN_INFIX;
	for (int row = 0; row < MATRIX_SYMBOLS; row++)
		for (int column = 0; column < row; column++)
		{
			int32_t score = scoring->matrix[row][column];

			scoring->matrix[row][column] = scoring->matrix[column][row];
			scoring->matrix[column][row] = score;
		}
}

int
scoring_plain_part(const Scoring *scoring, Scoring *plain)
{
	int32_t match = scoring->matrix[1][1];
	int32_t mismatch = scoring->matrix[1][2];

	*plain = (Scoring){scoring->gap_open, scoring->gap_extend, match, mismatch, scoring->mode};
	if (match <= 0 || mismatch > 0)
		return 0;
	for (int last = 2; last <= MAX_MATRIX_LETTERS; last++)
		for (int other = 1; other <= last; other++)
			if (scoring->matrix[last][other] != score_of(plain, last, other) ||
			    scoring->matrix[other][last] != score_of(plain, other, last))
				return last - 1;
	return MAX_MATRIX_LETTERS;
}
