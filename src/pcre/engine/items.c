/* The items of a pattern that hold no others. */
#include "pcre/engine/parser.h"

#define HEX_DIGITS DIGITS "abcdefABCDEF"

/* Each ']' in a class costs a compilation. */
#define MAX_CLASS_ENDS 32

Term *
term_create(Parser *parser, TermKind kind)
{
	Term *term = arena_allocate(parser->arena, 1, sizeof(Term));

	*term = (Term){kind, kind == TERM_SEQUENCE, kind == TERM_CHARACTER || kind == TERM_ASSERTION};
	return term;
}

Term *
widened(Parser *parser, Term *term)
{
	parser->syntax.exact = false;
	return term;
}

Term *
give_up(Parser *parser)
{
	parser->is_lost = true;
	parser->at = "";
	return parser->anything;
}

static Term *
term_of_set(Parser *parser, const CharacterSet *set)
{
	if (set == NULL)
		return give_up(parser);

	Term *term = term_create(parser, TERM_CHARACTER);

	term->characters = set;
	dynarray_add(&parser->syntax.sets, &set, sizeof(CharacterSet *), parser->arena);
	return term;
}

Term *
term_of_range(Parser *parser, uint32_t first, uint32_t last)
{
	CharacterSet *set = arena_allocate(parser->arena, 1, sizeof(CharacterSet) + sizeof(CodeRange));

	set->count = 1;
	set->ranges[0] = (CodeRange){first, last};
	return term_of_set(parser, set);
}

static const CharacterSet *
characters_between(Parser *parser, const char *start, const char *stop, int options)
{
	parser->syntax.has_caseless |= options & SYNTAX_CASELESS;
	return parser->characters_of((Span){(const uint8_t *) start, stop - start}, options);
}

/* For the item that has just been passed. */
static Term *
term_since(Parser *parser, const char *start)
{
	return term_of_set(parser, characters_between(parser, start, parser->at,
	                                              parser->options & ~SYNTAX_EXTENDED_MORE));
}

static Term *
term_of_escape(Parser *parser, const char escape[2])
{
	return term_of_set(parser, characters_between(parser, escape, escape + 2,
	                                              parser->options & (SYNTAX_UCP | SYNTAX_UTF)));
}

static Term *
assertion(Parser *parser, Assertion which)
{
	Term *term = term_create(parser, TERM_ASSERTION);

	term->assertion = which;
	if (which >= ASSERT_BOUNDARY && parser->syntax.word == NULL)
	{
		parser->syntax.word = term_of_escape(parser, "\\w")->characters;
		parser->syntax.non_word = term_of_escape(parser, "\\W")->characters;
	}
	return term;
}

uint32_t
take_character(Parser *parser)
{
	uint32_t code = (uint8_t) *parser->at++;

	if (code < 0xC0 || !(parser->options & SYNTAX_UTF))
		return code;
	code &= code < 0xE0 ? 0x1F : code < 0xF0 ? 0x0F : 0x07;
	while ((*parser->at & 0xC0) == 0x80)
		code = code << 6 | (*parser->at++ & 0x3F);
	return code;
}

static bool
is_ascii_letter(uint32_t code)
{
	return (code | 0x20) >= 'a' && (code | 0x20) <= 'z';
}

static Term *
parse_literal(Parser *parser)
{
	const char *start = parser->at;
	uint32_t code = take_character(parser);

	if ((parser->options & SYNTAX_CASELESS) && (code >= 0x80 || is_ascii_letter(code)))
		return term_since(parser, start);
	return term_of_range(parser, code, code);
}

/* A class ends at the first ']' where PCRE2 finds it whole. */
static Term *
parse_class(Parser *parser)
{
	const char *start = parser->at;

	if (take(parser, "[[:<:]]") || take(parser, "[[:>:]]"))
		return widened(parser, assertion(parser, ASSERT_BOUNDARY));
	for (int tries = 0; tries < MAX_CLASS_ENDS; tries++)
	{
		skip_past(parser, ']');

		const CharacterSet *set = characters_between(parser, start, parser->at, parser->options);

		if (set != NULL)
			return term_of_set(parser, set);
	}
	return give_up(parser);
}

