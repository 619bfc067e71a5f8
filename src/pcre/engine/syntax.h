/*
 * A pattern in PCRE's dialect, as a tree that an automaton can be built from.
 *
 * PCRE2 defines what such a pattern matches, but it backtracks, on one row at a time. So our
 * engines run a regular expression that matches at least the same rows, and PCRE2 rechecks those.
 * Whatever is not regular is widened:
 *
 *     (?<!\d)(?>\d+)-(\w)\1    becomes    \d+-\w(?s:.*)
 *
 * A negative look-around goes whole, since widening inside it would narrow the pattern. If
 * nothing was widened, the order in which PCRE2 tries things cannot change whether a row matches,
 * and no row needs a recheck.
 *
 * The parser sees only patterns that PCRE2 has accepted, so it reports no errors. Nor does it know
 * what a class or an escape such as \p{Lu} holds. It finds where one ends, and asks PCRE2.
 */
#ifndef GPUGREP_PCRE_SYNTAX_H
#define GPUGREP_PCRE_SYNTAX_H

#include "common/dynarray.h"

#define LAST_CODE 0x10FFFF
#define UNBOUNDED (-1)

/* A repeat with more becomes a loop. */
#define MAX_OPTIONAL_COPIES 8

typedef enum SyntaxOption
{
	SYNTAX_CASELESS = 1 << 0,
	SYNTAX_MULTILINE = 1 << 1,
	SYNTAX_DOTALL = 1 << 2,
	SYNTAX_EXTENDED = 1 << 3,
	SYNTAX_EXTENDED_MORE = 1 << 4, /* (?xx), which also ignores spaces in classes */
	SYNTAX_UCP = 1 << 5,
	SYNTAX_UTF = 1 << 6 /* otherwise a byte is a character */
} SyntaxOption;

typedef struct CodeRange
{
	uint32_t first;
	uint32_t last;
} CodeRange;

/* Its ranges ascend. */
typedef struct CharacterSet
{
	size_t count;
	CodeRange ranges[];
} CharacterSet;

typedef enum Assertion
{
	ASSERT_START,
	ASSERT_LINE_START,
	ASSERT_END,
	ASSERT_END_OR_LAST_NEWLINE,
	ASSERT_LINE_END,
	ASSERT_BOUNDARY,
	ASSERT_NO_BOUNDARY
} Assertion;

typedef enum TermKind
{
	TERM_CHARACTER,
	TERM_ASSERTION,
	TERM_SEQUENCE,
	TERM_CHOICE, /* of sequences */

	/* These have one part. */
	TERM_REPEAT,
	TERM_AHEAD,
	TERM_BEHIND
} TermKind;

typedef struct Term
{
	TermKind kind;
	bool is_optional; /* it matches the empty text anywhere */
	size_t size;      /* its characters and assertions, with short repeats written out */
	const CharacterSet *characters;
	Assertion assertion;
	int min;
	int max;
	DynArray parts; /* of Term pointers */
} Term;

typedef struct Syntax
{
	const Term *root; /* NULL if the pattern has something that the parser does not know */
	bool exact;       /* otherwise the tree also matches rows that the pattern does not */
	bool has_caseless;
	DynArray sets;            /* pointers to every CharacterSet, these two included */
	const CharacterSet *word; /* both are NULL unless an assertion needs them */
	const CharacterSet *non_word;
} Syntax;

/* The characters that an item of a pattern matches, or NULL if it is not a whole item. */
typedef const CharacterSet *(*CharactersOf)(Span item, int options);

extern Syntax syntax_parse(Span pattern, int options, CharactersOf characters_of,
                           const Arena *arena);

static inline bool
term_is_loop(const Term *term)
{
	return term->kind == TERM_REPEAT &&
	       (term->max == UNBOUNDED || term->max > term->min + MAX_OPTIONAL_COPIES);
}

static inline const Term *
term_part(const Term *term, size_t i)
{
	return ((const Term **) term->parts.items)[i];
}

#endif
