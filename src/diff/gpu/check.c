/* Compares the GPU with the CPU, on a few pairs that between them reach every kernel. */
#include "diff/gpu/plan.h"
#include "diff/gpu/request.h"

#define PAIRS 3

/* For a warp's search, for sweeps of two strips, and for a block's search. */
static const struct
{
	size_t length;
	size_t gap; /* between replaced letters */
} samples[PAIRS] = {{200, 37}, {STRIP_COLUMNS + 100, 15}, {SMALL_BOX_TOKENS / 2 + 100, 2040}};

static const Comparison by_character = {UNIT_CHARACTER, .max_cells = 1e12};

static Pairs
make_pairs(size_t count, const Arena *arena)
{
	Span *texts = arena_allocate(arena, SIDES * count, sizeof(Span));
	uint32_t random = 1;

	for (size_t pair = 0; pair < count; pair++)
	{
		size_t length = samples[pair].length;
		uint8_t *old = arena_allocate(arena, SIDES, length);
		uint8_t *new = old + length;

		for (size_t i = 0; i < length; i++)
		{
			random = random * 1664525 + 1013904223;
			old[i] = 'a' + (random >> 28);
			new[i] = i % samples[pair].gap == 0 || i + 1 == length ? 'a' + old[i] % 16 : old[i];
		}
		texts[pair] = (Span){old, length};
		texts[count + pair] = (Span){new, length};
	}
	return (Pairs){&by_character, {texts, texts + count}, count};
}

bool
diff_self_check(const Arena *arena)
{
	Pairs pairs = make_pairs(PAIRS, arena);
	JobInput input = {0};
	PairsJob *sent = diffs_load(&pairs, true, &input, arena);
	Edits found[PAIRS];
	bool right = diffs_unload(sent, gpu_run(&diff_family, &input, arena), found, arena);

	for (int pair = 0; pair < PAIRS && right; pair++)
	{
		Edits expected =
			diff_on_cpu(&by_character, pairs.texts[OLD][pair], pairs.texts[NEW][pair], true, arena);

		right = edits_are_same(&found[pair], &expected);
	}
	return right;
}
