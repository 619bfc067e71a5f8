#include "regex/gpu/request.h"
#include "regex/gpu/launch.h"

#define SAMPLE_ROWS 32
#define SAMPLE_ROW_BYTES 256

/* For a byte that UTF-8 never has, so that its row is left to the CPU. */
#define ENDLESS_LENGTH 31

static void
learn_from_sample(Recoder *recoder, const Span *rows, size_t count, const Arena *scratch)
{
	uint64_t blocks = 0;

	for (size_t row = 0; row < count; row += divide_up(count, SAMPLE_ROWS))
		blocks |= recoder_blocks_in(
			recoder, (Span){rows[row].data, smaller(rows[row].length, SAMPLE_ROW_BYTES)});
	recoder_learn_blocks(recoder, blocks, scratch);
}

static void
describe_recoder(const Recoder *recoder, RegexOptions *options)
{
	bool is_utf8 = recoder->encoding == ENCODING_UTF8;

	options->non_ascii = is_utf8 ? NON_ASCII_UTF8 : NON_ASCII_OTHER_MULTIBYTE;
	options->known_codes = (uint32_t) recoder->known_codes;
	memcpy(options->known, recoder->known, recoder->known_codes + 1);
	memcpy(options->length_of, recoder->length_of, SYMBOLS);

	/* Damaged text can teach a recoder a symbol for the code 0, which on the GPU ends a row. */
	options->known[0] = END_OF_ROW;
	for (int byte = FIRST_GROUP; is_utf8 && byte < SYMBOLS; byte++)
		if (recoder->length_of[byte] == 1)
			options->length_of[byte] = byte < 0xC0 ? 0 : ENDLESS_LENGTH;
}

Span
regex_program(Matcher *matcher, bool exact, const Span *rows, size_t count, const Arena *scratch)
{
	const Machine *machine = matcher->machine;
	Recoder *recoder = matcher->recoder;

	if (exact && recoder == NULL && !matcher->ascii_only)
		return (Span){(const uint8_t *) machine, machine->size};
	if (recoder != NULL)
		learn_from_sample(recoder, rows, count, scratch);

	size_t offset = round_up(machine->size, PACKED_UNIT);
	size_t size = offset + sizeof(RegexOptions) + (recoder != NULL ? recoder->known_codes : 0) + 1;
	uint8_t *program = memcpy(arena_zeroed(scratch, size, 1), machine, machine->size);
	RegexOptions *options = (RegexOptions *) (program + offset);

	options->is_inexact = !exact;
	if (matcher->ascii_only)
		options->non_ascii = NON_ASCII_UNSURE;
	else if (recoder != NULL)
		describe_recoder(recoder, options);
	return (Span){program, size};
}

void
regex_review(Matcher *matcher, uint64_t note, const Arena *scratch)
{
	if (matcher->recoder != NULL)
		recoder_learn_blocks(matcher->recoder, note, scratch);
}
