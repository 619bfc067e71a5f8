/* Turns text in a multibyte encoding into an automaton's symbols, one for each character. */
#ifndef GPUGREP_REGEX_RECODE_H
#define GPUGREP_REGEX_RECODE_H

#include "common/text.h"
#include "regex/engine/automaton.h"

/* Remembered: Unicode's first two planes, emoji included, or another encoding's two-byte codes. */
#define KNOWN_CODES 0x20000
#define UNKNOWN_SYMBOL 0

/* A GPU cannot ask about a character, so it is told of whole blocks, each a bit of a word. */
#define BLOCK_CODES (KNOWN_CODES / 64)

#define RECENT_CODES 61

typedef struct Recoder
{
	Encoding encoding;
	uint8_t length_of[SYMBOLS]; /* a character's bytes, by its first */

	/* Asked about a non-ASCII character. It may be slow: most answers are remembered. */
	uint8_t (*symbol_of)(void *context, Span character);
	void *context;

	Arena arena;       /* for those answers */
	size_t *allowance; /* of bytes for them, which recoders may share, or NULL for no limit */
	uint8_t *known;
	size_t known_codes; /* those below this have an entry, and one more stands for the rest */
	uint32_t recent[RECENT_CODES]; /* a code past those, and in the low byte its symbol */
	uint64_t learnt_blocks;
} Recoder;

/* The symbols of a row: the row itself if it is ASCII, or else a copy made in `scratch`. */
extern Span recode(Recoder *recoder, Span row, const Arena *scratch);

/* The blocks of a text's non-ASCII characters. The last may be cut short. */
extern uint64_t recoder_blocks_in(const Recoder *recoder, Span text);

/* Enters every character of these blocks in `known`, which exists afterwards. */
extern void recoder_learn_blocks(Recoder *recoder, uint64_t blocks, const Arena *scratch);

#endif
