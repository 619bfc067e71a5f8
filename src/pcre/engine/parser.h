/* What the two halves of the parser share: parse.c reads the structure, and items.c the rest. */
#ifndef GPUGREP_PCRE_PARSER_H
#define GPUGREP_PCRE_PARSER_H

#include "pcre/engine/syntax.h"

#define DIGITS "0123456789"

typedef struct Parser
{
	const char *at; /* the pattern ends in a NUL */
	int options;
	bool is_quoting; /* after \Q */
	bool is_lost;
	Syntax syntax;
	CharactersOf characters_of;
	const CharacterSet *property; /* the first in the pattern */
	Term *anything;               /* any text at all */
	const Arena *arena;
} Parser;

/* Moves past `word` if it comes next. */
static inline bool
take(Parser *parser, const char *word)
{
	if (*parser->at != *word || strncmp(parser->at, word, strlen(word)) != 0)
		return false;
	parser->at += strlen(word);
	return true;
}

/* Moves past the next byte if it is one of these. */
static inline bool
take_one_of(Parser *parser, const char *bytes)
{
	bool found = *parser->at != '\0' && strchr(bytes, *parser->at) != NULL;

	parser->at += found;
	return found;
}

/* Moves past the next `stop`, or to the end. */
static inline void
skip_past(Parser *parser, char stop)
{
	while (*parser->at != '\0' && *parser->at++ != stop)
		;
}

extern Term *term_create(Parser *parser, TermKind kind);
extern Term *term_of_range(Parser *parser, uint32_t first, uint32_t last);

/* Notes that a term matches more than what it stands for. */
extern Term *widened(Parser *parser, Term *term);

/* Ends the parsing, with no tree. */
extern Term *give_up(Parser *parser);

extern uint32_t take_character(Parser *parser);

/* A character, class, escape or anchor. */
extern Term *parse_item(Parser *parser);

#endif
