/*
 * Among equally short scripts, picks one that reads well.
 *
 * A stretch of changed tokens can slide down by one if its first token equals the one after it,
 * and up likewise. Both of these add a function to a file:
 *
 *       f() {              f() {
 *     + }                  }
 *     +
 *     + g() {            + g() {
 *       }                + }
 *                        +
 *       h() {              h() {
 *
 * Each stretch first slides as far as it can both ways, taking in any other that it touches. It
 * then settles opposite a change on the other side if it can, so that the two read as one
 * replacement, and otherwise where its ends are at the most natural boundaries.
 */
#include "diff/engine/script.h"

/* What it costs to start or end a stretch somewhere, in columns of indentation. */
#define COST_BEFORE_BLANK 4
#define COST_WITHOUT_BLANK 12
#define COST_BEFORE_CLOSING 1
#define MAX_INDENT 64
#define TAB_COLUMNS 4

/* More than any two boundaries. */
#define COST_UNOPPOSED 1000

#define BLANK (-1)

typedef struct Slider
{
	const Tokens *tokens;
	Tokens keys;
	uint8_t *changed;
	const uint8_t *opposed; /* whether the other side changes after so many unchanged tokens */
	const Arena *arena;

	int32_t start; /* of the stretch in hand */
	int32_t end;
	int32_t kept; /* the unchanged tokens before it */
} Slider;

static int
indent_of(const Tokens *tokens, int32_t index)
{
	Span token = token_at(tokens, index);
	int indent = 0;

	for (size_t i = 0; i < token.length; i++)
	{
		if (!is_space(token.data[i]) || indent >= MAX_INDENT)
			return indent;
		indent += token.data[i] == '\t' ? TAB_COLUMNS : 1;
	}
	return BLANK;
}

/* Words and characters have no indentation, so for them this prefers the start of a word. */
static int
boundary_cost(const Tokens *tokens, int32_t index)
{
	if (index == 0 || index == tokens->count)
		return 0;

	int before = indent_of(tokens, index - 1);
	int after = indent_of(tokens, index);

	if (after == BLANK)
		return COST_BEFORE_BLANK + (index + 1 < tokens->count ? indent_of(tokens, index + 1) : 0);
	if (before == BLANK)
		return after;
	return COST_WITHOUT_BLANK + after + (before > after ? COST_BEFORE_CLOSING : 0);
}

static int
place_cost(const Slider *slider)
{
	return (slider->opposed[slider->kept] ? 0 : COST_UNOPPOSED) +
	       boundary_cost(slider->tokens, slider->start) +
	       boundary_cost(slider->tokens, slider->end);
}

static bool
are_equal(const Slider *slider, int32_t a, int32_t b)
{
	check_cancel_at(a, slider->arena);
	return is_same(token_at(&slider->keys, a), token_at(&slider->keys, b));
}

static bool
slide_up(Slider *slider)
{
	if (slider->start == 0 || !are_equal(slider, slider->start - 1, slider->end - 1))
		return false;
	slider->changed[--slider->start] = true;
	slider->changed[--slider->end] = false;
	slider->kept--;
	while (slider->changed[slider->start - 1])
		slider->start--;
	return true;
}

static bool
slide_down(Slider *slider)
{
	if (slider->end == slider->keys.count || !are_equal(slider, slider->start, slider->end))
		return false;
	slider->changed[slider->start++] = false;
	slider->changed[slider->end++] = true;
	slider->kept++;
	while (slider->changed[slider->end])
		slider->end++;
	return true;
}

static void
settle(Slider *slider)
{
	int32_t count;
	int32_t highest;

	do
	{
		slider->arena->check_cancel();
		count = slider->end - slider->start;
		while (slide_up(slider))
			;
		highest = slider->start;
		while (slide_down(slider))
			;
	} while (slider->end - slider->start > count);
	if (slider->start == highest)
		return;

	/* Of equally good places, the lowest. */
	int32_t best = slider->start;

	for (int least = place_cost(slider); slider->start > highest && slide_up(slider);)
	{
		int cost = place_cost(slider);

		best = cost < least ? slider->start : best;
		least = lesser(cost, least);
	}
	while (slider->start < best)
		slide_down(slider);
}

