#include "diff_samples.h"
#include "common/dynarray.h"
#include "diff/engine/script.h"
#include "tap.h"

#define ASCII_LETTERS 90

Comparison
by_character(void)
{
	static uint8_t lengths[256];

	for (int byte = 0; byte < 256; byte++)
		lengths[byte] = byte < 0xC0 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
	return (Comparison){UNIT_CHARACTER, .character_lengths = lengths, .max_cells = 1e30};
}

/* Each text has memory of its own and no more, so that ASan sees a read past either end. */
static Span
encode(const uint32_t *letters, size_t count, const Arena *arena)
{
	uint8_t *bytes = arena_allocate(arena, count, 4);
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
	{
		static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
		uint32_t letter = letters[i];
		int more = letter < ASCII_LETTERS ? 0 : letter < 2000 ? 1 + letter % 3 : 2 + letter % 2;

		bytes[size++] = more == 0 ? '!' + letter : leads[more] | letter >> 6 * more;
		while (more-- > 0)
			bytes[size++] = 0x80 | (letter >> 6 * more & 0x3F);
	}
	return (Span){memcpy(arena_allocate(arena, size, 1), bytes, size), size};
}

static void
add_random(DynArray *letters, size_t count, uint32_t alphabet, const Arena *arena)
{
	for (size_t i = 0; i < count; i++)
		dynarray_add(letters, &(uint32_t){random_below(alphabet)}, sizeof(uint32_t), arena);
}

void
random_pair(Shape shape, Span *old, Span *new, const Arena *arena)
{
	DynArray before = {0};
	DynArray after = {0};

	add_random(&before, shape.tokens, shape.alphabet, arena);
	if (shape.edits == UNRELATED)
		add_random(&after, random_below(2 * shape.tokens + 2), shape.alphabet, arena);
	for (size_t i = 0; shape.edits != UNRELATED && i <= shape.tokens; i++)
	{
		if (random_below(shape.tokens + 1) < shape.edits)
		{
			uint32_t most = random_below(30) == 0 ? 200 : 3;

			add_random(&after, random_below(most), shape.alphabet, arena);
			i += random_below(most);
		}
		if (i < shape.tokens)
			dynarray_add(&after, (uint32_t *) before.items + i, sizeof(uint32_t), arena);
	}
	*old = encode(before.items, before.count, arena);
	*new = encode(after.items, after.count, arena);
}

Pairs
random_pairs(const Comparison *comparison, size_t count, Shape shape, const Arena *arena)
{
	Span *texts = arena_allocate(arena, SIDES * count, sizeof(Span));

	for (size_t row = 0; row < count; row++)
	{
		Shape own = {random_below(shape.tokens + 1), 1 + random_below(shape.alphabet),
		             random_below(4) == 0 ? UNRELATED : random_below(shape.edits + 1)};

		random_pair(own, &texts[row], &texts[count + row], arena);
	}
	return (Pairs){comparison, {texts, texts + count}, count};
}

size_t
decode_characters(Span text, uint32_t **characters, const Arena *arena)
{
	size_t count = 0;

	*characters = arena_zeroed(arena, text.length, sizeof(uint32_t));
	for (size_t i = 0; i < text.length; i++)
	{
		count += (text.data[i] & 0xC0) != 0x80;
		(*characters)[count - 1] = (*characters)[count - 1] << 8 | text.data[i];
	}
	return count;
}

/* Unchecked, since the tables take most of these tests' time. */
__attribute__((no_sanitize("address", "undefined"))) int32_t
plain_distance(Metric metric, Span old, Span new, const Arena *arena)
{
	uint32_t *a;
	uint32_t *b;
	size_t rows = decode_characters(old, &a, arena);
	size_t columns = decode_characters(new, &b, arena);
	int32_t *cells = arena_allocate(arena, columns + 1, sizeof(int32_t));
	int32_t replacing = metric == METRIC_INDEL ? 2 : 1;

	for (size_t column = 0; column <= columns; column++)
		cells[column] = (int32_t) column;
	for (size_t row = 0; row < rows; row++)
	{
		int32_t diagonal = cells[0]++;

		for (size_t column = 0; column < columns; column++)
		{
			int32_t above = cells[column + 1];
			int32_t beside = (above < cells[column] ? above : cells[column]) + 1;

			diagonal += a[row] == b[column] ? 0 : replacing;
			cells[column + 1] = diagonal < beside ? diagonal : beside;
			diagonal = above;
		}
	}
	return cells[columns];
}

bool
is_script(const Comparison *comparison, Span old, Span new, const Edits *edits, const Arena *arena)
{
	if (edits->distance < 0)
		return false;

	Script script = script_of(comparison, old, new, edits, arena);
	int32_t changed[SIDES] = {0};
	int32_t at[SIDES] = {0};

	if (script.changed[OLD] == NULL)
		return false;
	for (;; at[OLD]++, at[NEW]++)
	{
		for (int side = OLD; side < SIDES; side++)
			for (; script.changed[side][at[side]]; at[side]++)
				changed[side]++;
		if (at[OLD] == script.tokens[OLD].count || at[NEW] == script.tokens[NEW].count)
			break;
		if (!is_same(token_at(&script.tokens[OLD], at[OLD]),
		             token_at(&script.tokens[NEW], at[NEW])))
			return false;
	}
	return at[OLD] == script.tokens[OLD].count && at[NEW] == script.tokens[NEW].count &&
	       changed[NEW] == edits->added && changed[OLD] + changed[NEW] == edits->distance;
}
