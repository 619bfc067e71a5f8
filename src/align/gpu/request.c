#include "align/gpu/request.h"

AlignProgram *
align_program(const Encoder *encoder, bool wants_ends)
{
	AlignProgram *program = arena_zeroed(encoder->arena, 1, sizeof(AlignProgram));

	program->wants_ends = wants_ends;
	program->scoring = *encoder->scoring;
	for (int first = 128; first <= UINT8_MAX; first++)
		program->character_lengths[first - 128] =
			encoder->character_length((uint8_t[MAX_CHARACTER_BYTES]){first});
	return program;
}
