/*
 * Spreads sweeps over the GPU. A tile needs the slopes of the tile above it and the carries of the
 * one to its left, so those on one anti-diagonal, a wave, are independent. Each wave is a launch
 * that all the sweeps share, and no block ever waits for another.
 */
#include "diff/gpu/wavefront.h"

/* A full tile is calculated to take 0.1 ms, and a card to hold a few thousand at once. */
#define MAX_WAVES_PER_STEP 256
#define MAX_ROWS_PER_STEP ((size_t) 1 << 27)

enum
{
	WIDE,
	NARROW,
	WIDTHS
};

typedef struct Running
{
	Sweep sweep;
	uint32_t number;
	uint32_t carries;
	uint32_t slopes;
	int32_t strips_done;
} Running;

static int32_t
in_whole_steps(int32_t rows)
{
	return (int32_t) divide_up(rows, STEP_ROWS) * STEP_ROWS;
}

void
wavefront_use_tokens(Wavefront *wavefront, const uint32_t *tokens, uint32_t token_bits)
{
	uint32_t bits = 32 - __builtin_clz(token_bits | UINT8_MAX);

	wavefront->launch.tokens = tokens;
	wavefront->launch.digits = divide_up(bits, 8) * BYTE_DIGITS;
}

void
wavefront_clear(Wavefront *wavefront)
{
	wavefront->running.count = wavefront->carry_count = wavefront->word_count = 0;
	wavefront->sweeps = wavefront->wave = 0;
}

uint32_t
wavefront_add(GpuJob *job, Wavefront *wavefront, Sweep sweep)
{
	Running running = {sweep, wavefront->sweeps++, (uint32_t) wavefront->carry_count,
	                   (uint32_t) wavefront->word_count};

	dynarray_add(&wavefront->running, &running, sizeof(running), &job->arena);
	wavefront->carry_count += sweep.columns > STRIP_COLUMNS ? in_whole_steps(sweep.rows) : 0;
	wavefront->word_count += divide_up(sweep.columns, WORD_COLUMNS);
	return running.slopes;
}

/* A few rows outside the band do no harm. */
static Strip
widened_strip(const Sweep *sweep, int32_t column)
{
	Strip strip = strip_at(sweep, column, STRIP_COLUMNS);

	strip.first_row -= strip.first_row % STEP_ROWS;
	strip.end_row = lesser(in_whole_steps(strip.end_row), sweep->rows);
	return strip;
}

/* Lists a sweep's tiles in the current wave, and returns their rows. */
static size_t
list_tiles(GpuJob *job, Wavefront *wavefront, Running *running)
{
	const Sweep *sweep = &running->sweep;
	int32_t strips = (int32_t) divide_up(sweep->columns, STRIP_COLUMNS);
	size_t rows = 0;

	for (int32_t index = running->strips_done; index < strips; index++)
	{
		int32_t column = index * STRIP_COLUMNS;
		Strip strip = widened_strip(sweep, column);
		int32_t top = ((int32_t) wavefront->wave - index) * TILE_ROWS;
		int32_t first = top > strip.first_row ? top : strip.first_row;
		int32_t end = lesser(top + TILE_ROWS, strip.end_row);

		if (strip.first_row >= strip.end_row && index == running->strips_done)
			running->strips_done = strips; /* the band has left the rows */
		if (first >= end)
			break;

		Tile tile = {.first_row = sweep->first_row + first * sweep->step,
		             .first_column = sweep->first_column + column * sweep->step,
		             .rows = end - first,
		             .columns = strip.columns,
		             .step = sweep->step,
		             .has_left = index > 0,
		             .has_right = index + 1 < strips,
		             .is_lowest = end == strip.end_row,
		             .carries = running->carries + first,
		             .slopes = running->slopes + column / WORD_COLUMNS,
		             .sweep = running->number};

		dynarray_add(
			&wavefront->tiles[strip.columns <= NARROW_LANES * WORD_COLUMNS ? NARROW : WIDE], &tile,
			sizeof(tile), &job->arena);
		running->strips_done += tile.is_lowest;
		rows += tile.rows;
	}
	return rows;
}

static size_t
list_wave(GpuJob *job, Wavefront *wavefront)
{
	Running *running = wavefront->running.items;
	size_t left = 0;
	size_t rows = 0;

	for (size_t i = 0; i < wavefront->running.count; i++)
	{
		rows += list_tiles(job, wavefront, &running[i]);
		if (running[i].strips_done * STRIP_COLUMNS < running[i].sweep.columns)
			running[left++] = running[i];
	}
	wavefront->running.count = left;
	wavefront->wave++;
	return rows;
}

static void *
zeroed(GpuJob *job, Scratch *scratch, size_t size)
{
	gpu_fill(job, scratch_reserve(job, scratch, size), 0, size);
	return scratch->memory;
}

static void
launch_tiles(GpuJob *job, const Wavefront *wavefront, int width, size_t first, size_t end)
{
	TileLaunch launch = wavefront->launch;

	launch.tiles = (const Tile *) wavefront->device_tiles[width].memory + first;
	launch.count = (uint32_t) (end - first);
	launch.lanes = width == NARROW ? NARROW_LANES : DIFF_WARP;
	gpu_launch(job, wavefront->kernel,
	           (GpuGrid){divide_up(launch.count, DIFF_WARP / launch.lanes), DIFF_WARP,
	                     digit_masks_size(launch.digits)},
	           &launch);
}

bool
wavefront_advance(GpuJob *job, Wavefront *wavefront)
{
	TileLaunch *launch = &wavefront->launch;
	DynArray *tiles = wavefront->tiles;
	size_t starts[MAX_WAVES_PER_STEP + 1][WIDTHS] = {{0}};
	int waves = 0;

	if (wavefront->wave == 0)
	{
		launch->carries = zeroed(job, &wavefront->carries, wavefront->carry_count);
		launch->slopes =
			zeroed(job, &wavefront->slopes, wavefront->word_count * sizeof(SavedSlopes));
		if (wavefront->has_swaps)
			launch->swaps =
				zeroed(job, &wavefront->swaps, wavefront->word_count * sizeof(SavedSwaps));
		if (wavefront->has_edges)
			launch->edges = zeroed(job, &wavefront->edges, wavefront->sweeps * sizeof(SavedEdge));
		launch->rises = zeroed(job, &wavefront->rises, wavefront->sweeps * sizeof(int32_t));
	}
	tiles[WIDE].count = tiles[NARROW].count = 0;
	for (size_t rows = 0;
	     wavefront->running.count > 0 && waves < MAX_WAVES_PER_STEP && rows < MAX_ROWS_PER_STEP;)
	{
		rows += list_wave(job, wavefront);
		waves++;
		for (int width = 0; width < WIDTHS; width++)
			starts[waves][width] = tiles[width].count;
	}
	for (int width = 0; width < WIDTHS; width++)
		scratch_upload(job, &wavefront->device_tiles[width], tiles[width].items,
		               tiles[width].count * sizeof(Tile));
	for (int wave = 0; wave < waves && job->error[0] == '\0'; wave++)
		for (int width = 0; width < WIDTHS; width++)
			launch_tiles(job, wavefront, width, starts[wave][width], starts[wave + 1][width]);
	return wavefront->running.count == 0;
}
