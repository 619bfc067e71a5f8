/* A summary never rules out a row that matches, and does rule out most that do not. */
#include "regex/engine/needles.h"
#include "regex_samples.h"
#include "tap.h"

#define AUTOMATA 3000
#define ROWS 12
#define WORDS 4096

typedef struct Filter
{
	Summary summary;
	int probes;
	uint64_t words[WORDS];
} Filter;

static bool
may_have(Summary *summary, uint64_t key)
{
	Filter *filter = (Filter *) summary;
	KeyBits bits = key_bits(key, WORDS);

	filter->probes++;
	return (filter->words[bits.word] & bits.mask) == bits.mask;
}

static Summary *
summarise(Span row, bool is_utf8, const Arena *arena)
{
	static Filter filter;

	filter = (Filter){{may_have}};
	summary_add_rows(filter.words, WORDS, &row, 1, is_utf8, arena);
	return &filter.summary;
}

static Span
span_of(const char *text)
{
	return (Span){(const uint8_t *) text, strlen(text)};
}

static Needles *
needles_of_literal(const char *text, bool is_cased, const Arena *arena)
{
	SymbolSet *sequence = arena_zeroed(arena, strlen(text), sizeof(SymbolSet));

	for (size_t i = 0; text[i] != '\0'; i++)
		symbols_add(&sequence[i], (uint8_t) text[i]);
	return needles_of(automaton_of_sequence(sequence, (int) strlen(text), arena), is_cased, arena,
	                  arena);
}

static void
check_generated(void)
{
	int kept = 0;
	int dropped = 0;
	int lost = 0;

	for (int i = 0; i < AUTOMATA; i++)
	{
		Arena arena = malloc_arena_create();
		const Automaton *automaton = random_automaton(10 + (int) random_below(70), &arena);
		Needles *needles = needles_of(automaton, false, &arena, &arena);
		bool has_needs = !needles_may_match(needles, summarise(span_of(""), false, &arena));

		for (int row = 0; has_needs && row < ROWS; row++)
		{
			Span text = random_row(automaton, 40, &arena);
			bool matches = plainly_matches(automaton, text, &arena);
			bool passed = needles_may_match(needles, summarise(text, false, &arena));

			kept += matches && passed;
			lost += matches && !passed;
			dropped += !passed;
		}
		malloc_arena_destroy(&arena);
	}
	ok(lost == 0 && kept > AUTOMATA, "%d matching rows are kept and %d lost", kept, lost);
	ok(dropped > AUTOMATA / 10, "%d rows are ruled out", dropped);
}

/* Past the ends of the pieces that a long row is taken in. */
static void
check_places(const Arena *arena)
{
	static const uint8_t capitals[10] = {'B', 'L', 'K', '_', '3', '8', '8', '6', '5', '0'};
	static const uint8_t kelvin[10] = {'.', '.', '.', '.', '.', '.', '.', 0xE2, 0x84, 0xAA};
	Needles *needles = needles_of_literal("blk_388650", false, arena);
	Needles *cased = needles_of_literal("no such literal", true, arena);
	bool right = true;

	for (size_t place = 0; place < 4200; place += place % 2048 == 20 ? 2000 : 1)
		for (size_t after = 0; after < 12; after += 11)
		{
			Span row = {arena_allocate(arena, place + 10 + after, 1), place + 10 + after};
			uint8_t *text = (uint8_t *) memset((void *) row.data, '.', row.length) + place;

			memcpy(text, capitals, sizeof(capitals));
			right &= needles_may_match(needles, summarise(row, true, arena));
			right &= !needles_may_match(cased, summarise(row, true, arena));
			memcpy(text, kelvin, sizeof(kelvin));
			right &= !needles_may_match(needles, summarise(row, true, arena));
			right &= needles_may_match(cased, summarise(row, true, arena));
			arena_release(arena, (void *) row.data);
		}
	ok(right, "a literal of 10 bytes and a Kelvin sign are found at every place");
	ok(!needles_may_match(cased, summarise(span_of("délai, время, 時間"), true, arena)) &&
	       needles_may_match(cased, summarise(span_of("d\xE9lai"), false, arena)),
	   "other letters have no odd case, unless the encoding is unknown");
}

/* Each is compared with its lower case, wherever a piece ends. */
static void
check_capitals(const Arena *arena)
{
	static const char *const pairs[][2] = {{"ЁЖ ПРЫГАЕТ", "ёж прыгает"},
	                                       {"ŁÓDŹ, ŽĎÁR", "łódź, žďár"},
	                                       {"接続が切れた", "接続が切れた"}};
	uint8_t row[2100];
	bool right = true;

	for (size_t pair = 0; pair < 3; pair++)
		for (size_t place = 2020; place < 2060; place++)
		{
			Span capitals = span_of(pairs[pair][0]);
			Span small = span_of(pairs[pair][1]);

			memcpy((uint8_t *) memset(row, '.', sizeof(row)) + place, capitals.data,
			       capitals.length);

			Summary *summary = summarise((Span){row, sizeof(row)}, true, arena);

			right &=
				summary_may_have_literal(summary, small, true, true) &&
				summary_may_have_literal(summary, capitals, true, false) &&
				!summary_may_have_literal(summary, span_of(pairs[(pair + 1) % 3][1]), true, true);
		}
	ok(right, "other scripts are folded too");
}

/* [ab]{40} has more windows than a state may, and the literal after it must still count. */
static void
check_crowding(const Arena *arena)
{
	const char *row = "abbabaabbaababbabaababbaabbabaabbaababba0123456789";
	SymbolSet sequence[50];

	for (int i = 0; i < 50; i++)
		sequence[i] = i < 40 ? symbols_between('a', 'b') : symbols_between(row[i], row[i]);

	Needles *needles = needles_of(automaton_of_sequence(sequence, 50, arena), false, arena, arena);

	ok(needles_may_match(needles, summarise(span_of(row), false, arena)) &&
	       !needles_may_match(needles, summarise((Span){(const uint8_t *) row, 43}, false, arena)),
	   "a crowded part does not hide the literal after it");
}

static void
check_last_cut(const Arena *arena)
{
	Needles *needles = needles_of_literal("a prefix that every line has, 5e98f980", false, arena);
	Span row = span_of("a prefix that every line has, 113d3a99");
	bool passed = needles_may_match(needles, summarise(row, true, arena));
	Summary *again = summarise(row, true, arena);

	ok(!passed && !needles_may_match(needles, again) && ((Filter *) again)->probes == 1,
	   "the key that was lacking last time is tried first");
}

/* From a separate program that follows docs/index.md. */
static void
check_format(void)
{
	KeyBits bits = key_bits(window_key((const uint8_t *) "Request 42"), 24 * 1019);

	ok(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ||
	       (bits.word == 16038 && bits.mask == UINT64_C(0x40000040040000)),
	   "keys have their documented bits");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	check_generated();
	check_places(&arena);
	check_capitals(&arena);
	check_crowding(&arena);
	check_last_cut(&arena);
	check_format();
	ok(needles_may_match(needles_of_literal("too short", false, &arena),
	                     summarise(span_of(""), true, &arena)),
	   "a shorter literal rules nothing out");
	malloc_arena_destroy(&arena);
	return done_testing();
}
