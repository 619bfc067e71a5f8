/* Offsets on both devices, against a plain search that tries every cut, as the server does. */
#include "extract/engine/tree.h"
#include "extract/gpu/plan.h"
#include "extract/gpu/request.h"
#include "gpu_resident.h"
#include "tap.h"

#define LETTERS 3
#define MAX_DEPTH 4
#define MAX_POSITIONS (1 << MAX_DEPTH)
#define MAX_LENGTH 12
#define ROWS 200

/* Each letter of a pattern is a position, and a bit in these sets. */
typedef struct Pattern
{
	Piece piece;
	bool matches_empty;
	uint32_t first;
	uint32_t last;
	uint32_t follow[MAX_POSITIONS];
} Pattern;

typedef struct Maker
{
	Tree tree;
	int positions;
	int class_at[MAX_POSITIONS];
	const Arena *arena;
} Maker;

/* After the start comes a state for the character before, then the positions', then the goal. */
static void
make_nfa(const Maker *maker, Pattern *pattern)
{
	Piece *piece = &pattern->piece;
	DynArray arcs = {0};

	piece->goal = 2 + MAX_POSITIONS;
	piece->states = piece->goal + 1;
	for (int from = -1; from < maker->positions; from++)
	{
		for (int context = ANY_CLASS; context <= EDGE; context++)
		{
			if (from < 0)
				dynarray_add(&arcs, &(Arc){0, 1, context}, sizeof(Arc), maker->arena);
			if (from < 0 ? pattern->matches_empty : pattern->last >> from & 1)
				dynarray_add(&arcs, &(Arc){2 + from, piece->goal, context}, sizeof(Arc),
				             maker->arena);
		}
		for (int to = 0; to < maker->positions; to++)
			if ((from < 0 ? pattern->first : pattern->follow[from]) >> to & 1)
				dynarray_add(&arcs, &(Arc){2 + from, 2 + to, maker->class_at[to]}, sizeof(Arc),
				             maker->arena);
	}
	piece->arcs = arcs.items;
	piece->arc_count = (int) arcs.count;
}

static void
link_positions(Pattern *pattern, uint32_t from, uint32_t to)
{
	for (int i = 0; i < MAX_POSITIONS; i++)
		pattern->follow[i] |= from >> i & 1 ? to : 0;
}

static void
join(Pattern *pattern, PieceKind kind, const Pattern *a, const Pattern *b)
{
	bool is_sequence = kind == PIECE_SEQUENCE;

	pattern->matches_empty =
		is_sequence ? a->matches_empty && b->matches_empty : a->matches_empty || b->matches_empty;
	pattern->first = a->first | (!is_sequence || a->matches_empty ? b->first : 0);
	pattern->last = b->last | (!is_sequence || b->matches_empty ? a->last : 0);
	for (int i = 0; i < MAX_POSITIONS; i++)
		pattern->follow[i] = a->follow[i] | b->follow[i];
	link_positions(pattern, is_sequence ? a->last : 0, b->first);
}

static Pattern *
random_pattern(Maker *maker, int depth) /* NOLINT(misc-no-recursion) */
{
	static const PieceKind kinds[] = {PIECE_SEQUENCE, PIECE_SEQUENCE, PIECE_ALTERNATION,
	                                  PIECE_REPEAT};
	Pattern *pattern = arena_zeroed(maker->arena, 1, sizeof(Pattern));
	PieceKind kind = depth == 0 || random_below(6) == 0 ? PIECE_PLAIN : kinds[random_below(4)];
	Pattern *child = kind != PIECE_PLAIN ? random_pattern(maker, depth - 1) : NULL;
	bool loops = random_below(3) > 0;

	if (kind == PIECE_PLAIN)
	{
		maker->class_at[maker->positions] =
			random_below(4) == 0 ? ANY_CLASS : 1 + (int) random_below(2);
		pattern->first = pattern->last = 1U << maker->positions++;
		link_positions(pattern, loops ? pattern->last : 0, pattern->first);
	}
	else if (kind == PIECE_REPEAT)
	{
		*pattern = *child;
		pattern->matches_empty = true;
		link_positions(pattern, loops ? pattern->last : 0, pattern->first);
	}
	else
	{
		child->piece.sibling = &random_pattern(maker, depth - 1)->piece;
		join(pattern, kind, child, (Pattern *) child->piece.sibling);
	}
	pattern->piece = (Piece){kind, random_below(3) == 0, random_below(2) ? ++maker->tree.groups : 0,
	                         loops ? UINT32_MAX : 1, .child = (Piece *) child};
	make_nfa(maker, pattern);
	return pattern;
}

