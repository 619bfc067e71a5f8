/*
 * The offsets of a pattern's matches and groups. A thread takes a row, and runs the CPU's own code
 * in extract/engine/scan.h on it. The first kernel marks where matches can start and counts them.
 * Once a prefix sum has given each row its place, the second cuts them up and lists their offsets.
 */
#include "extract/engine/scan.h"
#include "extract/gpu/launch.h"
#include "scan.cuh"
#include "shared_memory.cuh"

/* Returns false if the row is left to the CPU. A row's marks lie as its text does. */
__device__ __forceinline__ bool
begin_row(const ExtractLaunch &launch, uint32_t row, Scan &scan)
{
	const ColumnPart *part = part_with_row(launch.column, row);
	RowText text = text_of_row(launch.column, row);

	scan.extractor = launch.extractor;
	scan.table = extractor_table(launch.extractor);
	scan.slots = dynamic_shared<uint32_t>() + threadIdx.x * launch.slot_stride;
	scan_begin(&scan, text.bytes, text.length,
	           launch.marks + (part->first_byte - launch.first_byte) +
	               (text.bytes - part->packed.text),
	           launch.options.wanted);
	return text.length <= LONG_ROW_BYTES && (text.is_ascii || launch.options.reads_any_byte);
}

__device__ __forceinline__ uint32_t
count_offsets(const ExtractLaunch &launch, uint32_t row)
{
	Scan scan;
	uint32_t matches = 0;

	if (!begin_row(launch, row, scan))
		return SKIPS_ROW;
	if (scan.extractor->starts != NO_DFA)
		mark_backward(&scan, scan.extractor->starts, 0, scan.length);
	while (scan_next(&scan))
		matches++;
	return scan_has_given_up(&scan) ? SKIPS_ROW
	                                : matches * offsets_per_match(scan.extractor->groups);
}

__device__ __forceinline__ uint32_t
answers_for(uint32_t count)
{
	return count == SKIPS_ROW ? 1 : count;
}

/* Once the output is full, later slices do nothing. */
__device__ __forceinline__ bool
has_row(const ExtractLaunch &launch, uint32_t i)
{
	return i < launch.rows && *launch.earlier_answers <= launch.room;
}

extern "C" __global__ void
__launch_bounds__(EXTRACT_THREADS) extract_count(ExtractLaunch launch)
{
	uint32_t i = blockIdx.x * EXTRACT_THREADS + threadIdx.x;
	uint32_t count = 0;

	if (has_row(launch, i))
		launch.counts[i] = count = count_offsets(launch, launch.first_row + i);

	uint32_t total = block_sum<EXTRACT_THREADS>(answers_for(count)).total;

	if (threadIdx.x == 0)
		launch.block_counts[blockIdx.x] = total;
}

/* If the scan gives up over some match's groups, the rest of the row's answers say so. */
__device__ __forceinline__ void
list_offsets(const ExtractLaunch &launch, uint32_t row, Answer *next, const Answer *end)
{
	Scan scan;

	begin_row(launch, row, scan);
	while (next < end && scan_next(&scan))
	{
		scan_groups(&scan);
		if (scan_has_given_up(&scan))
			break;
#pragma unroll 1
		for (uint32_t i = 0; i < offsets_per_match(scan.extractor->groups); i++)
			*next++ = Answer{row, (int32_t) scan_offset(&scan, i / 2, i % 2)};
	}
	while (next < end)
		*next++ = Answer{row, ITEM_UNSURE};
}

/* Asking for room for only a few blocks keeps the compiler from spilling to fit more. */
extern "C" __global__ void
__launch_bounds__(EXTRACT_THREADS, 8) extract_list(ExtractLaunch launch)
{
	uint32_t i = blockIdx.x * EXTRACT_THREADS + threadIdx.x;
	uint32_t row = launch.first_row + i;
	uint32_t count = has_row(launch, i) ? launch.counts[i] : 0;
	uint64_t first = (uint64_t) *launch.earlier_answers + launch.block_counts[blockIdx.x] +
	                 block_sum<EXTRACT_THREADS>(answers_for(count)).before;
	Answer *answers = answers_of(launch.output);

	if (count == 0 || first > launch.room)
		return;
	if (first + answers_for(count) > launch.room)
	{
		launch.output->listed = (uint32_t) first;
		launch.output->rows_done = row;
	}
	else if (count == SKIPS_ROW)
		answers[first] = Answer{row, NUMBER_SKIPPED};
	else
		list_offsets(launch, row, answers + first, answers + first + count);
}

extern "C" __global__ void
extract_end_slice(ExtractLaunch launch)
{
	uint64_t total = (uint64_t) *launch.earlier_answers + *launch.slice_answers;

	if (total <= launch.room)
		launch.output->listed = (uint32_t) total;
	*launch.earlier_answers = total <= launch.room ? (uint32_t) total : launch.room + 1;
}
