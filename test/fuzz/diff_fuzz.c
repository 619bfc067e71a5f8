/*
 * Tokens, and the diffs and distances made of them. An input is a byte of options, the old text
 * and the new. All is judged by a plain tokeniser and a whole table.
 */
#include <ctype.h>

#include "common/simd.h"
#include "distance/engine/distances.h"
#include "distance/engine/parts.h"
#include "diff/engine/script.h"
#include "fuzz.h"

typedef union Options
{
	uint8_t byte;
	struct
	{
		uint8_t unit : 2;
		uint8_t spacing : 2;
		uint8_t ignore_case : 1;
		uint8_t single_byte : 1;
		uint8_t portably : 1;
		uint8_t colliding : 1;
	};
} Options;

typedef struct Keys
{
	Span *keys;
	int32_t count;
} Keys;

static uint8_t lengths[256];

void
set_up(const Arena *arena)
{
	for (int byte = 0; byte < 256; byte++)
		lengths[byte] = utf8_length(&(uint8_t){byte});
	add_seed(LITERAL("\0one\ntwo\r\n\nthree\0one\n\ntwo\nthree\n"));
	add_seed(
		LITERAL("\x18one  Two \nand a line that is long enough to fill a whole block of 64\n}\n"
	            "\0ONE\ttwo\n}\n\n}\nand a line that is long enough to fill a whole block\n"));
	add_seed(LITERAL("\1the quick  brown\tfox\0the slow brown fox\n"));
	add_seed(LITERAL("\2ещё 日本語 🙂\0еще 日木語🙃"));
}

static bool
goes_on(const Comparison *comparison, const uint8_t *token, size_t length)
{
	if (comparison->unit == UNIT_LINE)
		return token[length - 1] != '\n';
	if (comparison->unit == UNIT_WORD)
		return !isspace(token[length]) == !isspace(token[0]);
	return comparison->character_lengths && length < lengths[token[0]] && !isascii(token[length]);
}

static size_t
token_length(const Comparison *comparison, Span text)
{
	size_t length = 1;

	while (length < text.length && goes_on(comparison, text.data, length))
		length++;
	return length;
}

static Span
key_of(const Comparison *comparison, Span token, const Arena *arena)
{
	uint8_t *key = arena_allocate(arena, token.length, 1);
	size_t length = 0;

	for (size_t i = 0; i < token.length; i++)
		if (!isspace(token.data[i]) || comparison->spacing < IGNORE_SPACE_AMOUNT)
			key[length++] = comparison->ignore_case ? tolower(token.data[i]) : token.data[i];
		else if (comparison->spacing == IGNORE_SPACE_AMOUNT &&
		         (i == 0 || !isspace(token.data[i - 1])))
			key[length++] = ' ';
	while (comparison->spacing != IGNORE_NO_SPACE && length > 0 && isspace(key[length - 1]))
		length--;
	return (Span){key, length};
}

static Keys
keys_of(const Comparison *comparison, Span text, const Arena *arena)
{
	Tokens tokens = tokens_split(comparison, text, arena);
	Keys keys = {arena_allocate(arena, text.length, sizeof(Span))};

	for (; text.length > 0; keys.count++)
	{
		Span token = {text.data, token_length(comparison, text)};

		assert(keys.count < tokens.count && is_same(token, token_at(&tokens, keys.count)));
		keys.keys[keys.count] = key_of(comparison, token, arena);
		text = (Span){text.data + token.length, text.length - token.length};
	}
	assert(keys.count == tokens.count);
	return keys;
}

static int32_t
plain_distance(const Keys keys[SIDES], int replacing, const Arena *arena)
{
	size_t *cells = arena_allocate(arena, keys[NEW].count + 1, sizeof(size_t));

	for (int32_t column = 0; column <= keys[NEW].count; column++)
		cells[column] = column;
	for (int32_t row = 0; row < keys[OLD].count; row++)
		for (size_t column = 0, diagonal = cells[0]++; column < (size_t) keys[NEW].count; column++)
		{
			size_t above = cells[column + 1];

			diagonal += is_same(keys[OLD].keys[row], keys[NEW].keys[column]) ? 0 : replacing;
			cells[column + 1] = smaller(diagonal, smaller(above, cells[column]) + 1);
			diagonal = above;
		}
	return (int32_t) cells[keys[NEW].count];
}

