/*
 * Pairs that are too long for a thread. The card lists them, some thousands at a time. For as many
 * as memory allows, it then decodes both texts and reports what lies between their common ends.
 * Those boxes are swept as one wavefront, in bands that widen until they hold the answers.
 *
 * A search for a part has no band and trims nothing. Its text is cut into stretches, as
 * distance/engine/parts.c tells, and each is a sweep of its own.
 */
#include "diff/gpu/wavefront.h"
#include "distance/gpu/plan.h"

/* For each multiprocessor. */
#define LIST_BLOCKS 8

/* Stretches start at least so many characters apart, and so many needles. */
#define MIN_STRIDE 2048
#define STRIDE_NEEDLES 8

typedef struct Attempt
{
	uint32_t row;
	Box box;
	int32_t characters; /* of both texts, their common ends included */
	int32_t cap;
	int32_t bound; /* of this sweep */
} Attempt;

struct LongPairs
{
	DistanceLimits limits;
	Measure measure;
	void (*take)(GpuJob *job, LongPairs *plan); /* reads what the last step downloaded */

	ListLaunch list;
	uint32_t found;
	bool is_last_list;
	LongPair *listed;
	uint32_t listed_count;

	/* The listed pairs from `first` to `end` have their tokens on the card. */
	uint32_t first;
	uint32_t end;
	Decoding *decodings;
	Scratch device_decodings;
	Scratch tokens;

	Attempt *attempts;
	uint32_t attempt_count;
	int32_t *rises;
	SavedEdge *edges; /* for each stretch */
	Wavefront wavefront;

	Answer *answers;
	uint32_t answer_count;
	Scratch device_answers;
};

LongPairs *
long_pairs_begin(GpuJob *job, const ShortLaunch *launch)
{
	LongPairs *plan = arena_allocate(&job->arena, 1, sizeof(LongPairs));
	uint32_t room = (uint32_t) smaller(launch->pairs.count, distance_tuning.pairs_per_list);

	*plan = (LongPairs){
		.limits = launch->limits,
		.measure = launch->measure,
		.list = {launch->pairs, launch->numbers, gpu_allocate(job, sizeof(uint32_t)),
	             gpu_allocate(job, room * sizeof(LongPair)), room},
		.listed = arena_allocate(&job->arena, room, sizeof(LongPair)),
		.decodings = arena_allocate(&job->arena, room, sizeof(Decoding)),
		.attempts = arena_allocate(&job->arena, room, sizeof(Attempt)),
		.rises = arena_allocate(&job->arena, room, sizeof(int32_t)),
		.answers = arena_allocate(&job->arena, room, sizeof(Answer)),
		.wavefront = {.kernel = launch->measure == MEASURE_OSA ? "diff_sweep_osa"
	                                                           : "diff_sweep_levenshtein",
	                  .has_swaps = launch->measure == MEASURE_OSA},
	};
	if (finds_part(plan->measure))
	{
		plan->wavefront = (Wavefront){"diff_sweep_parts", .has_edges = true};
		plan->edges = arena_allocate(&job->arena, room + distance_tuning.decoded_bytes / MIN_STRIDE,
		                             sizeof(SavedEdge));
	}
	return plan;
}

static size_t
bytes_of(LongPair pair)
{
	return (size_t) pair.bytes[OLD] + pair.bytes[NEW];
}

static void
take_list(GpuJob *job, LongPairs *plan)
{
	plan->is_last_list = plan->found <= plan->list.room;
	plan->listed_count = (uint32_t) smaller(plan->found, plan->list.room);
	plan->end = 0;
	for (uint32_t i = 0; i < plan->listed_count; i++)
		if (plan->listed[i].row >= plan->list.pairs.count ||
		    bytes_of(plan->listed[i]) > distance_tuning.decoded_bytes)
			gpu_reject(job, "the GPU listed an impossible pair");
}

