/* Rows that are not ASCII, on the GPU, against the characters that they were made of. */
#include "gpu_resident.h"
#include "grep/gpu/plan.h"
#include "grep/gpu/request.h"
#include "regex/gpu/launch.h"
#include "regex/gpu/plan.h"
#include "regex/gpu/request.h"
#include "tap.h"

#define ROWS 600
#define MAX_CHARACTERS 40
#define LONG_ROW 301

/* Their kinds: the even ones past ASCII are letters. The last is past what a recoder remembers. */
#define KINDS 8
#define ASCII_KINDS 2

static const char *const utf8[KINDS] = {"a",      " ",      "\u0436",     "\u00A0",
                                        "\u65E5", "\u3002", "\U0001D400", "\U0010FFFF"};
static const char *const euc[KINDS] = {"a",        " ",        "\xA7\xD8", "\xA1\xA1",
                                       "\xC6\xFC", "\x8E\xA1", "\xFE\xFE", "\x8F\xB0\xA1"};

static uint8_t
symbol_of(void *spellings, Span character)
{
	for (int kind = ASCII_KINDS; kind < KINDS; kind += 2)
	{
		const char *letter = ((const char **) spellings)[kind];

		if (texts_are_equal(character, (Span){(const uint8_t *) letter, strlen(letter)}))
			return FIRST_GROUP;
	}
	return FIRST_GROUP + 1;
}

/* Finds 'a', any character, and a letter that is not ASCII or another 'a'. */
static Matcher
matcher_for(const char *const *spellings, MachineKind kind, const Arena *arena)
{
	SymbolSet sequence[] = {symbols_between('a', 'a'), symbols_between(1, SYMBOLS - 1),
	                        symbols_between('a', 'a')};
	Recoder *recoder = arena_allocate(arena, 1, sizeof(Recoder));

	*recoder = (Recoder){spellings == utf8 ? ENCODING_UTF8 : ENCODING_OTHER_MULTIBYTE,
	                     .symbol_of = symbol_of, .context = (void *) spellings, .arena = *arena};
	for (int byte = 0; byte < SYMBOLS; byte++)
		recoder->length_of[byte] = spellings == utf8
		                               ? 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0)
		                               : 1 + (byte >= 0x80) + (byte == 0x8F);
	symbols_add(&sequence[2], FIRST_GROUP);

	const Automaton *automaton = automaton_of_sequence(sequence, 3, arena);
	const Dfa *dfa = dfa_build(automaton, 100, false, arena, arena);

	return (Matcher){kind == MACHINE_DFA ? &dfa->machine
	                                     : &nfa_build(automaton, arena, arena)->machine,
	                 dfa_link(dfa, arena), .recoder = recoder};
}

typedef struct Sample
{
	Span rows[ROWS];
	bool matches[ROWS];
	bool is_hopeless[ROWS]; /* for the GPU */
} Sample;

/* Stretches of ASCII rows take turns with stretches of mixed ones. */
static Sample
sample_in(const char *const *spellings, const Arena *arena)
{
	Sample sample = {0};

	for (int row = 0; row < ROWS; row++)
	{
		size_t count = row == LONG_ROW ? LONG_ROW_BYTES : random_below(MAX_CHARACTERS);
		uint8_t *text = arena_allocate(arena, count, MAX_CHARACTER_BYTES);
		uint32_t kinds = row / 100 % 2 == 0 ? ASCII_KINDS : row % 20 == 0 ? KINDS : KINDS - 1;
		uint32_t before[2] = {1, 1};
		size_t length = 0;

		for (size_t i = 0; i < count; i++)
		{
			uint32_t kind = random_below(4) == 0 ? 1 : random_below(kinds);

			memcpy(text + length, spellings[kind], strlen(spellings[kind]));
			length += strlen(spellings[kind]);
			sample.matches[row] |= before[i % 2] == 0 && kind % 2 == 0;
			sample.is_hopeless[row] |= kind == KINDS - 1 || row == LONG_ROW;
			before[i % 2] = kind;
		}
		sample.rows[row] = (Span){text, length};
	}
	return sample;
}

static const SinkOutput *
search(Span program, ColumnInput column, const Arena *arena)
{
	JobInput input = {program, {column}, sink_output_size(ROWS), sink_of_all_rows()};

	return (const SinkOutput *) gpu_run(&regex_family, &input, arena).data;
}

/* Returns how many rows were skipped that need not be, or -1 if any is wrong. */
static int
needless_skips(const Sample *sample, const SinkOutput *output, int32_t match)
{
	int needless = 0;

	for (int row = 0; output != NULL && output->listed == ROWS && row < ROWS; row++)
	{
		int32_t number = answers_of(output)[row].number;

		if (number == NUMBER_SKIPPED && !is_ascii(sample->rows[row]))
			needless += !sample->is_hopeless[row];
		else if (number != (sample->matches[row] ? match : 0))
			return -1;
	}
	return output != NULL && output->listed == ROWS ? needless : -1;
}

