/*
 * Raw text to symbols, with the scores that engine/symbols.c gives. A block takes a pair, and each
 * of its threads a 16-byte unit at a time. A thread learns from those before it where its first
 * character starts, and how many symbols they wrote. ASCII text without a matrix is used in place.
 *
 * A row has no more symbols than bytes, and a matrix's symbols come only from its checked table. So
 * whatever the bytes are, these kernels and the later ones stay within their memory.
 */
#include "align/gpu/launch.h"
#include "places.cuh"

constexpr uint32_t WHOLE_UNIT = (1u << PACKED_UNIT) - 1;

struct Unit
{
	uint32_t words[4];

	__device__ uint32_t byte(int i) const { return words[i / 4] >> 8 * (i % 4) & 0xFF; }
};

__device__ __forceinline__ uint32_t
character_length(const AlignProgram *program, uint32_t first)
{
	return first < 128 ? 1 : __ldg(&program->character_lengths[first - 128]);
}

__device__ __forceinline__ uint32_t
letter_of(const AlignProgram *program, uint32_t first)
{
	return first < 128 ? __ldg(&program->scoring.symbol_of[first]) : UNKNOWN_SYMBOL;
}

/* A bit for each byte of the unit that starts a character. */
template <unsigned THREADS>
__device__ __forceinline__ uint32_t
character_starts(const AlignProgram *program, const Unit &unit, uint32_t &carry)
{
	uint32_t map = SAME_PLACES;
	uint32_t tails = 0; /* two bits for each byte: those that follow it, if it starts one */
	uint32_t starts = 0;

#pragma unroll
	for (int i = PACKED_UNIT - 1; i >= 0; i--)
	{
		uint32_t tail = character_length(program, unit.byte(i)) - 1;

		map = map << 4 | mapped(map, tail);
		tails = tails << 2 | tail;
	}
	for (uint32_t i = scan_places<THREADS>(map, carry); i < PACKED_UNIT;
	     i += 1 + (tails >> 2 * i & 3))
		starts |= 1u << i;
	return starts;
}

/* Without a matrix, the symbol of the character at that place. */
__device__ __forceinline__ uint32_t
number_character(const AlignProgram *program, RowText text, uint32_t at, uint32_t *alphabet,
                 bool may_add)
{
	uint32_t character = __ldg(text.bytes + at);

	if (character < 128)
		return character;
	for (uint32_t end = min(at + character_length(program, character), text.length); ++at < end;)
		character = character << 8 | __ldg(text.bytes + at);

	uint32_t slot = (character * 2654435761u >> 16) * MAX_NUMBERED >> 16;

	for (uint32_t tries = 0; tries < MAX_NUMBERED; tries++)
	{
		uint32_t found = may_add ? atomicCAS(&alphabet[slot], 0, character) : alphabet[slot];

		if (found == character || (found == 0 && may_add))
			return FIRST_NUMBERED + slot;
		if (found == 0)
			break;
		slot = slot + 1 < MAX_NUMBERED ? slot + 1 : 0;
	}
	return NOT_IN_QUERY;
}

/* Turns the unit's bytes into a matrix's letters. Returns a bit for each but white space. */
__device__ __forceinline__ uint32_t
translate(const AlignProgram *program, Unit &unit)
{
	Unit letters = {};
	uint32_t kept = 0;

#pragma unroll
	for (int i = 0; i < (int) PACKED_UNIT; i++)
	{
		uint32_t letter = letter_of(program, unit.byte(i));

		letters.words[i / 4] |= letter << 8 * (i % 4);
		kept |= (uint32_t) (letter != PADDING) << i;
	}
	unit = letters;
	return kept;
}

struct Row
{
	RowText text;
	uint8_t *symbols;

	__device__ Row(const Side &side, uint32_t row) : text(text_of_row(side.column, row))
	{
		const ColumnPart *part = part_with_row(side.column, row);

		symbols =
			side.symbols + (part->first_byte - side.first_byte) + (text.bytes - part->packed.text);
	}
};

