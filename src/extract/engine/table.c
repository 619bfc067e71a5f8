/* The subset construction, with a bit for each of the NFA's states. */
#include "extract/engine/table.h"

/* The whole table is then 2 MB at most. */
#define MAX_ENTRIES (1 << 19)
#define MAX_DFA_STATES 4096

/* In arcs followed and words compared: some tens of milliseconds. */
#define MAX_WORK ((size_t) 20000000)

/* States that every symbol leads back to. They are known by whether they match, then and at last.
 */
enum
{
	ROW_DEAD,
	ROW_MATCHES_AT_EDGE, /* as in '.*$' */
	ROW_MATCHES_BEFORE_EDGE,
	ROW_MATCHES_ALWAYS,
	STEADY_ROWS,
	NOT_STEADY
};

/* The sets are numbered breadth first, so a pass from the last settles nearly all. */
#define MAX_STEADY_PASSES 64

typedef struct Subsets
{
	Table *table;
	size_t words; /* in a set */
	int start;
	int goal;
	Arc *arcs;      /* in the direction of reading, and ordered by where they lead from */
	int *first_arc; /* for each state, and one more */

	DynArray sets;
	DynArray next;     /* of uint32_t, for each set and class */
	uint32_t *buckets; /* a set's number plus one, or 0 */
	size_t bucket_count;
} Subsets;

static uint32_t
steady_state(const Table *table, int row)
{
	return row * table->stride + (row >= ROW_MATCHES_BEFORE_EDGE);
}

Table
table_create(int classes, const Arena *arena)
{
	uint32_t stride = (uint32_t) round_up(classes + 1, 2);
	Table table = {{0}, classes, stride, STEADY_ROWS * stride, MAX_WORK, arena};
	uint32_t *entries =
		dynarray_reserve(&table.entries, table.first_moving, sizeof(uint32_t), arena);

	table.entries.count = table.first_moving;
	memset(entries, 0, table.first_moving * sizeof(uint32_t));
	for (int row = ROW_MATCHES_AT_EDGE; row < STEADY_ROWS; row++)
	{
		uint32_t state = steady_state(&table, row);

		for (int column = 0; column < classes; column++)
			entries[state + column] = state;
		entries[state + EDGE] = row % 2 ? STATE_LAST_MATCH : STATE_DEAD;
	}
	return table;
}

static void
order_arcs(Subsets *subsets, const Piece *piece, bool reverses)
{
	const Arena *arena = subsets->table->arena;
	int *first = subsets->first_arc = arena_zeroed(arena, piece->states + 1, sizeof(int));

	subsets->arcs = arena_allocate(arena, piece->arc_count, sizeof(Arc));
	for (int i = 0; i < piece->arc_count; i++)
		first[reverses ? piece->arcs[i].to : piece->arcs[i].from]++;
	for (int state = 1; state <= piece->states; state++)
		first[state] += first[state - 1];
	for (int i = 0; i < piece->arc_count; i++)
	{
		Arc arc = piece->arcs[i];

		if (reverses)
			arc = (Arc){arc.to, arc.from, arc.symbol_class};
		subsets->arcs[--first[arc.from]] = arc;
	}
}

static uint64_t *
set_at(const Subsets *subsets, size_t number)
{
	return (uint64_t *) subsets->sets.items + number * subsets->words;
}

static void
set_add(uint64_t *set, int state)
{
	set[state / 64] |= UINT64_C(1) << state % 64;
}

static uint32_t *
bucket_of(const Subsets *subsets, const uint64_t *set)
{
	uint64_t hash = 0;

	for (size_t word = 0; word < subsets->words; word++)
		hash = (hash ^ hash >> 29 ^ set[word]) * UINT64_C(0x9E3779B97F4A7C15);
	for (size_t i = (hash ^ hash >> 21) >> 32;; i++)
	{
		uint32_t *bucket = &subsets->buckets[i & (subsets->bucket_count - 1)];

		if (*bucket == 0 ||
		    memcmp(set_at(subsets, *bucket - 1), set, subsets->words * sizeof(uint64_t)) == 0)
			return bucket;
	}
}

static void
grow_buckets(Subsets *subsets)
{
	if (subsets->buckets != NULL)
		arena_release(subsets->table->arena, subsets->buckets);
	subsets->bucket_count = larger(4 * subsets->bucket_count, 64);
	subsets->buckets = arena_zeroed(subsets->table->arena, subsets->bucket_count, sizeof(uint32_t));
	for (uint32_t number = 0; number < subsets->sets.count; number++)
		*bucket_of(subsets, set_at(subsets, number)) = number + 1;
}

static uint32_t
number_of(Subsets *subsets, const uint64_t *set)
{
	if (2 * subsets->sets.count >= subsets->bucket_count)
		grow_buckets(subsets);

	uint32_t *bucket = bucket_of(subsets, set);

	if (*bucket == 0)
	{
		dynarray_add(&subsets->sets, set, subsets->words * sizeof(uint64_t), subsets->table->arena);
		*bucket = (uint32_t) subsets->sets.count;
	}
	return *bucket - 1;
}

/* `targets` has a set for each class, and one before those for ANY_CLASS. Returns the work. */
static size_t
follow_arcs(const Subsets *subsets, const uint64_t *set, uint64_t *targets)
{
	size_t words = subsets->words;
	size_t work = (subsets->table->classes + 1) * words;

	memset(targets, 0, work * sizeof(uint64_t));
	for (size_t word = 0; word < words; word++)
		for (uint64_t bits = set[word]; bits != 0; bits &= bits - 1)
		{
			const int *first = &subsets->first_arc[64 * word + __builtin_ctzll(bits)];

			for (const Arc *arc = subsets->arcs + first[0]; arc < subsets->arcs + first[1]; arc++)
				set_add(targets + (arc->symbol_class - ANY_CLASS) * words, arc->to);
			work += first[1] - first[0];
		}
	return work;
}

