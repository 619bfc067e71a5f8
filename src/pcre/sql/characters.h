/* Asks PCRE2 which characters a class or an escape holds, and remembers the answers. */
#ifndef GPUGREP_PCRE_SQL_CHARACTERS_H
#define GPUGREP_PCRE_SQL_CHARACTERS_H

#include "pcre/engine/syntax.h"

/* A CharactersOf. The set lasts until characters_trim(). */
extern const CharacterSet *characters_of(Span item, int options);

/* Forgets all answers if they have grown too many. */
extern void characters_trim(void);

#endif
