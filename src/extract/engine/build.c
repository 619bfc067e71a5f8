/* Lists the cuts that a tree calls for, from its root down, and builds their DFAs. */
#include "extract/engine/table.h"

typedef struct Builder
{
	Table table;
	Extractor *extractor; /* with room for MAX_CUTS, and without its table */
	bool has_failed;
} Builder;

/* The length of all that a piece matches, or UNSET. It is fixed if each state has one depth. */
static uint32_t
fixed_length(const Piece *piece, const Arena *arena)
{
	int *depths = arena_zeroed(arena, piece->states, sizeof(int));
	bool has_grown = true;

	depths[piece->start] = 1;
	while (has_grown)
	{
		arena->check_cancel();
		has_grown = false;
		for (const Arc *arc = piece->arcs; arc < piece->arcs + piece->arc_count; arc++)
		{
			if (depths[arc->from] == 0 || depths[arc->to] == depths[arc->from] + 1)
				continue;
			if (depths[arc->to] != 0)
				return UNSET;
			depths[arc->to] = depths[arc->from] + 1;
			has_grown = true;
		}
	}

	/* The start's own depth, and the characters before and after. */
	return depths[piece->goal] >= 3 ? (uint32_t) depths[piece->goal] - 3 : UNSET;
}

/* For each class, whether it can be the first that a piece reads after the character before it. */
static const bool *
first_classes(const Piece *piece, const Table *table)
{
	bool *is_entry = arena_zeroed(table->arena, piece->states, sizeof(bool));
	bool *is_first = arena_zeroed(table->arena, table->classes, sizeof(bool));
	const Arc *end = piece->arcs + piece->arc_count;

	for (const Arc *arc = piece->arcs; arc < end; arc++)
		is_entry[arc->to] |= arc->from == piece->start;
	for (const Arc *arc = piece->arcs; arc < end; arc++)
		if (is_entry[arc->from] && arc->symbol_class == ANY_CLASS)
			memset(is_first + EDGE + 1, true, table->classes - 1);
		else if (is_entry[arc->from])
			is_first[arc->symbol_class] = true;
	return is_first;
}

static bool
is_anchored(const Piece *piece)
{
	for (const Arc *arc = piece->arcs; arc < piece->arcs + piece->arc_count; arc++)
		if (arc->from == piece->start && arc->symbol_class != EDGE)
			return false;
	return true;
}

static uint32_t
needed_dfa(Builder *builder, const Piece *piece, Reading reading, const bool *may_follow)
{
	uint32_t dfa =
		builder->has_failed ? NO_DFA : table_add_dfa(&builder->table, piece, reading, may_follow);

	builder->has_failed |= dfa == NO_DFA;
	return dfa;
}

/* Returns its slot. */
static uint8_t
add_cut(Builder *builder, SlotPair text, Cut cut)
{
	Extractor *extractor = builder->extractor;

	builder->has_failed |= extractor->cut_count == MAX_CUTS;
	if (builder->has_failed)
		return SLOT_UNSET;
	cut.begin = text.begin;
	cut.end = text.end;
	extractor->cuts[extractor->cut_count] = cut;
	return FIRST_CUT_SLOT + extractor->cut_count++;
}

static Cut
cut_between(Builder *builder, const Piece *left, const Piece *right)
{
	Table *table = &builder->table;
	uint32_t length;

	if ((length = fixed_length(left, table->arena)) != UNSET)
		return (Cut){CUT_AFTER, .count = length};
	if ((length = fixed_length(right, table->arena)) != UNSET)
		return (Cut){CUT_BEFORE, .count = length};

	Cut cut = {CUT_SEQUENCE, left->prefers_shorter};

	cut.forward = needed_dfa(builder, left, READ_FORWARD, first_classes(right, table));
	cut.backward = table_add_dfa(table, right, READ_BACKWARD, NULL);
	if (cut.prefers_shorter)
		cut.rest = table_add_dfa(table, right, READ_FORWARD, NULL);
	return cut;
}

