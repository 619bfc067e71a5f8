/* The CPU's alignment engines against the textbook algorithm and against parasail. */
#include <parasail.h>
#include <stdio.h>

#include "align/engine/borders.h"
#include "align/engine/lanes.h"
#include "align/engine/windows.h"
#include "align_samples.h"
#include "common/simd.h"
#include "tap.h"

/* Scores that fit 8 bits, that overflow them, that overflow 16, and that fit no vector engine. */
static const int32_t scales[] = {1, 3, 12, 84, 127, 900, 20000, 500000, 4000000};

#define SCALES (sizeof(scales) / sizeof(scales[0]))

#define ok_in_mode(condition, name) ok(condition, "%s: " name, mode_names[sample_mode])

/* With each width of vector that this processor has. */
static bool
searches_rightly(const Search *search, const Arena *arena)
{
	bool has_avx512 = use_avx512;
	Hit *hits = arena_allocate(arena, 2 * search->count, sizeof(Hit));

	search_on_cpu(search, hits, arena);
	use_avx512 = false;
	search_on_cpu(search, hits + search->count, arena);
	use_avx512 = has_avx512;
	for (size_t i = 0; i < search->count; i++)
		if (hits[i].score != hits[search->count + i].score)
			return false;
	return hits_are_right(search, hits, arena);
}

/* The other modes share most of their code, so each gets fewer rounds. */
static int
round_step(void)
{
	return sample_mode == ALIGN_LOCAL ? 1 : 7;
}

static int
first_round(void)
{
	return (int) sample_mode % round_step();
}

static bool
random_batch_is_right(int round, const Arena *arena)
{
	bool has_matrix = round % 2;
	uint32_t queries = round / 2 % 2 ? 1 : round % 3 == 0 ? 4 : UINT32_MAX;
	Scoring scoring = random_scoring(has_matrix, scales[round / 4 % SCALES]);
	int letters = 2 + (int) random_below(19);
	uint32_t spread = 1 + random_below(60);
	size_t count = 1 + random_below(round % 5 == 0 ? 330 : 70);
	Pair *pairs = arena_allocate(arena, count, sizeof(Pair));
	size_t rows = random_below(40);
	size_t columns = random_below(40);

	for (size_t i = 0; i < count; i++)
	{
		uint32_t width = !has_matrix && random_below(20) == 0 ? 4 : 1;

		pairs[i].query =
			i >= queries ? pairs[random_below(queries)].query
						 : random_sequence(columns + random_below(spread), letters, width, arena);
		pairs[i].seq = random_relative(pairs[i].query, rows + random_below(spread), letters, arena);
	}
	return searches_rightly(&(Search){&scoring, pairs, count, false}, arena);
}

/* Long seqs of uneven lengths and one query, so that lanes are refilled one by one. */
static bool
refills_rightly(int round, const Arena *arena)
{
	Scoring scoring = random_scoring(round % 2, scales[1 + round / 2 % 5]);
	Sequence query = random_sequence(10 + random_below(30), 20, 1, arena);
	Pair pairs[90];

	for (size_t i = 0; i < 90; i++)
		pairs[i] = (Pair){random_relative(query, 200 + random_below(i * 8), 20, arena), query};
	return searches_rightly(&(Search){&scoring, pairs, 90, false}, arena);
}

/* Under the DNA matrix, pairs of only the first four letters take another way. */
static bool
scores_reads_rightly(const Arena *arena)
{
	Scoring scoring = {.gap_open = 7, .gap_extend = 2, .mode = sample_mode};
	const NamedMatrix *named = named_matrices;
	char error[MATRIX_ERROR_SIZE];
	Scoring plain;
	Pair pairs[100];

	while (strcmp(named->name, "DNA") != 0)
		named++;
	for (size_t i = 0; i < 100; i++)
	{
		pairs[i].query = random_sequence(40 + i % 30, i % 5 == 0 ? 5 : 4, 1, arena);
		pairs[i].seq = random_relative(pairs[i].query, 60, i % 7 == 0 ? 5 : 4, arena);
	}
	return scoring_read_matrix(&scoring, named->text, error) &&
	       scoring_plain_part(&scoring, &plain) == 4 &&
	       searches_rightly(&(Search){&scoring, pairs, 100, false}, arena);
}

