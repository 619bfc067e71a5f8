/*
 * A warm scan reads one page for each segment, has the GPU search a round of segments at a time,
 * and then reads the TIDs of the rows that matched. It touches no other page.
 */
#include "compat.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pipeline/chooser.h"
#include "pipeline/run.h"
#include "index/resident.h"
#include "regex/gpu/launch.h"

/* Rounds start small for the sake of LIMIT. The longest is a gigabyte, with the fastest machine. */
#define FIRST_ROUND 16
#define ROUND_GROWTH 4
#define LONGEST_ROUND 512

/* The GPU has a byte for each row of a round, and the backend gets back two bits. */
#define MAX_ROUND_ROWS ((size_t) 8 * 1024 * 1024)

/* In place of an entry's recheck, until the CPU has judged it. */
#define UNREAD 2

/* What the GPU found in some segments. The bitmaps are laid out as in a SearchResult. */
typedef struct Findings
{
	uint64 *held_bytes;
	uint64 *possible;
	uint64 *certain;
	uint64 *unread; /* rows that need recoding for some machine, which is the CPU's job */
} Findings;

struct ResidentScan
{
	CacheClient client;
	const IndexQuery *query;
	int longest_round;
	int next_round;

	MemoryContext round_memory;
	Segment *segments;
	int count;
	Findings findings;
	int next;         /* among the segments */
	size_t next_word; /* where its rows start */
};

/* About how many times slower than the fastest a machine is, from its instructions for a byte. */
static int
slowness(const Machine *machine)
{
	const Nfa *nfa = (const Nfa *) machine;

	if (machine->kind == MACHINE_DFA)
		return machine->states <= SHARED_DFA_STATES ? 1 : 4;
	return (int) (4 * nfa->words * (1 + nfa->jumps));
}

/* Returns 0 if some regex has no machine, or there is no regex. */
static int
longest_round(const IndexQuery *query)
{
	int slowest = 0;
	ListCell *condition;
	ListCell *cell;

	foreach (condition, query->conditions)
		foreach (cell, lfirst(condition))
		{
			const Matcher *matcher = ((const Regex *) lfirst(cell))->matcher;

			if (matcher == NULL || matcher->machine == NULL)
				return 0;
			slowest = Max(slowest, slowness(matcher->machine));
		}
	return slowest == 0 ? 0 : (int) divide_up(LONGEST_ROUND, slowest);
}

ResidentScan *
resident_begin(Reader *reader, const IndexQuery *query)
{
	int longest = longest_round(query);

	/* Under auto, an index of a few pages is searched before a GPU could be asked. */
	if (gpugrep_device == DEVICE_CPU || longest == 0 ||
	    (gpugrep_device == DEVICE_AUTO && reader->segments < 2) || !run_connect(&query->function))
		return NULL;

	ResidentScan *scan = palloc(sizeof(ResidentScan));

	*scan = (ResidentScan){
		.client = {reader, &query->function, GetCurrentStatementStartTimestamp()},
		.query = query,
		.longest_round = longest,
		.next_round = Min(FIRST_ROUND, longest),
		.round_memory =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep round", ALLOCSET_DEFAULT_SIZES),
	};
	return scan;
}

static uint64 *
make_bitmap(size_t words, bool full)
{
	return memset(palloc(words * sizeof(uint64)), full ? 0xFF : 0, words * sizeof(uint64));
}

/* Adds a regex's matches to `any`. A segment stays held only if it was for every regex. */
static void
search_for_regex(ResidentScan *scan, const Segment *segments, int count, size_t words,
                 const Regex *regex, Findings *any)
{
	const Matcher *matcher = regex->matcher;
	SearchResult result = cache_search(&scan->client, segments, count, matcher->machine);
	double *counts = process_tallies[FAMILY_REGEX].of[DEVICE_GPU];

	for (int i = 0; i < count; i++)
	{
		any->held_bytes[i] =
			result.held_bytes != NULL ? Min(any->held_bytes[i], result.held_bytes[i]) : 0;
		counts[COUNT_ROWS] += any->held_bytes[i] > 0 ? segments[i].rows : 0;
		counts[COUNT_BYTES] += (double) any->held_bytes[i];
	}
	if (result.held_bytes == NULL)
		return;

	uint64 exact = regex->exact ? PG_UINT64_MAX : 0;
	uint64 recodes = matcher->recoder != NULL || matcher->ascii_only ? PG_UINT64_MAX : 0;

	for (size_t word = 0; word < words; word++)
	{
		any->possible[word] |= result.matched[word];
		any->certain[word] |= result.matched[word] & exact;
		any->unread[word] |= result.non_ascii[word] & recodes;
	}
}

