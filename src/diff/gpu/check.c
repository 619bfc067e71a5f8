/* Compares the GPU with the CPU, on a few pairs that between them reach every kernel. */
#include "diff/gpu/plan.h"
#include "diff/gpu/request.h"

#define PAIRS 3

/* For a warp's search, for sweeps of two strips, and for a block's search. */
static const struct
{
	size_t length;
	size_t gap; /* between replaced letters */
	const char *letters;
} samples[PAIRS] = {
	{PIECE_BYTES + 100, 37, "abcdAB  \n\n\xA1\xA2\xA3\xA4\xA5\xA6"},
	{STRIP_COLUMNS + 100, 15, "abcdefghijklmnop"},
	{SMALL_BOX_TOKENS / 2 + 100, 2040, "abcdefghijklmnop"},
};

static Pairs
make_pairs(const Comparison *comparison, size_t count, const Arena *arena)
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
			bool is_replaced = i % samples[pair].gap == 5 || i + 5 == length;

			random = random * 1664525 + 1013904223;
			old[i] = samples[pair].letters[random >> 28];
			new[i] = samples[pair].letters[((random >> 28) + is_replaced) % 16];
		}
		texts[pair] = (Span){old, length};
		texts[count + pair] = (Span){new, length};
	}
	return (Pairs){comparison, {texts, texts + count}, count};
}

static bool
agrees(Comparison comparison, size_t count, const Arena *arena)
{
	Pairs pairs = make_pairs(&comparison, count, arena);
	JobInput input = {.columns = {{pairs.texts[OLD], count}, {pairs.texts[NEW], count}}};
	Edits found[PAIRS];

	diffs_load(&pairs, true, &input, arena);

	Span output = gpu_run(&diff_family, &input, arena);
	bool right = diffs_unload(&pairs, true, output, found, arena);

	for (size_t pair = 0; pair < count && right; pair++)
	{
		Edits expected =
			diff_on_cpu(&comparison, pairs.texts[OLD][pair], pairs.texts[NEW][pair], true, arena);

		right = ((const DiffReply *) output.data)[pair].middle.distance != NOT_KNOWN &&
		        edits_are_same(&found[pair], &expected);
	}
	return right;
}

bool
diff_self_check(const Arena *arena)
{
	uint8_t lengths[256];

	for (int byte = 0; byte < 256; byte++)
		lengths[byte] = byte < 128 ? 1 : 2;
	return agrees((Comparison){UNIT_CHARACTER, IGNORE_NO_SPACE, false, lengths, 1e12}, PAIRS,
	              arena) &&
	       agrees((Comparison){UNIT_LINE, IGNORE_SPACE_AMOUNT, true, lengths, 1e12}, 1, arena);
}