static void
list(GpuJob *job, LongPairs *plan)
{
	size_t blocks = smaller(divide_up(plan->list.pairs.count, LIST_THREADS),
	                        (size_t) gpu_info()->multiprocessors * LIST_BLOCKS);

	gpu_fill(job, plan->list.found, 0, sizeof(uint32_t));
	gpu_launch(job, "distance_list", (GpuGrid){blocks, LIST_THREADS, 0}, &plan->list);
	gpu_download(job, &plan->found, plan->list.found, sizeof(uint32_t));
	gpu_download(job, plan->listed, plan->list.listed, plan->list.room * sizeof(LongPair));
	plan->take = take_list;
}

static void
answer(LongPairs *plan, Attempt attempt, int32_t found)
{
	int32_t reported = reported_distance(found, attempt.cap, plan->limits.max_distance);
	int32_t shorter = (attempt.characters - box_excess(attempt.box)) / 2;

	plan->answers[plan->answer_count++] =
		(Answer){attempt.row,
	             measured_number(plan->measure, reported, shorter, attempt.characters - shorter)};
}

static void
add_sweep(GpuJob *job, LongPairs *plan, Attempt attempt, int32_t bound)
{
	attempt.bound = bound;
	plan->attempts[plan->attempt_count++] = attempt;
	wavefront_add(job, &plan->wavefront,
	              sweep_of(attempt.box, WHOLE_BOX, band_bound(metric_of(plan->measure), bound)));
}

static int64_t
stride_of(Box box)
{
	return (int64_t) larger(MIN_STRIDE, (size_t) box.length[OLD] * STRIDE_NEEDLES);
}

static void
answer_part(LongPairs *plan, uint32_t row, Nearest nearest)
{
	plan->answers[plan->answer_count++] =
		(Answer){row, part_number(plan->measure, plan->limits.max_distance, nearest)};
}

static void
add_stretches(GpuJob *job, LongPairs *plan, Attempt attempt)
{
	Box box = attempt.box;

	if (!is_searchable(plan->limits, box.length[OLD], box.length[NEW]))
	{
		plan->answers[plan->answer_count++] = (Answer){attempt.row, NUMBER_UNSURE};
		return;
	}
	if (is_one_sided(box))
	{
		answer_part(plan, attempt.row, (Nearest){box.length[OLD], 0});
		return;
	}
	plan->attempts[plan->attempt_count++] = attempt;
	for (int64_t start = 0; start < box.length[NEW]; start += stride_of(box))
	{
		Box stretch = box;

		stretch.start[NEW] += (int32_t) start;
		stretch.length[NEW] = (int32_t) smaller(stride_of(box) + 2 * (int64_t) box.length[OLD],
		                                        box.length[NEW] - start);
		wavefront_add(job, &plan->wavefront, sweep_of_parts(stretch));
	}
}

static void
take_decodings(GpuJob *job, LongPairs *plan)
{
	uint32_t token_bits = 0;

	wavefront_clear(&plan->wavefront);
	for (uint32_t i = plan->first; i < plan->end; i++)
	{
		LongPair pair = plan->listed[i];
		Decoding decoding = plan->decodings[i];
		Box box = decoding.box;
		Attempt attempt = {
			pair.row, box, (int32_t) decoding.characters,
			distance_cap(plan->limits, pair.bytes[OLD], pair.bytes[NEW], decoding.characters)};

		token_bits |= decoding.token_bits;
		if ((uint32_t) box.length[OLD] > pair.bytes[OLD] ||
		    (uint32_t) box.length[NEW] > pair.bytes[NEW])
			gpu_reject(job, "the GPU decoded an impossible pair");
		else if (finds_part(plan->measure))
			add_stretches(job, plan, attempt);
		else if (is_one_sided(box) || box_excess(box) > attempt.cap)
			answer(plan, attempt, box_excess(box));
		else
			add_sweep(job, plan, attempt, first_bound(box, attempt.cap, STRIP_COLUMNS));
	}
	wavefront_use_tokens(&plan->wavefront, plan->tokens.memory, token_bits);
}

