/* Makes the requests of request.h, and reads the replies. */
#include "diff/engine/pairs.h"
#include "diff/gpu/request.h"

struct Shipment
{
	size_t count;
	PairsRequest *request;
	Span *tokens[SIDES];
	Reduced *reduced;     /* for diffs */
	int32_t max_distance; /* for edit distances */
};

static Shipment *
begin_shipment(size_t count, Goal goal, Cargo *cargo, const Host *host)
{
	Shipment *shipment = host_zeroed(host, 1, sizeof(Shipment));
	size_t size = sizeof(PairsRequest) + count * sizeof(int32_t);

	shipment->count = count;
	shipment->request = host_zeroed(host, size, 1);
	shipment->request->goal = goal;
	cargo->program = (Span){(const uint8_t *) shipment->request, size};
	cargo->output_capacity = count * sizeof(int32_t);
	for (int side = OLD; side < SIDES; side++)
	{
		shipment->tokens[side] = host_allocate(host, count, sizeof(Span));
		cargo->columns[side].values = shipment->tokens[side];
		cargo->columns[side].rows = count;
	}
	return shipment;
}

static Span
span_of_tokens(const uint32_t *tokens, size_t count)
{
	return (Span){(const uint8_t *) tokens, count * sizeof(uint32_t)};
}

Shipment *
diffs_load(const Pairs *pairs, bool with_scripts, Cargo *cargo, const Host *host)
{
	Shipment *shipment =
		begin_shipment(pairs->count, with_scripts ? GOAL_SCRIPT : GOAL_INDELS, cargo, host);

	shipment->reduced = host_allocate(host, pairs->count, sizeof(Reduced));
	for (size_t row = 0; row < pairs->count; row++)
	{
		Reduced reduced =
			reduce(pairs->comparison, pairs->texts[OLD][row], pairs->texts[NEW][row], host);
		Box box = reduced.pair.box;

		host->check_cancel();
		shipment->reduced[row] = reduced;
		shipment->request->caps[row] = reduced.cap;
		shipment->request->token_bits |= reduced.pair.alphabet - 1;
		for (int side = OLD; side < SIDES; side++)
			shipment->tokens[side][row] =
				span_of_tokens(reduced.pair.tokens + box.start[side], box.length[side]);
		if (with_scripts)
			cargo->output_capacity += box_size(box) * sizeof(int32_t);
	}
	return shipment;
}

/* A GPU needs no dense numbers, so a character's token is its bytes. */
static Span
decode(const Comparison *comparison, Span text, uint32_t *token_bits, const Host *host)
{
	uint32_t *tokens = host_allocate(host, text.length, sizeof(uint32_t));
	uint32_t bits = 0;
	size_t count = 0;

	if (has_only_single_bytes(comparison, text))
	{
		widen_bytes(text, tokens, host);
		*token_bits |= UINT8_MAX;
		return span_of_tokens(tokens, text.length);
	}
	for (size_t offset = 0; offset < text.length;)
	{
		size_t end = offset + character_length(comparison, text, offset);
		uint32_t token = 0;

		while (offset < end)
			token = token << 8 | text.data[offset++];
		check_cancel_at(count, host);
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

Shipment *
distances_load(const Pairs *pairs, int32_t max_distance, Cargo *cargo, const Host *host)
{
	Shipment *shipment = begin_shipment(pairs->count, GOAL_LEVENSHTEIN, cargo, host);
	int longer = pairs->texts[NEW][0].length > pairs->texts[OLD][0].length ? NEW : OLD;

	shipment->max_distance = max_distance;
	for (size_t row = 0; row < pairs->count; row++)
		shipment->request->caps[row] = distance_cap(pairs, row, max_distance, host);
	if (is_constant(pairs->texts[longer], pairs->count))
		cargo->columns[longer].rows = 1;
	else if (is_constant(pairs->texts[!longer], pairs->count))
		cargo->columns[!longer].rows = 1;
	for (int side = OLD; side < SIDES; side++)
	{
		for (size_t row = 0; row < cargo->columns[side].rows; row++)
		{
			host->check_cancel();
			shipment->tokens[side][row] = decode(pairs->comparison, pairs->texts[side][row],
			                                     &shipment->request->token_bits, host);
		}
	}
	return shipment;
}

/* Takes one pair's numbers off the front of `numbers`. Returns NULL if they make no sense. */
static uint8_t *
read_changed(Box box, int32_t distance, Span *numbers, const Host *host)
{
	if (numbers->length < distance * sizeof(uint32_t))
		return NULL;

	const uint32_t *number = (const uint32_t *) numbers->data;
	uint8_t *changed = host_zeroed(host, box_size(box), 1);

	for (int side = OLD; side < SIDES; side++)
		for (int32_t i = 0; i < changed_count(distance, box.length[side], box.length[!side]); i++)
		{
			check_cancel_at(i, host);
			if (*number >= (uint32_t) box.length[side] || changed[box.start[side] + *number])
				return NULL;
			changed[box.start[side] + *number++] = true;
		}
	*numbers = (Span){(const uint8_t *) number, numbers->length - distance * sizeof(uint32_t)};
	return changed;
}

bool
diffs_unload(const Shipment *shipment, Span output, Edits *edits, const Host *host)
{
	size_t size = shipment->count * sizeof(int32_t);

	if (output.length < size)
		return false;

	Span numbers = {output.data + size, output.length - size};

	for (size_t row = 0; row < shipment->count; row++)
	{
		Box box = shipment->reduced[row].pair.box;
		int32_t distance = ((const int32_t *) output.data)[row];
		uint8_t *changed = NULL;

		if (distance != TOO_FAR)
		{
			if (distance < box_excess(box) || distance > box_size(box) ||
			    (box_size(box) - distance) % 2 != 0)
				return false;
			if (shipment->request->goal == GOAL_SCRIPT &&
			    (changed = read_changed(box, distance, &numbers, host)) == NULL)
				return false;
		}
		edits[row] = edits_of(&shipment->reduced[row], distance, changed, host);
		if (changed != NULL)
			host_release(host, changed);
	}
	return numbers.length == 0;
}

bool
distances_unload(const Shipment *shipment, Span output, int32_t *distances)
{
	if (output.length != shipment->count * sizeof(int32_t))
		return false;
	for (size_t row = 0; row < shipment->count; row++)
		distances[row] = reported_distance(((const int32_t *) output.data)[row],
		                                   shipment->request->caps[row], shipment->max_distance);
	return true;
}
