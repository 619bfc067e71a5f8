#include <limits.h>

#include "regex/engine/stretch.h"
#include "regex/engine/word_filter.h"

#ifdef WITH_AVX2
#include <immintrin.h>
#endif

#define CANCEL_BYTES 65536

static bool
is_in_word(const Edge *edge)
{
	return !symbols_contain(&edge->symbols, ' ') && !symbols_contain(&edge->symbols, END_OF_ROW);
}

/*
 * The longest word of the path to the final state whose longest word is shortest. Each round
 * follows the paths whose words are no longer than `limit`.
 */
static int
needed_length(const Automaton *automaton, const Arena *arena)
{
	int *shortest =
		arena_allocate(arena, automaton->states, sizeof(int)); /* word that ends there */
	int *stack = arena_allocate(arena, automaton->states, sizeof(int));
	bool *stacked = arena_allocate(arena, automaton->states, sizeof(bool));

	for (int state = 0; state < automaton->states; state++)
		shortest[state] = automaton->initial[state] ? 0 : INT_MAX;
	for (int limit = 0; limit < MAX_WORD_BYTES; limit++)
	{
		int height = 0;

		for (int state = 0; state < automaton->states; state++)
			if ((stacked[state] = shortest[state] == limit))
				stack[height++] = state;
		while (height > 0)
		{
			int from = stack[--height];

			stacked[from] = false;
			for (int e = automaton->first_edge[from]; e < automaton->first_edge[from + 1]; e++)
			{
				int to = automaton->edges[e].to;
				int length = is_in_word(&automaton->edges[e]) ? shortest[from] + 1 : 0;

				if (length >= shortest[to])
					continue;
				shortest[to] = length;
				if (length <= limit && !stacked[to])
					stacked[stack[height++] = to] = true;
			}
		}
		if (shortest[automaton->final] <= limit)
			return limit;
		arena->check_cancel();
	}
	return MAX_WORD_BYTES;
}

WordFilter *
word_filter_build(const Automaton *automaton, const Arena *keep, const Arena *scratch)
{
	WordFilter filter = {needed_length(automaton, scratch)};
	SymbolSet symbols = {0};

	if (filter.length < MIN_WORD_BYTES)
		return NULL;
	for (int e = 0; e < automaton->edge_count; e++)
		if (is_in_word(&automaton->edges[e]))
			symbols_merge(&symbols, &automaton->edges[e].symbols);
	for (int byte = 0; byte < FIRST_GROUP; byte++)
		filter.ascii[byte & 0x0F] |= symbols_contain(&symbols, byte) << (byte >> 4);

	/* In the server's encodings, no byte of another character is ASCII. */
	filter.non_ascii = symbols_next(&symbols, FIRST_GROUP) < SYMBOLS;
	return arena_copy(keep, &filter, 1, sizeof(filter));
}

#ifdef WITH_AVX2

/* A bit for each of 32 bytes that the word allows. */
SPECIALISED TARGET_AVX2 uint64_t
allowed_at(const WordFilter *filter, const uint8_t *text)
{
	__m256i bytes = _mm256_loadu_si256((const __m256i *) text);
	__m256i ascii = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *) filter->ascii));
	__m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(0x07));
	__m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x((int64_t) 0x8040201008040201), high);
	__m256i found =
		_mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(ascii, bytes), bit), bit);

	return (uint32_t) _mm256_movemask_epi8(filter->non_ascii ? _mm256_or_si256(found, bytes)
	                                                         : found);
}

/* The bits that start `length` set bits in a row. */
SPECIALISED TARGET_AVX2 uint64_t
word_starts(uint64_t bits, int length)
{
	bits &= bits >> 1;
	bits &= bits >> 2;
	bits &= bits >> 4;
	bits &= bits >> (smaller(length, 16) - 8);
	return bits & bits >> (larger(length, 16) - 16);
}

/* Each block is judged together with the one before it, which is the low half of `window`. */
SPECIALISED TARGET_AVX2 bool
row_passes(const void *filter, Span row, const Arena *arena, int length)
{
	lookahead_fetch(&lookahead, ROW_LOOKAHEAD);
	if (row.length < sizeof(__m256i))
		return row.length >= (size_t) length;

	size_t last = row.length - sizeof(__m256i);
	size_t offset = 0;
	uint64_t window = 0;

	for (; offset < last; offset += sizeof(__m256i))
	{
		window = window >> 32 | allowed_at(filter, row.data + offset) << 32;
		if (word_starts(window, length) != 0)
			return true;
		if ((offset + sizeof(__m256i)) % CANCEL_BYTES == 0)
			arena->check_cancel();
	}

	/* The last block overlaps the one before it, so nothing past the row is read. */
	window = window >> 32 | allowed_at(filter, row.data + last) >> (offset - last) << 32;
	return word_starts(window, length) != 0;
}

SPECIALISED TARGET_AVX2 uint64_t
hits_with_avx2(const void *filter, const uint8_t *end, int length)
{
	uint64_t allowed = allowed_at(filter, end - 64) | allowed_at(filter, end - 32) << 32;

	return word_starts(allowed, length) << (length - 1);
}

SPECIALISED TARGET_AVX512 uint64_t
hits_with_avx512(const void *words, const uint8_t *end, int length)
{
	const WordFilter *filter = words;
	__m512i bytes = _mm512_loadu_si512(end - BLOCK_BYTES);
	__m512i ascii = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *) filter->ascii));
	__m512i bit = _mm512_permutexvar_epi8(_mm512_srli_epi16(bytes, 4),
	                                      _mm512_set1_epi64((int64_t) 0x8040201008040201));
	uint64_t allowed = _mm512_test_epi8_mask(_mm512_shuffle_epi8(ascii, bytes), bit);

	allowed |= filter->non_ascii ? _mm512_movepi8_mask(bytes) : 0;
	return word_starts(allowed, length) << (length - 1);
}

/* A block shows only the words that lie wholly in it, so blocks overlap. */
SPECIALISED size_t
search_with(HitsBefore hits_before, WordFilter filter, const Span *rows, uint32_t *chosen,
            size_t count, const Arena *arena)
{
	FilterParts parts = {hits_before, row_passes, filter.length, BLOCK_BYTES,
	                     BLOCK_BYTES - (filter.length - 1)};
	size_t kept = 0;

	if (count > 0 && chosen[count - 1] == count - 1)
		return filter_rows(&filter, parts, rows, count, chosen, arena);
	for (size_t i = 0; i < count; i++)
	{
		chosen[kept] = chosen[i];
		kept += parts.row_passes(&filter, rows[chosen[i]], arena, filter.length);
	}
	return kept;
}

static TARGET_AVX2 size_t
search_with_avx2(const WordFilter *filter, const Span *rows, uint32_t *chosen, size_t count,
                 const Arena *arena)
{
	return search_with(hits_with_avx2, *filter, rows, chosen, count, arena);
}

static TARGET_AVX512 size_t
search_with_avx512(const WordFilter *filter, const Span *rows, uint32_t *chosen, size_t count,
                   const Arena *arena)
{
	return search_with(hits_with_avx512, *filter, rows, chosen, count, arena);
}

#endif

/* Without vectors, the test would cost as much as the machine. */
size_t
word_filter_search(const WordFilter *filter, const Span *rows, uint32_t *chosen, size_t count,
                   const Arena *arena)
{
#ifdef WITH_AVX2
	if (use_avx2)
		return (use_avx512 ? search_with_avx512 : search_with_avx2)(filter, rows, chosen, count,
		                                                            arena);
#endif
	return count;
}
