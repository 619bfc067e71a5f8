/*
 * The subset construction: each DFA state is a set of the automaton's states.
 *
 * Once a search for 'a.*b.*c' has reached a '.*', it has no more use for the states before that.
 * Leaving them out of the subsets keeps such a DFA as small as its pattern.
 */
#include "regex/engine/engines.h"

/* Edges looked at before giving up, which takes about a tenth of a second. */
#define MAX_WORK 50000000

/* These bound the table at 4 MB in the CPU's form, and the subsets at 8 MB while building. */
#define MAX_TRANSITIONS (1 << 19)
#define MAX_MEMBERS (1 << 21)

#define OVER_BUDGET (-1)

#define MAX_HAVENS 64

typedef struct Subset
{
	uint32_t hash;
	int first; /* in Builder.members */
	int size;
	int same_bucket; /* 0 ends the chain, since DFA_REJECT is in none */
} Subset;

/* A haven is a state that loops on every character. These sets have a bit for each. */
typedef struct Havens
{
	uint64_t own;   /* the state itself, if it is one */
	uint64_t ahead; /* those that all its paths to the final state pass */
} Havens;

typedef struct Builder
{
	const Automaton *automaton;
	const Arena *arena;
	int most_states;
	const Havens *havens; /* by the automaton's state */

	Subset *subsets;
	int states;
	int *buckets;
	int *members;
	int member_count;
	int member_capacity;

	/* The subset being gathered lies after the last member. Its states carry the newest mark. */
	Subset gathered;
	uint64_t havens_gathered;
	uint32_t *marks;
	uint32_t mark;
} Builder;

/* Splits the symbols by every edge in turn. Returns the number of classes. */
static int
find_classes(const Automaton *automaton, SymbolSet *classes)
{
	int count = 1;

	classes[0] = symbols_between(0, SYMBOLS - 1);
	for (int e = 0; e < automaton->edge_count; e++)
		for (int c = count - 1; c >= 0; c--)
		{
			SymbolSet inside;
			SymbolSet outside;

			for (int word = 0; word < SYMBOLS / 64; word++)
			{
				inside.words[word] =
					classes[c].words[word] & automaton->edges[e].symbols.words[word];
				outside.words[word] = classes[c].words[word] ^ inside.words[word];
			}
			if (!symbols_equal(&inside, &classes[c]) && !symbols_equal(&outside, &classes[c]))
			{
				classes[c] = inside;
				classes[count++] = outside;
			}
		}
	return count;
}

/* A state has ahead of it the havens that all its successors are or have. */
static const Havens *
find_havens(const Automaton *automaton, const Arena *arena)
{
	Havens *havens = arena_zeroed(arena, automaton->states, sizeof(Havens));
	const Edge *end = automaton->edges + automaton->edge_count;
	int count = 0;
	size_t work = 0;

	for (const Edge *edge = automaton->edges; edge < end && count < MAX_HAVENS; edge++)
		if (edge->from == edge->to && edge->to != automaton->final &&
		    symbols_equal(&edge->symbols,
		                  &(SymbolSet){{~UINT64_C(1), UINT64_MAX, UINT64_MAX, UINT64_MAX}}))
			havens[edge->to].own = UINT64_C(1) << count++;
	for (int state = 0; state < automaton->states; state++)
		havens[state].ahead = count > 0 && state != automaton->final ? UINT64_MAX : 0;

	/* The sweeps go each way in turn, since states may be numbered in either. */
	for (int sweep = 0, changed = count > 0; changed; sweep++)
	{
		changed = false;
		for (int i = 0; i < automaton->edge_count; i++)
		{
			const Edge *edge = sweep % 2 == 0 ? end - 1 - i : automaton->edges + i;
			uint64_t ahead = havens[edge->to].own | havens[edge->to].ahead;

			changed |= (havens[edge->from].ahead & ~ahead) != 0;
			havens[edge->from].ahead &= ahead;
		}
		if ((work += automaton->edge_count) > MAX_WORK)
			return memset(havens, 0, automaton->states * sizeof(Havens));
	}
	return havens;
}

static void
begin_subset(Builder *builder)
{
	int needed = builder->member_count + builder->automaton->states;

	if (needed > builder->member_capacity)
	{
		int *members = arena_allocate(builder->arena, 2 * (size_t) needed, sizeof(int));

		memcpy(members, builder->members, builder->member_count * sizeof(int));
		arena_release(builder->arena, builder->members);
		builder->members = members;
		builder->member_capacity = 2 * needed;
	}
	builder->gathered = (Subset){.first = builder->member_count};
	builder->havens_gathered = 0;
	builder->mark++;
}

static inline void
gather(Builder *builder, int state)
{
	if (builder->marks[state] == builder->mark)
		return;
	builder->marks[state] = builder->mark;
	builder->members[builder->gathered.first + builder->gathered.size++] = state;
	builder->havens_gathered |= builder->havens[state].own;
}

