/* The structure of a pattern: choices, sequences, repeats and groups. PCRE2 limits their depth. */
#include <stdlib.h>

#include "pcre/engine/parser.h"

static Term *parse_choice(Parser *parser);

static void
add_part(Parser *parser, Term *term, const Term *part)
{
	dynarray_add(&term->parts, &part, sizeof(Term *), parser->arena);
	term->size += part->size;
	term->is_optional = term->kind == TERM_SEQUENCE ? term->is_optional && part->is_optional
	                                                : term->is_optional || part->is_optional;
}

static Term *
repeat(Parser *parser, const Term *part, int min, int max)
{
	Term *term = term_create(parser, TERM_REPEAT);

	term->min = min;
	term->max = max;
	term->is_optional = min == 0;
	add_part(parser, term, part);
	term->size = smaller(term->size * larger(term_is_loop(term) ? min : max, 1), UINT16_MAX);
	return term;
}

/* For what only narrows a pattern. */
static Term *
dropped(Parser *parser)
{
	return widened(parser, term_create(parser, TERM_SEQUENCE));
}

/* Under the option x. */
static bool
take_space(Parser *parser)
{
	const char *start = parser->at;
	uint32_t code = take_character(parser);

	if (code == '#')
		skip_past(parser, '\n');
	else if (!(code >= '\t' && code <= '\r') && code != ' ' && code != 0x85 &&
	         (code | 1) != 0x200F && (code | 1) != 0x2029)
		parser->at = start;
	return parser->at != start;
}

/* Comments, and the marks around a quotation, may stand even between an item and its quantifier. */
static void
skip_ignored(Parser *parser)
{
	while (*parser->at != '\0')
		if (take(parser, "\\E"))
			parser->is_quoting = false;
		else if (!parser->is_quoting && take(parser, "\\Q"))
			parser->is_quoting = true;
		else if (!parser->is_quoting && take(parser, "(?#"))
			skip_past(parser, ')');
		else if (parser->is_quoting || !(parser->options & SYNTAX_EXTENDED) || !take_space(parser))
			return;
}

/* Takes a byte that has a meaning of its own, unless it is quoted. */
static bool
take_operator(Parser *parser, const char *operator)
{
	skip_ignored(parser);
	return !parser->is_quoting && take(parser, operator);
}

/* A brace that opens no count is a literal. */
static bool
take_counts(Parser *parser, int *min, int *max)
{
	if (parser->is_quoting || *parser->at != '{')
		return false;

	const char *first = parser->at + 1;
	const char *brace = first + strspn(first, DIGITS ", \t");
	const char *comma = first + strspn(first, DIGITS);
	const char *second = comma + (*comma == ',');

	if (*brace != '}' || brace == first)
		return false;

	/* PCRE2 10.43 made counts of {,3} and { 1, 3 }, which were literals. */
	if (comma == first || second + strspn(second, DIGITS) != brace)
	{
		give_up(parser);
		return false;
	}
	*min = (int) strtol(first, NULL, 10);
	*max = comma == brace ? *min : second == brace ? UNBOUNDED : (int) strtol(second, NULL, 10);
	parser->at = brace + 1;
	return true;
}

static Term *
parse_quantifier(Parser *parser, Term *term)
{
	int min = 0;
	int max = UNBOUNDED;

	if (take_operator(parser, "+"))
		min = 1;
	else if (take_operator(parser, "?"))
		max = 1;
	else if (!take_operator(parser, "*") && !take_counts(parser, &min, &max))
		return term;
	if (take_operator(parser, "+"))
		widened(parser, term);
	else
		take_operator(parser, "?");

	/* \1014{0} is not empty: it is \101, and then a 4 that is left out. */
	return term == parser->anything ? term : repeat(parser, term, min, max);
}

/* The letters of (?i-s) or (?i-s:. */
static void
take_options(Parser *parser)
{
	int changed[2] = {0, 0}; /* those that are set, and unset */
	bool unsets = false;

	if (take(parser, "^"))
		parser->options &= SYNTAX_UCP | SYNTAX_UTF;
	for (;;)
		if (take(parser, "-"))
			unsets = true;
		else if (take(parser, "i"))
			changed[unsets] |= SYNTAX_CASELESS;
		else if (take(parser, "m"))
			changed[unsets] |= SYNTAX_MULTILINE;
		else if (take(parser, "s"))
			changed[unsets] |= SYNTAX_DOTALL;
		else if (take(parser, "xx"))
			changed[unsets] |= SYNTAX_EXTENDED | SYNTAX_EXTENDED_MORE;
		else if (take(parser, "x"))
			changed[unsets] |= SYNTAX_EXTENDED;
		else if (!take_one_of(parser, "nJU"))
			break;
	if (changed[0] & SYNTAX_EXTENDED)
		parser->options &= ~SYNTAX_EXTENDED_MORE;
	if (changed[1] & SYNTAX_EXTENDED)
		changed[1] |= SYNTAX_EXTENDED_MORE;
	parser->options = (parser->options | changed[0]) & ~changed[1];
}

