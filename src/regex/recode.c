#include "regex/recode.h"

/* Remembered: Unicode's first two planes, emoji included, or another encoding's two-byte codes. */
#define KNOWN_CODES 0x20000
#define UNKNOWN 0

/* Long rows are recoded in pieces, between which a query can be cancelled. */
#define PIECE_BYTES 16384

bool
is_ascii(Span row)
{
	uint64_t seen = 0;
	uint64_t words[4];

	if (row.length < sizeof(words))
	{
		for (size_t i = 0; i < row.length; i++)
			seen |= row.data[i];
		return seen < FIRST_GROUP;
	}
	for (size_t i = 0; i < row.length; i += sizeof(words))
	{
		memcpy(words, row.data + smaller(i, row.length - sizeof(words)), sizeof(words));
		seen |= words[0] | words[1] | words[2] | words[3];
	}
	return (seen & UINT64_C(0x8080808080808080)) == 0;
}

static bool
is_continuation(uint8_t byte)
{
	return (byte & 0xC0) == 0x80;
}

/* The bits of a code point that a UTF-8 byte holds, by the byte's high four bits. */
static const uint8_t payload_mask[16] = {0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F,
                                         0x3F, 0x3F, 0x3F, 0x3F, 0x1F, 0x1F, 0x0F, 0x07};

/*
 * Words and spaces alternate too often for a branch on each character's length. So every byte
 * looks up the code point as far as it is read, and a character's later bytes overwrite the
 * symbol of its earlier ones. A character not seen before comes out as UNKNOWN.
 */
static size_t
recode_known_utf8(const uint8_t *known, Span piece, uint8_t *symbols)
{
	uint32_t code = 0;
	size_t count = 0;

	for (size_t i = 0; i < piece.length; i++)
	{
		uint8_t byte = piece.data[i];
		uint32_t starts = !is_continuation(byte);

		code = (code << 6 & (starts - 1)) | (byte & payload_mask[byte >> 4]);
		count += starts;
		symbols[count - 1] = known[smaller(code, KNOWN_CODES)];
	}
	return count;
}

static size_t
code_of(const Recoder *recoder, Span character)
{
	size_t code = 0;

	for (size_t i = 0; i < character.length; i++)
	{
		uint8_t byte = character.data[i];

		code = recoder->encoding == ENCODING_UTF8 ? code << 6 | (byte & payload_mask[byte >> 4])
		                                          : code << 8 | byte;
	}
	return smaller(code, KNOWN_CODES);
}

/* Recodes the characters that start in text[*offset, stop), and moves *offset past them. */
static size_t
recode_and_learn(Recoder *recoder, Span text, size_t *offset, size_t stop, uint8_t *symbols)
{
	size_t count = 0;

	while (*offset < stop)
	{
		Span character = {text.data + *offset, recoder->length_of[text.data[*offset]]};

		/* Like the server, ignore a last character that is cut short. */
		*offset += character.length;
		if (*offset > text.length)
			break;

		size_t code = code_of(recoder, character);
		uint8_t symbol = recoder->known[code];

		if (symbol == UNKNOWN)
			symbol = recoder->symbol_of(recoder->context, character);
		if (code < KNOWN_CODES)
			recoder->known[code] = symbol;
		symbols[count++] = symbol;
	}
	return count;
}

static size_t
recode_piece(Recoder *recoder, Span text, size_t *offset, uint8_t *symbols)
{
	size_t stop = smaller(*offset + PIECE_BYTES, text.length);

	if (recoder->encoding == ENCODING_UTF8 && !is_continuation(text.data[*offset]))
	{
		while (stop < text.length && is_continuation(text.data[stop]))
			stop++;

		Span piece = {text.data + *offset, stop - *offset};
		size_t count = recode_known_utf8(recoder->known, piece, symbols);

		if (memchr(symbols, UNKNOWN, count) == NULL)
		{
			*offset = stop;
			return count;
		}
	}
	return recode_and_learn(recoder, text, offset, stop, symbols);
}

Span
recode(Recoder *recoder, Span row, const Host *scratch)
{
	if (is_ascii(row))
		return row;
	if (recoder->known == NULL)
	{
		recoder->known = host_zeroed(&recoder->host, KNOWN_CODES + 1, 1);
		for (int ascii = 0; ascii < FIRST_GROUP; ascii++)
			recoder->known[ascii] = (uint8_t) ascii;
	}

	uint8_t *symbols = host_allocate(scratch, row.length, 1);
	size_t count = 0;

	for (size_t offset = 0; offset < row.length;)
	{
		scratch->check_cancel();
		count += recode_piece(recoder, row, &offset, symbols + count);
	}
	return (Span){symbols, count};
}
