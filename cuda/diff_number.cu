/*
 * Numbers the listed tokens, and sets aside those found on one side only. A thread takes a token.
 *
 * Each pair has a hash table, in which the first old token to claim a key is its holder. The first
 * new token to find a holder gives it a number. Tokens whose holder has a number are kept, and a
 * scan packs those numbers into the array that searches read. Threads race to be first, but bytes
 * are always compared, so which tokens are equal never depends on who wins.
 */
#include "diff_pieces.cuh"
#include "diff_trim.cuh"

constexpr uint32_t NO_HOLDER = UINT32_MAX;
constexpr int32_t KEY_END = -1;

/* A token's bytes without what the comparison ignores, as tokens_keys() gives them. */
struct KeyReader
{
	const uint8_t *at;
	const uint8_t *end;

	__device__ __forceinline__ KeyReader trimmed(const DiffOptions &options) const
	{
		KeyReader key = *this;

		while (options.spacing != IGNORE_NO_SPACE && key.end > at && is_space(__ldg(key.end - 1)))
			key.end--;
		return key;
	}

	__device__ __forceinline__ int32_t next(const DiffOptions &options)
	{
		while (at < end)
		{
			uint8_t byte = __ldg(at++);

			if (options.spacing < IGNORE_SPACE_AMOUNT || !is_space(byte))
				return options.ignore_case && byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
			if (options.spacing == IGNORE_SPACE_AMOUNT && !is_space(__ldg(at)))
				return ' ';
		}
		return KEY_END;
	}
};

__device__ __forceinline__ uint32_t
hash_of(const ReduceLaunch &launch, KeyReader key)
{
	uint64_t hash = launch.seed;

	for (int32_t byte; (byte = key.next(launch.options)) != KEY_END;)
		hash = (hash ^ hash >> 32 ^ (uint32_t) byte) * 0x9E3779B97F4A7C15;
	return (uint32_t) (hash >> 32) & launch.hash_bits;
}

__device__ __forceinline__ bool
are_same(const DiffOptions &options, KeyReader a, KeyReader b)
{
	for (int32_t byte = 0; byte != KEY_END;)
		if ((byte = a.next(options)) != b.next(options))
			return false;
	return true;
}

/* Where a pair's tokens are listed. */
__device__ __forceinline__ Box
middle_of(const ReduceLaunch &launch, uint32_t pair)
{
	const Reduction *reduction = launch.reductions + pair;
	int32_t old = launch.first_tokens[reduction->first_piece[OLD]];
	int32_t border = launch.first_tokens[reduction->first_piece[NEW]];
	int32_t end = launch.first_tokens[reduction[1].first_piece[OLD]];

	return {{old, border}, {border - old, end - border}, NOT_KNOWN};
}

/* One text's listed tokens. */
struct TokenList
{
	const uint32_t *offsets;
	uint32_t end; /* of the tokens */
	RowText text;
	uint32_t tail;

	__device__ __forceinline__ KeyReader at(uint32_t token) const
	{
		return {text.bytes + offsets[token],
		        text.bytes + (token + 1 < end ? offsets[token + 1] : text.length - tail)};
	}
};

/* An old token that finds no holder becomes one. */
template <int SIDE>
__device__ __forceinline__ uint32_t
find_holder(const ReduceLaunch &launch, uint32_t pair, Box middle, uint32_t token)
{
	Reduction &reduction = launch.reductions[pair];
	auto list_of = [&](int side)
	{
		return TokenList{launch.offsets, (uint32_t) (middle.start[side] + middle.length[side]),
		                 text_of_pair(launch.pairs, side, pair), reduction.cut_bytes[TAIL]};
	};
	TokenList old = list_of(OLD);
	KeyReader key = (SIDE == OLD ? old : list_of(NEW)).at(token);
	uint32_t *table = launch.table + 2 * (size_t) middle.start[OLD];
	uint32_t size = 2 * (uint32_t) middle.length[OLD];

	if (size == 0)
		return NO_HOLDER;
	if (key.end - key.at <= MAX_TOKEN_BYTES)
	{
		key = key.trimmed(launch.options);

		uint32_t slot = (uint64_t) hash_of(launch, key) * size >> 32;

		for (uint32_t probes = 0; probes < MAX_PROBES; probes++)
		{
			uint32_t entry = *(volatile uint32_t *) &table[slot]; /* 1 + its holder, or 0 */

			if (entry == 0 && SIDE == OLD)
				entry = atomicCAS(&table[slot], 0u, token + 1);
			if (entry == 0)
				return SIDE == OLD ? token : NO_HOLDER;
			if (are_same(launch.options, key, old.at(entry - 1).trimmed(launch.options)))
				return entry - 1;
			slot = slot + 1 < size ? slot + 1 : 0;
		}
	}
	reduction.is_skipped = true;
	return NO_HOLDER;
}

/* Whole warps take part, up to the word that holds the bit after the last token's. */
template <typename Take>
__device__ __forceinline__ void
for_each_token(const ReduceLaunch &launch, Take take)
{
	uint32_t count = token_count(launch);

	for (uint32_t token = blockIdx.x * REDUCE_THREADS + threadIdx.x; token / WARP <= count / WARP;
	     token += gridDim.x * REDUCE_THREADS)
		take(token, token < count);
}