/* What lies between the changes must be the same on both sides. */
static void
check_script(const Script *script, const Keys keys[SIDES], int32_t distance)
{
	Change change = {0};

	for (bool more = true; more;)
	{
		int32_t old = change.end[OLD];
		int32_t new = change.end[NEW];

		more = script_next_change(script, &change);
		assert(change.start[OLD] - old == change.start[NEW] - new);
		while (old < change.start[OLD])
			assert(is_same(keys[OLD].keys[old++], keys[NEW].keys[new ++]));
		for (int side = OLD; side < SIDES; side++)
			distance -= change.end[side] - change.start[side];
	}
	assert(distance == 0 && change.end[OLD] == keys[OLD].count &&
	       change.end[NEW] == keys[NEW].count);
}

static void
read_bytes(void *arena, const void *bytes, size_t size)
{
	copy_of((Span){bytes, size}, arena);
}

/* A batch with one needle goes through other engines than a pair alone does. */
static void
check_batch(const Comparison *comparison, Span text, Span needle, Measure measure, int32_t bound,
            const Arena *arena)
{
	Span texts[SIDES][NEEDLE_LANES];
	int32_t numbers[NEEDLE_LANES];

	for (size_t row = 0; row < NEEDLE_LANES; row++)
	{
		Span start = {text.data, text.length * (row + 1) / NEEDLE_LANES};

		texts[OLD][row] = (Span){copy_of(start, arena), start.length};
		texts[NEW][row] = needle;
	}
	distances_on_cpu(&(Pairs){comparison, {texts[OLD], texts[NEW]}, NEEDLE_LANES}, measure, bound,
	                 numbers, arena);
	for (size_t row = bound % 8; row < NEEDLE_LANES; row += 8)
	{
		int32_t alone;

		distances_on_cpu(&(Pairs){comparison, {texts[OLD] + row, &needle}, 1}, measure, bound,
		                 &alone, arena);
		assert(alone == numbers[row]);
		if (measure == MEASURE_PART_END)
			part_ending_at(comparison, texts[OLD][row], needle, alone, arena);
	}
}

void
try_input(Span input, const Arena *arena)
{
	Options options = {take_byte(&input)};
	Unit unit = options.unit % 3;
	Comparison comparison = {unit, unit != UNIT_CHARACTER ? options.spacing : IGNORE_NO_SPACE,
	                         options.ignore_case, options.single_byte ? NULL : lengths, 1e30};
	Span old = take_text(&input, arena);
	Span new = take_text(&input, arena);

	use_avx2 &= !options.portably;
	token_hash_bits = options.colliding ? 0 : UINT64_MAX;

	Keys keys[SIDES] = {keys_of(&comparison, old, arena), keys_of(&comparison, new, arena)};
	Edits edits = diff_on_cpu(&comparison, old, new, true, arena);
	Script script = script_of(&comparison, old, new, &edits, arena);
	int32_t distance;

	assert(edits.distance == plain_distance(keys, 2, arena));
	check_script(&script, keys, edits.distance);
	if (unit == UNIT_LINE)
		script_write_hunks(&script, (int32_t) input.length, &(Writer){read_bytes, (Arena *) arena});
	if (unit != UNIT_CHARACTER || comparison.ignore_case)
		return;
	distances_on_cpu(&(Pairs){&comparison, {&old, &new}, 1}, MEASURE_LEVENSHTEIN, INT32_MAX,
	                 &distance, arena);
	assert(distance == plain_distance(keys, 1, arena));

	Measure measure = take_byte(&input) % MEASURES;

	check_batch(&comparison, old, new, measure,
	            measure == MEASURE_SIMILARITY ? INT32_MAX : take_byte(&input), arena);
}
