/* The word filter keeps every row that matches, and drops those without the word. */
#include "common/simd.h"
#include "regex/engine/matcher.h"
#include "regex_samples.h"
#include "tap.h"

#define AUTOMATA 2000
#define ROWS 20
#define LONGEST_SEQUENCE 48

static int cancel_checks;

static void
count_check(void)
{
	cancel_checks++;
}

/* For so many digits in a row. */
static Automaton *
digits(int length, const Host *host)
{
	SymbolSet sequence[LONGEST_SEQUENCE];

	for (int i = 0; i < length; i++)
		sequence[i] = symbols_between('0', '9');
	return automaton_of_sequence(sequence, length, host);
}

static WordFilter *
filter_of_digits(int length, const Host *host)
{
	return word_filter_build(digits(length, host), host, host);
}

static bool
passes(const WordFilter *filter, Span row, const Host *host)
{
	return word_filter_search(filter, &row, &(uint32_t){0}, 1, host) == 1;
}

/* A word one byte too short passes only in a row that is too short for a vector. */
static bool
is_exact_everywhere(size_t needed, const Host *host)
{
	const WordFilter *filter = filter_of_digits((int) needed, host);
	bool right = true;

	for (size_t length = needed; length <= 140; length++)
		for (size_t place = 0; place + needed <= length; place++)
		{
			uint8_t *text = memset(host_allocate(host, length, 1), place % 2 ? 'p' : 0xB0, length);

			memset(text + place, '0' + (int) (place % 10), needed);
			right &= passes(filter, (Span){text, length}, host);
			text[place + random_below(needed)] = ' ';
			right &= passes(filter, (Span){text, length}, host) == (length < 32 || !use_avx2);
			host_release(host, text);
		}
	return right;
}

static void
check_generated(void)
{
	int kept = 0;
	int dropped = 0;
	int lost = 0;

	for (int i = 0; i < AUTOMATA; i++)
	{
		Host host = heap_host_create();
		const Automaton *automaton = random_automaton(8 + (int) random_below(60), &host);
		const WordFilter *filter = word_filter_build(automaton, &host, &host);

		for (int row = 0; filter != NULL && row < ROWS; row++)
		{
			Span text = random_row(automaton, 80, &host);
			bool matches = plainly_matches(automaton, text, &host);
			bool passed = passes(filter, text, &host);

			kept += matches && passed;
			lost += matches && !passed;
			dropped += !passed;
		}
		heap_host_destroy(&host);
	}
	ok(lost == 0 && kept > AUTOMATA, "%d matching rows are kept and %d lost", kept, lost);
	ok(dropped > AUTOMATA / 10 || !use_avx2, "%d rows are dropped", dropped);
}

/* Searches `text` so many times, or until the filter starts or ends a rest. Returns how many. */
static int
rows_until_change(Matcher *matcher, const char *text, int most, const Host *host)
{
	bool resting = matcher->word_record.rows_to_skip > 0;
	int rows = 0;

	for (; rows < most && (matcher->word_record.rows_to_skip > 0) == resting; rows++)
		matcher_search(matcher, &(Span){(const uint8_t *) text, strlen(text)}, 1, &(uint8_t){0},
		               host);
	return rows;
}

static void
check_resting(const Host *host)
{
	const char *with_word = "a row of some length that ends in 123456789012";
	const char *without = "a row of some length that ends in 12345678901";
	Matcher *matcher = matcher_compile(digits(12, host), NULL, host, host);

	matcher->prefilter = NULL;
	ok(!use_avx2 || rows_until_change(matcher, without, 4096, host) == 4096,
	   "a matcher keeps using a filter that drops rows");
	ok(!use_avx2 || rows_until_change(matcher, with_word, 4096, host) == 1024,
	   "rests one that passes them");
	ok(!use_avx2 || rows_until_change(matcher, without, 100000, host) == 65536,
	   "and tries it again");
}

int
main(void)
{
	Host host = heap_host_create();
	bool right = true;

	ok(filter_of_digits(LEAST_WORD_BYTES - 1, &host) == NULL, "a short word gives no filter");
	ok(filter_of_digits(LONGEST_SEQUENCE, &host)->length == MOST_WORD_BYTES, "a long one is cut");
	for (size_t needed = LEAST_WORD_BYTES; needed <= MOST_WORD_BYTES; needed++)
		right &= is_exact_everywhere(needed, &host);
	ok(right, "words of every length are found at every place");
	check_generated();
	check_resting(&host);

	const WordFilter *filter = filter_of_digits(LEAST_WORD_BYTES, &host);
	Span blank = {host_zeroed(&host, 1 << 20, 1), 1 << 20};

	host.check_cancel = count_check;
	ok(!use_avx2 || (!passes(filter, blank, &host) && cancel_checks >= 15),
	   "a long row can be cancelled");
	heap_host_destroy(&host);
	return done_testing();
}
