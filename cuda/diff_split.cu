/*
 * Cuts each pair's common ends as trim_texts() does, and lists the tokens between them. Texts are
 * cut into pieces, so that a long one has many warps, and a lane takes a unit. The pieces' tokens
 * are counted, a scan finds where each piece's list starts, and they are listed there. No block
 * ever waits for another.
 */
#include "diff_pieces.cuh"

struct Piece
{
	uint32_t index;
	uint32_t pair;
	int side;
	RowText text;
	uint32_t start; /* of this lane's unit */
};

template <typename Work>
__device__ __forceinline__ void
with_own_piece(const ReduceLaunch &launch, Work work)
{
	uint32_t index = blockIdx.x * (REDUCE_THREADS / WARP) + threadIdx.x / WARP;

	if (index >= launch.piece_count)
		return;

	uint32_t pair =
		last_pair(launch, [&](const Reduction &other) { return other.first_piece[OLD] <= index; });
	Reduction &reduction = launch.reductions[pair];
	int side = index >= reduction.first_piece[NEW] ? NEW : OLD;
	uint32_t start =
		(index - reduction.first_piece[side]) * PIECE_BYTES + threadIdx.x % WARP * PACKED_UNIT;

	work(Piece{index, pair, side, text_of_pair(launch.pairs, side, pair), start}, reduction);
}