static Findings
search_segments(ResidentScan *scan, const Segment *segments, int count)
{
	size_t words = 0;
	ListCell *condition;
	ListCell *cell;

	for (int i = 0; i < count; i++)
		words += bitmap_words(segments[i].rows);

	Findings all = {make_bitmap(count, true), make_bitmap(words, true),
	                make_bitmap(words, !scan->query->incomplete), make_bitmap(words, false)};
	Findings any = {all.held_bytes, make_bitmap(words, false), make_bitmap(words, false),
	                all.unread};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep search", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	foreach (condition, scan->query->conditions)
	{
		foreach (cell, lfirst(condition))
		{
			search_for_regex(scan, segments, count, words, lfirst(cell), &any);
			MemoryContextReset(scratch);
		}
		for (size_t word = 0; word < words; word++)
		{
			all.possible[word] &= any.possible[word];
			all.certain[word] &= any.certain[word];
			any.possible[word] = any.certain[word] = 0;
		}
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return all;
}

static void
start_round(ResidentScan *scan, uint32 first)
{
	int most = (int) smaller(scan->next_round, scan->client.reader->segments - first);
	size_t most_rows = smaller(MAX_ROUND_ROWS, batch_limit());

	MemoryContextReset(scan->round_memory);

	MemoryContext caller = MemoryContextSwitchTo(scan->round_memory);

	scan->segments = palloc(most * sizeof(Segment));
	scan->count = scan->next = 0;
	scan->next_word = 0;
	for (size_t rows = 0; scan->count < most && rows < most_rows; scan->count++)
	{
		scan->segments[scan->count] = segment_read(scan->client.reader, first + scan->count);
		rows += scan->segments[scan->count].rows;
	}
	scan->findings = search_segments(scan, scan->segments, scan->count);
	scan->next_round = Min(ROUND_GROWTH * scan->next_round, scan->longest_round);
	MemoryContextSwitchTo(caller);
}

static bool
any_bit_between(const uint64 *bitmap, size_t first, size_t stop)
{
	for (size_t row = first; row < stop; row = (row | 63) + 1)
	{
		uint64 rest = bitmap[row / 64] >> row % 64;

		if (rest != 0)
			return row + __builtin_ctzll(rest) < stop;
	}
	return false;
}

/* `row` is the page's first in the bitmaps. */
static void
resolve_page(Reader *reader, const Segment *segment, int number, const Findings *found, size_t row,
             Rows *matches, Rows *unread)
{
	size_t stop = row + segment->page.pages[number].rows;
	bool needs_text = any_bit_between(found->unread, row, stop);

	if (!needs_text && !any_bit_between(found->possible, row, stop))
		return;

	DataPage items;
	DataPage *page = needs_text ? palloc(sizeof(DataPage)) : &items;

	reader_copy(reader, data_block(segment->number, number), needs_text ? PAGE_WHOLE : PAGE_ITEMS,
	            page);
	segment_check_rows(reader, segment, number, page_summary(page).rows);
	for (int i = 0; i < item_count(page) && row < stop; row += item_is_row(&page->items[i++]))
	{
		Tid tid = item_tid(&page->items[i]);

		if (!item_is_row(&page->items[i]) || tid.offset == 0)
			continue;
		if (bitmap_has(found->unread, row))
		{
			rows_add_item(unread, reader, page, i);
			rows_add(matches, (Entry){tid, UNREAD}, (Span){0});
		}
		else if (bitmap_has(found->possible, row))
			rows_add(matches, (Entry){tid, !bitmap_has(found->certain, row)}, (Span){0});
	}
}

/* The unread rows have kept their places among the matches, so both devices give one order. */
static void
judge_unread(const IndexQuery *query, const Rows *unread, Rows *matches)
{
	const uint8 *verdicts = unread->count > 0 ? query_judge(query, unread, DEVICE_UNCOUNTED) : NULL;
	int kept = 0;

	for (int i = 0; i < matches->count; i++)
	{
		Entry entry = matches->entries[i];

		process_tallies[FAMILY_REGEX].of[DEVICE_GPU][COUNT_RECHECKS] += entry.recheck != 0;
		if (entry.recheck == UNREAD && verdicts != NULL)
		{
			Verdict verdict = *verdicts++;

			if (verdict == VERDICT_FALSE)
				continue;
			entry.recheck = verdict == VERDICT_UNSURE;
		}
		matches->entries[kept++] = entry;
	}
	matches->count = kept;
}

/* Turns row numbers into TIDs. Returns false if the numbers have changed meanwhile. */
static bool
resolve(const ResidentScan *scan, const Segment *segment, const Findings *found, size_t first,
        Rows *matches)
{
	Reader *reader = scan->client.reader;
	Rows unread = {0};
	size_t row = first;

	if (!any_bit_between(found->possible, first, first + segment->rows) &&
	    !any_bit_between(found->unread, first, first + segment->rows))
		return true;
	for (int page = 0; page < SEGMENT_PAGES; row += segment->page.pages[page++].rows)
		resolve_page(reader, segment, page, found, row, matches, &unread);
	if (!segment_is_current(reader, segment))
	{
		matches->count = 0;
		return false;
	}
	judge_unread(scan->query, &unread, matches);
	return true;
}

bool
resident_search(ResidentScan *scan, uint32 number, Segment *segment, Rows *matches)
{
	if (scan->next == scan->count)
		start_round(scan, number);

	bool is_held = scan->findings.held_bytes[scan->next] > 0;
	size_t first = scan->next_word * 64;

	*segment = scan->segments[scan->next++];
	scan->next_word += bitmap_words(segment->rows);
	if (is_held)
		return resolve(scan, segment, &scan->findings, first, matches);
	if (cache_store(&scan->client, segment) == 0)
		return false;

	Findings found = search_segments(scan, segment, 1);

	return found.held_bytes[0] > 0 && resolve(scan, segment, &found, 0, matches);
}
