/* Line search on both devices, against a plain split and the plain matcher. */
#include "common/simd.h"
#include "grep/gpu/plan.h"
#include "grep/gpu/launch.h"
#include "grep/gpu/request.h"
#include "regex_samples.h"
#include "tap.h"

/* Rows for the automaton, with empty lines, CRLF and stray CRs, and maybe no last line end. */
static Span
random_document(const Automaton *automaton, size_t lines, bool has_long, const Arena *arena)
{
	static const char *const endings[] = {"\n", "\n", "\r\n", "\n\n\n", "\r\r\n", "\r", ""};
	uint8_t *text = arena_allocate(arena, 400000 + lines * 2000, 1);
	size_t length = 0;

	for (size_t line = 0; line < lines; line++)
	{
		Span row = random_row(automaton, has_long && line == lines / 2 ? 150000 : 50, arena);
		const char *ending = endings[random_below(7)];

		memcpy(text + length, row.data, row.length);
		length += row.length;
		while (*ending != '\0' || length == 0)
			text[length++] = *ending != '\0' ? *ending++ : '\n';
	}
	return (Span){memcpy(arena_allocate(arena, length, 1), text, length), length};
}

static bool
hits_agree(const Automaton *automaton, Span text, const Hits *hits, const Arena *arena)
{
	size_t found = 0;
	size_t line = 0;

	for (size_t start = 0, end = 0; start < text.length; start = ++end, line++)
	{
		while (end < text.length && text.data[end] != '\n')
			end++;

		bool crlf = end < text.length && end > start && text.data[end - 1] == '\r';

		if (!plainly_matches(automaton, (Span){text.data + start, end - start - crlf}, arena))
			continue;
		if (found == hits->count || hits->items[found].line != line ||
		    hits->items[found++].offset != start)
			return false;
	}
	return found == hits->count && line == hits->lines;
}

static void
test_generated(const char *name, int documents)
{
	static const int lengths[] = {1, 4, 12, 40, 100};
	int wrong_on_cpu = 0;
	int wrong_on_gpu = 0;
	size_t matches = 0;

	for (int i = 0; i < documents; i++)
	{
		Arena arena = malloc_arena_create();
		const Automaton *automaton = random_automaton(lengths[i % 5], &arena);
		Matcher *matcher = matcher_compile(automaton, NULL, &arena, &arena);
		Span text =
			random_document(automaton, 1 + random_below(i % 5 < 2 ? 1200 : 60), i % 4 == 1, &arena);
		Hits hits = grep_search(matcher, text, &arena);
		JobInput input = {.columns = {{&text, 1}}};

		grep_load(matcher, &input, &arena);
		wrong_on_cpu += !hits_agree(automaton, text, &hits, &arena);
		wrong_on_gpu +=
			!grep_unload(matcher, text, gpu_run(&grep_family, &input, &arena), &hits, &arena) ||
			!hits_agree(automaton, text, &hits, &arena) || gpu_last_run.steps != 1;
		matches += hits.count;
		malloc_arena_destroy(&arena);
	}
	ok(wrong_on_cpu == 0 && matches > 0, "%s: the CPU finds the right lines", name);
	ok(wrong_on_gpu == 0, "%s: so does the GPU, in one step", name);
}

/* Lines of 'a' and 'b', for a machine that counts as so slow that they take several steps. */
static void
test_dense(const Arena *arena)
{
	SymbolSet a = symbols_between('a', 'a');
	const Automaton *automaton = automaton_of_sequence(&a, 1, arena);
	const Nfa *quick = nfa_build(automaton, arena, arena);
	Nfa *slow = memcpy(arena_zeroed(arena, nfa_size(1, 64), 1), quick, quick->machine.size);
	Matcher matcher = {&slow->machine};
	size_t length = (size_t) gpu_info()->multiprocessors * 100000;
	uint8_t *bytes = arena_allocate(arena, length, 1);
	Span text = {bytes, length};
	JobInput input = {.columns = {{&text, 1}}};
	Hits hits;

	slow->jumps = 64;
	slow->machine.size = nfa_size(1, 64);
	for (size_t i = 0; i < length; i++)
		bytes[i] = "abb\n"[random_below(4)];
	grep_load(&matcher, &input, arena);

	Span output = gpu_run(&grep_family, &input, arena);

	ok(grep_unload(&matcher, text, output, &hits, arena) && gpu_last_run.steps > 1 &&
	       ((const SinkOutput *) output.data)->listed < hits.count &&
	       hits_agree(automaton, text, &hits, arena),
	   "hits that overflow the output are found all the same");
}

int
main(void)
{
	Arena arena = malloc_arena_create();
	Span text = {(const uint8_t *) "line", 4};

	open_gpu();
	ok(grep_self_check(&arena), "the self-check passes");
	ok(gpu_run(&grep_family, &(JobInput){text, {{&text, 1}}, 64}, &arena).data == NULL,
	   "a program that is no machine is refused");
	if (!is_quick())
		test_dense(&arena);
	malloc_arena_destroy(&arena);
	test_generated("best code", is_quick() ? 5 : 20);
	use_avx2 = false;
	test_generated("portable code", 3);
	return done_testing();
}
