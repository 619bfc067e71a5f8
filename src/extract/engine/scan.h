/*
 * Runs an extractor over one row of symbols. The CPU and the kernel share all of this.
 *
 * A mark is a byte for each place in the row, from before its first symbol to after its last, of
 * which only the low bit counts. At first they tell where matches can start. Cutting up a match
 * then reuses the marks within it.
 */
#ifndef GPUGREP_EXTRACT_SCAN_H
#define GPUGREP_EXTRACT_SCAN_H

#include "common/text.h"
#include "extract/engine/extractor.h"

/*
 * Some patterns read far past each match, as 'a|a.*b' does in "aaaa", which takes the server
 * quadratic time. A scan gives up after this many passes over its row, and four for each cut.
 */
#define SPARE_PASSES 32

/* And once it has so many offsets for each symbol, which bounds a batch's memory. */
#define MAX_OFFSETS_PER_SYMBOL 8

#define SYMBOLS_PER_CANCEL_CHECK (UINT32_C(1) << 20)

/* The CPU reads the marks eight at a time, and so this far past a row's. */
#define MARK_PADDING 8

typedef struct Scan
{
	const Extractor *extractor;
	const uint32_t *table;
	void (*check_cancel)(void); /* only on the CPU */
	uint32_t *slots;

	const uint8_t *text;
	uint32_t length;
	uint8_t *marks;

	Wanted left; /* its start is where to search next */
	int64_t steps_left;
	int64_t offsets_left;
} Scan;

ANY_DEVICE void
scan_begin(Scan *scan, const uint8_t *text, uint32_t length, uint8_t *marks, Wanted wanted)
{
	uint32_t width = offsets_per_match(scan->extractor->groups);
	int64_t size = (int64_t) length + PACKED_UNIT;

	scan->text = text;
	scan->length = length;
	scan->marks = marks;
	scan->left = wanted;
	scan->steps_left = size * (SPARE_PASSES + 4 * scan->extractor->cut_count);
	scan->offsets_left = size * MAX_OFFSETS_PER_SYMBOL + width;
	scan->slots[SLOT_UNSET] = UNSET;
}

ANY_DEVICE bool
scan_has_given_up(const Scan *scan)
{
	return (scan->steps_left | scan->offsets_left) < 0;
}

ANY_DEVICE uint32_t
give_up(Scan *scan)
{
	scan->steps_left = -1;
	return UNSET;
}

ANY_DEVICE void
allow_cancel(const Scan *scan, uint32_t at)
{
#ifdef __cplusplus /* in a kernel */
	(void) scan;
	(void) at;
#else
	if (__builtin_expect((at + 1) % SYMBOLS_PER_CANCEL_CHECK == 0, 0))
		scan->check_cancel();
#endif
}

ANY_DEVICE uint32_t
class_before(const Scan *scan, uint32_t at)
{
	return at == 0 ? EDGE : scan->extractor->class_of[scan->text[at - 1]];
}

ANY_DEVICE uint32_t
class_after(const Scan *scan, uint32_t at)
{
	return at == scan->length ? EDGE : scan->extractor->class_of[scan->text[at]];
}

typedef enum MarkUse
{
	MARKS_UNUSED,
	MARKS_WRITTEN, /* from the first end to the last, they are made to tell which places are ends */
	MARKS_READ     /* an end counts only if it is marked, and is not the beginning */
} MarkUse;

/* Both are UNSET if there is none. The first is only kept under MARKS_WRITTEN. */
typedef struct Ends
{
	uint32_t first;
	uint32_t last;
} Ends;

ANY_DEVICE void
note_end(Ends *ends, uint8_t *marks, uint32_t state, uint32_t begin, uint32_t at, MarkUse use)
{
	bool is_end = use == MARKS_READ ? state & marks[at] & (at > begin) : state & 1;

	ends->last = is_end ? at : ends->last;
	if (use != MARKS_WRITTEN)
		return;
	ends->first = ends->last < ends->first ? ends->last : ends->first;
	marks[at] = (uint8_t) state;
}