/* Runs of one letter, whose scores step across the highest that each width can hold. */
static bool
overflows_rightly(int32_t match, size_t middle, const Arena *arena)
{
	Scoring scoring = {
		.gap_open = 3, .gap_extend = 1, .highest = match, .lowest = -1, .mode = sample_mode};
	Sequence run = random_sequence(middle + 20, 1, 1, arena);
	Pair pairs[40];

	for (size_t i = 0; i < 40; i++)
		pairs[i] = (Pair){subsequence(run, 0, middle - 19 + i), run};
	return searches_rightly(&(Search){&scoring, pairs, 40, false}, arena) &&
	       searches_rightly(&(Search){&scoring, pairs + 17, 5, true}, arena);
}

static int64_t
rescore(const Scoring *scoring, const Pair *pair, const Path *path, Hit *end)
{
	int64_t score = 0;

	*end = (Hit){end->score, path->seq_start - 1, path->query_start - 1};
	for (size_t i = 0; i < path->length; i++)
	{
		Move move = path->moves[i];

		if (move == MOVE_BOTH)
			score += score_of(scoring, symbol_at(pair->seq, end->seq_end),
			                  symbol_at(pair->query, end->query_end));
		else
			score -= i > 0 && path->moves[i - 1] == move ? scoring->gap_extend : scoring->gap_open;
		end->seq_end += move != MOVE_QUERY;
		end->query_end += move != MOVE_SEQ;
	}
	return score;
}

/* The ends and starts are the textbook's, the path has the score, and it is the portable one. */
static bool
aligns_rightly(const Scoring *scoring, const Pair *pair, const Arena *arena)
{
	bool has_avx2 = use_avx2;
	Path right = {0};
	Hit best = plainly_align(scoring, pair, &right, arena);
	Path paths[2];

	for (int i = 0; i < 2; i++)
	{
		use_avx2 = i == 1 && has_avx2;

		Hit hit = sweep_pair(scoring, pair, true, arena);
		Hit end = best;

		if (memcmp(&hit, &best, sizeof(Hit)) != 0)
			return false;
		if (best.seq_end == 0 && best.query_end == 0)
			continue;
		paths[i] = trace_back(scoring, pair, hit, arena);
		if (rescore(scoring, pair, &paths[i], &end) != best.score ||
		    memcmp(&end, &best, sizeof(Hit)) != 0 || paths[i].seq_start != right.seq_start ||
		    paths[i].query_start != right.query_start || paths[i].length != paths[0].length ||
		    memcmp(paths[i].moves, paths[0].moves, paths[0].length) != 0)
			return false;
	}
	return true;
}

static bool
random_pair_is_right(int round, size_t rows, size_t columns, int32_t scale, const Arena *arena)
{
	Scoring scoring = random_scoring(round % 2, scale);
	int letters = round % 3 == 0 ? 2 : 2 + (int) random_below(19);
	Pair pair = {.query = random_sequence(columns, letters, round % 10 == 0 ? 4 : 1, arena)};

	pair.seq = random_relative(pair.query, rows, letters, arena);
	if (score_range(&scoring, rows, columns) > INT32_MAX || aligns_rightly(&scoring, &pair, arena))
		return true;
	printf("# round %d, %zu by %zu\n", round, rows, columns);
	return false;
}

/* Only gaps of one kind spoil the match, so the path runs along the very edge of its band. */
static bool
keeps_to_the_band(size_t length, size_t gap, bool in_seq, const Arena *arena)
{
	Scoring scoring = {
		.gap_open = 1, .gap_extend = 1, .highest = 9, .lowest = -9, .mode = sample_mode};
	Sequence whole = random_sequence(length, 20, 1, arena);
	uint8_t *symbols = arena_allocate(arena, length - gap, 1);
	size_t cut = gap / 8 + 1 + random_below(length / 2);
	Sequence rest = {symbols, length - gap, 1};

	memcpy(symbols, whole.symbols, cut);
	memcpy(symbols + cut, whole.symbols + cut + gap, length - gap - cut);
	return aligns_rightly(&scoring, in_seq ? &(Pair){whole, rest} : &(Pair){rest, whole}, arena);
}

static void
test_bands(const Arena *arena)
{
	bool right = true;

	for (int round = first_round(); right && round < 102; round += round_step())
		right = keeps_to_the_band(round < 2 ? 2 * STRIP_COLUMNS + 200 : 150 + round, round % 40 + 1,
		                          round % 2, arena);
	ok_in_mode(right, "alignments at the edge of their band");
}

