/*
 * Copies the tree of subexpressions out of a regex that the server has compiled, as
 * regex/sql/import.c does its search NFA. A colour that has characters becomes a class.
 */
#include "compat.h"

#include "miscadmin.h"
#include "regex/regguts.h"

#include "extract/engine/tree.h"
#include "extract/sql/finder.h"

/* In all the pieces. Each holds its children's arcs again, so a long sequence has many. */
#define MAX_ARCS 400000

#define NO_CLASS (-2)

typedef struct Copying
{
	int *class_of_color;
	int arcs_left;
	bool has_failed;
	const Arena *arena;
} Copying;

static int
class_of_arc(const Copying *copying, const struct cnfa *nfa, int from, const struct carc *arc)
{
	if (arc->co == RAINBOW)
		return ANY_CLASS;
	if ((arc->co == nfa->bos[1] && from == nfa->pre) ||
	    (arc->co == nfa->eos[1] && arc->to == nfa->post))
		return EDGE;
	return copying->class_of_color[arc->co];
}

static void
copy_nfa(Copying *copying, const struct cnfa *nfa, Piece *piece)
{
	DynArray arcs = {0};

	for (int state = 0; state < nfa->nstates && copying->arcs_left > 0; state++)
		for (const struct carc *arc = nfa->states[state]; arc->co != COLORLESS; arc++)
		{
			Arc copy = {state, arc->to, class_of_arc(copying, nfa, state, arc)};

			if (copy.symbol_class != NO_CLASS)
				dynarray_add(&arcs, &copy, sizeof(Arc), copying->arena);
			copying->arcs_left--;
		}
	copying->has_failed |= copying->arcs_left <= 0 || nfa->nstates == 0;
	piece->states = nfa->nstates;
	piece->start = nfa->pre;
	piece->goal = nfa->post;
	piece->arcs = arcs.items;
	piece->arc_count = (int) arcs.count;
}

static bool
has_group_below(const struct subre *node) /* NOLINT(misc-no-recursion) */
{
	check_stack_depth();
	for (const struct subre *child = node->child; child != NULL; child = child->sibling)
		if (child->capno > 0 || has_group_below(child))
			return true;
	return false;
}

/* Without back-references, the compiler writes x{2,5} as x{1,4}x, so every repeat starts at 0. */
static PieceKind
kind_of(Copying *copying, const struct subre *node)
{
	if (!has_group_below(node))
		return PIECE_PLAIN;
	if (node->op == '.')
		return PIECE_SEQUENCE;
	if (node->op == '|')
		return PIECE_ALTERNATION;
	if (node->op == '*' && node->min == 0)
		return PIECE_REPEAT;
	copying->has_failed |= node->op != '(';
	return PIECE_WRAPPER;
}

static Piece *
copy_piece(Copying *copying, const struct subre *node) /* NOLINT(misc-no-recursion) */
{
	Piece *piece = arena_allocate(copying->arena, 1, sizeof(Piece));
	Piece **next = &piece->child;

	*piece = (Piece){kind_of(copying, node), node->flags & SHORTER, node->capno,
	                 node->max == DUPINF ? UINT32_MAX : (uint32_t) node->max};
	copy_nfa(copying, &node->cnfa, piece);
	for (const struct subre *child = piece->kind != PIECE_PLAIN ? node->child : NULL;
	     child != NULL && !copying->has_failed; child = child->sibling)
	{
		*next = copy_piece(copying, child);
		next = &(*next)->sibling;
	}
	return piece;
}

static int *
number_classes(const struct guts *guts, const SymbolSet *symbols_of_color, Tree *tree,
               const Arena *arena)
{
	int *class_of_color = arena_allocate(arena, guts->cmap.max + 1, sizeof(int));

	tree->classes = EDGE + 1;
	for (int shade = 0; shade <= (int) guts->cmap.max; shade++)
	{
		const SymbolSet *symbols = &symbols_of_color[shade];
		int symbol = shade < guts->search.ncolors ? symbols_next(symbols, 1) : SYMBOLS;

		class_of_color[shade] = symbol < SYMBOLS ? tree->classes++ : NO_CLASS;
		for (; symbol < SYMBOLS; symbol = symbols_next(symbols, symbol + 1))
			tree->class_of[symbol] = (uint8_t) class_of_color[shade];
	}
	return class_of_color;
}

Extracting
extracting_import(const RegexSource *source, const Arena *keep, const Arena *scratch)
{
	RegexImport import = regex_import(source, keep, scratch);
	const struct guts *guts =
		(struct guts *) RE_compile_and_cache(source->pattern, source->flags, source->collation)
			->re_guts;
	Extracting extracting = {source->flags & REG_NOSUB ? 0 : (int) guts->nsub};

	if (import.automaton == NULL || !import.exact || guts->nlacons > 0)
		return extracting;

	Tree tree = {.groups = extracting.groups};
	Copying copying = {number_classes(guts, import.symbols_of_color, &tree, scratch), MAX_ARCS,
	                   .arena = scratch};

	tree.root = copy_piece(&copying, guts->tree);
	if (!copying.has_failed)
		extracting.extractor = extractor_build(&tree, keep, scratch);
	extracting.recoder = import.recoder;
	return extracting;
}
