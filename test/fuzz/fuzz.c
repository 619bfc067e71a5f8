#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/simd.h"
#include "fuzz.h"

static bool has_avx2;

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
	Arena arena = malloc_arena_create();

	has_avx2 = use_avx2;
	set_up(&arena);
	malloc_arena_destroy(&arena);
	return 0;
}

/* A target may clear use_avx2, to compare the two paths. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena arena = malloc_arena_create();

	use_avx2 = has_avx2;
	try_input((Span){data, size}, &arena);
	malloc_arena_destroy(&arena);
	return 0;
}

/* libFuzzer reads the corpus after this. There is none when a single input is being replayed. */
void
add_seed(Span seed)
{
	static int count;
	const char *corpus = getenv("CORPUS");
	char path[PATH_MAX];

	if (corpus == NULL)
		return;
	(void) snprintf(path, sizeof(path), "%s/seed-%d", corpus, count++);

	FILE *file = fopen(path, "w");

	if (file == NULL || fwrite(seed.data, 1, seed.length, file) != seed.length || fclose(file) != 0)
	{
		perror(path);
		exit(EXIT_FAILURE);
	}
}

uint8_t
take_byte(Span *input)
{
	if (input->length == 0)
		return 0;
	input->length--;
	return *input->data++;
}

Span
take_text(Span *input, const Arena *arena)
{
	Span text = {input->data, strnlen((const char *) input->data, input->length)};

	*input = (Span){input->data + text.length, input->length - text.length};
	take_byte(input);
	return (Span){copy_of(text, arena), text.length};
}

uint8_t *
copy_of(Span bytes, const Arena *arena)
{
	return memcpy(arena_allocate(arena, bytes.length, 1), bytes.data, bytes.length);
}

int
utf8_length(const uint8_t *character)
{
	int ones = __builtin_clz(~((uint32_t) *character << 24));

	return ones >= 2 && ones <= 4 ? ones : 1;
}
