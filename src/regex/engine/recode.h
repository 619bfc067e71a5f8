/* Turns text in a multibyte encoding into an automaton's symbols, one for each character. */
#ifndef GPUGREP_REGEX_RECODE_H
#define GPUGREP_REGEX_RECODE_H

#include "common/text.h"
#include "regex/engine/automaton.h"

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
} Recoder;

/* The symbols of a row: the row itself if it is ASCII, or else a copy made in `scratch`. */
extern Span recode(Recoder *recoder, Span row, const Arena *scratch);

#endif