static void
skip_digits(Parser *parser, const char *digits, size_t most)
{
	while (most-- > 0 && take_one_of(parser, digits))
		;
}

/* What follows \g or \k: a name or a number, in one of several spellings. */
static Term *
parse_reference(Parser *parser)
{
	if (take(parser, "{"))
		skip_past(parser, '}');
	else if (take(parser, "<"))
		skip_past(parser, '>');
	else if (take(parser, "'"))
		skip_past(parser, '\'');
	else
	{
		take_one_of(parser, "+-");
		skip_digits(parser, DIGITS, SIZE_MAX);
	}
	return widened(parser, parser->anything);
}

/* Moves past the rest of an escape for one character. Returns false if it is not a known one. */
static bool
skip_character_escape(Parser *parser, char letter)
{
	/* PCRE2 10.43 allowed \N{ U+41 }. */
	if (letter == 'N' && (take(parser, "{ ") || take(parser, "{\t")))
		return false;
	if ((strchr("xopP", letter) && take(parser, "{")) || (letter == 'N' && take(parser, "{U+")))
		skip_past(parser, '}');
	else if (letter == 'x')
		skip_digits(parser, HEX_DIGITS, 2);
	else if (letter == '0')
		skip_digits(parser, "01234567", 2);
	else if (strchr("cpP", letter))
		parser->at++;
	else
		return strchr("adDefhHnNrsStvVwW", letter);
	return true;
}

/*
 * PCRE2 makes a repeat possessive if it holds nothing that can come next, and for some pairs of
 * properties it is wrong about that: 10.42 finds no '\P{Lu}+\P{Ll}' in "11". Its answer must stand.
 */
static Term *
note_property(Parser *parser, char letter, Term *term)
{
	if (strchr(parser->options & SYNTAX_UCP ? "pPhvSsdDwW" : "pPhvS", letter) == NULL)
		return term;
	if (parser->property == NULL)
		parser->property = term->characters;
	return term->characters == parser->property ? term : widened(parser, term);
}

static Term *
parse_escape(Parser *parser)
{
	const char *start = parser->at++;
	char letter = *parser->at;

	/* Whether \12 is a reference or an octal code depends on the groups. Anything covers both. */
	if (letter >= '1' && letter <= '9')
		return parse_reference(parser);
	if (letter != '0' && !is_ascii_letter((uint8_t) letter))
		return parse_literal(parser);
	parser->at++;
	switch (letter)
	{
		case 'A':
		case 'G':
			return assertion(parser, ASSERT_START);
		case 'z':
			return assertion(parser, ASSERT_END);
		case 'Z':
			return assertion(parser, ASSERT_END_OR_LAST_NEWLINE);
		case 'b':
			return assertion(parser, ASSERT_BOUNDARY);
		case 'B':
			return assertion(parser, ASSERT_NO_BOUNDARY);
		case 'K':
			return term_create(parser, TERM_SEQUENCE);
		case 'g':
		case 'k':
			return parse_reference(parser);
		case 'R':
		case 'X':
			return widened(parser, parser->anything);
		default:
			if (!skip_character_escape(parser, letter))
				return give_up(parser);
			return note_property(parser, letter, term_since(parser, start));
	}
}

Term *
parse_item(Parser *parser)
{
	bool multiline = parser->options & SYNTAX_MULTILINE;

	if (parser->is_quoting)
		return parse_literal(parser);
	if (take(parser, "^"))
		return assertion(parser, multiline ? ASSERT_LINE_START : ASSERT_START);
	if (take(parser, "$"))
		return assertion(parser, multiline ? ASSERT_LINE_END : ASSERT_END_OR_LAST_NEWLINE);
	if (take(parser, "."))
		return parser->options & SYNTAX_DOTALL ? term_of_range(parser, 0, LAST_CODE)
		                                       : term_of_escape(parser, "\\N");
	if (*parser->at == '[')
		return parse_class(parser);
	if (*parser->at == '\\')
		return parse_escape(parser);
	return parse_literal(parser);
}
