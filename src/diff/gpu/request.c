/* Makes the requests of request.h, and reads the replies. */
#include "diff/gpu/request.h"
#include "common/dynarray.h"

Encoding
encoding_of(const Comparison *comparison)
{
	Encoding encoding = {comparison->character_lengths != NULL};

	if (encoding.is_multibyte)
		memcpy(encoding.character_lengths, comparison->character_lengths,
		       sizeof(encoding.character_lengths));
	return encoding;
}

bool
diffs_load(const Pairs *pairs, bool with_scripts, JobInput *input, const Arena *arena)
{
	const Comparison *comparison = pairs->comparison;
	DiffRequest *request = arena_zeroed(arena, 1, sizeof(DiffRequest));
	size_t bytes = total_length(pairs->texts[OLD], pairs->count) +
	               total_length(pairs->texts[NEW], pairs->count);

	request->options.max_cells = comparison->max_cells;
	request->options.spare_cells = comparison->spare_cells;
	request->options.unit = comparison->unit;
	request->options.spacing = comparison->spacing;
	request->options.ignore_case = comparison->ignore_case;
	request->with_scripts = with_scripts;
	request->encoding = encoding_of(comparison);
	input->program = (Span){(const uint8_t *) request, sizeof(DiffRequest)};
	input->output_capacity = diff_output_size(pairs->count, with_scripts, bytes);
	return bytes <= MAX_DIFF_BYTES;
}

/* The first bit from `place` on that has this value, or `end`. */
static size_t
find_bit(const uint32_t *bits, size_t place, size_t end, bool value)
{
	for (; place < end; place += 32 - place % 32)
	{
		uint32_t word = (value ? bits[place / 32] : ~bits[place / 32]) >> place % 32;

		if (word != 0)
			return smaller(place + __builtin_ctz(word), end);
	}
	return end;
}

/* Returns how many tokens the stretches hold. */
static int32_t
read_stretches(const uint32_t *bits, Box middle, int side, Edits *edits, const Arena *arena)
{
	size_t first = middle.start[side];
	size_t end = first + middle.length[side];
	DynArray stretches = {0};
	int32_t changed = 0;

	for (size_t start, place = first; (start = find_bit(bits, place, end, true)) < end;)
	{
		place = find_bit(bits, start, end, false);
		check_cancel_at(stretches.count, arena);
		dynarray_add(&stretches, &(Stretch){(int32_t) (start - first), (int32_t) (place - start)},
		             sizeof(Stretch), arena);
		changed += (int32_t) (place - start);
	}
	edits->stretches[side] = stretches.items;
	edits->stretch_count[side] = stretches.count;
	return changed;
}

/* `bits` has no data if no script is wanted. */
static bool
read_edits(DiffReply reply, const Span texts[SIDES], Span bits, Edits *edits, const Arena *arena)
{
	Box middle = reply.middle;

	for (int side = OLD; side < SIDES; side++)
		if ((size_t) reply.skipped_bytes + (uint32_t) middle.length[side] > texts[side].length ||
		    (bits.data != NULL &&
		     (size_t) (uint32_t) middle.start[side] + middle.length[side] > 8 * bits.length))
			return false;
	if (middle.distance < box_excess(middle) || middle.distance > box_size(middle) ||
	    (box_size(middle) - middle.distance) % 2 != 0)
		return false;

	int32_t kept = (box_size(middle) - middle.distance) / 2;

	*edits = (Edits){middle.distance, middle.length[NEW] - kept, reply.skipped_bytes};
	for (int side = OLD; side < SIDES && bits.data != NULL; side++)
		if (read_stretches((const uint32_t *) bits.data, middle, side, edits, arena) !=
		    middle.length[side] - kept)
			return false;
	return true;
}

bool
diffs_unload(const Pairs *pairs, bool with_scripts, Span output, Edits *edits, const Arena *arena)
{
	size_t size = pairs->count * sizeof(DiffReply);

	if (output.length < size || output.length % sizeof(uint32_t) != 0)
		return false;

	Span bits = {with_scripts ? output.data + size : NULL, output.length - size};

	for (size_t row = 0; row < pairs->count; row++)
	{
		DiffReply reply = ((const DiffReply *) output.data)[row];
		Span texts[SIDES] = {pairs->texts[OLD][row], pairs->texts[NEW][row]};

		arena->check_cancel();
		if (reply.middle.distance == TOO_FAR)
			edits[row] = (Edits){TOO_FAR};
		else if (reply.middle.distance == NOT_KNOWN)
			edits[row] =
				diff_on_cpu(pairs->comparison, texts[OLD], texts[NEW], with_scripts, arena);
		else if (!read_edits(reply, texts, bits, &edits[row], arena))
			return false;
	}
	return true;
}