/* Where a piece that begins at one place can end, up to another. */
ANY_DEVICE Ends
read_forward(Scan *scan, uint32_t dfa, uint32_t begin, uint32_t limit, bool stops_at_first,
             MarkUse use)
{
	const uint32_t *table = scan->table;
	const uint8_t *class_of = scan->extractor->class_of;
	const uint8_t *text = scan->text;
	uint8_t *marks = scan->marks;
	uint32_t first_read =
		use == MARKS_UNUSED ? scan->extractor->first_moving : STATE_LAST_MATCH + 1;
	uint32_t state = table[dfa + class_before(scan, begin)];
	uint32_t at = begin;
	Ends ends = {UNSET, UNSET};

	while (at < limit && state >= first_read)
	{
		uint32_t stop =
			limit - at > SYMBOLS_PER_CANCEL_CHECK ? at + SYMBOLS_PER_CANCEL_CHECK : limit;

		for (uint32_t next = table[state + class_of[text[at]]]; at < stop;)
		{
			const uint32_t *row = &table[state = next];

			note_end(&ends, marks, state, begin, at++, use);
			if (stops_at_first && ends.last != UNSET)
				state = STATE_DEAD;
			if (state < first_read)
				break;

			/* While the state stays, no look-up has to wait for the last. */
			while (at < stop && (next = row[class_of[text[at]]]) == state &&
			       !(stops_at_first && use == MARKS_READ && (state & 1)))
				note_end(&ends, marks, state, begin, at++, use);
		}
		allow_cancel(scan, at - begin - 1);
	}
	scan->steps_left -= at - begin + 1;

	/* The state would stay the same over whatever has not been read. */
	if (state > STATE_LAST_MATCH && at < limit)
		note_end(&ends, marks, state, begin, limit - 1, use);
	note_end(&ends, marks, table[state + class_after(scan, limit)], begin, limit, use);
	return ends;
}

/* The preferred end, or UNSET. Each preference gets a loop of its own. */
ANY_DEVICE uint32_t
find_end(Scan *scan, uint32_t dfa, uint32_t begin, uint32_t limit, bool prefers_shorter,
         MarkUse use)
{
	return prefers_shorter ? read_forward(scan, dfa, begin, limit, true, use).last
	                       : read_forward(scan, dfa, begin, limit, false, use).last;
}

/* Marks the places from which a piece matches up to the end. */
ANY_DEVICE void
mark_backward(Scan *scan, uint32_t dfa, uint32_t begin, uint32_t end)
{
	const uint32_t *table = scan->table;
	const uint8_t *class_of = scan->extractor->class_of;
	const uint8_t *text = scan->text;
	uint8_t *marks = scan->marks;
	uint32_t state = table[dfa + class_after(scan, end)];

	for (uint32_t at = end; at > begin; at--)
	{
		allow_cancel(scan, at);
		state = (table + class_of[text[at - 1]])[state];
		marks[at] = (uint8_t) state;
	}
	marks[begin] = (uint8_t) table[state + class_before(scan, begin)];
	scan->steps_left -= end - begin + 1;
}

/* A piece like '.*?' can end nearly anywhere, but its first end is usually the one. */
ANY_DEVICE uint32_t
try_first_end(Scan *scan, const Cut *cut, uint32_t begin, uint32_t end)
{
	uint32_t first = read_forward(scan, cut->forward, begin, end, true, MARKS_UNUSED).last;

	return first != UNSET &&
	               read_forward(scan, cut->rest, first, end, false, MARKS_UNUSED).last == end
	           ? first
	           : UNSET;
}

ANY_DEVICE uint32_t
cut_sequence(Scan *scan, const Cut *cut, uint32_t begin, uint32_t end)
{
	uint32_t found = cut->rest != NO_DFA ? try_first_end(scan, cut, begin, end) : UNSET;

	if (found != UNSET)
		return found;

	Ends left = read_forward(scan, cut->forward, begin, end, false, MARKS_WRITTEN);

	if (left.first == left.last)
		return left.first != UNSET ? left.first : give_up(scan);

	uint32_t state = scan->table[cut->backward + class_after(scan, end)];

	scan->steps_left -= end - left.first;
	for (uint32_t at = end; state > STATE_LAST_MATCH; at--)
	{
		allow_cancel(scan, at);
		state = scan->table[state + class_before(scan, at)];
		if (at <= left.last && (state & scan->marks[at] & 1))
			found = at;
		if (at == left.first || (found != UNSET && !cut->prefers_shorter))
			break;
		if (state < scan->extractor->first_moving && at > left.last + 1)
			at = left.last + 1;
	}
	return found != UNSET ? found : give_up(scan);
}

ANY_DEVICE uint32_t
begin_if_matches(Scan *scan, const Cut *cut, uint32_t begin, uint32_t end)
{
	return find_end(scan, cut->forward, begin, end, false, MARKS_UNUSED) == end ? begin : UNSET;
}