static void
test_rows(const char *name, const char *const *spellings, MachineKind kind, const Arena *arena)
{
	Sample sample = sample_in(spellings, arena);
	ColumnInput resident = resident_column(sample.rows, ROWS, arena);
	Matcher matcher = matcher_for(spellings, kind, arena);
	const SinkOutput *first =
		search(regex_program(&matcher, true, NULL, 0, arena), resident, arena);

	ok(needless_skips(&sample, first, 1) > 0, "%s: unknown characters skip their rows", name);
	regex_review(&matcher, first->note, arena);
	ok(needless_skips(&sample,
	                  search(regex_program(&matcher, false, NULL, 0, arena), resident, arena),
	                  NUMBER_UNSURE) == 0,
	   "%s: the note teaches them", name);

	matcher = matcher_for(spellings, kind, arena);
	ok(needless_skips(&sample,
	                  search(regex_program(&matcher, true, sample.rows, ROWS, arena),
	                         (ColumnInput){sample.rows, ROWS}, arena),
	                  1) == 0,
	   "%s: so does a sample", name);
}

static void
test_ascii_only(const Arena *arena)
{
	Sample sample = sample_in(utf8, arena);
	Matcher matcher = matcher_for(utf8, MACHINE_DFA, arena);

	matcher_limit_to_ascii(&matcher);

	const SinkOutput *output = search(regex_program(&matcher, true, NULL, 0, arena),
	                                  resident_column(sample.rows, ROWS, arena), arena);
	int right = 0;

	for (uint32_t row = 0; output != NULL && row < output->listed; row++)
		right += answers_of(output)[row].number ==
		         (is_ascii(sample.rows[row]) ? sample.matches[row] : NUMBER_UNSURE);
	ok(right == ROWS, "a pattern for ASCII is unsure of every other row");
}

static void
test_damaged(const Arena *arena)
{
	static const char *const texts[] = {"a \xD0", "\xB6 a a", "a\xD0 a", "a \xD0\xB6"};
	Matcher matcher = matcher_for(utf8, MACHINE_DFA, arena);
	Span rows[4];

	for (int row = 0; row < 4; row++)
		rows[row] = (Span){(const uint8_t *) texts[row], strlen(texts[row])};

	recode(matcher.recoder, (Span){(const uint8_t *) "\xC0\x80", 2}, arena); /* the code 0 */

	Span program = regex_program(&matcher, true, rows, 4, arena);
	const Answer *answers = answers_of(search(program, (ColumnInput){rows, 4}, arena));

	ok(answers[0].number == NUMBER_SKIPPED && answers[1].number == NUMBER_SKIPPED &&
	       answers[2].number == NUMBER_SKIPPED && answers[3].number == 1,
	   "damaged rows are left to the CPU, and do not harm the next");
	program.length--;
	ok(search(program, (ColumnInput){rows, 4}, arena) == NULL, "a table cut short is refused");
}

static void
test_lines(const Arena *arena)
{
	Sample sample = sample_in(utf8, arena);
	Matcher matcher = matcher_for(utf8, MACHINE_DFA, arena);
	uint8_t *bytes = arena_allocate(arena, total_length(sample.rows, ROWS) + ROWS, 1);
	Span text = {bytes, 0};
	bool right = true;
	int skipped[2] = {0};

	for (int row = 0; row < ROWS; row++)
	{
		memcpy(bytes + text.length, sample.rows[row].data, sample.rows[row].length);
		text.length += sample.rows[row].length;
		bytes[text.length++] = '\n';
	}
	for (int trip = 0; trip < 2 && right; trip++)
	{
		JobInput input = {.columns = {{&text, 1}}};
		size_t found = 0;
		Hits hits;

		grep_load(&matcher, &input, arena);

		Span output = gpu_run(&grep_family, &input, arena);

		right = grep_unload(&matcher, text, output, &hits, arena);
		for (uint32_t row = 0; right && row < ROWS; row++)
			right = !sample.matches[row] || (found < hits.count && hits.items[found++].line == row);
		right = right && found == hits.count;
		for (uint32_t i = 0; right && i < ((const SinkOutput *) output.data)->listed; i++)
		{
			Answer line = answers_of((const SinkOutput *) output.data)[i];

			skipped[trip] += line.number < 0 && !sample.is_hopeless[line.row];
		}
	}
	ok(right && skipped[0] > 0 && skipped[1] == 0, "grep recodes lines once it knows their script");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	open_gpu();
	test_rows("UTF-8, DFA", utf8, MACHINE_DFA, &arena);
	test_rows("UTF-8, NFA", utf8, MACHINE_NFA, &arena);
	test_rows("EUC, DFA", euc, MACHINE_DFA, &arena);
	test_ascii_only(&arena);
	test_damaged(&arena);
	test_lines(&arena);
	malloc_arena_destroy(&arena);
	return done_testing();
}
