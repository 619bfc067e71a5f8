/*
 * The server tests a look-ahead by running its NFA on from that place, and then coming back. We
 * cannot come back, so that NFA runs beside the main one instead. A state of the result is a set of
 * threads, each a state of one of those NFAs, and a thread ends when it reaches its "post".
 *
 * The main thread must end, and so must that of each (?=...). Each of those takes one arc, so there
 * is an arc of the result for each choice. No thread of a (?!...) may end, so they take every arc.
 * For '^(?=.*a)(?!.*bc)', where the main thread ends at once, some of the states are
 *
 *     {before a, before b} --b--> {before a, before b, before c} --a--> {before b}
 *
 * The second has no arc for c, and only the last accepts the end of the text. Following a
 * constraint's arc starts a thread at its "pre", which reads the character before the place.
 *
 * A look-behind, or a look-ahead with constraints of its own, is passed untested.
 */
#include "compat.h"

#include "miscadmin.h"
#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"
#include "regex/regguts.h"
#include "utils/hsearch.h"

#include "regex/sql/lookahead.h"

/* Giving up then takes some 50 ms. */
#define MAX_STATES 2000
#define MAX_STEPS 500000

#define POST 0
#define PRE 1
#define ENDED (-1)

/* The main NFA's states are the first threads, and each constraint's follow. */
typedef struct Thread
{
	const struct cnfa *nfa;
	int first; /* the number of that NFA's state 0 */
	bool is_negative;
} Thread;

typedef struct Known
{
	Bitmapset *threads;
	int state;
} Known;

typedef struct Product
{
	const struct guts *guts;
	Thread *threads;
	int *pre_of_constraint; /* 0 for one that is not tested */
	bool is_exact;
	int steps;

	HTAB *known;
	List *states; /* of Bitmapsets */

	/* The arcs being found: for one state, and now for one colour. */
	struct carc *arcs;
	int arc_count;
	int capacity;
	color shade;
	bool is_pseudo;
} Product;

static bool
takes(const Product *product, const struct carc *arc)
{
	return arc->co == product->shade || (arc->co == RAINBOW && !product->is_pseudo);
}

static bool
is_at_end(const Product *product)
{
	return product->shade == product->guts->search.eos[1];
}

static bool
has_given_up(const Product *product)
{
	return product->steps > MAX_STEPS || list_length(product->states) > MAX_STATES;
}

static int
state_of(Product *product, Bitmapset *threads)
{
	bool found;

	if (bms_is_empty(threads))
		return POST;

	Known *known = hash_search(product->known, (void *) &threads, HASH_ENTER, &found);

	if (!found)
	{
		*known = (Known){bms_copy(threads), list_length(product->states)};
		product->states = lappend(product->states, known->threads);
	}
	return known->state;
}

static void
add_arc(Product *product, color shade, int to)
{
	if (product->arc_count == product->capacity)
		product->arcs = repalloc(product->arcs, (product->capacity *= 2) * sizeof(struct carc));
	product->arcs[product->arc_count++] = (struct carc){shade, to};
}

static void advance(Product *product, const Bitmapset *waiting, int previous, Bitmapset *moved,
                    int main);

static void
advance_with(Product *product, const Bitmapset *waiting,
             int previous, /* NOLINT(misc-no-recursion) */
             const Bitmapset *moved, int added, int main)
{
	Bitmapset *more = added == ENDED ? bms_copy(moved) : bms_add_member(bms_copy(moved), added);

	advance(product, waiting, previous, more, main);
	bms_free(more);
}

/* The main thread has come to a state. It may stay, or go on through constraints. */
static void
settle(Product *product, const Bitmapset *moved, int main) /* NOLINT(misc-no-recursion) */
{
	const struct cnfa *nfa = &product->guts->search;
	bool can_read = false;

	for (const struct carc *arc = nfa->states[main]; arc->co != COLORLESS; arc++)
	{
		can_read |= arc->co < nfa->ncolors;
		if (arc->co < nfa->ncolors)
			continue;

		int pre = product->pre_of_constraint[arc->co - nfa->ncolors];
		Bitmapset *started = pre > 0 ? bms_make_singleton(pre) : NULL;

		product->is_exact &= pre > 0;
		advance_with(product, started, -1, moved, ENDED, arc->to);
		bms_free(started);
	}
	if (can_read)
		advance_with(product, NULL, -1, moved, main, ENDED);
}

/*
 * Adds an arc for each way in which the waiting threads after `previous` can read the colour.
 * `moved` is where the others have gone, and `main` where the main one has unless it is in that.
 */
