#include "common/text.h"

/* The last loads overlap those before them, so nothing past the text is read. */
bool
is_ascii(Span text)
{
	const size_t word = sizeof(uint64_t);
	uint64_t seen = 0;

	if (text.length < word)
		for (size_t i = 0; i < text.length; i++)
			seen |= text.data[i];
	else if (text.length < 4 * word)
		for (size_t i = 0; i < text.length; i += word)
			seen |= load_word(text.data + smaller(i, text.length - word));
	else
		for (size_t i = 0; i < text.length; i += 4 * word)
		{
			const uint8_t *block = text.data + smaller(i, text.length - 4 * word);

			seen |= load_word(block) | load_word(block + word) | load_word(block + 2 * word) |
			        load_word(block + 3 * word);
		}
	return (seen & TOP_BITS) == 0;
}
