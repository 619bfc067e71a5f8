/*
 * Thompson's construction, with three economies that keep the DFA small.
 *
 * A search only asks if there is a match, so what is optional at either end is left out:
 * '.{0,200}Teams/\d+(\.\d+)?' finds the same rows as 'Teams/\d'. A long counted repeat that remains
 * becomes a loop. And branches that begin alike share their nodes, as in a trie. That is sound
 * since a term adds no move into the node that it starts from.
 *
 * A look-ahead can take the place of all that follows it, and a look-behind of all that precedes
 * it. One does if it says more, as in '(?<=user=)\w+'. The others are left out.
 *
 * A loop in one branch doubles the DFA of all the others. So where there are many, a branch is cut
 * down to its longest stretch without a loop.
 */
#include "pcre/engine/thompson.h"

#define MAX_MOVES 100000

/* A repeat is written out while it has at most so many characters. */
#define MAX_REPEATED_SIZE 128

#define FEW_BRANCHES 16

typedef struct Builder
{
	const CodeAlphabet *alphabet;
	const Arena *arena;
	DynArray first_move;
	DynArray moves;
	bool exact;
} Builder;

/* The ends of a term beyond which the pattern asks for nothing. */
typedef enum OpenEnds
{
	OPEN_BEFORE = 1,
	OPEN_AFTER = 2
} OpenEnds;

static int build(Builder *builder, const Term *term, int from, int open);

static int
add_node(Builder *builder)
{
	dynarray_add(&builder->first_move, &(int){NO_MOVE}, sizeof(int), builder->arena);
	return (int) builder->first_move.count - 1;
}

/* Returns the node that it leads to. */
static int
add_move(Builder *builder, int from, Move move)
{
	int *first = (int *) builder->first_move.items + from;

	move.sibling = *first;
	*first = (int) builder->moves.count;
	dynarray_add(&builder->moves, &move, sizeof(Move), builder->arena);
	return move.to;
}

static int
join(Builder *builder, int from, int to)
{
	return add_move(builder, from, (Move){MOVE_EMPTY, .to = to});
}

/* Takes a move that is already there, or else adds it. */
static int
step(Builder *builder, int from, Move move)
{
	const Move *moves = builder->moves.items;

	for (int m = ((int *) builder->first_move.items)[from]; m != NO_MOVE; m = moves[m].sibling)
		if (moves[m].kind == move.kind && moves[m].assertion == move.assertion &&
		    symbols_equal(&moves[m].symbols, &move.symbols))
			return moves[m].to;
	move.to = add_node(builder);
	return add_move(builder, from, move);
}

/* How many of the parts from `first` to `stop` to leave out at one end, for a look-around's sake.
 */
static size_t
parts_outweighed(const Term *sequence, size_t first, size_t stop, TermKind kind)
{
	size_t size = 0;
	size_t outweighed = 0;

	for (size_t i = 0; i < stop - first; i++)
	{
		const Term *part = term_part(sequence, kind == TERM_AHEAD ? stop - 1 - i : first + i);

		if (part->kind != kind)
			size += part->size;
		else if (part->size > size)
		{
			size = part->size;
			outweighed = i;
		}
	}
	return outweighed;
}

/* A stretch keeps the loops at its ends, since one at an open end is no loop. */
static void
choose_stretch(const Term *sequence, size_t *first, size_t *stop, int open)
{
	size_t begin = *first;
	size_t end = *stop;
	size_t longest = 0;

	for (size_t i = begin, start = begin, size = 0; i < end; i++)
	{
		size += term_part(sequence, i)->size;
		if (i + 1 < end && (i == start || !term_is_loop(term_part(sequence, i))))
			continue;
		if (size > longest && (start == begin || (open & OPEN_BEFORE)) &&
		    (i + 1 == end || (open & OPEN_AFTER)))
		{
			longest = size;
			*first = start;
			*stop = i + 1;
		}
		start = i;
		size = term_part(sequence, i)->size;
	}
}

