/* Recoding UTF-8, on both paths, against the symbols of the characters that the text was made of.
 */
#include "common/simd.h"
#include "regex/engine/recode.h"
#include "tap.h"

#define TEXTS 3000
#define MAX_CHARACTERS 150

/* Of every length, at both ends of its range. */
static const char *const characters[] = {
	"a",      " ",      "\x7F",   "\xC2\x80", "\u0436",     "\u07FF",
	"\u0800", "\u65E5", "\uFFFF", "\u3042",   "\U00010000", "\U0010FFFF",
};

#define KINDS (sizeof(characters) / sizeof(characters[0]))

static uint8_t
symbol_of(void *unused, Span character)
{
	size_t kind = 0;

	while (strlen(characters[kind]) != character.length ||
	       memcmp(characters[kind], character.data, character.length) != 0)
		kind++;
	return character.length == 1 ? character.data[0] : (uint8_t) (FIRST_GROUP + kind);
}

static bool
recodes_rightly(Recoder *recoder, const Arena *arena)
{
	uint8_t text[4 * MAX_CHARACTERS];
	uint8_t expected[MAX_CHARACTERS];
	size_t count = random_below(MAX_CHARACTERS);
	size_t kinds = 1 + random_below(KINDS);
	size_t length = 0;

	for (size_t i = 0; i < count; i++)
	{
		const char *chosen = characters[random_below(kinds)];
		Span character = {(const uint8_t *) chosen, strlen(chosen)};

		memcpy(text + length, character.data, character.length);
		length += character.length;
		expected[i] = symbol_of(NULL, character);
	}

	/* An exact copy, so that the sanitizer sees any read past it. */
	Span row = {memcpy(arena_allocate(arena, length, 1), text, length), length};
	Span symbols = recode(recoder, row, arena);

	return symbols.length == count && memcmp(symbols.data, expected, count) == 0;
}

static uint8_t
symbol_by_first_byte(void *unused, Span character)
{
	return character.data[0];
}

/* The server reads the damaged pair as U+0081, and a careless decoder as U+00C1. */
static void
test_damaged_text(Recoder recoder, const Arena *arena)
{
	recoder.symbol_of = symbol_by_first_byte;
	recode(&recoder, (Span){(const uint8_t *) "\xC2\x41", 2}, arena);
	ok(recode(&recoder, (Span){(const uint8_t *) "\u00C1", 2}, arena).data[0] == 0xC3,
	   "damaged text does not change what later rows mean");
}

int
main(void)
{
	Arena arena = malloc_arena_create();
	Recoder recoder = {ENCODING_UTF8, .symbol_of = symbol_of, .arena = arena};

	for (int byte = 0; byte < SYMBOLS; byte++)
		recoder.length_of[byte] = 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
	test_damaged_text(recoder, &arena);
	for (int path = 0; path < 2; path++, use_avx2 = false)
	{
		int wrong = 0;

		for (int i = 0; i < TEXTS; i++)
			wrong += !recodes_rightly(&recoder, &arena);
		ok(wrong == 0, "%d texts, %s", TEXTS, use_avx2 ? "with AVX2" : "portably");
	}
	malloc_arena_destroy(&arena);
	return done_testing();
}