template <int SIDE>
__device__ __forceinline__ void
find_holders(const ReduceLaunch &launch)
{
	for_each_token(launch,
	               [&](uint32_t token, bool is_listed)
	               {
					   if (!is_listed)
						   return;

					   uint32_t pair = last_pair(
						   launch, [&](const Reduction &other)
						   { return launch.first_tokens[other.first_piece[OLD]] <= token; });
					   Box middle = middle_of(launch, pair);

					   if ((token >= (uint32_t) middle.start[NEW]) != (SIDE == NEW))
						   return;

					   uint32_t holder = launch.holders[token] =
						   find_holder<SIDE>(launch, pair, middle, token);

					   /* Until this kernel ends, a number says only that it is taken. */
					   if (SIDE == NEW && holder != NO_HOLDER &&
		                   *(volatile uint32_t *) &launch.numbers[holder] == 0 &&
		                   atomicCAS(&launch.numbers[holder], 0u, 1u) == 0)
						   launch.numbers[holder] =
							   atomicAdd(&launch.reductions[pair].alphabet, 1u) + 1;
				   });
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_insert(ReduceLaunch launch)
{
	find_holders<OLD>(launch);
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_look_up(ReduceLaunch launch)
{
	find_holders<NEW>(launch);
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_count_kept(ReduceLaunch launch)
{
	for_each_token(launch,
	               [&](uint32_t token, bool is_listed)
	               {
					   uint32_t holder = is_listed ? launch.holders[token] : NO_HOLDER;
					   uint32_t kept = __ballot_sync(WHOLE_WARP, holder != NO_HOLDER &&
		                                                             launch.numbers[holder] > 0);

					   if (token % WARP != 0)
						   return;
					   launch.kept_bits[token / WARP] = kept;
					   launch.first_kept[token / WARP] = __popc(kept);
				   });
}

extern "C" __global__ void
__launch_bounds__(DIFF_SCAN_THREADS) diff_scan_kept(ReduceLaunch launch)
{
	scan_counts(launch.first_kept, token_words(token_count(launch)));
}

__device__ __forceinline__ bool
is_kept(const ReduceLaunch &launch, uint32_t token)
{
	return launch.kept_bits[token / WARP] >> token % WARP & 1;
}

__device__ __forceinline__ int32_t
kept_before(const ReduceLaunch &launch, uint32_t token)
{
	return launch.first_kept[token / WARP] +
	       __popc(launch.kept_bits[token / WARP] & ((1u << token % WARP) - 1));
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_list_kept(ReduceLaunch launch)
{
	for_each_token(launch,
	               [&](uint32_t token, bool)
	               {
					   if (is_kept(launch, token))
						   launch.tokens[kept_before(launch, token)] =
							   launch.numbers[launch.holders[token]];
				   });
}

/* A warp makes a pair's task. It gives a bound only to one that diff_search_small can start on. */
extern "C" __global__ void
__launch_bounds__(DIFF_WARP) diff_make_tasks(ReduceLaunch launch)
{
	uint32_t pair = blockIdx.x;
	Reduction &reduction = launch.reductions[pair];
	Box middle = middle_of(launch, pair);
	int32_t old = kept_before(launch, middle.start[OLD]);
	int32_t border = kept_before(launch, middle.start[NEW]);
	int32_t end = kept_before(launch, middle.start[NEW] + middle.length[NEW]);
	Box box = {{old, border}, {border - old, end - border}, NOT_KNOWN};
	int32_t set_aside = box_size(middle) - box_size(box);
	int32_t bytes =
		text_of_pair(launch.pairs, OLD, pair).length + text_of_pair(launch.pairs, NEW, pair).length;
	int32_t allowed = affordable_distance(launch.options.max_cells, reduction.all_tokens, bytes);
	int32_t cap = spare_distance(launch.options.spare_cells, box.length[OLD], box.length[NEW],
	                             allowed - set_aside);
	int32_t limit = lesser(cap, MIN_MYERS_LIMIT);
	bool is_ready = box_size(box) <= SMALL_BOX_TOKENS && !reduction.is_skipped;

	if (is_ready)
		box = block_trim<WARP>(launch.tokens, box);
	if (threadIdx.x != 0)
		return;
	reduction.middle = middle;
	reduction.set_aside = set_aside;
	reduction.cap = cap;

	Task &task = launch.tasks[pair];

	task.box = box;
	task.bound =
		is_ready && box_excess(box) <= (is_one_sided(box) ? cap : limit) ? limit : NOT_KNOWN;
	task.split.whole_distance = NOT_KNOWN;
}

extern "C" __global__ void
__launch_bounds__(REDUCE_THREADS) diff_mark_changes(ReduceLaunch launch)
{
	for_each_token(launch,
	               [&](uint32_t token, bool is_listed)
	               {
					   uint32_t changed = __ballot_sync(
						   WHOLE_WARP, is_listed && (!is_kept(launch, token) ||
		                                             launch.changed[kept_before(launch, token)]));

					   if (token % WARP == 0)
						   launch.changed_bits[token / WARP] = changed;
				   });
}
