/*
 * The pairs that the host plans for, from the lengths that the card has reported. They are cut into
 * windows, where most stay whole, and taken in rounds of bounded size. A thin pair's windows are
 * scored in 16 bits if that will do, and all the rest in tiles.
 */
#include "align/engine/windows.h"
#include "align/gpu/plan.h"

#define ROUND_WINDOWS 32768
#define BELOW_ANY_SCORE 0x80 /* in each byte */

typedef enum HardPhase
{
	HARD_CUTTING,
	HARD_IN_ROWS,
	HARD_AFTER_ROWS,
	HARD_IN_TILES
} HardPhase;

typedef struct WindowList
{
	Pair *pairs;
	uint32_t *owners;
	uint32_t count;
} WindowList;

struct HardStage
{
	const HardPair *pairs;
	size_t count;
	Hit *hits;
	size_t next; /* the pair and its window that the next round starts with */
	size_t next_window;

	HardPhase phase;
	RowsStage *rows;
	WindowList narrow;
	Scratch narrow_pairs;
	Scratch scores;

	TilesStage *tiles;
	WindowList wide;
	Hit *wide_hits;
};

HardStage *
hard_create(const GpuSearch *search, RowsStage *rows)
{
	const Arena *arena = &search->job->arena;
	HardStage *stage = arena_zeroed(arena, 1, sizeof(HardStage));

	stage->rows = rows;
	stage->narrow.pairs =
		scratch_on_host(search->job, &stage->narrow_pairs, ROUND_WINDOWS * sizeof(Pair));
	stage->narrow.owners = arena_allocate(arena, ROUND_WINDOWS, sizeof(uint32_t));
	stage->tiles = tiles_create(search);
	stage->wide.pairs = arena_allocate(arena, ROUND_WINDOWS, sizeof(Pair));
	stage->wide.owners = arena_allocate(arena, ROUND_WINDOWS, sizeof(uint32_t));
	stage->wide_hits = arena_allocate(arena, ROUND_WINDOWS, sizeof(Hit));
	return stage;
}

void
hard_begin(HardStage *stage, const HardPair *pairs, size_t count, Hit *hits)
{
	stage->pairs = pairs;
	stage->count = count;
	stage->hits = hits;
	stage->next = 0;
}

static void
add_window(WindowList *list, Pair window, size_t owner)
{
	list->pairs[list->count] = window;
	list->owners[list->count++] = owner;
}

static void
cut_round(const GpuSearch *search, HardStage *stage)
{
	bool may_be_narrow = rows_most_exact(&search->program) > 0;
	size_t rows = 0;

	stage->narrow.count = stage->wide.count = 0;
	while (stage->next < stage->count && rows <= slice_bytes() &&
	       stage->narrow.count + stage->wide.count < ROUND_WINDOWS)
	{
		const HardPair *whole = &stage->pairs[stage->next];
		Cut cut = cut_of(&search->program.scoring, &whole->pair);
		Pair window = window_of(whole->pair, cut, stage->next_window);

		if (stage->next_window == 0)
			stage->hits[stage->next] = hit_of_no_match(&search->program.scoring, &whole->pair);
		if (cells_of(&window) == 0)
			stage->hits[stage->next].score = whole->answer.number;
		else if (may_be_narrow && cut.count > 1 && cut.stride + cut.span <= MAX_ROWS_SIDE)
			add_window(&stage->narrow, window, stage->next);
		else
			add_window(&stage->wide, window, stage->next);
		rows += window.seq.length;
		if (++stage->next_window == cut.count)
		{
			stage->next++;
			stage->next_window = 0;
		}
	}
}

static void
add_length(Lengths *lengths, uint32_t length)
{
	lengths->total += length;
	lengths->longest = larger(lengths->longest, length);
}

static void
begin_rows(const GpuSearch *search, HardStage *stage)
{
	GpuJob *job = search->job;
	const WindowList *list = &stage->narrow;
	DevicePairs pairs = {
		.pairs = scratch_upload(job, &stage->narrow_pairs, list->count * sizeof(Pair)),
		.scores = scratch_on_device(job, &stage->scores, list->count * sizeof(int32_t)),
		.count = list->count,
		.share_query = pairs_share_query(list->pairs, list->count),
	};

	for (uint32_t i = 0; i < list->count; i++)
	{
		add_length(&pairs.seqs, list->pairs[i].seq.length);
		add_length(&pairs.queries, list->pairs[i].query.length);
	}
	gpu_fill(job, pairs.scores, BELOW_ANY_SCORE, list->count * sizeof(int32_t));
	rows_begin(search, stage->rows, pairs);
}

static void
offer(HardStage *stage, const WindowList *list, uint32_t i, Hit hit)
{
	uint32_t owner = list->owners[i];

	window_offer(&stage->pairs[owner].pair, &list->pairs[i], hit, &stage->hits[owner]);
}

static void
take_scores(const GpuSearch *search, HardStage *stage)
{
	const int32_t *scores = stage->scores.host;
	int32_t most_exact = rows_most_exact(&search->program);

	for (uint32_t i = 0; i < stage->narrow.count; i++)
		if (scores[i] <= most_exact)
			offer(stage, &stage->narrow, i, (Hit){scores[i]});
		else
			add_window(&stage->wide, stage->narrow.pairs[i], stage->narrow.owners[i]);
}

bool
hard_step(GpuSearch *search, HardStage *stage)
{
	for (;;)
		switch (stage->phase)
		{
			case HARD_CUTTING:
				if (stage->next == stage->count)
					return true;
				cut_round(search, stage);
				if (stage->narrow.count > 0)
					begin_rows(search, stage);
				stage->phase = stage->narrow.count > 0 ? HARD_IN_ROWS : HARD_AFTER_ROWS;
				break;
			case HARD_IN_ROWS:
				if (!rows_step(search, stage->rows))
					return false;
				scratch_download(search->job, &stage->scores,
				                 stage->narrow.count * sizeof(int32_t));
				stage->phase = HARD_AFTER_ROWS;
				return false;
			case HARD_AFTER_ROWS:
				take_scores(search, stage);
				if (stage->wide.count > 0)
					tiles_begin(search, stage->tiles, stage->wide.pairs, stage->wide.count,
					            stage->wide_hits);
				stage->phase = stage->wide.count > 0 ? HARD_IN_TILES : HARD_CUTTING;
				break;
			case HARD_IN_TILES:
				if (!tiles_step(search, stage->tiles))
					return false;
				for (uint32_t i = 0; i < stage->wide.count; i++)
					offer(stage, &stage->wide, i, stage->wide_hits[i]);
				stage->phase = HARD_CUTTING;
				break;
		}
}
