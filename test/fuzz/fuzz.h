/* What every fuzz target needs. Each defines the first two functions. */
#ifndef GPUGREP_FUZZ_H
#define GPUGREP_FUZZ_H

#include <assert.h>

#include "common/arena.h"

/* Runs once, and calls add_seed(). */
extern void set_up(const Arena *arena);

/* Asserts the target's properties. The arena lasts for this input alone. */
extern void try_input(Span input, const Arena *arena);

extern void add_seed(Span seed);

#define LITERAL(text) ((Span){(const uint8_t *) (text), sizeof(text) - 1})

/* These take from the front of an input, and give 0 or an empty text once it is used up. */
extern uint8_t take_byte(Span *input);

/* Up to the next NUL, which text never holds. */
extern Span take_text(Span *input, const Arena *arena);

/* In memory of exactly that size, so that the sanitizer sees a read past it. */
extern uint8_t *copy_of(Span bytes, const Arena *arena);

/* By a character's first byte, as the server has it, whether or not the rest is valid. */
extern int utf8_length(const uint8_t *character);

/* libFuzzer's own mutation, for a target that mutates part of an input. Returns the new size. */
extern size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

#endif
