/* Scoring matrices. An input is a matrix's text. */
#include <ctype.h>

#include "align/engine/scoring.h"
#include "common/text.h"
#include "fuzz.h"

void
set_up(const Arena *arena)
{
	const char *named = named_matrices[0].text;

	add_seed((Span){(const uint8_t *) named, strlen(named)});
	add_seed(LITERAL("# Transitions\n A G C\nA 2 -1 -3\nG -1 2 -3\nC -3 -3 2\n"));
	add_seed(LITERAL(BYTE_ORDER_MARK "x\t*\r\n* -2147483648 +0\r\nX 2147483647 07"));
	add_seed(LITERAL("n t\rt 1 0\rn 0 0"));
}

static char *
as_saved_on_windows(Span text, const Arena *arena)
{
	char *saved = arena_allocate(arena, sizeof(BYTE_ORDER_MARK) + 2 * text.length, 1);
	char *next = saved;

	if (text.length < 3 || memcmp(text.data, BYTE_ORDER_MARK, 3) != 0)
		next = stpcpy(next, BYTE_ORDER_MARK);
	for (size_t i = 0; i < text.length; i++)
	{
		if (text.data[i] == '\n' && (i == 0 || text.data[i - 1] != '\r'))
			*next++ = '\r';
		*next++ = (char) tolower(text.data[i]);
	}
	*next = '\0';
	return saved;
}

void
try_input(Span input, const Arena *arena)
{
	Span text = take_text(&input, arena);
	char *plain = memcpy(arena_zeroed(arena, text.length + 1, 1), text.data, text.length);
	Scoring scorings[2] = {0};
	char errors[2][MATRIX_ERROR_SIZE] = {"", ""};
	bool is_read = scoring_read_matrix(&scorings[0], plain, errors[0]);

	assert(is_read ==
	       scoring_read_matrix(&scorings[1], as_saved_on_windows(text, arena), errors[1]));
	assert(strcmp(errors[0], errors[1]) == 0 && is_read == (errors[0][0] == '\0'));

	/* A message must be valid in every encoding. */
	for (const char *letter = errors[0]; *letter != '\0'; letter++)
		assert(isprint((uint8_t) *letter));
	if (!is_read)
		return;
	assert(memcmp(&scorings[0], &scorings[1], sizeof(Scoring)) == 0);
	assert(scoring_is_valid(&scorings[0]));
	for (size_t byte = 1; byte < sizeof(scorings[0].symbol_of); byte++)
	{
		uint8_t symbol = scorings[0].symbol_of[byte];

		assert(symbol < MATRIX_SYMBOLS && (symbol == PADDING) == (isspace((int) byte) != 0));
	}
}