/* The first token from `index` on whose flag has this value, or the count. */
static int32_t
find_flag(const Script *script, int side, int32_t index, bool value)
{
	const uint8_t *changed = script->changed[side];
	const uint8_t *found = memchr(changed + index, value, script->tokens[side].count - index);

	return found == NULL ? script->tokens[side].count : (int32_t) (found - changed);
}

bool
script_next_change(const Script *script, Change *change)
{
	/* Looking at both sides together never reads past the nearer change. */
	const uint8_t *old = script->changed[OLD] + change->end[OLD];
	const uint8_t *new = script->changed[NEW] + change->end[NEW];
	int32_t room = lesser(script->tokens[OLD].count - change->end[OLD],
	                      script->tokens[NEW].count - change->end[NEW]);
	int32_t kept = 0;

	while (kept < room && !old[kept] && !new[kept])
		kept++;
	for (int side = OLD; side < SIDES; side++)
	{
		change->start[side] = change->end[side] + kept;
		change->end[side] = find_flag(script, side, change->start[side], false);
	}
	return change->end[OLD] > change->start[OLD] || change->end[NEW] > change->start[NEW];
}

static void
settle_side(const Comparison *comparison, Script *script, int side, const Arena *arena)
{
	const Tokens *tokens = &script->tokens[side];
	uint8_t *opposed = arena_zeroed(arena, (size_t) tokens->count + 1, 1);
	Slider slider = {tokens, tokens_keys(comparison, *tokens, arena), script->changed[side],
	                 opposed, arena};

	for (int32_t end = 0, kept = 0, start;
	     (start = find_flag(script, !side, end, true)) < script->tokens[!side].count;)
	{
		arena->check_cancel();
		kept += start - end;
		opposed[kept] = true;
		end = find_flag(script, !side, start, false);
	}
	while ((slider.start = find_flag(script, side, slider.end, true)) < tokens->count)
	{
		slider.kept += slider.start - slider.end;
		slider.end = find_flag(script, side, slider.start, false);
		settle(&slider);
	}
}

static int32_t
tokens_before(const Tokens *tokens, size_t offset)
{
	int32_t low = 0;

	for (int32_t high = tokens->count; low < high;)
	{
		int32_t middle = low + (high - low) / 2;

		if (tokens->starts[middle] < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool
edits_fit(const Edits *edits, const Tokens tokens[SIDES], int32_t skipped)
{
	for (int side = OLD; side < SIDES; side++)
	{
		size_t count = edits->stretch_count[side];
		Stretch last = count > 0 ? edits->stretches[side][count - 1] : (Stretch){0};

		if (last.start + last.count > tokens[side].count - skipped)
			return false;
	}
	return tokens[OLD].count - (edits->distance - edits->added) == tokens[NEW].count - edits->added;
}

Script
script_of(const Comparison *comparison, Span old, Span new, const Edits *edits, const Arena *arena)
{
	Script script = {{tokens_split(comparison, old, arena), tokens_split(comparison, new, arena)}};
	int32_t skipped = tokens_before(&script.tokens[OLD], edits->skipped_bytes);

	if (!edits_fit(edits, script.tokens, skipped))
		return script;
	for (int side = OLD; side < SIDES; side++)
	{
		const Stretch *stretches = edits->stretches[side];
		uint8_t *flags = arena_zeroed(arena, (size_t) script.tokens[side].count + 2, 1);

		script.changed[side] = flags + 1;
		for (size_t i = 0; i < edits->stretch_count[side]; i++)
			memset(script.changed[side] + skipped + stretches[i].start, true, stretches[i].count);
	}
	for (int side = OLD; side < SIDES; side++)
		settle_side(comparison, &script, side, arena);
	return script;
}