static void
test_windows(const Arena *arena)
{
	bool right = true;

	for (int round = 0; right && round < 24; round += round_step())
	{
		Scoring scoring = random_scoring(round % 2, 30);

		scoring.gap_open = scoring.gap_extend = 1 + round % 5;

		Pair pairs[3] = {thin_pair(&scoring, round, arena)};

		pairs[1] = pairs[2] = (Pair){subsequence(pairs[0].seq, 0, 9), pairs[0].query};
		pairs[2].query.length = 12;

		Search search = {&scoring, pairs, 3, round % 8 != 0};
		AlignMode infix = round % 4 < 2 ? ALIGN_INFIX : ALIGN_SEQ_INFIX;
		bool is_cut = windows_cut(&search, arena).search.count > 8;

		right = is_cut == (sample_mode == ALIGN_LOCAL || sample_mode == infix) &&
		        searches_rightly(&search, arena) && aligns_rightly(&scoring, pairs, arena);
	}
	ok_in_mode(right, "alignments that cross from one window into the next");
}

static void
test_pairs(const Arena *arena)
{
	bool right = true;

	for (int round = 0; right && round < 1500; round++)
		right = random_pair_is_right(round, random_below(150), round % 140, scales[round % SCALES],
		                             arena);
	ok_in_mode(right, "short pairs, of every width and at every scale");

	right = true;
	for (int round = first_round(); right && round < 60; round += round_step())
		right = random_pair_is_right(round, 20 + random_below(100),
		                             (1 + round % 2) * STRIP_COLUMNS - 2 + round % 19,
		                             scales[round % SCALES], arena);
	ok_in_mode(right, "queries that end around a strip's edge");

	right = true;
	for (int round = first_round() % 4; right && round < 4; round += round_step())
		right = random_pair_is_right(round, 700 + 500 * round, 2 * STRIP_COLUMNS + 300,
		                             round < 2 ? 3 : 900, arena);
	ok_in_mode(right, "alignments that cross strips");
}

static void
test_extremes(const Arena *arena)
{
	Scoring extreme = {.highest = INT32_MAX / 50, .lowest = INT32_MIN};
	Sequence text = random_sequence(90, 2, 1, arena);
	Pair pair = {subsequence(text, 9, 50), text};
	bool right = true;

	extreme.mode = sample_mode;
	for (int i = 0; i < 2; i++)
	{
		extreme.gap_open = extreme.gap_extend = i == 0                       ? STRIPED_32_LIMIT
		                                        : sample_mode == ALIGN_LOCAL ? INT32_MAX
		                                                                     : INT32_MAX / 200;
		if (sample_mode != ALIGN_LOCAL)
			extreme.highest = (int32_t) (INT32_MAX - score_bias(&extreme, 50, 90)) / 100;
		right = right && aligns_rightly(&extreme, &pair, arena);
	}
	ok_in_mode(right, "scores at the ends of 32 bits");
}

static int
one_byte(const uint8_t *character)
{
	(void) character;
	return 1;
}

/* Each byte in turn, somewhere in a text of letters. */
static bool
encodes_alike(const Arena *arena)
{
	Scoring scoring = random_scoring(true, 3);
	bool has_avx2 = use_avx2;
	bool right = true;

	for (int round = 0; right && round < 255 * 8; round++)
	{
		size_t length = 30 + random_below(70);
		uint8_t *text = arena_allocate(arena, length, 1);
		Sequence found[2];

		for (size_t i = 0; i < length; i++)
			text[i] = (random_below(2) ? 'a' : 'A') + random_below(26);
		text[random_below(length)] = 1 + round % 255;
		for (int i = 0; i < 2; i++)
		{
			Encoder encoder = {&scoring, one_byte, arena};

			use_avx2 = i == 1 && has_avx2;
			found[i] = encode_pair(&encoder, (Span){text, length}, (Span){text, 1}).seq;
			right = right && count_symbols(&encoder, (Span){text, length}) == found[i].length;
		}
		right = right && found[0].length == found[1].length &&
		        memcmp(found[0].symbols, found[1].symbols, found[0].length) == 0;
	}
	return right;
}

