/* Extracts '(a+)b+' from rows that have a number of matches, each with a length of its own. */
#include "extract/engine/tree.h"
#include "extract/gpu/plan.h"
#include "extract/gpu/request.h"

#define ROWS (EXTRACT_THREADS + 9)
#define MAX_MATCHES 4
#define MAX_RUN 3
#define WIDTH 4

enum
{
	CLASS_OTHER = EDGE + 1,
	CLASS_A,
	CLASS_B,
	CLASSES
};

/* A run of each of the classes in turn. State 0 is the start, and the last is the goal. */
static Piece *
runs_of(int first_class, int count, const Arena *arena)
{
	Piece *piece = arena_zeroed(arena, 1, sizeof(Piece));
	Arc *arc = piece->arcs = arena_allocate(arena, 2 * count + 4, sizeof(Arc));

	piece->states = count + 3;
	piece->goal = count + 2;
	for (int context = ANY_CLASS; context <= EDGE; context++)
	{
		*arc++ = (Arc){0, 1, context};
		*arc++ = (Arc){count + 1, piece->goal, context};
	}
	for (int i = 0; i < count; i++)
	{
		*arc++ = (Arc){i + 1, i + 2, first_class + i};
		*arc++ = (Arc){i + 2, i + 2, first_class + i};
	}
	piece->arc_count = (int) (arc - piece->arcs);
	return piece;
}

static const Extractor *
make_extractor(const Arena *arena)
{
	Tree tree = {runs_of(CLASS_A, 2, arena), 1, CLASSES};

	memset(tree.class_of + 1, CLASS_OTHER, SYMBOLS - 1);
	tree.class_of['a'] = CLASS_A;
	tree.class_of['b'] = CLASS_B;
	tree.root->kind = PIECE_SEQUENCE;
	tree.root->child = runs_of(CLASS_A, 1, arena);
	tree.root->child->group = 1;
	tree.root->child->sibling = runs_of(CLASS_B, 1, arena);
	return extractor_build(&tree, arena, arena);
}

/* Adds the row's answers to those expected. */
static Span
make_row(uint32_t row, Answer **expected, const Arena *arena)
{
	uint8_t *text = arena_allocate(arena, MAX_MATCHES, MAX_RUN + 3);
	int32_t length = 0;

	for (uint32_t match = 0; match < row % (MAX_MATCHES + 1); match++)
	{
		int32_t run = (int32_t) ((row + match) % MAX_RUN) + 1;
		int32_t offsets[WIDTH] = {length, length + run + 2, length, length + run};

		memset(text + length, 'a', run);
		memset(text + length + run, 'b', 2);
		length += run + 2;
		text[length++] = '.';
		for (int i = 0; i < WIDTH; i++)
			*(*expected)++ = (Answer){row, offsets[i]};
	}
	return (Span){text, length};
}

bool
extract_self_check(const Arena *arena)
{
	Answer *expected = arena_allocate(arena, (size_t) ROWS * MAX_MATCHES * WIDTH, sizeof(Answer));
	Answer *end = expected;
	Span rows[ROWS];

	for (uint32_t row = 0; row < ROWS; row++)
		rows[row] = make_row(row, &end, arena);

	size_t count = end - expected;
	JobInput input = {
		extract_program(make_extractor(arena), (Wanted){.most = ALL_MATCHES}, true, arena),
		{{rows, ROWS}},
		sink_output_size(count)};
	const SinkOutput *output = (const SinkOutput *) gpu_run(&extract_family, &input, arena).data;

	return output != NULL && output->listed == count && output->rows_done == ROWS &&
	       memcmp(answers_of(output), expected, count * sizeof(Answer)) == 0;
}