/* Drops the states that a haven makes needless, and hashes the rest. */
static void
prune_gathered(Builder *builder)
{
	int *members = &builder->members[builder->gathered.first];
	int kept = 0;

	for (int i = 0; i < builder->gathered.size; i++)
	{
		const Havens *havens = &builder->havens[members[i]];
		uint32_t scrambled = (uint32_t) (members[i] + 1) * 0x9E3779B1u;

		if (havens->ahead & builder->havens_gathered & ~havens->own)
		{
			builder->marks[members[i]] = 0;
			continue;
		}
		members[kept++] = members[i];

		/* A sum ignores order, so subsets need no sorting. */
		builder->gathered.hash += (scrambled ^ scrambled >> 15) * 0x85EBCA6Bu;
	}
	builder->gathered.size = kept;
}

static bool
equals_gathered(const Builder *builder, const Subset *subset)
{
	if (subset->hash != builder->gathered.hash || subset->size != builder->gathered.size)
		return false;
	for (int i = 0; i < subset->size; i++)
		if (builder->marks[builder->members[subset->first + i]] != builder->mark)
			return false;
	return true;
}

/* The DFA state of the gathered subset, new or not. */
static int
end_subset(Builder *builder)
{
	prune_gathered(builder);

	int *bucket = &builder->buckets[(uint64_t) builder->gathered.hash * builder->most_states >> 32];

	if (builder->gathered.size == 0)
		return DFA_REJECT;
	if (builder->marks[builder->automaton->final] == builder->mark)
		return DFA_ACCEPT;
	for (int state = *bucket; state != 0; state = builder->subsets[state].same_bucket)
		if (equals_gathered(builder, &builder->subsets[state]))
			return state;

	if (builder->states == builder->most_states || builder->member_count > MAX_MEMBERS / 2)
		return OVER_BUDGET;
	builder->gathered.same_bucket = *bucket;
	builder->subsets[builder->states] = builder->gathered;
	builder->member_count += builder->gathered.size;
	*bucket = builder->states;
	return builder->states++;
}

static int
start_state(Builder *builder)
{
	begin_subset(builder);
	for (int state = 0; state < builder->automaton->states; state++)
		if (builder->automaton->initial[state])
			gather(builder, state);
	return end_subset(builder);
}

/* Fills one row of `next` for each state, including those found on the way. */
static bool
explore(Builder *builder, const SymbolSet *classes, int class_count, uint16_t *next)
{
	const Automaton *automaton = builder->automaton;
	const Edge **leaving = arena_allocate(builder->arena, automaton->edge_count, sizeof(Edge *));
	size_t work = 0;

	for (int state = DFA_ACCEPT + 1; state < builder->states; state++)
	{
		const Subset *subset = &builder->subsets[state];
		int count = 0;

		for (int i = 0; i < subset->size; i++)
		{
			int member = builder->members[subset->first + i];

			for (int e = automaton->first_edge[member]; e < automaton->first_edge[member + 1]; e++)
				leaving[count++] = &automaton->edges[e];
		}
		work += (size_t) count * class_count;
		if (work > MAX_WORK)
			return false;
		builder->arena->check_cancel();

		for (int c = 0; c < class_count; c++)
		{
			int symbol = symbols_next(&classes[c], 0);

			begin_subset(builder);
			for (int i = 0; i < count; i++)
				if (symbols_contain(&leaving[i]->symbols, symbol))
					gather(builder, leaving[i]->to);

			int target = end_subset(builder);

			if (target == OVER_BUDGET)
				return false;
			next[state * class_count + c] = (uint16_t) target;
		}
	}
	return true;
}

Dfa *
dfa_build(const Automaton *automaton, int most_states, bool raw_utf8, const Arena *keep,
          const Arena *scratch)
{
	SymbolSet classes[SYMBOLS];
	int class_count = find_classes(automaton, classes);

	most_states = (int) smaller(most_states, MAX_TRANSITIONS / class_count);

	Builder builder = {
		.automaton = automaton,
		.arena = scratch,
		.most_states = most_states,
		.havens = find_havens(automaton, scratch),
		.subsets = arena_allocate(scratch, most_states, sizeof(Subset)),
		.states = DFA_ACCEPT + 1,
		.buckets = arena_zeroed(scratch, most_states, sizeof(int)),
		.members = arena_allocate(scratch, 1, sizeof(int)),
		.marks = arena_zeroed(scratch, automaton->states, sizeof(uint32_t)),
	};
	uint16_t *next = arena_allocate(scratch, (size_t) most_states * class_count, sizeof(uint16_t));
	int start = start_state(&builder);

	if (start == OVER_BUDGET || !explore(&builder, classes, class_count, next))
		return NULL;

	/* In raw UTF-8 a character's first byte makes the move, and one more class stays put. */
	int columns = class_count + raw_utf8;
	size_t size = dfa_size(builder.states, columns);
	Dfa *dfa = arena_allocate(keep, 1, size);

	dfa->machine = (Machine){MACHINE_DFA, builder.states, size};
	dfa->classes = columns;
	dfa->start = start;
	for (int c = 0; c < class_count; c++)
		for (int s = symbols_next(&classes[c], 0); s < SYMBOLS;
		     s = symbols_next(&classes[c], s + 1))
			dfa->class_of[s] = (uint8_t) (raw_utf8 && (s & 0xC0) == 0x80 ? class_count : c);
	for (int state = 0; state < builder.states; state++)
		for (int c = 0; c < columns; c++)
		{
			bool stays = state <= DFA_ACCEPT || c == class_count;

			dfa->next[state * columns + c] =
				stays ? (uint16_t) state : next[state * class_count + c];
		}
	return dfa;
}
