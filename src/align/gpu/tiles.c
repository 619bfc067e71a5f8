/* The launch plan for cuda/align_tiles.cu. */
#include "align/gpu/plan.h"

/* The cells for each multiprocessor in a step: calculated as 30 ms on the slowest. */
#define STEP_CELLS 5e7

struct TilesStage
{
	const Pair *all;
	size_t total;
	uint32_t *order; /* of those */
	Hit *hits;

	TilesLaunch launch;
	size_t first; /* this round's pairs, in that order */
	size_t count;
	size_t unfinished; /* no pair beyond these has waves left */
	TiledPair *pairs;
	size_t strips;
	Hit *downloaded; /* set once the round's last wave is queued */

	/* On the device, with room for any round. */
	Edge *edges;
	TileLane *lanes;
	Hit *strip_hits;

	struct
	{
		Scratch order, pairs, pair_of_warp, edges, lanes, strip_hits;
	} room;
};

static size_t
round_strips(void)
{
	return (size_t) gpu_info()->multiprocessors * ROUND_STRIPS;
}

static size_t
strips_of(const Pair *pair)
{
	return divide_up(pair->query.length, TILE_COLUMNS);
}

static size_t
edges_of(const Pair *pair)
{
	return strips_of(pair) > 1 ? pair->seq.length : 0;
}

/* The most strips that one wave crosses. */
static size_t
warps_of(const Pair *pair)
{
	return smaller(strips_of(pair), divide_up(pair->seq.length, STRIP_LAG) + 1);
}

static size_t
waves_of(const Pair *pair)
{
	return divide_up((strips_of(pair) - 1) * STRIP_LAG + pair->seq.length + WARP_LANES - 1,
	                 TILE_STEPS);
}

TilesStage *
tiles_create(const GpuSearch *search)
{
	TilesStage *stage = arena_zeroed(&search->job->arena, 1, sizeof(TilesStage));

	stage->launch.scoring = &search->on_device->scoring;
	return stage;
}

void
tiles_begin(const GpuSearch *search, TilesStage *stage, const Pair *pairs, size_t count, Hit *hits)
{
	GpuJob *job = search->job;
	size_t edges = 0;
	size_t strips = 0;
	size_t widest = 0;

	stage->all = pairs;
	stage->total = count;
	stage->first = 0;
	stage->hits = memset(hits, 0, count * sizeof(Hit));
	stage->order = scratch_on_host(job, &stage->room.order, count * sizeof(uint32_t));
	for (size_t i = 0; i < count; i++)
	{
		stage->order[i] = i;
		edges += edges_of(&pairs[i]);
		strips += strips_of(&pairs[i]);
		widest = larger(widest, strips_of(&pairs[i]));
	}
	pairs_sort(pairs, stage->order, count, &job->arena);
	strips = smaller(strips, round_strips() + widest);
	stage->edges = scratch_on_device(job, &stage->room.edges, edges * sizeof(Edge));
	stage->lanes =
		scratch_on_device(job, &stage->room.lanes, strips * WARP_LANES * sizeof(TileLane));
	stage->strip_hits = scratch_on_device(job, &stage->room.strip_hits, strips * sizeof(Hit));
}

static void
begin_round(const GpuSearch *search, TilesStage *stage)
{
	GpuJob *job = search->job;
	size_t most_pairs = smaller(stage->total - stage->first, round_strips());
	Edge *edges = stage->edges;
	uint32_t warps = 0;

	stage->pairs = scratch_on_host(job, &stage->room.pairs, most_pairs * sizeof(TiledPair));
	for (stage->strips = 0; stage->count < most_pairs && stage->strips < round_strips();)
	{
		const Pair *pair = &stage->all[stage->order[stage->first + stage->count]];

		stage->pairs[stage->count++] = (TiledPair){
			.pair = *pair,
			.edges = edges,
			.lanes = stage->lanes + stage->strips * WARP_LANES,
			.hits = stage->strip_hits + stage->strips,
			.strips = strips_of(pair),
			.first_warp = warps,
			.bias = (int32_t) score_bias(&search->program.scoring, pair->seq.length,
		                                 pair->query.length),
		};
		edges += edges_of(pair);
		stage->strips += strips_of(pair);
		warps += warps_of(pair);
	}

	uint32_t *pair_of_warp =
		scratch_on_host(job, &stage->room.pair_of_warp, warps * sizeof(uint32_t));

	for (uint32_t i = 0; i < stage->count; i++)
		for (size_t warp = 0; warp < warps_of(&stage->pairs[i].pair); warp++)
			pair_of_warp[stage->pairs[i].first_warp + warp] = i;
	stage->launch.pairs = scratch_upload(job, &stage->room.pairs, stage->count * sizeof(TiledPair));
	stage->launch.pair_of_warp =
		scratch_upload(job, &stage->room.pair_of_warp, warps * sizeof(uint32_t));
	stage->launch.warps = warps;
	stage->launch.wave = 0;
	stage->unfinished = stage->count;
	gpu_fill(job, stage->strip_hits, 0, stage->strips * sizeof(Hit));
}

static void
end_round(TilesStage *stage)
{
	const Hit *strip_hit = stage->downloaded;

	for (size_t i = 0; i < stage->count; i++)
	{
		Hit *best = &stage->hits[stage->order[stage->first + i]];

		for (size_t strip = 0; strip < stage->pairs[i].strips; strip++, strip_hit++)
			if (hit_beats(*strip_hit, *best))
				*best = *strip_hit;
		best->score = (int32_t) ((int64_t) best->score - stage->pairs[i].bias);
	}
	stage->first += stage->count;
	stage->count = 0;
	stage->downloaded = NULL;
}

bool
tiles_step(GpuSearch *search, TilesStage *stage)
{
	GpuJob *job = search->job;
	TilesLaunch *launch = &stage->launch;
	const char *kernel =
		search->program.scoring.has_matrix ? "align_matrix_tiles" : "align_equality_tiles";

	if (stage->downloaded != NULL)
		end_round(stage);
	if (stage->first == stage->total)
		return true;
	if (stage->count == 0)
		begin_round(search, stage);

	while (stage->unfinished > 0)
	{
		size_t blocks = divide_up(launch->warps, ALIGN_WARPS);
		size_t cells = divide_up(blocks, gpu_info()->multiprocessors) * ALIGN_WARPS * TILE_STEPS *
		               TILE_COLUMNS;

		if (!step_has_time(search, (double) cells / STEP_CELLS))
			return false;
		gpu_launch(job, kernel, (GpuGrid){blocks, ALIGN_THREADS}, launch);
		launch->wave++;
		while (stage->unfinished > 0 &&
		       waves_of(&stage->pairs[stage->unfinished - 1].pair) <= launch->wave)
			launch->warps = stage->pairs[--stage->unfinished].first_warp;
	}
	stage->downloaded = scratch_download(job, &stage->room.strip_hits, stage->strips * sizeof(Hit));
	return false;
}
