/* The launch plan for cuda/align_encode.cu. */
#include "align/gpu/plan.h"

/* What a multiprocessor encodes in a step, by calculation, and what a row counts for in that. */
#define STEP_BYTES 1e8
#define ROW_BYTES 512

/* For each multiprocessor: as many blocks as it can hold, twice over. */
#define ENCODE_BLOCKS 64
#define LONG_ENCODE_BLOCKS 4

static bool
is_shared(const Texts *texts)
{
	return texts->lead->device.rows < texts->other->device.rows;
}

static void
cut_slices(GpuJob *job, Texts *texts)
{
	const GpuColumn *column = texts->other;
	Slice *slice = NULL;

	texts->slices = arena_allocate(&job->arena, column->device.part_count, sizeof(Slice));
	for (uint32_t i = 0; i < column->device.part_count; i++)
	{
		const ColumnPart *part = &column->parts[i];
		uint64_t end = part->first_byte + part->packed.size;

		if (slice == NULL || end - slice->first_byte > slice_bytes())
		{
			slice = &texts->slices[texts->slice_count++];
			*slice = (Slice){.first_row = part->first_row, .first_byte = part->first_byte};
		}
		slice->rows += part->packed.rows;
		slice->bytes += part->packed.size;
		slice->extent = end - slice->first_byte;
	}
}

bool
texts_open(GpuJob *job, bool wants_ends, Texts *texts)
{
	const GpuColumn *seqs = gpu_column(job, 0);
	const GpuColumn *queries = gpu_column(job, 1);
	bool seq_leads = seqs->device.rows < queries->device.rows;
	const GpuColumn *lead = texts->lead = seq_leads ? seqs : queries;
	const GpuColumn *other = texts->other = seq_leads ? queries : seqs;

	if (lead->device.part_count != 1 ||
	    (lead->device.rows > 1 &&
	     (lead->device.rows != other->device.rows || other->device.part_count != 1)))
		return false;

	/* A score is the same either way round, and the kernels like a short, shared query. */
	bool is_lead_long = lead->device.rows == 1 && lead->longest > MAX_ROWS_SIDE &&
	                    (is_shared(texts) || lead->longest > other->longest);

	texts->launch.is_lead_seq = wants_ends ? seq_leads : is_lead_long;
	texts->is_transposed = texts->launch.is_lead_seq != seq_leads;
	cut_slices(job, texts);
	return true;
}

static size_t
long_rows_of(const Texts *texts)
{
	return texts->other->long_count + (is_shared(texts) ? 0 : texts->lead->long_count);
}

void
texts_begin(const GpuSearch *search, Texts *texts)
{
	GpuJob *job = search->job;
	EncodeLaunch *launch = &texts->launch;
	size_t rows = 0;
	size_t extent = 0;

	for (uint32_t i = 0; i < texts->slice_count; i++)
	{
		rows = larger(rows, texts->slices[i].rows);
		extent = larger(extent, texts->slices[i].extent);
	}
	launch->program = search->on_device;
	launch->lead = (Side){texts->lead->device, gpu_allocate(job, texts->lead->bytes)};
	launch->other = (Side){texts->other->device, gpu_allocate(job, extent)};
	launch->pairs = gpu_allocate(job, rows * sizeof(Pair));
	if (long_rows_of(texts) > 0)
		launch->long_rows = gpu_allocate(job, (1 + rows) * sizeof(uint32_t));
	if (!is_shared(texts))
		return;
	launch->shared = gpu_allocate(job, sizeof(SharedText));
	gpu_launch(job, "align_encode_shared", (GpuGrid){1, LONG_ENCODE_THREADS}, launch);
}

double
texts_cost(const Texts *texts, const Slice *slice)
{
	uint64_t bytes = slice->bytes + texts->lead->bytes + (uint64_t) slice->rows * ROW_BYTES;

	return (double) bytes / gpu_info()->multiprocessors / STEP_BYTES;
}

static Lengths
lengths_of(const GpuColumn *column, uint64_t bytes, uint32_t rows)
{
	uint64_t most = (uint64_t) rows * column->longest;

	/* Each row is followed by at least one NUL. */
	return (Lengths){column->device.rows == 1 ? most : smaller(most, bytes - rows),
	                 column->longest};
}

DevicePairs
texts_encode(GpuJob *job, const Texts *texts, const Slice *slice, int32_t *scores)
{
	EncodeLaunch launch = texts->launch;
	size_t multiprocessors = gpu_info()->multiprocessors;
	size_t blocks = smaller(slice->rows, multiprocessors * ENCODE_BLOCKS);
	size_t long_blocks = smaller(long_rows_of(texts), multiprocessors * LONG_ENCODE_BLOCKS);
	Lengths lead = lengths_of(texts->lead, texts->lead->bytes, slice->rows);
	Lengths other = lengths_of(texts->other, slice->bytes, slice->rows);

	launch.other.first_byte = slice->first_byte;
	launch.first_row = slice->first_row;
	launch.rows = slice->rows;
	launch.numbers = scores;
	if (long_blocks > 0)
		gpu_fill(job, launch.long_rows, 0, sizeof(uint32_t));
	gpu_launch(job, "align_encode", (GpuGrid){blocks, ENCODE_THREADS}, &launch);
	gpu_launch(job, "align_encode_long", (GpuGrid){long_blocks, LONG_ENCODE_THREADS}, &launch);
	if (launch.is_lead_seq)
		return (DevicePairs){launch.pairs, scores, slice->rows, lead, other, false};
	return (DevicePairs){launch.pairs, scores, slice->rows, other, lead, is_shared(texts)};
}