static void
advance(Product *product, const Bitmapset *waiting, int previous, /* NOLINT(misc-no-recursion) */
        Bitmapset *moved, int main)
{
	int number = bms_next_member(waiting, previous);

	check_stack_depth();
	product->steps++;
	if (has_given_up(product))
		return;
	if (number < 0)
	{
		if (main != ENDED)
			settle(product, moved, main);
		else
			add_arc(product, product->shade, state_of(product, moved));
		return;
	}

	Thread thread = product->threads[number];
	Bitmapset *all = thread.is_negative ? bms_copy(moved) : NULL;
	bool has_ended = false;

	for (const struct carc *arc = thread.nfa->states[number - thread.first]; arc->co != COLORLESS;
	     arc++)
	{
		int to = arc->to == thread.nfa->post ? ENDED : thread.first + arc->to;

		if (!takes(product, arc) || (to != ENDED && is_at_end(product)))
			continue;
		has_ended |= to == ENDED;
		if (thread.is_negative)
			all = to != ENDED ? bms_add_member(all, to) : all;
		else if (thread.first == 0)
			advance(product, waiting, number, moved, to);
		else
			advance_with(product, waiting, number, moved, to, main);
	}
	if (thread.is_negative && !has_ended)
		advance(product, waiting, number, all, main);
	bms_free(all);
}

static void
read_color(Product *product, const Bitmapset *threads, color shade, bool is_pseudo)
{
	product->shade = shade;
	product->is_pseudo = is_pseudo;
	advance(product, threads, -1, NULL, ENDED);
}

static struct carc *
arcs_of(Product *product, int state)
{
	const struct cnfa *nfa = &product->guts->search;
	const struct colordesc *colors = product->guts->cmap.cd;
	const Bitmapset *threads = list_nth(product->states, state);

	CHECK_FOR_INTERRUPTS();
	product->arc_count = 0;
	product->capacity = 16;
	product->arcs = palloc(product->capacity * sizeof(struct carc));
	if (state == PRE)
		read_color(product, threads, nfa->bos[1], true);
	else if (state != POST)
	{
		for (color shade = 0; shade < nfa->ncolors && shade <= (color) product->guts->cmap.max;
		     shade++)
			if (!(colors[shade].flags & (FREECOL | PSEUDO)))
				read_color(product, threads, shade, false);
		read_color(product, threads, nfa->eos[1], true);
	}
	add_arc(product, COLORLESS, 0);
	return product->arcs;
}

/* Returns whether there is any constraint to test. */
static bool
number_threads(Product *product)
{
	const struct guts *guts = product->guts;
	int count = guts->search.nstates;

	product->pre_of_constraint = palloc0(guts->nlacons * sizeof(int));
	product->threads = palloc(count * sizeof(Thread));
	for (int i = 0; i < count; i++)
		product->threads[i] = (Thread){&guts->search};

	/* The server leaves the first unused. */
	for (int c = 1; c < guts->nlacons && count < MAX_STEPS; c++)
	{
		const struct subre *constraint = &guts->lacons[c];
		Thread thread = {&constraint->cnfa, count, !LATYPE_IS_POS(constraint->latype)};

		if (!LATYPE_IS_AHEAD(constraint->latype) || (thread.nfa->flags & HASLACONS))
			continue;
		product->pre_of_constraint[c] = count + thread.nfa->pre;
		product->threads =
			repalloc(product->threads, (count + thread.nfa->nstates) * sizeof(Thread));
		for (int i = 0; i < thread.nfa->nstates; i++)
			product->threads[count++] = thread;
	}
	return count > guts->search.nstates;
}

static const struct cnfa *
multiply(const struct guts *guts)
{
	Product product = {guts, .is_exact = true};
	HASHCTL options = {.keysize = sizeof(Bitmapset *),
	                   .entrysize = sizeof(Known),
	                   .hash = bitmap_hash,
	                   .match = bitmap_match,
	                   .hcxt = CurrentMemoryContext};

	if (!number_threads(&product))
		return &guts->search;

	struct cnfa *result = palloc(sizeof(struct cnfa));

	*result = guts->search;
	result->states = palloc(MAX_STATES * sizeof(struct carc *));
	product.known = hash_create("gpugrep look-ahead", 64, &options,
	                            HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
	product.states = list_make2(NULL, bms_make_singleton(guts->search.pre));
	for (int state = 0; state < list_length(product.states); state++)
	{
		result->states[state] = arcs_of(&product, state);
		if (has_given_up(&product))
			return &guts->search;
	}
	result->nstates = list_length(product.states);
	result->pre = PRE;
	result->post = POST;
	result->flags = product.is_exact ? 0 : HASLACONS;
	return result;
}

const struct cnfa *
without_lookahead(const struct guts *guts, MemoryContext memory)
{
	if (!(guts->search.flags & HASLACONS))
		return &guts->search;

	MemoryContext caller = MemoryContextSwitchTo(memory);
	const struct cnfa *nfa = multiply(guts);

	MemoryContextSwitchTo(caller);
	return nfa;
}
