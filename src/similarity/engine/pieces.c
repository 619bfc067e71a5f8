#include "common/simd.h"
#include "similarity/engine/pieces.h"

/* An index that has lost as much as this many scans is used no more. */
#define PATIENCE 64

#define MIN_PIECE_LENGTH 2
#define ENTRIES_PER_LINE 5

/* For each row, over the whole table. */
#define BYTES_PER_ROW 96

#define MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

PieceCosts piece_costs = {.lookup = 300, .entry = 8, .building = 200, .crowd = 64};

typedef struct Piece
{
	int32_t start;
	int32_t length;
} Piece;

static inline Piece
piece_of(const TextTable *table, const LengthRun *run, int32_t count, int32_t number)
{
	int32_t start = (int32_t) ((uint64_t) run->length * number / count);
	int32_t end = (int32_t) ((uint64_t) run->length * (number + 1) / count);
	bool leaves_gap = table->yardstick.measure == MEASURE_OSA && number + 1 < count;

	return (Piece){start, end - start - leaves_gap};
}

/* Reads whole words, which the symbols have room for. */
static inline uint32_t
bucket_of(const Pieces *pieces, const uint8_t *symbols, int32_t length, int32_t number)
{
	uint64_t hash = (uint64_t) (number + 1) * MULTIPLIER;

	for (; length > 8; symbols += 8, length -= 8)
	{
		hash = (hash ^ load_word(symbols)) * MULTIPLIER;
		hash ^= hash >> 32;
	}

	uint64_t last = load_word(symbols);

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	last = __builtin_bswap64(last);
#endif
	hash = (hash ^ (last & column_bits(8 * length))) * MULTIPLIER;
	return (hash ^ hash >> 32) * MULTIPLIER >> pieces->shift;
}

static void
release(TextTable *table, LengthRun *run)
{
	table->piece_bytes -= run->pieces->bytes;
	if (run->pieces->crowds.bits != NULL)
		arena_release(&table->keep, run->pieces->crowds.bits);
	arena_release(&table->keep, run->pieces->starts);
	arena_release(&table->keep, run->pieces->entries);
	arena_release(&table->keep, run->pieces);
}

static bool
has_room(const TextTable *table, size_t bytes)
{
	return table->piece_bytes + bytes <= (size_t) BYTES_PER_ROW * table->places + table->bytes;
}

static inline bool
is_crowded(const uint32_t *bounds)
{
	return bounds[1] - bounds[0] >= piece_costs.crowd;
}

static void
enter_crowds(TextTable *table, const LengthRun *run, Pieces *pieces, size_t buckets)
{
	const uint32_t *end = pieces->starts + buckets;
	size_t rows = 0;

	for (const uint32_t *bounds = pieces->starts; bounds < end; bounds++)
		rows += is_crowded(bounds) ? bounds[1] - bounds[0] : 0;

	size_t bytes = rows * table->plane_count / 8;

	if (rows == 0 || !has_room(table, pieces->bytes + bytes))
		return;
	pieces->bytes += bytes;
	pieces->crowds = planes_create(table, rows);
	rows = 0;
	for (const uint32_t *bounds = pieces->starts; bounds < end; bounds++)
		for (uint32_t i = bounds[0]; i < bounds[1] && is_crowded(bounds); i++)
		{
			PieceEntry *entry = &pieces->entries[i];

			entry->plane_row = rows++;
			planes_enter(table, pieces->crowds, entry->plane_row,
			             (Span){symbols_at(run, entry->place), run->length});
		}
}

static size_t
index_bytes(size_t entries)
{
	return entries * (sizeof(PieceEntry) + sizeof(uint32_t));
}

static void
build(TextTable *table, LengthRun *run, int32_t count)
{
	const Arena *keep = &table->keep;
	size_t total = (size_t) count * (run->end - run->first);
	int bits = 63 - __builtin_clzll(total | 2);
	size_t buckets = (size_t) 1 << bits;
	uint32_t *bucket_at = arena_allocate(keep, total, sizeof(uint32_t));
	Pieces pieces = {count, 64 - bits, arena_zeroed(keep, buckets + 2, sizeof(uint32_t)),
	                 arena_allocate(keep, total, sizeof(PieceEntry)), index_bytes(total)};
	size_t next = 0;

	for (int32_t number = 0; number < count; number++)
	{
		Piece piece = piece_of(table, run, count, number);

		for (uint32_t place = run->first; place < run->end; place++, next++)
		{
			bucket_at[next] =
				bucket_of(&pieces, symbols_at(run, place) + piece.start, piece.length, number);
			pieces.starts[bucket_at[next] + 2]++;
			check_cancel_at(next, keep);
		}
	}
	for (size_t bucket = 2; bucket < buckets + 2; bucket++)
		pieces.starts[bucket] += pieces.starts[bucket - 1];
	for (next = 0; next < total;)
		for (uint32_t place = run->first; place < run->end; place++, next++)
		{
			pieces.entries[pieces.starts[bucket_at[next] + 1]++] =
				(PieceEntry){{table->signatures[place]}, place};
			check_cancel_at(next, keep);
		}
	arena_release(keep, bucket_at);
	if (run->pieces != NULL)
		release(table, run);
	enter_crowds(table, run, &pieces, buckets);
	run->pieces = arena_copy(keep, &pieces, 1, sizeof(Pieces));
	run->saving = 0;
	table->piece_bytes += pieces.bytes;
}

