/* Text as an alignment reads it. An input is a byte of options, and then seqs and queries in turn.
 */
#include <ctype.h>

#include "align/engine/search.h"
#include "align/engine/traceback.h"
#include "common/simd.h"
#include "fuzz.h"

enum
{
	WITH_MATRIX = 1,
	SINGLE_BYTE = 2,
	PORTABLY = 4
};

static const Scoring plain = {.gap_open = 2, .gap_extend = 1, .highest = 3, .lowest = -1};
static Scoring matrix = {.gap_open = 11, .gap_extend = 1};

void
set_up(const Arena *arena)
{
	char error[MATRIX_ERROR_SIZE];
	uint8_t every_byte[2 + UINT8_MAX] = {SINGLE_BYTE};

	scoring_read_matrix(&matrix, named_matrices[0].text, error);
	for (int byte = 1; byte <= UINT8_MAX; byte++)
		every_byte[1 + byte] = byte;
	add_seed((Span){every_byte, sizeof(every_byte)});
	add_seed(LITERAL("\0ещё 日本語 🙂\0же 語 🙂\0plain\0же 語 🙂\0é\0e"));
	add_seed(LITERAL("\1MKVLAAGIVGLLLAHEAGAWGHEEmkvlaagivgllzxjuo\0PAW HEAE\r\n*é"));
}

static int
single_byte(const uint8_t *character)
{
	return 1;
}

static void
check_letters(const Encoder *encoder, Span text, Sequence sequence)
{
	size_t count = 0;

	while (text.length > 0)
	{
		uint8_t first = *take_character(&text, encoder->character_length).data;

		if (!isspace(first))
			assert(sequence.symbols[count++] ==
			       (isascii(first) ? matrix.symbol_of[first] : UNKNOWN_SYMBOL));
	}
	assert(count == sequence.length);
}

/* Symbols are equal just where characters are, and never equal the other side's padding. */
static void
check_equality(const Encoder *encoder, Span seq, Span query, Pair pair)
{
	for (size_t column = 0; column < pair.query.length; column++)
	{
		Span wanted = take_character(&query, encoder->character_length);
		uint32_t symbol = symbol_at(pair.query, column);
		Span rest = seq;

		assert(symbol != PADDING);
		for (size_t row = 0; row < pair.seq.length; row++)
			assert(symbol_at(pair.seq, row) != QUERY_PADDING &&
			       texts_are_equal(take_character(&rest, encoder->character_length), wanted) ==
			           (symbol_at(pair.seq, row) == symbol));
	}
}

/* Showing an alignment decodes the texts again. */
static void
check_display(const Encoder *encoder, Span seq, Span query, Pair pair)
{
	Scoring scoring = *encoder->scoring;
	Hit hit;

	scoring.mode = (seq.length + query.length) % ALIGN_MODES;
	search_on_cpu(&(Search){&scoring, &pair, 1, true}, &hit, encoder->arena);
	if (hit.seq_end == 0 && hit.query_end == 0)
		return;

	Path path = trace_back(&scoring, &pair, hit, encoder->arena);
	Display display = display_path(encoder, &path, &pair, seq, query);

	assert(count_symbols(encoder, display.seq) == path.length);
	assert(count_symbols(encoder, display.query) == path.length);
}

void
try_input(Span input, const Arena *arena)
{
	uint8_t options = take_byte(&input);
	Encoder encoder = {options & WITH_MATRIX ? &matrix : &plain,
	                   options & SINGLE_BYTE ? single_byte : utf8_length, arena};

	use_avx2 &= !(options & PORTABLY);
	while (input.length > 0)
	{
		Span seq = take_text(&input, arena);
		Span query = take_text(&input, arena);
		Pair pair = encode_pair(&encoder, seq, query);

		assert(pair.seq.width == pair.query.width);
		assert(pair.seq.length == count_symbols(&encoder, seq));
		assert(pair.query.length == count_symbols(&encoder, query));
		if (options & WITH_MATRIX)
		{
			check_letters(&encoder, seq, pair.seq);
			check_letters(&encoder, query, pair.query);
		}
		else
			check_equality(&encoder, seq, query, pair);
		check_display(&encoder, seq, query, pair);
	}
}
