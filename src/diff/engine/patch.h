/* Applies one file's unified diff, as gpu_diff_unified, GNU diff or git writes it. */
#ifndef GPUGREP_DIFF_PATCH_H
#define GPUGREP_DIFF_PATCH_H

#include "diff/engine/script.h"

#define PATCH_MESSAGE_SIZE 160

typedef struct PatchError
{
	char message[PATCH_MESSAGE_SIZE]; /* names a line or a hunk, and quotes neither text */
	const char *hint;                 /* or NULL */
} PatchError;

/* Writes the patched text. After an error, what it has written is of no use. */
extern bool patch_apply(Span text, Span patch, bool reverse, const Writer *writer,
                        PatchError *error, const Arena *arena);

#endif