static bool
is_worth_using(TextTable *table, LengthRun *run, int32_t distance, int32_t excess)
{
	int64_t rows = run->end - run->first;
	int32_t count = distance + 1;

	if (distance >= MAX_PIECES || run->length < (uint32_t) count * MIN_PIECE_LENGTH)
		return false;

	int64_t lookups = (distance * distance - excess * excess) / 2 + count;
	int64_t saving = rows - lookups * piece_costs.lookup;

	if (saving <= 0 || run->saving < -PATIENCE * rows)
		return false;
	if (run->pieces != NULL && run->pieces->count >= count)
	{
		run->saving += run->saving < PATIENCE * rows ? saving : 0;
		return true;
	}
	run->debt += saving;
	if (run->debt < rows * count * piece_costs.building ||
	    !has_room(table, index_bytes(rows * count)))
		return false;
	run->debt = 0;
	build(table, run, count);
	return true;
}

size_t
pieces_look_up(TextTable *table, LengthRun *run, const Sketch *sketch, int32_t distance,
               Lookup *lookups)
{
	int32_t excess = (int32_t) sketch->length - (int32_t) run->length;
	size_t count = 0;

	if (!is_worth_using(table, run, distance, excess))
		return 0;
	for (int32_t number = 0; number <= distance; number++)
	{
		Piece piece = piece_of(table, run, run->pieces->count, number);
		int32_t after = distance - number;
		int32_t least = -lesser(lesser(number, after - excess), piece.start);
		int32_t most = lesser(lesser(number, excess + after),
		                      (int32_t) sketch->length - piece.start - piece.length);

		for (int32_t shift = least; shift <= most; shift++)
		{
			const uint8_t *symbols = sketch->symbols + piece.start + shift;
			const uint32_t *bounds =
				run->pieces->starts + bucket_of(run->pieces, symbols, piece.length, number);

			__builtin_prefetch(bounds);
			lookups[count++] = (Lookup){run, bounds, distance};
		}
	}
	return count;
}

void
pieces_fetch(const Lookup *lookup)
{
	const uint32_t *bounds = lookup->bounds;
	uint32_t end = is_crowded(bounds) ? bounds[0] + 1 : bounds[1];

	for (uint32_t entry = bounds[0]; entry < end; entry += ENTRIES_PER_LINE)
		__builtin_prefetch(&lookup->run->pieces->entries[entry]);
}

SPECIALISED size_t
filter(const PieceEntry *entry, const PieceEntry *end, uint64_t signature, int32_t most_lost,
       int32_t most_gained, uint32_t *places)
{
	size_t count = 0;

	for (; entry < end; entry++)
		if (count_bits(signature ^ entry->signature) <= most_lost + most_gained)
		{
			places[count] = entry->place;
			count += count_bits(signature & ~entry->signature) <= most_lost &&
			         count_bits(entry->signature & ~signature) <= most_gained;
		}
	return count;
}

#ifdef WITH_AVX2
TARGET_AVX2 static size_t
filter_with_avx2(const PieceEntry *entry, const PieceEntry *end, uint64_t signature,
                 int32_t most_lost, int32_t most_gained, uint32_t *places)
{
	return filter(entry, end, signature, most_lost, most_gained, places);
}
#endif

size_t
pieces_filter(const TextTable *table, const Sketch *sketch, const Lookup *lookup, uint32_t first,
              uint32_t end, uint32_t *places)
{
	LengthRun *run = lookup->run;
	const PieceEntry *entries = run->pieces->entries;
	int32_t lost = (int32_t) miss_limit(table->loss, lookup->distance, sketch->length, run->length);
	int32_t gained =
		(int32_t) miss_limit(table->loss, lookup->distance, run->length, sketch->length);

	if (run->pieces->crowds.bits != NULL && is_crowded(lookup->bounds))
	{
		uint32_t row = entries[first].plane_row;
		size_t count =
			planes_filter(run->pieces->crowds, sketch, row, row + end - first, lost, places);

		for (size_t i = 0; i < count; i++)
			places[i] = entries[first + places[i] - row].place;
		run->saving -= end - first;
		return count;
	}
	run->saving -= (int64_t) (end - first) * piece_costs.entry;
#ifdef WITH_AVX2
	if (use_avx2)
		return filter_with_avx2(entries + first, entries + end, sketch->signature, lost, gained,
		                        places);
#endif
	return filter(entries + first, entries + end, sketch->signature, lost, gained, places);
}
