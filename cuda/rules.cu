/*
 * A rule set over a slice of a column: nominates its candidates. rules_verify.cu goes on. Counts
 * stay on the card, where the next kernel reads them.
 */
#include "rules_matrix.cuh"

/* Then this slice's rows will not be listed, and need no candidates. */
__device__ __forceinline__ bool
is_output_full(const RulesLaunch &launch)
{
	return launch.pass->answers[launch.slice % 2] > launch.room;
}

__device__ __forceinline__ void
nominate(const RulesLaunch &launch, Pair pair)
{
	if (!enter_pair(launch, pair))
		return;

	uint32_t place = atomicAdd(&launch.counts->candidates, 1);

	if (place < launch.capacity)
		launch.candidates[place] = pair;
	else
		skip_row(launch, pair.row);
}

/* A thread for each row and each keyless rule. Neighbours get the same rule, and run alike. */
KERNEL
rules_keyless(RulesLaunch launch)
{
	uint32_t thread = blockIdx.x * RULES_THREADS + threadIdx.x;
	uint32_t which = thread / launch.rows;

	if (which < launch.index->keyless && !is_output_full(launch))
		nominate(launch, Pair{launch.first_row + thread % launch.rows, launch.view.keyless[which]});
}

/* A unit of folded text, after the eight bytes before it. */
struct Stretch
{
	uint32_t words[6];

	/* The place must be a constant. */
	__device__ uint32_t last_four(int place) const
	{
		int first = place + 5;

		return first % 4 == 0
		           ? words[first / 4]
		           : __funnelshift_r(words[first / 4], words[first / 4 + 1], first % 4 * 8);
	}

	/* The same, as is whether the tier is wide. */
	__device__ uint32_t hash(int place, uint32_t tier, bool is_wide) const
	{
		return is_wide ? hash_of_window((uint64_t) last_four(place) << 32 | last_four(place - 4),
		                                WIDE_TIER)
		               : hash_of(last_four(place), tier);
	}

	/* A bit for each of its places that passes a filter. */
	__device__ uint32_t sift(const uint32_t *filter, uint32_t word_bits, uint32_t tier,
	                         bool is_wide) const
	{
		uint32_t passed = 0;

#pragma unroll
		for (int place = 0; place < (int) PACKED_UNIT; place++)
			passed |= filter_passes(filter, word_bits, hash(place, tier, is_wide)) << place;
		return passed;
	}

	__device__ uint64_t eight(int i) const
	{
		return (uint64_t) words[i + 1] << 32 | words[i];
	}

	__device__ uint64_t window(uint32_t place) const
	{
		uint64_t low = place < 8 ? eight(0) : eight(2);
		uint64_t high = place < 8 ? eight(2) : eight(4);

		return low >> 8 >> place % 8 * 8 | high << (56 - place % 8 * 8);
	}
};

__device__ __forceinline__ void
look_up(const RulesLaunch &launch, const ColumnPart &part, uint64_t window, uint32_t tier,
        uint32_t offset)
{
	uint32_t bucket = hash_of((uint32_t) (window >> 32), tier) >> (32 - launch.index->bucket_bits);
	uint32_t row = UINT32_MAX;

	for (uint32_t i = launch.view.buckets[bucket]; i < launch.view.buckets[bucket + 1]; i++)
		if (key_fits(launch.view.entries[i].key, window))
		{
			if (row == UINT32_MAX)
				row = part.first_row + first_row_from(part.packed, offset + 1) - 1;
			nominate(launch, Pair{row, launch.view.entries[i].rule});
		}
}

__device__ __forceinline__ Stretch
stretch_of(const ColumnPart &part, uint32_t unit)
{
	const uint4 *units = reinterpret_cast<const uint4 *>(part.packed.text);
	uint4 before = __ldg(units + unit - (unit > 0));
	uint4 own = __ldg(units + unit);

	return {{fold_word(before.z), fold_word(before.w), fold_word(own.x), fold_word(own.y),
	         fold_word(own.z), fold_word(own.w)}};
}

/* Tests the 16 places of a unit against the filter, with no regard for rows. */
__device__ __forceinline__ void
scan_unit(const RulesLaunch &launch, const uint32_t *filter, uint32_t tiers, const ColumnPart &part,
          uint32_t unit)
{
	Stretch stretch = stretch_of(part, unit);

	for (; tiers != 0; tiers &= tiers - 1)
	{
		uint32_t tier = __ffs((int) tiers) - 1;

		for (uint32_t passed = stretch.sift(filter, FILTER_WORD_BITS, tier, false); passed != 0;
		     passed &= passed - 1)
			look_up(launch, part, stretch.window(__ffs((int) passed) - 1), tier,
			        unit * PACKED_UNIT);
	}
}

/* A LastBytes. */
__device__ __forceinline__ uint64_t
load_last_bytes(const uint8_t *last, uint32_t count)
{
	uint64_t bytes = 0;

#pragma unroll
	for (uint32_t i = 0; i < 8; i++)
		bytes = bytes << 8 | (i < count ? fold_word(__ldg(last - i)) & 0xFF : 0);
	return bytes;
}

