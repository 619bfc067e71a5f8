/* The launch plan for cuda/align_tiles.cu. */
#include "align/gpu/plan.h"

struct TilesStage
{
	TilesLaunch launch;
	size_t first; /* this round's pairs, in the list of hard ones */
	size_t count;
	size_t unfinished; /* no pair beyond these has waves left */
	TiledPair *pairs;
	size_t strips;

	/* On the device, with room for any round. */
	Edge *edges;
	TileLane *lanes;
	Hit *strip_hits;

	Hit *downloaded; /* set once the round's last wave is queued */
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
tiles_begin(GpuSearch *search)
{
	GpuJob *job = search->job;
	TilesStage *stage = arena_zeroed(&job->arena, 1, sizeof(TilesStage));
	size_t edges = 0;
	size_t strips = 0;
	size_t widest = 0;

	pairs_sort(search->pairs, search->hard, search->hard_count, &job->arena);
	for (size_t i = 0; i < search->hard_count; i++)
	{
		const Pair *pair = &search->pairs[search->hard[i]];

		edges += edges_of(pair);
		strips += strips_of(pair);
		widest = larger(widest, strips_of(pair));
	}
	strips = smaller(strips, round_strips() + widest);
	stage->launch.scoring = gpu_upload(job, search->scoring, sizeof(Scoring));
	stage->edges = gpu_allocate(job, edges * sizeof(Edge));
	stage->lanes = gpu_allocate(job, strips * WARP_LANES * sizeof(TileLane));
	stage->strip_hits = gpu_allocate(job, strips * sizeof(Hit));
	return stage;
}

static void
begin_round(const GpuSearch *search, TilesStage *stage)
{
	GpuJob *job = search->job;
	size_t most_pairs = smaller(search->hard_count - stage->first, round_strips());
	Edge *edges = stage->edges;
	uint32_t warps = 0;

	stage->pairs = arena_allocate(&job->arena, most_pairs, sizeof(TiledPair));
	for (stage->strips = 0; stage->count < most_pairs && stage->strips < round_strips();)
	{
		const Pair *pair = &search->pairs[search->hard[stage->first + stage->count]];

		stage->pairs[stage->count++] = (TiledPair){
			.pair = *pair,
			.edges = edges,
			.lanes = stage->lanes + stage->strips * WARP_LANES,
			.hits = stage->strip_hits + stage->strips,
			.strips = strips_of(pair),
			.first_warp = warps,
		};
		edges += edges_of(pair);
		stage->strips += strips_of(pair);
		warps += warps_of(pair);
	}

	uint32_t *pair_of_warp = arena_allocate(&job->arena, warps, sizeof(uint32_t));

	for (uint32_t i = 0; i < stage->count; i++)
		for (size_t warp = 0; warp < warps_of(&stage->pairs[i].pair); warp++)
			pair_of_warp[stage->pairs[i].first_warp + warp] = i;
	stage->launch.pairs = gpu_upload(job, stage->pairs, stage->count * sizeof(TiledPair));
	stage->launch.pair_of_warp = gpu_upload(job, pair_of_warp, warps * sizeof(uint32_t));
	stage->launch.warps = warps;
	stage->launch.wave = 0;
	stage->unfinished = stage->count;
	gpu_fill(job, stage->lanes, 0, stage->strips * WARP_LANES * sizeof(TileLane));
	gpu_fill(job, stage->strip_hits, 0, stage->strips * sizeof(Hit));
}

static void
end_round(GpuSearch *search, TilesStage *stage)
{
	const Hit *strip_hit = stage->downloaded;

	for (size_t i = 0; i < stage->count; i++)
	{
		Hit *best = &search->hits[search->hard[stage->first + i]];

		for (size_t strip = 0; strip < stage->pairs[i].strips; strip++, strip_hit++)
			if (hit_beats(*strip_hit, *best))
				*best = *strip_hit;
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
		search->scoring->has_matrix ? "align_matrix_tiles" : "align_equality_tiles";

	if (stage->downloaded != NULL)
		end_round(search, stage);
	if (stage->first == search->hard_count)
		return true;
	if (stage->count == 0)
		begin_round(search, stage);

	for (size_t cells = 0; (double) cells < STEP_CELLS && stage->unfinished > 0;)
	{
		size_t blocks = divide_up(launch->warps, ALIGN_WARPS);

		gpu_launch(job, kernel, (GpuGrid){blocks, ALIGN_THREADS}, launch);
		launch->wave++;
		cells += divide_up(blocks, gpu_info()->multiprocessors) * ALIGN_WARPS * TILE_STEPS *
		         TILE_COLUMNS;
		while (stage->unfinished > 0 &&
		       waves_of(&stage->pairs[stage->unfinished - 1].pair) <= launch->wave)
			launch->warps = stage->pairs[--stage->unfinished].first_warp;
	}
	if (stage->unfinished == 0)
	{
		stage->downloaded = arena_allocate(&job->arena, stage->strips, sizeof(Hit));
		gpu_download(job, stage->downloaded, stage->strip_hits, stage->strips * sizeof(Hit));
	}
	return false;
}