static bool
matches(const Piece *piece, const uint8_t *text, int begin, int end)
{
	uint32_t active = 1 << piece->start;

	for (int at = begin - 1; at <= end; at++)
	{
		int symbol_class = at < begin || at == end ? EDGE : 1 + text[at] - 'a';
		uint32_t next = 0;

		for (const Arc *arc = piece->arcs; arc < piece->arcs + piece->arc_count; arc++)
			if ((active >> arc->from & 1) &&
			    (arc->symbol_class == symbol_class ||
			     (arc->symbol_class == ANY_CLASS && symbol_class != EDGE)))
				next |= 1 << arc->to;
		active = at < end ? next & ~(1 << piece->goal) : next;
	}
	return active >> piece->goal & 1;
}

/* The best end for `left`, from `least` up, such that `right` matches the rest; or -1. */
static int
best_cut(const Piece *left, const Piece *right, const uint8_t *text, int begin, int least, int end)
{
	for (int i = 0; i <= end - least; i++)
	{
		int cut = left->prefers_shorter ? least + i : end - i;

		if (matches(left, text, begin, cut) && (right == NULL || matches(right, text, cut, end)))
			return cut;
	}
	return -1;
}

static void
dissect(const Piece *piece, const uint8_t *text, int begin, int end,
        uint32_t *offsets) /* NOLINT(misc-no-recursion) */
{
	const Piece *child = piece->child;
	int cut;

	if (piece->group > 0)
		memcpy(offsets + (size_t) 2 * piece->group, (uint32_t[]){begin, end}, 2 * sizeof(uint32_t));
	if (piece->kind == PIECE_SEQUENCE)
	{
		cut = best_cut(child, child->sibling, text, begin, begin, end);
		dissect(child, text, begin, cut, offsets);
		dissect(child->sibling, text, cut, end, offsets);
	}
	if (piece->kind == PIECE_ALTERNATION)
		dissect(matches(child, text, begin, end) ? child : child->sibling, text, begin, end,
		        offsets);
	if (piece->kind != PIECE_REPEAT ||
	    (begin == end && (child->prefers_shorter || !matches(child, text, begin, end))))
		return;
	while (piece->most_repeats > 1 && begin < end &&
	       (cut = best_cut(child, piece, text, begin, begin + 1, end)) < end)
		begin = cut;
	dissect(child, text, begin, end, offsets);
}

static bool
is_right(const Tree *tree, Wanted wanted, Span row, const uint32_t *offsets, uint32_t count)
{
	uint32_t width = offsets_per_match(tree->groups);
	uint32_t expected[2 * (MAX_GROUPS + 1)];

	for (int begin = (int) wanted.start, end; begin <= (int) row.length && wanted.most > 0;
	     begin = end > begin ? end : begin + 1)
	{
		end = best_cut(tree->root, NULL, row.data, begin, begin, (int) row.length);
		if (end < 0 || (wanted.skip > 0 && wanted.skip--))
			continue;
		for (uint32_t i = 0; i < width; i++)
			expected[i] = i == 0 ? (uint32_t) begin : i == 1 ? (uint32_t) end : UNSET;
		dissect(tree->root, row.data, begin, end, expected);
		if (count < width || memcmp(offsets, expected, width * sizeof(uint32_t)) != 0)
			return false;
		offsets += width;
		count -= width;
		wanted.most--;
	}
	return count == 0;
}

typedef struct Score
{
	int wrong;
	int found;
	int left;
} Score;

static void
judge(const Tree *tree, Wanted wanted, const Span *rows, const Found *found, Score *score)
{
	for (int row = 0; row < ROWS; row++)
	{
		RowOffsets own = found->rows[row];

		score->left += own.count == NOT_FOUND_YET;
		if (own.count == NOT_FOUND_YET)
			continue;
		score->found += own.count > 0;
		score->wrong += !is_right(tree, wanted, rows[row],
		                          (uint32_t *) found->offsets.items + own.first, own.count);
	}
}

static const SinkOutput *
run_on_gpu(Span program, ColumnInput column, size_t room, const Arena *arena)
{
	JobInput input = {program, {column}, sink_output_size(room)};

	return (const SinkOutput *) gpu_run(&extract_family, &input, arena).data;
}

