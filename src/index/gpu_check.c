/* Caches two segments, and searches them together with one between them that is not cached. */
#include "index/gpu_families.h"
#include "regex/engine/engines.h"
#include "regex/gpu/launch.h"

#define SEGMENTS 3
#define ABSENT 1
#define ROWS 50

static bool
is_match(int segment, int row)
{
	return (segment + row) % 3 == 0;
}

/* The last two rows are long. */
static bool
store(CacheKey key, const Arena *arena)
{
	StoreRequest request = {key};
	Span rows[ROWS];

	for (int row = 0; row < ROWS; row++)
	{
		size_t length = 1 + row + (row < ROWS - 2 ? 0 : LONG_ROW_BYTES);
		uint8_t *text = memset(arena_allocate(arena, length, 1), '.', length);

		text[length - 1] = is_match((int) key.place, row) ? 'a' : 'b';
		rows[row] = (Span){text, length};
	}

	JobInput input = {
		{(const uint8_t *) &request, sizeof(request)}, {{rows, ROWS}}, sizeof(uint64_t)};
	Span output = gpu_run(&index_store_family, &input, arena);

	return output.data != NULL && *(const uint64_t *) output.data > packed_size(rows, ROWS);
}

bool
index_store_self_check(const Arena *arena)
{
	return store((CacheKey){0}, arena);
}

bool
index_search_self_check(const Arena *arena)
{
	SymbolSet letter = symbols_between('a', 'a');
	const Dfa *dfa = dfa_build(automaton_of_sequence(&letter, 1, arena), 8, false, arena, arena);
	size_t size = search_request_size(SEGMENTS) + dfa->machine.size;
	SearchRequest *request = arena_zeroed(arena, size, 1);
	bool right = true;

	request->count = SEGMENTS;
	memcpy(&request->segments[SEGMENTS], dfa, dfa->machine.size);
	for (int segment = 0; segment < SEGMENTS; segment++)
	{
		request->segments[segment] = (SegmentRequest){{.place = segment}, ROWS};
		right = right && (segment == ABSENT || store(request->segments[segment].key, arena));
	}

	JobInput input = {{(const uint8_t *) request, size},
	                  .output_capacity = search_result_size(SEGMENTS, SEGMENTS)};
	Span output = right ? gpu_run(&index_search_family, &input, arena) : (Span){0};

	if (output.data == NULL)
		return false;

	SearchResult result = search_result_in(output.data, SEGMENTS, SEGMENTS);

	for (int segment = 0; segment < SEGMENTS; segment++)
		for (int row = 0; row < ROWS; row++)
			right &= bitmap_has(&result.matched[segment], row) ==
			         (segment != ABSENT && is_match(segment, row));
	return right;
}
