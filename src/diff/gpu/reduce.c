/* Queues the kernels of cuda/diff_split.cu and cuda/diff_number.cu, which tell how they work. */
#include "diff/gpu/plan.h"
#include "diff/gpu/request.h"

/* For each multiprocessor. */
#define TOKEN_BLOCKS 32

/* A token takes 21 bytes, so a smaller job can afford one for each byte. */
size_t max_uncounted_bytes = (size_t) 8 << 20;

bool
gpu_pairs(GpuJob *job, const Encoding *encoding, DevicePairs *pairs)
{
	*pairs = (DevicePairs){{gpu_column(job, OLD)->device, gpu_column(job, NEW)->device}};
	pairs->count = (uint32_t) larger(pairs->columns[OLD].rows, pairs->columns[NEW].rows);
	for (int side = OLD; side < SIDES; side++)
		if (pairs->columns[side].rows != larger(pairs->count, 1) && pairs->columns[side].rows != 1)
			return false;
	if (encoding->is_multibyte)
		pairs->character_lengths =
			gpu_upload(job, encoding->character_lengths, sizeof(encoding->character_lengths));
	return true;
}

bool
reducer_begin(GpuJob *job, Reducer *reducer, DiffOptions options, const Encoding *encoding)
{
	ReduceLaunch *launch = &reducer->launch;
	const PackedColumn *columns = job->columns;

	if (options.unit > UNIT_CHARACTER || options.spacing > IGNORE_ALL_SPACE ||
	    !(options.max_cells >= 0 && options.spare_cells >= 0) || columns[OLD].rows == 0 ||
	    columns[NEW].rows == 0 || !gpu_pairs(job, encoding, &launch->pairs))
		return false;
	launch->options = options;
	reducer->tasks = arena_allocate(&job->arena, launch->pairs.count, sizeof(Task));
	reducer->reductions = arena_zeroed(&job->arena, launch->pairs.count + 1, sizeof(Reduction));
	for (uint32_t pair = 0; pair < launch->pairs.count; pair++)
	{
		Reduction *reduction = &reducer->reductions[pair];
		uint32_t shorter = UINT32_MAX;

		for (int side = OLD; side < SIDES; side++)
		{
			uint32_t length = packed_length(columns[side].ends, columns[side].rows > 1 ? pair : 0);

			reduction->first_piece[side] = launch->piece_count;
			launch->piece_count += length / PIECE_BYTES + 1;
			reducer->bytes += length;
			shorter = (uint32_t) smaller(shorter, length);
		}
		reduction->equal_bytes[HEAD] = reduction->equal_bytes[TAIL] = shorter;
	}
	reducer->reductions[launch->pairs.count].first_piece[OLD] = launch->piece_count;

	/* Seeding with an address keeps anyone from preparing texts that collide. */
	launch->seed = (uintptr_t) reducer->reductions;
	launch->hash_bits = (uint32_t) token_hash_bits;
	return reducer->bytes <= MAX_DIFF_BYTES;
}

static void
launch_on_pieces(GpuJob *job, const char *kernel, const ReduceLaunch *launch)
{
	size_t blocks = divide_up(launch->piece_count, REDUCE_THREADS / DIFF_WARP);

	gpu_launch(job, kernel, (GpuGrid){blocks, REDUCE_THREADS, 0}, launch);
}

static void
launch_on_tokens(GpuJob *job, const char *kernel, const Reducer *reducer)
{
	size_t blocks = smaller(reducer->room / REDUCE_THREADS + 1,
	                        (size_t) gpu_info()->multiprocessors * TOKEN_BLOCKS);

	gpu_launch(job, kernel, (GpuGrid){blocks, REDUCE_THREADS, 0}, &reducer->launch);
}

static void
launch_scan(GpuJob *job, const char *kernel, const ReduceLaunch *launch)
{
	gpu_launch(job, kernel, (GpuGrid){1, DIFF_SCAN_THREADS, 0}, launch);
}