/* From after a group's opening to its end, where the options become `outer` again. */
static Term *
parse_body(Parser *parser, int outer) /* NOLINT(misc-no-recursion) */
{
	Term *body = parse_choice(parser);

	parser->options = outer;
	return take(parser, ")") ? body : give_up(parser);
}

/* After "(*". Most verbs only cut the search short, but one ends a match before its time. */
static Term *
parse_verb(Parser *parser)
{
	if (!take(parser, "F") && !take(parser, "COMMIT") && !take(parser, "PRUNE") &&
	    !take(parser, "SKIP") && !take(parser, "THEN") && !take(parser, "MARK") &&
	    !take(parser, ":"))
		return give_up(parser);
	skip_past(parser, ')');
	return dropped(parser);
}

/* After "(?(". It becomes a choice of its branches, of which the second may be left out. */
static Term *
parse_conditional(Parser *parser) /* NOLINT(misc-no-recursion) */
{
	int outer = parser->options;

	if (take(parser, "?=") || take(parser, "?!") || take(parser, "?<=") || take(parser, "?<!"))
		parse_body(parser, outer);
	else if (take_one_of(parser, "?*"))
		return give_up(parser);
	else
		skip_past(parser, ')');
	return widened(parser, repeat(parser, parse_body(parser, outer), 0, 1));
}

static bool
is_call_or_reference(const char *at)
{
	return strspn(at, "R&+" DIGITS) > 0 || (at[0] == '-' && strspn(at + 1, DIGITS) > 0) ||
	       (at[0] == 'P' && at[1] != '<');
}

static Term *
parse_look_around(Parser *parser, TermKind kind) /* NOLINT(misc-no-recursion) */
{
	Term *term = term_create(parser, kind);

	add_part(parser, term, parse_body(parser, parser->options));
	return widened(parser, term);
}

/* After "(". */
static Term *
parse_group(Parser *parser) /* NOLINT(misc-no-recursion) */
{
	int outer = parser->options;

	if (take(parser, "*"))
		return parse_verb(parser);
	if (take(parser, "?=") || take(parser, "?*"))
		return parse_look_around(parser, TERM_AHEAD);
	if (take(parser, "?<=") || take(parser, "?<*"))
		return parse_look_around(parser, TERM_BEHIND);
	if (take(parser, "?!") || take(parser, "?<!"))
	{
		parse_body(parser, outer);
		return dropped(parser);
	}
	if (!take(parser, "?") || take(parser, "|"))
		return parse_body(parser, outer);
	if (take(parser, ">"))
		return widened(parser, parse_body(parser, outer));
	if (take(parser, "("))
		return parse_conditional(parser);
	if (is_call_or_reference(parser->at))
	{
		skip_past(parser, ')');
		return widened(parser, parser->anything);
	}
	if (take(parser, "<") || take(parser, "P<"))
		skip_past(parser, '>');
	else if (take(parser, "'"))
		skip_past(parser, '\'');
	else
	{
		take_options(parser);
		if (take(parser, ")"))
			return term_create(parser, TERM_SEQUENCE);
		if (!take(parser, ":"))
			return give_up(parser);
	}
	return parse_body(parser, outer);
}

static bool
is_at_end_of_branch(Parser *parser)
{
	skip_ignored(parser);
	return *parser->at == '\0' || (!parser->is_quoting && strchr("|)", *parser->at) != NULL);
}

static Term *
parse_choice(Parser *parser) /* NOLINT(misc-no-recursion) */
{
	Term *choice = term_create(parser, TERM_CHOICE);

	do
	{
		Term *branch = term_create(parser, TERM_SEQUENCE);

		while (!is_at_end_of_branch(parser))
		{
			Term *term = take_operator(parser, "(") ? parse_group(parser) : parse_item(parser);

			parser->arena->check_cancel();
			add_part(parser, branch, parse_quantifier(parser, term));
		}
		add_part(parser, choice, branch);
	} while (take(parser, "|"));
	return choice;
}

/* Any other setting, such as (*CRLF), is then read as an unknown verb. */
static void
take_settings(Parser *parser)
{
	for (;;)
		if (take(parser, "(*UCP)"))
			parser->options |= SYNTAX_UCP;
		else if (take(parser, "(*UTF") || take(parser, "(*LF") || take(parser, "(*NO_") ||
		         take(parser, "(*BSR_") || take(parser, "(*LIMIT_"))
			skip_past(parser, ')');
		else
			return;
}

Syntax
syntax_parse(Span pattern, int options, CharactersOf characters_of, const Arena *arena)
{
	char *copy = memcpy(arena_zeroed(arena, pattern.length + 1, 1), pattern.data, pattern.length);
	Parser parser = {copy, options, .syntax.exact = true, .characters_of = characters_of,
	                 .arena = arena};

	parser.anything = repeat(&parser, term_of_range(&parser, 0, LAST_CODE), 0, UNBOUNDED);
	take_settings(&parser);
	parser.syntax.root = parse_choice(&parser);
	return parser.is_lost || *parser.at != '\0' ? (Syntax){0} : parser.syntax;
}