__device__ __forceinline__ void
look_up_literals(const RulesLaunch &launch, const LiteralView &view, const ColumnPart &part,
                 Gate gate, uint32_t place)
{
	uint32_t row = UINT32_MAX;

	for (; gate.lengths != 0 && (uint32_t) __ffs((int) gate.lengths) <= place + 1;
	     gate.lengths &= gate.lengths - 1)
	{
		uint64_t hash =
			key_hash(load_last_bytes, part.packed.text + place, __ffs((int) gate.lengths));
		const uint32_t *bucket = &view.buckets[key_bucket(&view, hash)];

		if (!gate_passes(gate, hash))
			continue;
		for (uint32_t i = bucket[0]; i < bucket[1]; i++)
		{
			if (view.entries[i].tag != key_tag(hash))
				continue;
			if (row == UINT32_MAX)
				row = part.first_row + first_row_from(part.packed, place + 1) - 1;
			nominate(launch, Pair{row, view.entries[i].rule});

			/* The same literal may be there a million times. */
			if (atomicOr(&tally_of(launch, row).unsure, 0u) & ROW_SKIPPED)
				return;
		}
	}
}

/* The same for a LiteralTable, whose filter is left to the L2 cache. */
__device__ __forceinline__ void
scan_unit_for_literals(const RulesLaunch &launch, const LiteralView &view, uint32_t tiers,
                       const ColumnPart &part, uint32_t unit)
{
	Stretch stretch = stretch_of(part, unit);

	for (; tiers != 0; tiers &= tiers - 1)
	{
		uint32_t tier = __ffs((int) tiers) - 1;
		uint32_t passed = tier == WIDE_TIER
		                      ? stretch.sift(view.filter, view.gate_bits, tier, true)
		                      : stretch.sift(view.filter, view.gate_bits, tier, false);

		for (; passed != 0; passed &= passed - 1)
		{
			uint32_t place = __ffs((int) passed) - 1;
			Gate gate = view.gates[filter_word(hash_of_window(stretch.window(place), tier),
			                                   view.gate_bits)];

			gate.lengths &= tier_lengths(tier);
			look_up_literals(launch, view, part, gate, unit * PACKED_UNIT + place);
		}
	}
}

/* Where a row starts among the column's bytes, or the last one ends. */
__device__ __forceinline__ uint64_t
start_of_row(DeviceColumn column, uint32_t row)
{
	const ColumnPart *part = part_with_row(column, row);

	return part->first_byte + packed_start(part->packed.ends, row - part->first_row);
}

static_assert(PART_ALIGNMENT % SCAN_BYTES == 0);

/* A block takes SCAN_BYTES at a time, and a thread a unit of those. */
template <typename ScanUnit>
__device__ __forceinline__ void
for_own_units(const RulesLaunch &launch, ScanUnit scan)
{
	uint64_t first = start_of_row(launch.column, launch.first_row);
	uint64_t stop = start_of_row(launch.column, launch.first_row + launch.rows);

	for (uint64_t byte = (first / SCAN_BYTES + blockIdx.x) * SCAN_BYTES; byte < stop;
	     byte += (uint64_t) gridDim.x * SCAN_BYTES)
	{
		const ColumnPart &part = *part_with_byte(launch.column, byte);
		uint64_t end = min(min(byte + SCAN_BYTES, stop), part.first_byte + part.packed.size);
		uint32_t unit = (uint32_t) ((max(byte, first) - part.first_byte) / PACKED_UNIT);
		uint32_t end_unit = (uint32_t) ((end - part.first_byte) / PACKED_UNIT);

		for (unit += threadIdx.x; unit < end_unit; unit += RULES_THREADS)
			scan(part, unit);
	}
}

KERNEL
rules_scan(RulesLaunch launch)
{
	__shared__ uint32_t filter[FILTER_WORDS];
	uint32_t tiers = launch.index->tiers;

	if (is_output_full(launch))
		return;
	for (uint32_t i = threadIdx.x; i < FILTER_WORDS; i += RULES_THREADS)
		filter[i] = launch.index->filter[i];
	__syncthreads();
	for_own_units(launch, [&](const ColumnPart &part, uint32_t unit)
	              { scan_unit(launch, filter, tiers, part, unit); });
}

KERNEL
rules_scan_literals(RulesLaunch launch)
{
	auto *table = reinterpret_cast<const LiteralTable *>(
		first_unit(launch.machines, launch.machines.rows - 1));
	uint32_t tiers = table->tiers;

	if (tiers == 0 || is_output_full(launch))
		return;

	LiteralView view = literal_view(table);

	for_own_units(launch, [&](const ColumnPart &part, uint32_t unit)
	              { scan_unit_for_literals(launch, view, tiers, part, unit); });
}
