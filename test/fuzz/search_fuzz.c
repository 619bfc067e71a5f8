/*
 * A document's lines, as grep and a rule set search them on the CPU. An input is a byte of options,
 * the document, and then patterns, in which '.' is any character and a last '$' the line's end.
 */
#include "common/simd.h"
#include "fuzz.h"
#include "grep/engine/lines.h"
#include "grep/engine/search.h"
#include "rules/engine/rule_set.h"

#define MAX_PATTERNS 4
#define LONGEST_PATTERN 12

/* The options' bits. The vector code takes lines in runs of 2 kB, so the document is repeated. */
#define REPEATS 0x0F
#define PORTABLY 0x10

typedef struct Lines
{
	Span *items;
	size_t count;
} Lines;

void
set_up(const Arena *arena)
{
	add_seed(LITERAL("\0Failed password for root\r\n\nok\r\r\nlast\0pass.ord\0ok\r$\0t$\0$"));
	add_seed(LITERAL("\x0F"
	                 "a line that is long enough for the prefilter, with caf\xE9 in it\n"
	                 "and another that is just as long, or even a little longer than that\r\n"
	                 "short\n\0prefilter\0caf\xE9\0o...t"));
}

static Span
repeated(Span text, size_t times, const Arena *arena)
{
	uint8_t *bytes = arena_allocate(arena, times, text.length);

	for (size_t i = 0; i < times; i++)
		memcpy(bytes + i * text.length, text.data, text.length);
	return (Span){bytes, times * text.length};
}

static Lines
split_plainly(Span text, const Arena *arena)
{
	Lines lines = {arena_allocate(arena, text.length, sizeof(Span))};

	for (size_t start = 0, end = 0; start < text.length; start = ++end)
	{
		while (end < text.length && text.data[end] != '\n')
			end++;

		bool has_return = end < text.length && end > start && text.data[end - 1] == '\r';

		lines.items[lines.count++] = (Span){text.data + start, end - start - has_return};
	}
	return lines;
}

static bool
is_anchor(Span pattern, size_t i)
{
	return pattern.data[i] == '$' && i + 1 == pattern.length;
}

static bool
matches_plainly(Span pattern, Span line)
{
	for (size_t start = 0; start <= line.length; start++)
	{
		size_t i = 0;

		while (i < pattern.length && !is_anchor(pattern, i) && start + i < line.length &&
		       (pattern.data[i] == '.' || pattern.data[i] == line.data[start + i]))
			i++;
		if (i == pattern.length || (is_anchor(pattern, i) && start + i == line.length))
			return true;
	}
	return false;
}

static Automaton *
automaton_of(Span pattern, const Arena *arena)
{
	SymbolSet sequence[LONGEST_PATTERN];

	for (size_t i = 0; i < pattern.length; i++)
		sequence[i] = is_anchor(pattern, i)    ? symbols_between(END_OF_ROW, END_OF_ROW)
		              : pattern.data[i] == '.' ? symbols_between(1, SYMBOLS - 1)
		                                       : symbols_between(pattern.data[i], pattern.data[i]);
	return automaton_of_sequence(sequence, (int) pattern.length, arena);
}

static void
check_grep(Span pattern, Span document, Lines lines, const Arena *arena)
{
	Matcher *matcher = matcher_compile(automaton_of(pattern, arena), NULL, arena, arena);
	Hits hits = grep_search(matcher, document, arena);
	size_t found = 0;

	for (size_t line = 0; line < lines.count; line++)
		if (matches_plainly(pattern, lines.items[line]))
		{
			Span rest = document;

			assert(found < hits.count && hits.items[found].line == line);
			assert(document.data + hits.items[found].offset == lines.items[line].data);
			if (++found == hits.count)
				assert(lines_skip(&rest, line) == line && rest.data == lines.items[line].data);
		}
	assert(found == hits.count && hits.lines == lines.count);
}

static void
check_rules(const Span *patterns, uint32_t count, Lines lines, const Arena *arena)
{
	RuleSet *set = rule_set_create(count, arena);

	for (uint32_t rule = 0; rule < count; rule++)
		rule_set_add(set, rule, automaton_of(patterns[rule], arena), true, NULL, arena);
	rule_set_finish(set, 0, arena);

	Matches matches = rule_set_search(set, lines.items, lines.count, arena);
	uint32_t found = 0;

	assert(matches.rows > 0);
	for (size_t line = 0; line < matches.rows; line++)
	{
		for (uint32_t rule = 0; rule < count; rule++)
			if (matches_plainly(patterns[rule], lines.items[line]))
			{
				assert(found < matches.starts[line + 1] && matches.rules[found] == rule);
				found++;
			}
		assert(found == matches.starts[line + 1]);
	}
}

void
try_input(Span input, const Arena *arena)
{
	uint8_t options = take_byte(&input);
	Span document = repeated(take_text(&input, arena), 1 + (options & REPEATS), arena);
	Lines lines = split_plainly(document, arena);
	Span patterns[MAX_PATTERNS];
	uint32_t count = 0;

	use_avx2 &= !(options & PORTABLY);
	while (count < MAX_PATTERNS && input.length > 0)
	{
		patterns[count] = take_text(&input, arena);
		patterns[count].length = smaller(patterns[count].length, LONGEST_PATTERN);
		count += patterns[count].length > 0;
	}
	if (count == 0 || lines.count == 0)
		return;
	check_grep(patterns[0], document, lines, arena);
	check_rules(patterns, count, lines, arena);
}
