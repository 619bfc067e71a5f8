/*
 * Copies the search NFA out of a regex that the server has compiled. Starting from that, rather
 * than from the pattern's text, is what makes our answers the server's in every syntax, flag and
 * collation. Only this file, lookahead.c and extract/sql/import.c read the regex library's
 * internals. Compiled regexes stay in the server's own cache.
 *
 * The NFA's arcs carry colours: sets of characters that the pattern does not tell apart. A search
 * reads a pseudo-colour for the start of the text, then each character's colour, then a
 * pseudo-colour for the end. It reaches the "post" state one step after a match has ended.
 *
 * Back-references are already relaxed in this NFA, and we follow untested any look-around arc that
 * lookahead.c leaves. Either makes the automaton a filter, whose survivors the server must recheck.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "regex/regguts.h"

#include "pcre/sql/code.h"
#include "regex/sql/import.h"
#include "regex/sql/lookahead.h"

/* At 40 bytes an edge, this bounds the automaton at 4 MB. */
#define MAX_EDGES 100000

/* Following look-around arcs can take quadratic time. */
#define MAX_ARCS_VISITED 5000000

#define GROUPS (SYMBOLS - FIRST_GROUP)
#define MANY_CHARACTERS 3

typedef struct Alphabet
{
	const RegexSource *source;
	uint8_t *symbol_of_color; /* 0 for a colour with no multibyte character */
	int groups;               /* may pass GROUPS, in which case the last stands for the rest */
	struct colormap *colors;  /* a copy, from the first multibyte character on */
	Arena keep;
} Alphabet;

typedef struct Copying
{
	const struct cnfa *nfa;
	Automaton *automaton;
	SymbolSet *symbols_of_color;
	SymbolSet any_character;
	int capacity;
	size_t arcs_visited;

	/* For each state: the last edge to it, and the last state whose closure held it, plus one. */
	int *last_edge;
	int *last_closure;
	int *closure;
} Copying;

/* Valid until the server compiles another regex. Compiling again gives the same colours. */
static struct guts *
compiled(const RegexSource *source)
{
	return (struct guts *) RE_compile_and_cache(source->pattern, source->flags, source->collation)
	    ->re_guts;
}

/* What GETCOLOR reads. The server keeps 32 regexes, so a larger set would compile at each call. */
static struct colormap *
copy_colors(const struct colormap *colors, const Arena *keep)
{
	struct colormap *copy = arena_copy(keep, colors, 1, sizeof(struct colormap));

	copy->locolormap = arena_copy(keep, colors->locolormap, MAX_SIMPLE_CHR + 1, sizeof(color));
	copy->hicolormap =
		arena_copy(keep, colors->hicolormap, (size_t) colors->hiarrayrows * colors->hiarraycols,
	               sizeof(color));
	if (colors->numcmranges > 0)
		copy->cmranges =
			arena_copy(keep, colors->cmranges, colors->numcmranges, sizeof(colormaprange));
	return copy;
}

static uint8_t
symbol_of(void *context, Span character)
{
	Alphabet *alphabet = context;
	pg_wchar code[MAX_MULTIBYTE_CHAR_LEN + 1];

	if (alphabet->colors == NULL)
		alphabet->colors = copy_colors(&compiled(alphabet->source)->cmap, &alphabet->keep);
	pg_mb2wchar_with_len((const char *) character.data, code, (int) character.length);
	pg_set_regex_collation(alphabet->source->collation);
	return Max(alphabet->symbol_of_color[GETCOLOR(alphabet->colors, code[0])], FIRST_GROUP);
}

