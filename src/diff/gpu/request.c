/* Makes the requests of request.h, and reads the replies. */
#include "diff/gpu/request.h"

struct PairsJob
{
	size_t count;
	PairsRequest *request;
	Span *tokens[SIDES];
	Reduced *reduced;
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