static void
decode(GpuJob *job, LongPairs *plan)
{
	size_t room = 0; /* a text has at most as many tokens as bytes */

	for (plan->first = plan->end; plan->end < plan->listed_count; plan->end++)
	{
		LongPair pair = plan->listed[plan->end];

		if (room + bytes_of(pair) > distance_tuning.decoded_bytes)
			break;
		plan->decodings[plan->end] =
			(Decoding){pair.row, .box.start = {(int32_t) room, (int32_t) (room + pair.bytes[OLD])}};
		room += bytes_of(pair);
	}

	Decoding *decodings = plan->decodings + plan->first;
	size_t count = plan->end - plan->first;
	DecodeLaunch launch = {
		plan->list.pairs,
		scratch_upload(job, &plan->device_decodings, decodings, count * sizeof(Decoding)),
		scratch_reserve(job, &plan->tokens, room * sizeof(uint32_t)), !finds_part(plan->measure)};

	gpu_launch(job, "distance_decode", (GpuGrid){count, DECODE_THREADS, 0}, &launch);
	gpu_download(job, decodings, launch.decodings, count * sizeof(Decoding));
	plan->take = take_decodings;
}

static void
take_rises(GpuJob *job, LongPairs *plan)
{
	uint32_t count = plan->attempt_count;

	wavefront_clear(&plan->wavefront);
	plan->attempt_count = 0;
	for (uint32_t i = 0; i < count; i++)
	{
		Attempt attempt = plan->attempts[i];
		int32_t found = swept_distance(attempt.box, plan->rises[i]);

		if (found < box_excess(attempt.box))
			gpu_reject(job, "the GPU found an impossible distance");
		else if (found > attempt.bound && attempt.bound < attempt.cap)
			add_sweep(job, plan, attempt,
			          wider_bound(attempt.box, attempt.bound, found, attempt.cap));
		else
			answer(plan, attempt, found);
	}
}

static void
take_edges(GpuJob *job, LongPairs *plan)
{
	const SavedEdge *edge = plan->edges;

	for (uint32_t i = 0; i < plan->attempt_count; i++)
	{
		Box box = plan->attempts[i].box;
		Nearest nearest = {box.length[OLD], 0};

		for (int64_t start = 0; start < box.length[NEW]; start += stride_of(box), edge++)
			keep_nearer(&nearest, box.length[OLD] + edge->lowest_rise,
			            edge->lowest_end - box.start[NEW]);
		if (nearest.distance < 0 || nearest.end < 0 || nearest.end > box.length[NEW])
			gpu_reject(job, "the GPU found an impossible part");
		answer_part(plan, plan->attempts[i].row, nearest);
	}
	plan->attempt_count = 0;
}

static void
sweep(GpuJob *job, LongPairs *plan)
{
	if (!wavefront_advance(job, &plan->wavefront))
		return;
	if (finds_part(plan->measure))
	{
		gpu_download(job, plan->edges, plan->wavefront.launch.edges,
		             plan->wavefront.sweeps * sizeof(SavedEdge));
		plan->take = take_edges;
		return;
	}
	gpu_download(job, plan->rises, plan->wavefront.launch.rises,
	             plan->attempt_count * sizeof(int32_t));
	plan->take = take_rises;
}

static void
store(GpuJob *job, LongPairs *plan)
{
	size_t size = plan->answer_count * sizeof(Answer);
	StoreLaunch launch = {scratch_upload(job, &plan->device_answers, plan->answers, size),
	                      plan->answer_count, plan->list.numbers};

	gpu_launch(job, "distance_store",
	           (GpuGrid){divide_up(launch.count, LIST_THREADS), LIST_THREADS, 0}, &launch);
	plan->answer_count = 0;
}

bool
long_pairs_advance(GpuJob *job, LongPairs *plan)
{
	if (plan->take != NULL)
		plan->take(job, plan);
	plan->take = NULL;
	if (plan->attempt_count > 0)
		sweep(job, plan);
	else if (plan->end < plan->listed_count)
		decode(job, plan);
	else
	{
		if (plan->answer_count > 0)
			store(job, plan);
		if (plan->is_last_list)
			return true;
		list(job, plan);
	}
	return false;
}
