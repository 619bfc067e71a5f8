/* Runs each kernel that this card uses on pieces of one text, and compares with the CPU. */
#include "align/engine/search.h"
#include "align/gpu/plan.h"

#define PAIRS 5
#define TEXT_LENGTH 600 /* more than any kernel's strip */
#define LONG_LENGTH (LONG_ROW_BYTES + 100)

static int
two_bytes(const uint8_t *character)
{
	return 2;
}

static bool
agrees(const Scoring *scoring, bool wants_ends, ColumnInput seqs, ColumnInput queries,
       const Arena *arena)
{
	Encoder encoder = {scoring, two_bytes, arena};
	AlignProgram *program = align_program(&encoder, wants_ends);
	size_t size = wants_ends ? seqs.rows * sizeof(Hit) : sink_output_size(seqs.rows);
	JobInput input = {{(const uint8_t *) program, sizeof(AlignProgram)},
	                  {seqs, queries},
	                  size,
	                  sink_of_all_rows()};
	Pair pairs[PAIRS];
	Hit expected[PAIRS];

	program->is_reached = true;

	Span output = gpu_run(&align_family, &input, arena);

	if (output.length != size)
		return false;
	for (size_t i = 0; i < seqs.rows; i++)
		pairs[i] = encode_pair(&encoder, seqs.values[i], queries.values[i % queries.rows]);
	search_on_cpu(&(Search){scoring, pairs, seqs.rows, wants_ends}, expected, arena);
	if (wants_ends)
		return memcmp(output.data, expected, size) == 0;
	for (size_t i = 0; i < seqs.rows; i++)
	{
		Answer answer = answers_of((const SinkOutput *) output.data)[i];

		if (answer.row != i || answer.number != expected[i].score)
			return false;
	}
	return true;
}

static bool
check_scoring(Scoring scoring, const uint8_t *text, const Arena *arena)
{
	Span seq_values[PAIRS];
	Span query_values[PAIRS];
	ColumnInput seqs = {seq_values, PAIRS};
	ColumnInput queries = {query_values, PAIRS};

	for (size_t i = 0; i < PAIRS; i++)
	{
		seq_values[i] = (Span){text + 495 - 60 * i, 40 - 7 * i};
		query_values[i] = (Span){text, TEXT_LENGTH - 100 * i};
	}
	for (int i = 0; i < 2; i++)
	{
		scoring.mode = i == 0 ? ALIGN_LOCAL : ALIGN_INFIX;
		if (!agrees(&scoring, false, seqs, (ColumnInput){query_values, 1}, arena) ||
		    !agrees(&scoring, false, seqs, queries, arena))
			return false;
	}
	return agrees(&scoring, true, seqs, queries, arena);
}

bool
align_self_check(const Arena *arena)
{
	Scoring plain = {.gap_open = 3, .gap_extend = 1, .highest = 2, .lowest = -1};
	Scoring matrix = plain;
	char error[MATRIX_ERROR_SIZE];
	uint8_t *text = memset(arena_allocate(arena, LONG_LENGTH, 1), ' ', LONG_LENGTH);
	Span lone[] = {{text + TEXT_LENGTH - 30, LONG_LENGTH - TEXT_LENGTH + 30}, {text, LONG_LENGTH}};

	for (size_t i = 0; i < TEXT_LENGTH; i++)
		text[i] = (i % 50 < 2 ? 0xC0 : 'A') + i * i * i % 1009 % 20;
	if (!scoring_read_matrix(&matrix, named_matrices[0].text, error))
		return false;

	Scoring past_a_byte = matrix;

	past_a_byte.lowest = INT8_MIN - 1;
	return check_scoring(plain, text, arena) && check_scoring(matrix, text, arena) &&
	       check_scoring(past_a_byte, text, arena) &&
	       agrees(&matrix, false, (ColumnInput){&lone[0], 1}, (ColumnInput){&lone[1], 1}, arena);
}
