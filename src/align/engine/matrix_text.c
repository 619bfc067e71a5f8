/*
 * Reads a matrix in NCBI's format: comments, a line of the query's letters, and then a line for
 * each of seq's letters.
 *
 *     # Transitions cost less.
 *        A  G  C
 *     A  2 -1 -3
 *     G -1  2 -3
 *     C -3 -3  2
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "align/engine/scoring.h"
#include "common/text.h"

#define BLANKS " \t\v\f"
#define LINE_ENDS "\r\n"
#define NUCLEOTIDE_LETTERS "ACGTURYSWKMBDHVNX*-"

typedef struct Reader
{
	Scoring *scoring;
	const char *next;
	int line;
	char letters[MATRIX_SYMBOLS]; /* symbol 1 first, in upper case */
	bool has_row[MATRIX_SYMBOLS];
	char *error;
} Reader;

__attribute__((format(printf, 2, 3))) static bool
fail(Reader *reader, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(reader->error, MATRIX_ERROR_SIZE, format, arguments);
	va_end(arguments);
	return false;
}

/* Moves to the line's next word and returns its length, which is 0 at the line's end. */
static size_t
next_word(Reader *reader)
{
	reader->next += strspn(reader->next, BLANKS);
	return strcspn(reader->next, BLANKS LINE_ENDS);
}

/* Moves past comments and line ends. Returns false at the end of the text. */
static bool
next_line(Reader *reader)
{
	while (next_word(reader) == 0 || *reader->next == '#')
	{
		reader->next += strcspn(reader->next, LINE_ENDS);
		if (*reader->next == '\0')
			return false;
		reader->next += strncmp(reader->next, "\r\n", 2) == 0 ? 2 : 1;
		reader->line++;
	}
	return true;
}

/* Returns the next word in upper case if it is one printable ASCII character, or else 0. */
static int
read_letter(Reader *reader)
{
	if (next_word(reader) != 1 || *reader->next < '!' || *reader->next > '~')
		return 0;

	int letter = (uint8_t) *reader->next++;

	return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
}

static bool
read_heading(Reader *reader)
{
	if (!next_line(reader))
		return fail(reader, "It has no line of letters.");
	for (int count = 0; next_word(reader) > 0; count++)
	{
		int letter = read_letter(reader);

		if (letter == 0)
			return fail(reader, "Line %d must name each column with one ASCII character.",
			            reader->line);
		if (reader->scoring->symbol_of[letter] != UNKNOWN_SYMBOL)
			return fail(reader, "Line %d has \"%c\" twice, in either case.", reader->line, letter);
		if (count == MAX_MATRIX_LETTERS)
			return fail(reader, "It has more than %d letters.", MAX_MATRIX_LETTERS);
		reader->letters[count] = (char) letter;
		reader->scoring->symbol_of[letter] = count + 1;
	}
	return true;
}

static bool
read_row(Reader *reader)
{
	int letter = read_letter(reader);
	int row = reader->scoring->symbol_of[letter];
	int columns = (int) strlen(reader->letters);

	if (row == UNKNOWN_SYMBOL)
		return fail(reader, "Line %d must start with a column's letter.", reader->line);
	if (reader->has_row[row])
		return fail(reader, "Line %d is a second row for \"%c\".", reader->line, letter);
	reader->has_row[row] = true;
	for (int column = 1; column <= columns; column++)
	{
		size_t length = next_word(reader);
		char *end;

		if (length == 0)
			return fail(reader, "Line %d has only %d of %d scores.", reader->line, column - 1,
			            columns);

		long long score = strtoll(reader->next, &end, 10);

		/* Biopython writes 2 as 2.0. */
		if (end > reader->next && *end == '.')
			end += 1 + strspn(end + 1, "0");
		if (end != reader->next + length || score < INT32_MIN || score > INT32_MAX)
			return fail(reader, "Score %d on line %d is not a 32-bit integer.", column,
			            reader->line);
		reader->scoring->matrix[row][column] = (int32_t) score;
		reader->next = end;
	}
	return next_word(reader) == 0 ||
	       fail(reader, "Line %d has more scores than there are columns.", reader->line);
}

/* Gives scores to padding and to the characters that the matrix leaves out. */
static void
complete(Scoring *scoring, const char *letters)
{
	int count = (int) strlen(letters);
	bool is_dna = letters[strspn(letters, NUCLEOTIDE_LETTERS)] == '\0';
	uint8_t *symbol_of = scoring->symbol_of;
	int wildcard = is_dna && symbol_of['X'] == UNKNOWN_SYMBOL ? symbol_of['N'] : symbol_of['X'];
	int32_t least = INT32_MAX;

	scoring->highest = 0;
	for (int row = 1; row <= count; row++)
		for (int column = 1; column <= count; column++)
		{
			int32_t score = scoring->matrix[row][column];

			least = score < least ? score : least;
			scoring->highest = score > scoring->highest ? score : scoring->highest;
		}
	scoring->lowest = least < 0 ? least : 0;

	for (int row = 0; row < MATRIX_SYMBOLS; row++)
		for (int column = 0; column < MATRIX_SYMBOLS; column++)
		{
			int as_row = row > count ? wildcard : row;
			int as_column = column > count ? wildcard : column;

			if (row == PADDING || column == PADDING)
				scoring->matrix[row][column] = scoring->lowest;
			else if (as_row == UNKNOWN_SYMBOL || as_column == UNKNOWN_SYMBOL)
				scoring->matrix[row][column] = least;
			else
				scoring->matrix[row][column] = scoring->matrix[as_row][as_column];
		}

	if (is_dna && symbol_of['U'] == UNKNOWN_SYMBOL)
		symbol_of['U'] = symbol_of['T'];
	memcpy(&symbol_of['a'], &symbol_of['A'], 'z' - 'a' + 1);
	for (const char *space = BLANKS LINE_ENDS; *space != '\0'; space++)
		symbol_of[(uint8_t) *space] = PADDING;
}

bool
scoring_read_matrix(Scoring *scoring, const char *text, char error[MATRIX_ERROR_SIZE])
{
	Reader reader = {.scoring = scoring, .next = text, .line = 1, .error = error};

	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		reader.next += strlen(BYTE_ORDER_MARK);
	scoring->has_matrix = true;
	memset(scoring->symbol_of, UNKNOWN_SYMBOL, sizeof(scoring->symbol_of));
	if (!read_heading(&reader))
		return false;
	while (next_line(&reader))
		if (!read_row(&reader))
			return false;
	for (int i = 0; reader.letters[i] != '\0'; i++)
		if (!reader.has_row[i + 1])
			return fail(&reader, "It has no row for \"%c\".", reader.letters[i]);
	complete(scoring, reader.letters);
	return true;
}