/* Set 0 is the empty one, and set 1 the first. Returns false if there are too many. */
static bool
find_subsets(Subsets *subsets, bool restarts, const bool *may_follow)
{
	Table *table = subsets->table;
	size_t words = subsets->words;
	size_t most = smaller(MAX_DFA_STATES, (MAX_ENTRIES - table->entries.count) / table->stride);
	uint64_t *targets = arena_zeroed(table->arena, (table->classes + 1) * words, sizeof(uint64_t));

	number_of(subsets, targets);
	set_add(targets, subsets->start);
	number_of(subsets, targets);
	for (size_t number = 0; number < subsets->sets.count; number++)
	{
		size_t work = follow_arcs(subsets, set_at(subsets, number), targets);

		table->arena->check_cancel();
		if (work > table->work_left || subsets->sets.count > most)
			return false;
		table->work_left -= work;
		for (int column = 0; column < table->classes; column++)
		{
			uint64_t *target = targets + (column - ANY_CLASS) * words;

			for (size_t word = 0; column != EDGE && word < words; word++)
				target[word] |= targets[word];
			if (restarts)
				set_add(target, subsets->start);
			if (may_follow != NULL && !may_follow[column])
				target[subsets->goal / 64] &= ~(UINT64_C(1) << subsets->goal % 64);
			dynarray_add(&subsets->next, &(uint32_t){number_of(subsets, target)}, sizeof(uint32_t),
			             table->arena);
		}
	}
	return subsets->sets.count <= most;
}

static bool
has_goal(const Subsets *subsets, uint32_t number)
{
	return set_at(subsets, number)[subsets->goal / 64] >> subsets->goal % 64 & 1;
}

static const uint32_t *
next_sets(const Subsets *subsets, size_t number)
{
	return (uint32_t *) subsets->next.items + number * subsets->table->classes;
}

/* Which of the steady rows a set would be, or NOT_STEADY if it can lead to one that is another. */
static const uint8_t *
find_steady_sets(const Subsets *subsets)
{
	Table *table = subsets->table;
	size_t count = subsets->sets.count;
	uint8_t *rows = arena_allocate(table->arena, count, 1);
	bool has_changed = true;

	for (uint32_t number = 0; number < count; number++)
		rows[number] =
			2 * has_goal(subsets, number) + has_goal(subsets, next_sets(subsets, number)[EDGE]);
	for (int pass = 0; has_changed; pass++)
	{
		if (pass == MAX_STEADY_PASSES)
			return memset(rows, NOT_STEADY, count);
		has_changed = false;
		for (size_t number = count; number-- > 0;)
			for (int column = EDGE + 1; column < table->classes && rows[number] != NOT_STEADY;
			     column++)
				if (rows[next_sets(subsets, number)[column]] != rows[number])
				{
					rows[number] = NOT_STEADY;
					has_changed = true;
				}
	}
	return rows;
}

/* Gives a set one of the table's first states, if that does the same, or else a new row. */
static uint32_t
place_subset(const Subsets *subsets, uint32_t number, int steady_row, bool needs_row)
{
	Table *table = subsets->table;
	bool matches = has_goal(subsets, number);
	bool is_last = !needs_row;

	for (int column = 0; column < table->classes; column++)
		is_last &= next_sets(subsets, number)[column] == 0;
	if (is_last)
		return matches ? STATE_LAST_MATCH : STATE_DEAD;
	if (!needs_row && steady_row != NOT_STEADY)
		return steady_state(table, steady_row);
	memset(dynarray_reserve(&table->entries, table->stride, sizeof(uint32_t), table->arena), 0,
	       table->stride * sizeof(uint32_t));
	table->entries.count += table->stride;
	return (uint32_t) table->entries.count - table->stride + matches;
}

static uint32_t
write_rows(const Subsets *subsets, bool restarts)
{
	Table *table = subsets->table;
	const uint32_t *next = subsets->next.items;
	const uint8_t *steady_rows = find_steady_sets(subsets);
	uint32_t *states = arena_allocate(table->arena, subsets->sets.count, sizeof(uint32_t));

	for (uint32_t number = 0; number < subsets->sets.count; number++)
		states[number] =
			place_subset(subsets, number, steady_rows[number], number == 1 || restarts);
	for (size_t number = 0; number < subsets->sets.count; number++, next += table->classes)
		for (int column = 0; states[number] >= table->first_moving && column < table->classes;
		     column++)
			((uint32_t *) table->entries.items)[states[number] + column] = states[next[column]];
	return states[1];
}

uint32_t
table_add_dfa(Table *table, const Piece *piece, Reading reading, const bool *may_follow)
{
	bool reverses = reading != READ_FORWARD;
	bool restarts = reading == READ_BACKWARD_FROM_ANYWHERE;
	Subsets subsets = {table, divide_up(piece->states, 64), reverses ? piece->goal : piece->start,
	                   reverses ? piece->start : piece->goal};

	order_arcs(&subsets, piece, reverses);

	uint32_t dfa =
		find_subsets(&subsets, restarts, may_follow) ? write_rows(&subsets, restarts) : NO_DFA;

	dynarray_release(&subsets.sets, table->arena);
	dynarray_release(&subsets.next, table->arena);
	arena_release(table->arena, subsets.buckets);
	arena_release(table->arena, subsets.arcs);
	return dfa;
}