/*
 * A round is never empty unless the whole repeat is. The marks do not count rounds, so if the best
 * way to cut has too many, as it can for '(a|ab|bcd|c|d){0,2}' in "abcd", we give up.
 */
ANY_DEVICE uint32_t
cut_last_round(Scan *scan, const Cut *cut, uint32_t begin, uint32_t end)
{
	if (begin == end)
		return cut->prefers_shorter ? UNSET : begin_if_matches(scan, cut, begin, end);
	if (cut->count == 1)
		return begin;
	mark_backward(scan, cut->backward, begin, end);
	for (uint32_t round = 0; round < cut->count && begin != UNSET && scan->steps_left >= 0; round++)
	{
		uint32_t next = find_end(scan, cut->forward, begin, end, cut->prefers_shorter, MARKS_READ);

		if (next == end)
			return begin;
		begin = next;
	}
	return give_up(scan);
}

ANY_DEVICE uint32_t
make_cut(Scan *scan, const Cut *cut, uint32_t previous)
{
	uint32_t begin = scan->slots[cut->begin];
	uint32_t end = scan->slots[cut->end];

	if (begin > end || end > scan->length)
		return UNSET;
	switch (cut->kind)
	{
		case CUT_AFTER:
			return begin + cut->count;
		case CUT_BEFORE:
			return end - cut->count;
		case CUT_SEQUENCE:
			return cut_sequence(scan, cut, begin, end);
		case CUT_IF_MATCHES:
			return begin_if_matches(scan, cut, begin, end);
		case CUT_OTHERWISE:
			return previous == UNSET ? begin : UNSET;
		default:
			return cut_last_round(scan, cut, begin, end);
	}
}

/* Fills in the other slots for the match that scan_next() has found. It may give up. */
ANY_DEVICE void
scan_groups(Scan *scan)
{
	const Extractor *extractor = scan->extractor;
	uint8_t *last_mark = &scan->marks[scan->slots[SLOT_END]];
	uint8_t can_start_there = *last_mark;
	uint32_t offset = UNSET;

	for (uint32_t i = 0; i < extractor->cut_count; i++)
		scan->slots[FIRST_CUT_SLOT + i] = offset = make_cut(scan, &extractor->cuts[i], offset);
	*last_mark = can_start_there;
}

/* One of the match's offsets, as offsets_per_match() orders them. */
ANY_DEVICE uint32_t
scan_offset(const Scan *scan, uint32_t group, bool is_end)
{
	SlotPair pair = scan->extractor->slots_of[group];
	uint32_t begin = scan->slots[pair.begin];

	return is_end && begin != UNSET ? scan->slots[pair.end] : begin;
}

/* The result may be past the row's end. */
ANY_DEVICE uint32_t
next_mark(const Scan *scan, uint32_t at)
{
#if !defined(__cplusplus) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	for (; at <= scan->length; at += sizeof(uint64_t))
	{
		uint64_t marked = load_word(scan->marks + at) & TOP_BITS >> 7;

		if (marked != 0)
			return at + (uint32_t) __builtin_ctzll(marked) / 8;
	}
#else
	while (at <= scan->length && !(scan->marks[at] & 1))
		at++;
#endif
	return at;
}

ANY_DEVICE bool
find_match(Scan *scan)
{
	const Extractor *extractor = scan->extractor;
	bool has_marks = extractor->starts != NO_DFA;
	uint32_t last = extractor->last_start < scan->length ? extractor->last_start : scan->length;

	for (uint32_t begin = scan->left.start; !scan_has_given_up(scan); begin++)
	{
		if ((begin = has_marks ? next_mark(scan, begin) : begin) > last)
			return false;

		uint32_t end = has_marks && extractor->fixed_length <= scan->length - begin
		                   ? begin + extractor->fixed_length
		                   : find_end(scan, extractor->ends, begin, scan->length,
		                              extractor->prefers_shorter, MARKS_UNUSED);

		allow_cancel(scan, begin);
		if (end == UNSET)
			continue;
		scan->slots[SLOT_BEGIN] = begin;
		scan->slots[SLOT_END] = end;
		scan->left.start = end + (end == begin);
		return true;
	}
	return false;
}

/* Puts the next wanted match in the first two slots. Returns false at the end, or on giving up. */
ANY_DEVICE bool
scan_next(Scan *scan)
{
	while (scan->left.most > 0 && find_match(scan))
	{
		if (scan->left.skip == 0)
		{
			scan->left.most--;
			scan->offsets_left -= offsets_per_match(scan->extractor->groups);
			return true;
		}
		scan->left.skip--;
	}
	return false;
}

#endif