/* A bit for each offset of a unit that is below `end` and passes the test. */
template <typename Test>
__device__ __forceinline__ uint32_t
bits_where(uint32_t start, uint32_t end, Test test)
{
	uint32_t bits = 0;

	for (uint32_t i = 0; i < PACKED_UNIT && start + i < end; i++)
		bits |= (uint32_t) test(start + i) << i;
	return bits;
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_map_pieces(ReduceLaunch launch)
{
	with_own_piece(launch,
	               [&](Piece piece, Reduction &)
	               {
					   uint32_t map = warp_inclusive_map(
						   unit_map(piece.text, launch.pairs.character_lengths, piece.start));

					   if (threadIdx.x % WARP == WARP - 1)
						   launch.piece_maps[piece.index] = map;
				   });
}

/* Turns each piece's map into the place of its first character. */
extern "C" __global__ void
__launch_bounds__(DIFF_SCAN_THREADS) diff_scan_maps(ReduceLaunch launch)
{
	uint32_t place = 0;

	for (uint32_t done = 0; done < launch.piece_count; done += DIFF_SCAN_THREADS * SCAN_ITEMS)
	{
		uint32_t first = done + threadIdx.x * SCAN_ITEMS;
		uint32_t before[SCAN_ITEMS];
		uint32_t map = SAME_PLACES;

#pragma unroll
		for (uint32_t i = 0; i < SCAN_ITEMS; i++)
		{
			before[i] = map;
			map = compose(map, first + i < launch.piece_count ? launch.piece_maps[first + i] : 0);
		}

		uint32_t own = scan_places<DIFF_SCAN_THREADS>(map, place);

#pragma unroll
		for (uint32_t i = 0; i < SCAN_ITEMS; i++)
			if (first + i < launch.piece_count)
				launch.piece_maps[first + i] = mapped(before[i], own);
	}
}

/* Here and in cut_end(), an old text's piece stands for the bytes at its distance from an end. */
extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_compare(ReduceLaunch launch)
{
	with_own_piece(launch,
	               [&](Piece piece, Reduction &reduction)
	               {
					   if (piece.side == NEW)
						   return;

					   RowText a = piece.text;
					   RowText b = text_of_pair(launch.pairs, NEW, piece.pair);

#pragma unroll
					   for (int end = HEAD; end < ENDS; end++)
					   {
						   uint32_t differing = bits_where(
							   piece.start, min(a.length, b.length),
							   [&](uint32_t i)
							   {
								   return __ldg(a.bytes + (end == HEAD ? i : a.length - 1 - i)) !=
				                          __ldg(b.bytes + (end == HEAD ? i : b.length - 1 - i));
							   });
						   uint32_t lanes = __ballot_sync(WHOLE_WARP, differing != 0);

						   if (__ffs((int) lanes) - 1 == (int) (threadIdx.x % WARP))
							   atomicMin(&reduction.equal_bytes[end],
				                         piece.start + __ffs((int) differing) - 1);
					   }
				   });
}

/* An end is cut at the innermost place within its equal bytes where a token is sure to start. */
template <int END>
__device__ __forceinline__ void
cut_end(const ReduceLaunch &launch)
{
	with_own_piece(
		launch,
		[&](Piece piece, Reduction &reduction)
		{
			if (piece.side == NEW)
				return;

			RowText text = piece.text;
			uint32_t other_length = text_of_pair(launch.pairs, NEW, piece.pair).length;
			uint32_t equal = reduction.equal_bytes[END];

			if (END == TAIL)
				equal = min(equal, min(text.length, other_length) - reduction.cut_bytes[HEAD]);
			else if (equal == max(text.length, other_length))
			{
				if (piece.start == 0)
					reduction.cut_bytes[HEAD] = equal;
				return;
			}

			uint32_t cuts = bits_where(
				piece.start, equal,
				[&](uint32_t i)
				{
					return i > 0 && starts_token((Unit) launch.options.unit,
			                                     text.bytes + (END == HEAD ? i : text.length - i));
				});

			if (__ballot_sync(WHOLE_WARP, cuts != 0) >> threadIdx.x % WARP == 1)
				atomicMax(&reduction.cut_bytes[END], piece.start + 31 - __clz((int) cuts));
		});
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_cut_heads(ReduceLaunch launch)
{
	cut_end<HEAD>(launch);
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_cut_tails(ReduceLaunch launch)
{
	cut_end<TAIL>(launch);
}

/* A bit for each token that starts in the lane's unit. */
__device__ __forceinline__ uint32_t
token_starts(const ReduceLaunch &launch, Piece piece)
{
	const uint8_t *lengths = launch.pairs.character_lengths;
	Unit unit = (Unit) launch.options.unit;

	if (unit != UNIT_CHARACTER || piece.text.is_ascii)
		return bits_where(piece.start, piece.text.length,
		                  [&](uint32_t i) {
							  return i == 0 || unit == UNIT_CHARACTER ||
			                         starts_token(unit, piece.text.bytes + i);
						  });

	uint32_t before = map_before(warp_inclusive_map(unit_map(piece.text, lengths, piece.start)));
	CharacterReader reader = {piece.text, lengths,
	                          piece.start + mapped(before, launch.piece_maps[piece.index])};

	return reader.read_starts(piece.start);
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_count_tokens(ReduceLaunch launch)
{
	with_own_piece(launch,
	               [&](Piece piece, Reduction &reduction)
	               {
					   uint32_t head = reduction.cut_bytes[HEAD];
					   uint32_t starts = token_starts(launch, piece);
					   uint32_t listed =
						   starts & bits_where(piece.start,
		                                       piece.text.length - reduction.cut_bytes[TAIL],
		                                       [&](uint32_t i) { return i >= head; });
					   uint32_t sums = warp_inclusive_sum(__popc(starts) << 16 | __popc(listed));

					   launch.start_bits[(size_t) piece.index * WARP + threadIdx.x % WARP] = listed;
					   if (threadIdx.x % WARP != WARP - 1)
						   return;
					   launch.first_tokens[piece.index] = sums & 0xFFFF;
					   atomicAdd(&reduction.all_tokens, sums >> 16);
				   });
}

extern "C" __global__ void
__launch_bounds__(DIFF_SCAN_THREADS) diff_scan_tokens(ReduceLaunch launch)
{
	scan_counts(launch.first_tokens, launch.piece_count);
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_list_tokens(ReduceLaunch launch)
{
	with_own_piece(launch,
	               [&](Piece piece, Reduction &)
	               {
					   uint32_t starts =
						   launch.start_bits[(size_t) piece.index * WARP + threadIdx.x % WARP];
					   uint32_t token = launch.first_tokens[piece.index] +
		                                warp_inclusive_sum(__popc(starts)) - __popc(starts);

					   for (; starts != 0; starts &= starts - 1)
						   launch.offsets[token++] = piece.start + __ffs((int) starts) - 1;
				   });
}
