/* Makes the requests of request.h, and reads the replies. */
#include "distance/engine/distances.h"
#include "diff/gpu/request.h"

struct PairsJob
{
	size_t count;
	PairsRequest *request;
	Span *tokens[SIDES];
	Reduced *reduced;     /* for diffs */
	int32_t max_distance; /* for edit distances */
};

static PairsJob *
begin_job(size_t count, Goal goal, JobInput *input, const Arena *arena)
{
	PairsJob *sent = arena_zeroed(arena, 1, sizeof(PairsJob));
	size_t size = sizeof(PairsRequest) + count * sizeof(int32_t);

	sent->count = count;
	sent->request = arena_zeroed(arena, size, 1);
	sent->request->goal = goal;
	input->program = (Span){(const uint8_t *) sent->request, size};
	input->output_capacity = count * sizeof(int32_t);
	for (int side = OLD; side < SIDES; side++)
	{
		sent->tokens[side] = arena_allocate(arena, count, sizeof(Span));
		input->columns[side] = (ColumnInput){sent->tokens[side], count};
	}
	return sent;
}

static Span
span_of_tokens(const uint32_t *tokens, size_t count)
{
	return (Span){(const uint8_t *) tokens, count * sizeof(uint32_t)};
}

PairsJob *
diffs_load(const Pairs *pairs, bool with_scripts, JobInput *input, const Arena *arena)
{
	PairsJob *sent =
		begin_job(pairs->count, with_scripts ? GOAL_SCRIPT : GOAL_INDELS, input, arena);

	sent->reduced = arena_allocate(arena, pairs->count, sizeof(Reduced));
	for (size_t row = 0; row < pairs->count; row++)
	{
		Reduced reduced =
			reduce(pairs->comparison, pairs->texts[OLD][row], pairs->texts[NEW][row], arena);
		Box box = reduced.pair.box;

		arena->check_cancel();
		sent->reduced[row] = reduced;
		sent->request->caps[row] = reduced.cap;
		sent->request->token_bits |= reduced.pair.alphabet - 1;
		for (int side = OLD; side < SIDES; side++)
			sent->tokens[side][row] =
				span_of_tokens(reduced.pair.tokens + box.start[side], box.length[side]);
		if (with_scripts)
			input->output_capacity += box_size(box) * sizeof(int32_t);
	}
	return sent;
}

/* A GPU needs no dense numbers, so a character's token is its bytes. */
static Span
decode(const Comparison *comparison, Span text, uint32_t *token_bits, const Arena *arena)
{
	uint32_t *tokens = arena_allocate(arena, text.length, sizeof(uint32_t));
	uint32_t bits = 0;
	size_t count = 0;

	if (has_only_single_bytes(comparison, text))
	{
		widen_bytes(text, tokens, arena);
		*token_bits |= UINT8_MAX;
		return span_of_tokens(tokens, text.length);
	}
	for (size_t offset = 0; offset < text.length;)
	{
		size_t end = offset + character_length(comparison, text, offset);
		uint32_t token = 0;

		while (offset < end)
			token = token << 8 | text.data[offset++];
		check_cancel_at(count, arena);
		bits |= tokens[count++] = token;
	}
	*token_bits |= bits;
	return span_of_tokens(tokens, count);
}

static bool
is_constant(const Span *texts, size_t count)
{
	for (size_t row = 1; row < count; row++)
		if (texts[row].data != texts[0].data || texts[row].length != texts[0].length)
			return false;
	return true;
}

PairsJob *
distances_load(const Pairs *pairs, int32_t max_distance, JobInput *input, const Arena *arena)
{
	PairsJob *sent = begin_job(pairs->count, GOAL_LEVENSHTEIN, input, arena);
	int longer = pairs->texts[NEW][0].length > pairs->texts[OLD][0].length ? NEW : OLD;

	sent->max_distance = max_distance;
	for (size_t row = 0; row < pairs->count; row++)
		sent->request->caps[row] = distance_cap(pairs, row, max_distance, arena);
	if (is_constant(pairs->texts[longer], pairs->count))
		input->columns[longer].rows = 1;
	else if (is_constant(pairs->texts[!longer], pairs->count))
		input->columns[!longer].rows = 1;
	for (int side = OLD; side < SIDES; side++)
	{
		for (size_t row = 0; row < input->columns[side].rows; row++)
		{
			arena->check_cancel();
			sent->tokens[side][row] = decode(pairs->comparison, pairs->texts[side][row],
			                                 &sent->request->token_bits, arena);
		}
	}
	return sent;
}

/* Takes one pair's numbers off the front of `numbers`. Returns NULL if they make no sense. */
static uint8_t *
read_changed(Box box, int32_t distance, Span *numbers, const Arena *arena)
{
	if (numbers->length < distance * sizeof(uint32_t))
		return NULL;

	const uint32_t *number = (const uint32_t *) numbers->data;
	uint8_t *changed = arena_zeroed(arena, box_size(box), 1);

	for (int side = OLD; side < SIDES; side++)
		for (int32_t i = 0; i < changed_count(distance, box.length[side], box.length[!side]); i++)
		{
			check_cancel_at(i, arena);
			if (*number >= (uint32_t) box.length[side] || changed[box.start[side] + *number])
				return NULL;
			changed[box.start[side] + *number++] = true;
		}
	*numbers = (Span){(const uint8_t *) number, numbers->length - distance * sizeof(uint32_t)};
	return changed;
}

bool
diffs_unload(const PairsJob *sent, Span output, Edits *edits, const Arena *arena)
{
	size_t size = sent->count * sizeof(int32_t);

	if (output.length < size)
		return false;

	Span numbers = {output.data + size, output.length - size};

	for (size_t row = 0; row < sent->count; row++)
	{
		Box box = sent->reduced[row].pair.box;
		int32_t distance = ((const int32_t *) output.data)[row];
		uint8_t *changed = NULL;

		if (distance != TOO_FAR)
		{
			if (distance < box_excess(box) || distance > box_size(box) ||
			    (box_size(box) - distance) % 2 != 0)
				return false;
			if (sent->request->goal == GOAL_SCRIPT &&
			    (changed = read_changed(box, distance, &numbers, arena)) == NULL)
				return false;
		}
		edits[row] = edits_of(&sent->reduced[row], distance, changed, arena);
		if (changed != NULL)
			arena_release(arena, changed);
	}
	return numbers.length == 0;
}

bool
distances_unload(const PairsJob *sent, Span output, int32_t *distances)
{
	if (output.length != sent->count * sizeof(int32_t))
		return false;
	for (size_t row = 0; row < sent->count; row++)
		distances[row] = reported_distance(((const int32_t *) output.data)[row],
		                                   sent->request->caps[row], sent->max_distance);
	return true;
}