bool
reducer_split(GpuJob *job, Reducer *reducer)
{
	ReduceLaunch *launch = &reducer->launch;
	size_t pieces = launch->piece_count;

	launch->reductions =
		gpu_upload(job, reducer->reductions, (launch->pairs.count + 1) * sizeof(Reduction));
	launch->start_bits = gpu_allocate(job, pieces * DIFF_WARP * sizeof(uint16_t));
	launch->first_tokens = gpu_allocate(job, (pieces + 1) * sizeof(uint32_t));
	if (launch->options.unit == UNIT_CHARACTER && launch->pairs.character_lengths != NULL)
	{
		launch->piece_maps = gpu_allocate(job, pieces * sizeof(uint16_t));
		launch_on_pieces(job, "diff_map_pieces", launch);
		launch_scan(job, "diff_scan_maps", launch);
	}
	launch_on_pieces(job, "diff_compare", launch);
	launch_on_pieces(job, "diff_cut_heads", launch);
	launch_on_pieces(job, "diff_cut_tails", launch);
	launch_on_pieces(job, "diff_count_tokens", launch);
	launch_scan(job, "diff_scan_tokens", launch);
	reducer->room = (uint32_t) reducer->bytes;
	if (reducer->bytes <= max_uncounted_bytes)
		return true;
	gpu_download(job, &reducer->room, launch->first_tokens + pieces, sizeof(uint32_t));
	return false;
}

static void *
zeroed(GpuJob *job, size_t size)
{
	void *memory = gpu_allocate(job, size);

	gpu_fill(job, memory, 0, size);
	return memory;
}

void
reducer_number(GpuJob *job, Reducer *reducer)
{
	ReduceLaunch *launch = &reducer->launch;
	size_t size = reducer->room * sizeof(uint32_t);
	size_t words = token_words(reducer->room);

	if (reducer->room > reducer->bytes)
		gpu_reject(job, "the GPU counted more tokens than bytes");
	launch->offsets = gpu_allocate(job, size);
	launch->holders = gpu_allocate(job, size);
	launch->table = zeroed(job, 2 * size);
	launch->numbers = zeroed(job, size);
	launch->kept_bits = gpu_allocate(job, words * sizeof(uint32_t));
	launch->first_kept = gpu_allocate(job, (words + 1) * sizeof(uint32_t));
	launch->tokens = launch->offsets;
	launch->tasks = gpu_allocate(job, launch->pairs.count * sizeof(Task));
	launch_on_pieces(job, "diff_list_tokens", launch);
	launch_on_tokens(job, "diff_insert", reducer);
	launch_on_tokens(job, "diff_look_up", reducer);
	launch_on_tokens(job, "diff_count_kept", reducer);
	launch_scan(job, "diff_scan_kept", launch);
	launch_on_tokens(job, "diff_list_kept", reducer);
	gpu_fill(job, launch->tasks, 0, launch->pairs.count * sizeof(Task));
	gpu_launch(job, "diff_make_tasks", (GpuGrid){launch->pairs.count, DIFF_WARP, 0}, launch);
}

void
reducer_download(GpuJob *job, Reducer *reducer)
{
	const ReduceLaunch *launch = &reducer->launch;

	gpu_download(job, reducer->reductions, launch->reductions,
	             launch->pairs.count * sizeof(Reduction));
	gpu_download(job, reducer->tasks, launch->tasks, launch->pairs.count * sizeof(Task));
}

void
reducer_send_changes(GpuJob *job, Reducer *reducer, const uint8_t *changed, void *target)
{
	size_t size = token_words(reducer->room) * sizeof(uint32_t);

	reducer->launch.changed = changed;
	reducer->launch.changed_bits = zeroed(job, size);
	launch_on_tokens(job, "diff_mark_changes", reducer);
	gpu_download(job, target, reducer->launch.changed_bits, size);
}