static Cut
cut_rounds(Builder *builder, const Piece *repeat)
{
	Cut cut = {CUT_LAST_ROUND, repeat->child->prefers_shorter, .count = repeat->most_repeats};

	cut.forward = needed_dfa(builder, repeat->child, READ_FORWARD, NULL);
	if (cut.count > 1)
		cut.backward = needed_dfa(builder, repeat, READ_BACKWARD, NULL);
	return cut;
}

static bool
has_groups(const Piece *piece)
{
	return piece->group > 0 || piece->kind != PIECE_PLAIN;
}

static void add_piece(Builder *builder, const Piece *piece, SlotPair text);

/* The branches after the last one with a group need no test, and nor does the last of all. */
static void
add_branches(Builder *builder, const Piece *branch, SlotPair text) /* NOLINT(misc-no-recursion) */
{
	int count = 0;
	int needed = 0;

	for (const Piece *each = branch; each != NULL; each = each->sibling)
	{
		count++;
		needed = has_groups(each) ? count : needed;
	}
	for (int i = 0; i < needed; i++, branch = branch->sibling)
	{
		SlotPair taken = text;

		if (branch->sibling != NULL)
			taken.begin = add_cut(
				builder, text,
				(Cut){CUT_IF_MATCHES, .forward = needed_dfa(builder, branch, READ_FORWARD, NULL)});
		if (i + 1 < needed)
			text.begin = add_cut(builder, text, (Cut){CUT_OTHERWISE});
		add_piece(builder, branch, taken);
	}
}

static void
add_piece(Builder *builder, const Piece *piece, SlotPair text) /* NOLINT(misc-no-recursion) */
{
	const Piece *child = piece->child;
	uint8_t slot;

	if (piece->group > 0)
		builder->extractor->slots_of[piece->group] = text;
	switch (builder->has_failed ? PIECE_PLAIN : piece->kind)
	{
		case PIECE_PLAIN:
			break;
		case PIECE_WRAPPER:
			add_piece(builder, child, text);
			break;
		case PIECE_SEQUENCE:
			slot = add_cut(builder, text, cut_between(builder, child, child->sibling));
			add_piece(builder, child, (SlotPair){text.begin, slot});
			add_piece(builder, child->sibling, (SlotPair){slot, text.end});
			break;
		case PIECE_ALTERNATION:
			add_branches(builder, child, text);
			break;
		case PIECE_REPEAT:
			slot = add_cut(builder, text, cut_rounds(builder, piece));
			add_piece(builder, child, (SlotPair){slot, text.end});
			break;
	}
}

const Extractor *
extractor_build(const Tree *tree, const Arena *keep, const Arena *scratch)
{
	if (tree->groups > MAX_GROUPS)
		return NULL;

	const Piece *root = tree->root;
	Extractor *extractor = arena_zeroed(scratch, extractor_size(MAX_CUTS, 0), 1);
	Builder builder = {table_create(tree->classes, scratch), extractor};

	extractor->groups = tree->groups;
	extractor->classes = tree->classes;
	extractor->first_moving = builder.table.first_moving;
	extractor->last_start = is_anchored(root) ? 0 : UNSET;
	extractor->prefers_shorter = root->prefers_shorter;
	memcpy(extractor->class_of, tree->class_of, SYMBOLS);
	memset(extractor->slots_of, SLOT_UNSET, sizeof(extractor->slots_of));
	extractor->slots_of[0] = (SlotPair){SLOT_BEGIN, SLOT_END};
	extractor->ends = needed_dfa(&builder, root, READ_FORWARD, NULL);
	add_piece(&builder, root, extractor->slots_of[0]);
	if (builder.has_failed)
		return NULL;
	extractor->fixed_length = fixed_length(root, scratch);
	if (extractor->last_start > 0)
		extractor->starts = table_add_dfa(&builder.table, root, READ_BACKWARD_FROM_ANYWHERE, NULL);
	extractor->table_size = (uint32_t) builder.table.entries.count;

	size_t head = extractor_size(extractor->cut_count, 0);
	uint8_t *block =
		arena_allocate(keep, extractor_size(extractor->cut_count, extractor->table_size), 1);

	memcpy(block + head, builder.table.entries.items, extractor->table_size * sizeof(uint32_t));
	return memcpy(block, extractor, head);
}