/* Notes that a colour has the multibyte characters from `first` to `last`. */
static void
add_characters(Alphabet *alphabet, Automaton *automaton, color shade, chr first, chr last)
{
	uint8_t *symbol = &alphabet->symbol_of_color[shade];

	if (*symbol == 0)
	{
		*symbol = FIRST_GROUP + Min(alphabet->groups, GROUPS - 1);
		alphabet->groups++;
	}

	Spelling *spelling = &automaton->groups[*symbol - FIRST_GROUP];

	if (automaton->encoding != ENCODING_UTF8 || last - first >= MANY_CHARACTERS)
		spelling->count = MANY_CHARACTERS;
	for (chr code = first; code <= last && spelling->count < MANY_CHARACTERS; code++)
	{
		if (spelling->count > 0 && spelling->code_points[spelling->count - 1] == code)
			continue;
		if (spelling->count < MANY_CHARACTERS - 1)
			spelling->code_points[spelling->count] = code;
		spelling->count++;
	}
}

/* Above MAX_SIMPLE_CHR, a colour depends on a character's range (row) and its classes (column). */
static void
find_groups(Alphabet *alphabet, Automaton *automaton, const struct colormap *colors)
{
	for (chr code = FIRST_GROUP; code <= MAX_SIMPLE_CHR; code++)
		add_characters(alphabet, automaton, colors->locolormap[code], code, code);
	for (int r = -1; r < colors->numcmranges; r++)
	{
		colormaprange range = r < 0 ? (colormaprange){0, CHR_MAX, 0} : colors->cmranges[r];

		for (int column = 0; column < colors->hiarraycols; column++)
			add_characters(alphabet, automaton,
			               colors->hicolormap[range.rownum * colors->hiarraycols + column],
			               range.cmin, range.cmax);
	}
}

/* Gives each colour its symbols. Returns false if some must share one. */
static bool
map_colors(Copying *copying, const struct colormap *colors, Alphabet *alphabet)
{
	bool multibyte = copying->automaton->encoding != ENCODING_SINGLE_BYTE;

	for (int byte = 1; byte < (multibyte ? FIRST_GROUP : SYMBOLS); byte++)
		symbols_add(&copying->symbols_of_color[colors->locolormap[byte]], byte);
	if (!multibyte)
		return true;

	find_groups(alphabet, copying->automaton, colors);
	for (int shade = 0; shade < copying->nfa->ncolors; shade++)
		if (alphabet->symbol_of_color[shade] != 0)
			symbols_add(&copying->symbols_of_color[shade], alphabet->symbol_of_color[shade]);

	/* Spare symbols copy the first group, so that an edge with every group has every symbol. */
	SymbolSet spare = symbols_between(FIRST_GROUP + alphabet->groups, SYMBOLS - 1);

	symbols_merge(&copying->symbols_of_color[colors->locolormap[FIRST_GROUP]], &spare);
	return alphabet->groups <= GROUPS;
}

/* All arcs between two states make one edge. */
static bool
add_arc(Copying *copying, int from, int to, const SymbolSet *symbols)
{
	Automaton *automaton = copying->automaton;
	Edge *last = &automaton->edges[copying->last_edge[to]];

	if (last->from == from && last->to == to)
		symbols_merge(&last->symbols, symbols);
	else if (symbols_next(symbols, 0) < SYMBOLS)
	{
		if (automaton->edge_count > copying->capacity)
			return false;
		copying->last_edge[to] = automaton->edge_count;
		automaton_add_edge(automaton, from, to, *symbols);
	}
	return true;
}

/* Gives a state its own arcs, and those of the states that look-around arcs lead it to. */
static bool
copy_state(Copying *copying, int state)
{
	const struct cnfa *nfa = copying->nfa;
	const SymbolSet end = {{1 << END_OF_ROW}};
	int reached = 0;
	bool fits = true;

	copying->closure[reached++] = state;
	copying->last_closure[state] = state + 1;
	for (int i = 0; i < reached && fits; i++)
		for (const struct carc *arc = nfa->states[copying->closure[i]]; arc->co != COLORLESS; arc++)
		{
			fits &= ++copying->arcs_visited < MAX_ARCS_VISITED;
			if (arc->co == RAINBOW)
				fits &= add_arc(copying, state, arc->to, &copying->any_character);
			else if (arc->co == nfa->eos[1])
				fits &= arc->to != nfa->post || add_arc(copying, state, arc->to, &end);
			else if (arc->co < nfa->ncolors)
				fits &= add_arc(copying, state, arc->to, &copying->symbols_of_color[arc->co]);
			else if (copying->last_closure[arc->to] != state + 1)
			{
				copying->last_closure[arc->to] = state + 1;
				copying->closure[reached++] = arc->to;
			}
		}
	return fits;
}