static int
build_sequence(Builder *builder, const Term *term, int from, /* NOLINT(misc-no-recursion) */
               int open, bool is_one_of_many)
{
	size_t first = 0;
	size_t stop = term->parts.count;

	while ((open & OPEN_BEFORE) && first < stop && term_part(term, first)->is_optional)
		first++;
	while ((open & OPEN_AFTER) && first < stop && term_part(term, stop - 1)->is_optional)
		stop--;
	if (open & OPEN_AFTER)
		stop -= parts_outweighed(term, first, stop, TERM_AHEAD);
	if (open & OPEN_BEFORE)
		first += parts_outweighed(term, first, stop, TERM_BEHIND);

	size_t parts = stop - first;

	if (is_one_of_many)
		choose_stretch(term, &first, &stop, open);
	builder->exact &= stop - first == parts;
	for (size_t i = first; i < stop; i++)
		from = build(builder, term_part(term, i), from,
		             open & ((i == first ? OPEN_BEFORE : 0) | (i == stop - 1 ? OPEN_AFTER : 0)));
	return from;
}

static int
build_choice(Builder *builder, const Term *term, int from, int open) /* NOLINT(misc-no-recursion) */
{
	if (term->parts.count == 1)
		return build(builder, term_part(term, 0), from, open);

	int end = add_node(builder);

	for (size_t i = 0; i < term->parts.count; i++)
		join(builder,
		     build_sequence(builder, term_part(term, i), from, open,
		                    term->parts.count > FEW_BRANCHES),
		     end);
	return end;
}

static int
build_repeat(Builder *builder, const Term *term, int from, int open) /* NOLINT(misc-no-recursion) */
{
	const Term *part = term_part(term, 0);
	int most_copies = (int) larger(MAX_REPEATED_SIZE / larger(part->size, 1), 1);
	int min = term->min;
	int max = open ? min : term->max;

	if (min > most_copies || max > most_copies || max > min + MAX_OPTIONAL_COPIES)
	{
		builder->exact = false;
		min = (int) smaller(min, most_copies);
		max = open ? min : UNBOUNDED;
	}
	for (int copy = max == UNBOUNDED; copy < min; copy++)
		from = build(builder, part, from, 0);
	if (max == min)
		return from;

	int node = join(builder, from, add_node(builder));

	if (max == UNBOUNDED)
	{
		int end = build(builder, part, node, 0);

		join(builder, end, node);
		return min == 0 ? node : end;
	}
	for (int copy = min; copy < max; copy++)
		join(builder, from = build(builder, part, from, 0), node);
	return node;
}

/* Returns the node at which the term has matched. */
static int
build(Builder *builder, const Term *term, int from, int open) /* NOLINT(misc-no-recursion) */
{
	if (builder->moves.count > MAX_MOVES || term->size == 0)
		return from;
	builder->arena->check_cancel();
	switch (term->kind)
	{
		case TERM_CHARACTER:
			return step(builder, from,
			            (Move){MOVE_READING,
			                   .symbols = alphabet_symbols(builder->alphabet, term->characters)});
		case TERM_ASSERTION:
			return step(builder, from, (Move){MOVE_ASSERTING, term->assertion});
		case TERM_SEQUENCE:
			return build_sequence(builder, term, from, open, false);
		case TERM_CHOICE:
			return build_choice(builder, term, from, open);
		case TERM_REPEAT:
			return build_repeat(builder, term, from, open);
		default:
			if (open & (term->kind == TERM_AHEAD ? OPEN_AFTER : OPEN_BEFORE))
				return build(builder, term_part(term, 0), from, open);
			return from;
	}
}

Thompson
thompson_build(const Term *root, const CodeAlphabet *alphabet, const Arena *arena)
{
	Builder builder = {alphabet, arena, .exact = true};

	dynarray_reserve(&builder.moves, smaller(root->size, MAX_MOVES), sizeof(Move), arena);

	int accepting = build(&builder, root, add_node(&builder), OPEN_BEFORE | OPEN_AFTER);

	if (builder.moves.count > MAX_MOVES)
		return (Thompson){0};
	return (Thompson){(int) builder.first_move.count, accepting, builder.first_move.items,
	                  builder.moves.items, builder.exact};
}
