/* Turns a flag for each token into a list for each text. cuda/diff_layout.cu tells how. */
#include "common/dynarray.h"
#include "diff/gpu/plan.h"
#include "diff/gpu/request.h"

void
layout_scripts(GpuJob *job, const Box *pairs, size_t count, const uint8_t *changed)
{
	const int32_t *distances = (const int32_t *) job->output;
	DynArray pieces = {0};
	size_t total = 0;

	for (size_t pair = 0; pair < count; pair++)
		for (int side = OLD; side < SIDES && distances[pair] != TOO_FAR; side++)
		{
			Box box = pairs[pair];
			int32_t listed = changed_count(distances[pair], box.length[side], box.length[!side]);

			for (int32_t first = 0; listed > 0 && first < box.length[side]; first += PIECE_TOKENS)
				dynarray_add(&pieces,
				             &(Piece){box.start[side] + first, first,
				                      lesser(PIECE_TOKENS, box.length[side] - first), total},
				             sizeof(Piece), &job->arena);
			total += listed;
		}
	if (total > (job->output_capacity - job->output_size) / sizeof(uint32_t))
		gpu_reject(job, "no room for the scripts");
	if (pieces.count == 0)
		return;

	LayoutLaunch launch = {
		.changed = changed,
		.pieces = gpu_upload(job, pieces.items, pieces.count * sizeof(Piece)),
		.count = (uint32_t) pieces.count,
		.sums = gpu_allocate(job, pieces.count * sizeof(uint32_t)),
		.numbers = gpu_allocate(job, total * sizeof(uint32_t)),
		.capacity = (uint32_t) total,
	};
	GpuGrid grid = {divide_up(pieces.count, LAYOUT_THREADS / DIFF_WARP), LAYOUT_THREADS, 0};

	gpu_launch(job, "diff_layout_count", grid, &launch);
	gpu_launch(job, "diff_layout_scan", (GpuGrid){1, DIFF_WARP, 0}, &launch);
	gpu_launch(job, "diff_layout_list", grid, &launch);
	gpu_download(job, job->output + job->output_size, launch.numbers, total * sizeof(uint32_t));
	job->output_size += total * sizeof(uint32_t);
}
