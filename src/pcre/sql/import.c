/* From a pattern in PCRE's dialect to an automaton. pcre/engine/syntax.h tells how. */
#include "compat.h"

#include "utils/memutils.h"

#include "pcre/engine/thompson.h"
#include "pcre/sql/characters.h"
#include "pcre/sql/code.h"
#include "pipeline/function.h"

static uint8_t
symbol_of(void *alphabet, Span character)
{
	return alphabet_symbol(alphabet, code_of_character(character));
}

static const uint32 *
byte_codes(void)
{
	static uint32 codes[SYMBOLS];

	for (int byte = FIRST_GROUP; byte < SYMBOLS && codes[SYMBOLS - 1] == 0; byte++)
		codes[byte] = code_of_character((Span){&(uint8){byte}, 1});
	return codes;
}

static RegexImport
translate(const PcreCode *code, int options, const Arena *keep, const Arena *scratch)
{
	Syntax syntax = syntax_parse(code->pattern, options, characters_of, scratch);

	if (syntax.root == NULL)
		return (RegexImport){0};

	Encoding encoding = regex_encoding();
	CodeAlphabet *alphabet = alphabet_create(
		&syntax, encoding, encoding == ENCODING_SINGLE_BYTE ? byte_codes() : NULL, keep, scratch);
	Thompson thompson = thompson_build(syntax.root, alphabet, scratch);
	Automaton *automaton =
		thompson.nodes > 0 ? thompson_search_nfa(&thompson, &syntax, alphabet, scratch) : NULL;

	if (automaton == NULL)
		return (RegexImport){0};
	return (RegexImport){automaton, syntax.exact && thompson.exact && alphabet_is_exact(alphabet),
	                     regex_recoder(symbol_of, alphabet, keep)};
}

RegexImport
pcre_import(const RegexSource *source, const Arena *keep, const Arena *scratch)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep PCRE2 codes", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	characters_trim();

	RegexImport import =
		translate(pcre_code_create(source, memory),
	              regex_pcre_options(source) | (pcre_uses_utf() ? SYNTAX_UTF : 0), keep, scratch);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	return import;
}
