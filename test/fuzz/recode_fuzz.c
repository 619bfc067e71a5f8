/*
 * UTF-8 as a regex reads it. An input is rows that share a recoder. A row that is not valid may
 * give any symbols, but must not change those of a later row.
 */
#include "common/simd.h"
#include "fuzz.h"
#include "regex/engine/recode.h"

void
set_up(const Arena *arena)
{
	add_seed(LITERAL("\xC2\x80\u00C1\u07FF\0a\u0800\uFFFF\0\U00010000\U0010FFFF\u00C1\xC2\x81"));
	add_seed(LITERAL("Съешь же ещё этих мягких булок\0日本語 🙂"));
	add_seed(LITERAL("日本語のテキストを検索する 🙂 же ещё"));
}

static uint32_t
code_point(Span character)
{
	uint32_t code = character.data[0] & (character.length > 1 ? 0x7F >> character.length : 0xFF);

	for (size_t i = 1; i < character.length; i++)
		code = code << 6 | (character.data[i] & 0x3F);
	return code;
}

static uint8_t
symbol_of(void *unused, Span character)
{
	return FIRST_GROUP + code_point(character) % 127;
}

/* Returns whether the row is valid. */
static bool
recode_plainly(Span row, uint8_t *symbols, size_t *count)
{
	static const uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};

	for (*count = 0; row.length > 0;)
	{
		Span character = {row.data, utf8_length(row.data)};

		if (character.length > row.length || (character.length == 1 && *row.data >= 0x80) ||
		    code_point(character) < least_code[character.length])
			return false;
		for (size_t i = 1; i < character.length; i++)
			if (character.data[i] >> 6 != 2)
				return false;
		symbols[(*count)++] = character.length == 1 ? *row.data : symbol_of(NULL, character);
		row = (Span){row.data + character.length, row.length - character.length};
	}
	return true;
}

void
try_input(Span input, const Arena *arena)
{
	Recoder recoder = {ENCODING_UTF8, .symbol_of = symbol_of, .arena = *arena};
	uint8_t *expected = arena_allocate(arena, input.length, 1);

	use_avx2 &= input.length % 2;
	for (int byte = 0; byte < SYMBOLS; byte++)
		recoder.length_of[byte] = utf8_length(&(uint8_t){byte});

	/* Only known characters take the fast path, so each row is read twice. */
	while (input.length > 0)
	{
		Span row = take_text(&input, arena);
		size_t count;
		bool is_valid = recode_plainly(row, expected, &count);

		for (int reading = 0; reading < 2; reading++)
		{
			Span symbols = recode(&recoder, row, arena);

			assert(symbols.length <= row.length && !memchr(symbols.data, 0, symbols.length));
			assert(!is_valid ||
			       (symbols.length == count && !memcmp(symbols.data, expected, count)));
		}
	}
}