/* The GPU has room for all the answers, and then for only some, of a column in many parts. */
static void
test_pattern(Score *scores, const Arena *arena)
{
	Maker maker = {{.classes = 1 + LETTERS}, .arena = arena};
	Wanted wanted = {random_below(2) * random_below(4), random_below(2) * random_below(3),
	                 random_below(2) ? 1 : ALL_MATCHES};
	Span rows[ROWS];
	RowOffsets own[ROWS];

	for (int letter = 0; letter < LETTERS; letter++)
		maker.tree.class_of['a' + letter] = 1 + letter;
	maker.tree.root = &random_pattern(&maker, 1 + (int) random_below(MAX_DEPTH))->piece;
	for (int row = 0; row < ROWS; row++)
	{
		size_t length = random_below(MAX_LENGTH);
		uint8_t *text = arena_allocate(arena, length, 1);

		for (size_t i = 0; i < length; i++)
			text[i] = 'a' + random_below(2 + row % 2);
		rows[row] = (Span){text, length};
		own[row].count = NOT_FOUND_YET;
	}

	Extractor *extractor = (Extractor *) extractor_build(&maker.tree, arena, arena);
	Found found = {own};

	extractor->starts = random_below(4) > 0 ? extractor->starts : NO_DFA;
	extractor_search(extractor, NULL, wanted, rows, ROWS, &found, arena);
	judge(&maker.tree, wanted, rows, &found, &scores[0]);

	Span program = extract_program(extractor, wanted, true, arena);
	size_t all = found.offsets.count + ROWS;
	const SinkOutput *outputs[] = {
		run_on_gpu(program, (ColumnInput){rows, ROWS}, all, arena),
		run_on_gpu(program, resident_column(rows, ROWS, arena), random_below(2 * all), arena)};

	for (int i = 0; i < 2; i++)
	{
		found = (Found){memset(own, 0, sizeof(own))};
		extract_unload(outputs[i], ROWS, &found, arena);
		judge(&maker.tree, wanted, rows, &found, &scores[1 + i]);
	}
}

static void
test_hard_rows(const Arena *arena)
{
	Arc arcs[] = {{0, 1, ANY_CLASS}, {0, 1, EDGE}, {1, 2, 1}, {2, 3, ANY_CLASS}, {2, 3, EDGE}};
	Tree tree = {&(Piece){.states = 4, .goal = 3, .arc_count = 5, .arcs = arcs}, 0, 3};
	uint8_t *letters =
		memset(arena_allocate(arena, LONG_ROW_BYTES + 1, 1), 'a', LONG_ROW_BYTES + 1);
	Span rows[] = {{letters, LONG_ROW_BYTES + 1},
	               {(const uint8_t *) "\xC3\xA9"
	                                  "a",
	                3},
	               {letters, 1}};
	Answer expected[] = {{0, NUMBER_SKIPPED}, {1, NUMBER_SKIPPED}, {2, 0}, {2, 1}};

	memset(tree.class_of + 1, 2, SYMBOLS - 1);
	tree.class_of['a'] = 1;

	Extractor *extractor = (Extractor *) extractor_build(&tree, arena, arena);
	const SinkOutput *output =
		run_on_gpu(extract_program(extractor, (Wanted){.most = 1}, false, arena),
	               (ColumnInput){rows, 3}, 9, arena);

	ok(output->listed == 4 && memcmp(answers_of(output), expected, sizeof(expected)) == 0,
	   "a long row, and one that needs recoding, are left to the CPU");
	((uint32_t *) extractor_table(extractor))[extractor->ends] = extractor->table_size;
	ok(run_on_gpu(extract_program(extractor, (Wanted){.most = 1}, false, arena),
	              (ColumnInput){rows, 3}, 9, arena) == NULL,
	   "a table that leads out of itself is refused");
}

int
main(void)
{
	static const char *const ways[] = {"the CPU", "the GPU",
	                                   "the GPU, over parts and short of room,"};
	Arena arena = malloc_arena_create();
	Score scores[3] = {0};
	int patterns = is_quick() ? 6 : 40;

	open_gpu();
	ok(extract_self_check(&arena), "the self-check passes");
	test_hard_rows(&arena);
	for (int i = 0; i < patterns; i++)
		test_pattern(scores, &arena);
	malloc_arena_destroy(&arena);
	for (int i = 0; i < 3; i++)
		ok(scores[i].wrong == 0 && scores[i].found > patterns * ROWS / 8,
		   "%s finds the offsets in %d rows, and leaves %d", ways[i], scores[i].found,
		   scores[i].left);
	return done_testing();
}