static int
edges_needed(const struct cnfa *nfa)
{
	int64 arcs = 0;

	for (int state = 0; state < nfa->nstates; state++)
		for (const struct carc *arc = nfa->states[state]; arc->co != COLORLESS; arc++)
			arcs++;
	return (int) Min(nfa->flags & HASLACONS ? arcs * nfa->nstates : arcs, MAX_EDGES);
}

Encoding
regex_encoding(void)
{
	return pg_database_encoding_max_length() == 1 ? ENCODING_SINGLE_BYTE
	       : GetDatabaseEncoding() == PG_UTF8     ? ENCODING_UTF8
	                                              : ENCODING_OTHER_MULTIBYTE;
}

Recoder *
regex_recoder(uint8_t (*symbol_for)(void *, Span), void *context, const Arena *keep)
{
	if (regex_encoding() == ENCODING_SINGLE_BYTE)
		return NULL;

	Recoder *recoder = arena_allocate(keep, 1, sizeof(Recoder));

	*recoder =
		(Recoder){regex_encoding(), .symbol_of = symbol_for, .context = context, .arena = *keep};
	for (int byte = 0; byte < SYMBOLS; byte++)
		recoder->length_of[byte] =
			pg_encoding_mblen(GetDatabaseEncoding(), (char[]){(char) byte, 0});
	return recoder;
}

RegexImport
regex_import(const RegexSource *source, const Arena *keep, const Arena *scratch)
{
	if (regex_is_pcre(source))
		return pcre_import(source, keep, scratch);

	const struct guts *guts = compiled(source);
	const struct cnfa *nfa = without_lookahead(guts, scratch->context);

	if (nfa->nstates > MAX_EDGES)
		return (RegexImport){0};

	int capacity = edges_needed(nfa);
	Automaton *automaton = automaton_create(nfa->nstates, nfa->post, capacity, scratch);
	Alphabet *alphabet = arena_allocate(keep, 1, sizeof(Alphabet));
	Copying copying = {
		.nfa = nfa,
		.automaton = automaton,
		.symbols_of_color = arena_zeroed(scratch, nfa->ncolors, sizeof(SymbolSet)),
		.any_character = symbols_between(1, SYMBOLS - 1),
		.capacity = capacity,
		.last_edge = arena_zeroed(scratch, nfa->nstates, sizeof(int)),
		.last_closure = arena_zeroed(scratch, nfa->nstates, sizeof(int)),
		.closure = arena_allocate(scratch, nfa->nstates, sizeof(int)),
	};
	RegexImport import = {automaton, .symbols_of_color = copying.symbols_of_color};

	*alphabet = (Alphabet){source, arena_zeroed(keep, nfa->ncolors, 1), .keep = *keep};
	automaton->folds_case = guts->cflags & REG_ICASE;
	automaton->encoding = regex_encoding();
	import.recoder = regex_recoder(symbol_of, alphabet, keep);
	import.exact = map_colors(&copying, &guts->cmap, alphabet) && !(guts->info & REG_UBACKREF) &&
	               !(nfa->flags & HASLACONS);

	for (int state = 0; state < nfa->nstates; state++)
		if (!copy_state(&copying, state))
			return (RegexImport){0};
	for (const struct carc *arc = nfa->states[nfa->pre]; arc->co != COLORLESS; arc++)
		automaton->initial[arc->to] |= arc->co == nfa->bos[1];
	automaton_finish(automaton, scratch);
	return import;
}
