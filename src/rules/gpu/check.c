/* Searches with a rule for each kernel's each path, in rows whose numbers say what they match. */
#include "rules/gpu/request.h"
#include "rules/engine/wildcards_build.h"
#include "rules/gpu/plan.h"

#define ROWS 64

/* So far apart, the rules make the matrix sparse. */
#define SPARSE_STRIDE 1000

/* '.' is any character, and '#' any digit. Long gaps make an NFA of one or of two words. */
static const struct
{
	const char *pattern;
	int gap;
} samples[] = {{"needle"}, {"qz"}, {"#"}, {"w", 20}, {"v", 90}, {"kernel of eight"}};

#define RULES (sizeof(samples) / sizeof(samples[0]))
#define LONGEST 128

/* Writes a text that the rule matches, in which the pattern stands on both sides of any gap. */
static size_t
spell(uint32_t rule, uint8_t *text)
{
	size_t length = strlen(samples[rule].pattern);
	size_t gap = samples[rule].gap;

	memcpy(text, samples[rule].pattern, length);
	memset(text + length, '.', gap);
	memcpy(text + length + gap, samples[rule].pattern, length);
	if (text[0] == '#')
		text[0] = '7';
	return gap > 0 ? 2 * length + gap : length;
}

static Automaton *
automaton_for(uint32_t rule, const Arena *arena)
{
	uint8_t text[LONGEST];
	SymbolSet sequence[LONGEST];
	size_t length = spell(rule, text);

	for (size_t i = 0; i < length; i++)
		sequence[i] = text[i] == '.'   ? symbols_between(1, SYMBOLS - 1)
		              : text[i] == '7' ? symbols_between('0', '9')
		                               : symbols_between(text[i], text[i]);
	return automaton_of_sequence(sequence, (int) length, arena);
}

static const Wildcards *
wildcards_for(uint32_t rule, const Arena *arena)
{
	uint8_t text[LONGEST] = {'%'};
	size_t length = 1 + spell(rule, text + 1);

	for (size_t i = 0; i < length; i++)
		text[i] = text[i] == '.' ? '_' : text[i];
	text[length++] = '%';
	return wildcards_of_like(&(WildcardsBuilder){arena}, (Span){text, length}, false);
}

/* A row has the text of each rule whose bit is in its number, and of the others in upper case. */
static Span
make_row(uint32_t row, const Arena *arena)
{
	uint8_t *text = arena_allocate(arena, RULES, LONGEST);
	size_t length = 0;

	for (uint32_t rule = 0; rule < RULES; rule++)
	{
		size_t first = length;

		length += spell(rule, text + first);
		if (!(row >> rule & 1))
			text[first] ^= 0x20;
		text[length++] = ' ';
	}
	return (Span){text, length};
}

/* Each row's number says whether it matches half of the rules. */
static bool
check_numbers(RuleSet *set, const Span *rows, const Arena *arena)
{
	RulesQuestion question = {.needed = RULES / 2, .if_enough = 1};
	JobInput input = {{0}, {{rows, ROWS}}, sink_output_size(ROWS), sink_of_all_rows()};

	rules_load(set, question, rows, ROWS, &input, arena);

	const SinkOutput *output = (const SinkOutput *) gpu_run(&rules_family, &input, arena).data;
	bool right = output != NULL && output->listed == ROWS;

	for (uint32_t row = 0; right && row < ROWS; row++)
		right = answers_of(output)[row].number == (__builtin_popcount(row) >= (int) RULES / 2);
	return right;
}

static bool
check_lists(RuleSet *set, uint32_t stride, const Span *rows, const Arena *arena)
{
	Matches matches;
	JobInput input = {.columns = {{rows, ROWS}}};

	rules_load(set, (RulesQuestion){.wants_list = true}, rows, ROWS, &input, arena);

	Span output = gpu_run(&rules_family, &input, arena);
	bool right = rules_unload(set, rows, ROWS, output, &matches, arena) && matches.rows == ROWS &&
	             ((const SinkOutput *) output.data)->listed == ROWS * RULES / 2;

	for (uint32_t row = 0; right && row < ROWS; row++)
	{
		uint32_t found = 0;

		for (uint32_t i = matches.starts[row]; i < matches.starts[row + 1]; i++)
			found |= 1u << matches.rules[i] / stride % 32;
		right = found == row;
	}
	return right;
}

bool
rules_self_check(const Arena *arena)
{
	RuleSet *automata = rule_set_create(RULES, arena);
	RuleSet *literals = rule_set_create(RULES * SPARSE_STRIDE, arena);
	Span rows[ROWS];

	for (uint32_t rule = 0; rule < RULES; rule++)
	{
		rule_set_add(automata, rule, automaton_for(rule, arena), true, NULL, arena);
		rule_set_add_wildcards(literals, rule * SPARSE_STRIDE, wildcards_for(rule, arena));
	}
	literals->few_literals = 0;
	rule_set_finish(automata, 0, arena);
	rule_set_finish(literals, 0, arena);
	for (uint32_t row = 0; row < ROWS; row++)
		rows[row] = make_row(row, arena);
	return check_lists(automata, 1, rows, arena) && check_numbers(automata, rows, arena) &&
	       check_lists(literals, SPARSE_STRIDE, rows, arena);
}
