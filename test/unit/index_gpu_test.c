/* The GPU's cache: searching many segments at once, and what it keeps when they do not all fit. */
#include "index/gpu_families.h"
#include "regex/engine/engines.h"
#include "regex/gpu/launch.h"
#include "regex/engine/recode.h"
#include "regex_samples.h"
#include "tap.h"

#define SEGMENTS 5

static uint64_t
store(StoreRequest request, const Span *rows, size_t count, const Arena *arena)
{
	JobInput input = {
		{(const uint8_t *) &request, sizeof(request)}, {{rows, count}}, sizeof(uint64_t)};
	Span output = gpu_run(&index_store_family, &input, arena);

	return output.data != NULL ? *(const uint64_t *) output.data : 0;
}

static SearchResult
search(const SegmentRequest *segments, size_t count, int64_t statement, const Machine *machine,
       const Arena *arena)
{
	size_t size = search_request_size(count) + (machine != NULL ? machine->size : 0);
	SearchRequest *request = arena_allocate(arena, size, 1);
	size_t words = 0;

	*request = (SearchRequest){statement, count};
	memcpy(request->segments, segments, count * sizeof(SegmentRequest));
	if (machine != NULL)
		memcpy(&request->segments[count], machine, machine->size);
	for (size_t i = 0; i < count; i++)
		words += bitmap_words(segments[i].rows);

	JobInput input = {{(const uint8_t *) request, size},
	                  .output_capacity = search_result_size(count, words)};

	return search_result_in(gpu_run(&index_search_family, &input, arena).data, count, words);
}

/* One segment is left out of the cache. Others take several blocks. */
static bool
searches_rightly(const Automaton *automaton, const Machine *machine, uint64_t version,
                 const Arena *arena)
{
	SegmentRequest segments[SEGMENTS];
	Span *rows[SEGMENTS];
	size_t absent = random_below(SEGMENTS);
	size_t first = 0;
	bool right = true;

	for (size_t s = 0; s < SEGMENTS; s++)
	{
		segments[s] = (SegmentRequest){{1, s, version}, 1 + random_below(130)};
		rows[s] = arena_allocate(arena, segments[s].rows, sizeof(Span));
		for (size_t row = 0; row < segments[s].rows; row++)
			rows[s][row] = random_row(automaton, row % 10 == 9 ? 2 * LONG_ROW_BYTES : 100, arena);
		if (s != absent)
			store((StoreRequest){segments[s].key}, rows[s], segments[s].rows, arena);
	}

	SearchResult result = search(segments, SEGMENTS, 0, machine, arena);

	for (size_t s = 0; s < SEGMENTS; first += 64 * bitmap_words(segments[s++].rows))
	{
		right &= (result.held_bytes[s] == 0) == (s == absent);
		for (size_t row = 0; s != absent && row < segments[s].rows; row++)
			right &= bitmap_has(result.matched, first + row) ==
			             plainly_matches(automaton, rows[s][row], arena) &&
			         bitmap_has(result.non_ascii, first + row) == !is_ascii(rows[s][row]);
	}
	return right;
}

static void
test_generated(void)
{
	int runs[2] = {0};
	int wrong[2] = {0};

	for (int i = 0; i < (is_quick() ? 2 : 6); i++)
	{
		Arena arena = malloc_arena_create();
		const Automaton *automaton = random_automaton(i % 3 == 2 ? 70 : 6, &arena);
		const Machine *machines[] = {
			(const Machine *) dfa_build(automaton, 8000, false, &arena, &arena),
			(const Machine *) nfa_build(automaton, &arena, &arena)};

		for (int m = 0; m < 2; m++)
		{
			runs[m] += machines[m] != NULL;
			wrong[m] +=
				machines[m] != NULL && !searches_rightly(automaton, machines[m], 2 * i + m, &arena);
		}
		malloc_arena_destroy(&arena);
	}
	for (int m = 0; m < 2; m++)
		ok(runs[m] > 0 && wrong[m] == 0, "%s: %d wrong in %d automata", m == 0 ? "DFA" : "NFA",
		   wrong[m], runs[m]);
}

static const Span one_row = {(const uint8_t *) "text", 4};

#define ONE_ROW_BYTES (PACKED_UNIT + sizeof(uint32_t))

/* One statement, which offers each place that it misses. Gives H for a hit, + or - for a miss. */
static void
expect_scan(const char *places, bool insist, const char *expected, const char *description,
            const Arena *arena)
{
	static int64_t statement;
	char outcome[8] = {0};

	statement++;
	for (size_t i = 0; places[i] != '\0'; i++)
	{
		SegmentRequest segment = {{.place = places[i]}, 1};

		if (search(&segment, 1, statement, NULL, arena).held_bytes[0] > 0)
			outcome[i] = 'H';
		else
			outcome[i] = store((StoreRequest){segment.key, statement, insist}, &one_row, 1, arena)
			                 ? '+'
			                 : '-';
	}
	ok(strcmp(outcome, expected) == 0, "%s: %s", description, outcome);
}

static void
test_policy(const Arena *arena)
{
	cache_empty_and_limit(2 * ONE_ROW_BYTES);
	expect_scan("ABC", false, "++-", "a scan fills the cache", arena);
	expect_scan("ABC", false, "HH-", "and then keeps what it has", arena);
	expect_scan("CAB", false, "-HH", "in any order", arena);
	expect_scan("C", false, "-", "one query for other data evicts nothing", arena);
	expect_scan("C", false, "+", "but a second does", arena);
	expect_scan("DE", false, "++", "new data evicts old at once", arena);
	expect_scan("ABC", true, "++-", "a prewarm evicts all but its own", arena);
	ok(cache_bytes() == 2 * ONE_ROW_BYTES, "the limit holds");

	SegmentRequest changed = {{.place = 'A', .version = 1}, 1};

	ok(search(&changed, 1, 0, NULL, arena).held_bytes[0] == 0 && cache_bytes() == ONE_ROW_BYTES,
	   "another version misses, and frees the old one");

	Span stray = {(const uint8_t *) "fifteen letters\0and more", 24};

	cache_empty_and_limit(UINT64_MAX);
	ok(store((StoreRequest){changed.key}, &stray, 1, arena) == 0,
	   "a NUL that would make a kernel count another row is refused");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	ok(index_store_self_check(&arena) && index_search_self_check(&arena),
	   "the start-up self-checks");
	test_generated();
	test_policy(&arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