/* parasail's own copy of each matrix, on the letters that the two copies score alike. */
static bool
agrees_with_parasail(const NamedMatrix *named, const Arena *arena)
{
	bool is_dna = strcmp(named->name, "DNA") == 0;
	const char *letters = is_dna ? "ACGTRYKMSWBDHVN" : "ARNDCQEGHILKMFPSTWYV";
	char name[16] = "nuc44";
	char error[MATRIX_ERROR_SIZE];
	int32_t extend = 1 + (int32_t) random_below(2);
	Scoring scoring = {
		.gap_open = extend + (int32_t) random_below(12), .gap_extend = extend, .mode = sample_mode};
	Encoder encoder = {&scoring, one_byte, arena};
	Span texts[1 + 2 * MAX_LANES];
	Pair pairs[2 * MAX_LANES];
	Hit hits[2 * MAX_LANES];
	Sequence query = random_sequence(120, (int) strlen(letters), 1, arena);

	for (size_t i = 0; !is_dna && i <= strlen(named->name); i++)
		name[i] = (char) (named->name[i] >= 'A' ? named->name[i] - 'A' + 'a' : named->name[i]);
	if (!scoring_read_matrix(&scoring, named->text, error))
		return false;
	for (int i = 0; i <= 2 * MAX_LANES; i++)
	{
		Sequence sequence =
			i == 0 ? query : random_relative(query, 80 + i, (int) strlen(letters), arena);
		uint8_t *text = arena_allocate(arena, sequence.length, 1);

		for (size_t at = 0; at < sequence.length; at++)
			text[at] = letters[sequence.symbols[at] - 1];
		texts[i] = (Span){text, sequence.length};
		if (i > 0)
			pairs[i - 1] = encode_pair(&encoder, texts[i], texts[0]);
	}
	search_on_cpu(&(Search){&scoring, pairs, 2 * MAX_LANES, false}, hits, arena);

	parasail_function_t *const peers[ALIGN_MODES] = {parasail_sw, parasail_nw, parasail_sg_dx,
	                                                 parasail_sg, parasail_sg_qx};
	bool right = true;

	for (int i = 1; i <= 2 * MAX_LANES; i++)
	{
		parasail_result_t *result =
			peers[sample_mode]((const char *) texts[0].data, (int) texts[0].length,
		                       (const char *) texts[i].data, (int) texts[i].length,
		                       scoring.gap_open, scoring.gap_extend, parasail_matrix_lookup(name));
		int32_t score = parasail_result_get_score(result);

		right =
			right && (sample_mode == ALIGN_OVERLAP ? better(score, 0) : score) == hits[i - 1].score;
		parasail_result_free(result);
	}
	return right;
}

static bool
has_ncbi_values(const NamedMatrix *named)
{
	Scoring scorings[2] = {0};
	char error[MATRIX_ERROR_SIZE];
	char path[64];
	char text[8192] = "";

	(void) snprintf(path, sizeof(path), "/usr/share/ncbi/data/%s", named->name);

	FILE *file = fopen(path, "r");

	if (file == NULL)
		return false;
	(void) fread(text, 1, sizeof(text) - 1, file);
	(void) fclose(file);
	return scoring_read_matrix(&scorings[0], named->text, error) &&
	       scoring_read_matrix(&scorings[1], text, error) &&
	       memcmp(&scorings[0], &scorings[1], sizeof(Scoring)) == 0;
}

static void
test_batches(const Arena *arena)
{
	bool right = true;

	for (int round = 0; right && round < (sample_mode == ALIGN_LOCAL ? 216 : 72); round++)
		right = random_batch_is_right(round, arena);
	ok_in_mode(right, "batches of every shape, at every scale");
	right = true;
	for (int round = 0; right && round < (sample_mode == ALIGN_LOCAL ? 20 : 8); round++)
		right = refills_rightly(round, arena);
	ok_in_mode(right, "lanes that are refilled while the others carry on");
	ok_in_mode(scores_reads_rightly(arena), "pairs of reads, with and without ambiguous bases");
	ok_in_mode(overflows_rightly(1, 255, arena), "scores around the limit of 8 bits");
	ok_in_mode(overflows_rightly(217, 151, arena), "scores around 32,767");
	ok_in_mode(overflows_rightly(771, 85, arena), "scores around 65,535");

	/* parasail's BLOSUM80 is in thirds of a bit, not halves. */
	right = true;
	for (const NamedMatrix *named = named_matrices; named->name != NULL; named++)
		right =
			right && (strcmp(named->name, "BLOSUM80") == 0 || agrees_with_parasail(named, arena));
	ok_in_mode(right, "each matrix scores as in parasail");
}

int
main(void)
{
	Arena arena = malloc_arena_create();

	ok(encodes_alike(&arena), "letters are encoded alike with and without vectors");
	for (const NamedMatrix *named = named_matrices; named->name != NULL; named++)
		if (strcmp(named->name, "DNA") != 0)
			ok(has_ncbi_values(named), "%s has NCBI's values", named->name);
	for (sample_mode = ALIGN_LOCAL; sample_mode < ALIGN_MODES; sample_mode++)
	{
		test_batches(&arena);
		test_pairs(&arena);
		test_extremes(&arena);
		test_bands(&arena);
		test_windows(&arena);
	}
	malloc_arena_destroy(&arena);
	return done_testing();
}