template <unsigned THREADS>
__device__ __forceinline__ EncodedText
encode(const AlignProgram *program, const Row &row, uint32_t *alphabet, bool may_add)
{
	RowText text = row.text;
	bool has_matrix = program->scoring.has_matrix;
	bool has_strays = false;
	uint32_t length = 0;
	uint32_t carry = 0;

	if (text.is_ascii && !has_matrix)
		return {{text.bytes, text.length, 1}, false};
	for (uint64_t first = 0; first < text.length; first += THREADS * PACKED_UNIT)
	{
		uint32_t at = (uint32_t) min(first + threadIdx.x * PACKED_UNIT, (uint64_t) text.length);
		uint32_t kept = (1u << min(text.length - at, PACKED_UNIT)) - 1;
		uint4 bytes = kept != 0 ? __ldg(reinterpret_cast<const uint4 *>(text.bytes + at)) : uint4{};
		Unit unit = {{bytes.x, bytes.y, bytes.z, bytes.w}};

		if (!text.is_ascii)
			kept &= character_starts<THREADS>(program, unit, carry);
		if (has_matrix)
			kept &= translate(program, unit);

		BlockSum sum = block_sum<THREADS>(__popc(kept));
		uint32_t next = length + sum.before;

		length += sum.total;
		if (has_matrix && kept == WHOLE_UNIT && next % PACKED_UNIT == 0)
			*reinterpret_cast<uint4 *>(row.symbols + next) =
				make_uint4(unit.words[0], unit.words[1], unit.words[2], unit.words[3]);
		else
			for (; kept != 0; kept &= kept - 1)
			{
				uint32_t place = at + __ffs(kept) - 1;
				uint32_t symbol = has_matrix
				                      ? letter_of(program, __ldg(text.bytes + place))
				                      : number_character(program, text, place, alphabet, may_add);

				has_strays |= symbol == NOT_IN_QUERY;
				row.symbols[next++] = symbol;
			}
	}
	return {{row.symbols, length, 1}, !has_matrix && __syncthreads_or(has_strays)};
}

template <unsigned THREADS>
__device__ __forceinline__ EncodedText
encode_lead(const AlignProgram *program, const Row &row, uint32_t *alphabet)
{
	for (uint32_t slot = threadIdx.x; slot < MAX_NUMBERED; slot += THREADS)
		alphabet[slot] = 0;
	__syncthreads();
	return encode<THREADS>(program, row, alphabet, true);
}

__device__ __forceinline__ void
set_pair(const EncodeLaunch &launch, uint32_t i, Pair pair, int32_t number)
{
	if (threadIdx.x != 0)
		return;
	launch.pairs[i] = pair;
	if (launch.numbers != nullptr)
		launch.numbers[i] = number;
}

template <unsigned THREADS>
__device__ __forceinline__ void
encode_row(const EncodeLaunch &launch, uint32_t i)
{
	__shared__ Alphabet own_alphabet;
	const AlignProgram *program = launch.program;
	SharedText *shared = launch.shared;
	Row lead_row(launch.lead, shared != nullptr ? 0 : launch.first_row + i);
	Row other_row(launch.other, launch.first_row + i);
	uint32_t seq_bytes = (launch.is_lead_seq ? lead_row : other_row).text.length;
	uint32_t query_bytes = (launch.is_lead_seq ? other_row : lead_row).text.length;

	if (!program->is_reached &&
	    is_too_large(&program->scoring, program->max_cells, seq_bytes, query_bytes))
		return set_pair(launch, i, Pair{}, NUMBER_UNSURE);
	if (THREADS == ENCODE_THREADS && launch.long_rows != nullptr &&
	    max(other_row.text.length, shared != nullptr ? 0 : lead_row.text.length) > LONG_ROW_BYTES)
	{
		if (threadIdx.x == 0)
			launch.long_rows[1 + atomicAdd(launch.long_rows, 1)] = i;
		return;
	}

	uint32_t *alphabet = shared != nullptr ? shared->alphabet : own_alphabet;
	EncodedText lead =
		shared != nullptr ? shared->text : encode_lead<THREADS>(program, lead_row, alphabet);
	EncodedText other = encode<THREADS>(program, other_row, alphabet, false);
	Pair pair = launch.is_lead_seq ? Pair{lead.sequence, other.sequence}
	                               : Pair{other.sequence, lead.sequence};

	/* The alphabet is full, and what is left over on the two sides would pass for equal. */
	if (lead.has_strays && other.has_strays)
		set_pair(launch, i, Pair{}, NUMBER_SKIPPED);
	else
		set_pair(launch, i, pair, hit_of_no_match(&program->scoring, &pair).score);
}

extern "C" __global__ void
__launch_bounds__(LONG_ENCODE_THREADS) align_encode_shared(EncodeLaunch launch)
{
	EncodedText text = encode_lead<LONG_ENCODE_THREADS>(launch.program, Row(launch.lead, 0),
	                                                    launch.shared->alphabet);

	if (threadIdx.x == 0)
		launch.shared->text = text;
}

extern "C" __global__ void
__launch_bounds__(ENCODE_THREADS) align_encode(EncodeLaunch launch)
{
	for (uint32_t i = blockIdx.x; i < launch.rows; i += gridDim.x)
		encode_row<ENCODE_THREADS>(launch, i);
}

extern "C" __global__ void
__launch_bounds__(LONG_ENCODE_THREADS) align_encode_long(EncodeLaunch launch)
{
	for (uint32_t i = blockIdx.x; i < launch.long_rows[0]; i += gridDim.x)
		encode_row<LONG_ENCODE_THREADS>(launch, launch.long_rows[1 + i]);
}
