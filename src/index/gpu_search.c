/* Searches many cached segments with one launch of the regex kernels. */
#include "device/compact.h"
#include "index/gpu_families.h"
#include "regex/gpu/plan.h"

/* Keeps row numbers within 32 bits. */
#define MAX_ROWS (UINT32_C(1) << 30)

/* A segment then has enough blocks that its last, part-filled one wastes little. */
#define MAX_CHUNK_BYTES 1024

typedef struct IndexPlan
{
	RegexPlan regex;
	SearchResult result;
	size_t words;

	/* For each segment that is cached. */
	uint32_t count;
	RegexPart *parts;
	const SegmentNotes **notes;
	size_t bytes;
	uint32_t long_count;
} IndexPlan;

static bool
read_request(GpuJob *job, IndexPlan *plan)
{
	const SearchRequest *request = (const SearchRequest *) job->program.data;

	if (job->program.length < sizeof(SearchRequest) || request->count > job->program.length ||
	    job->program.length < search_request_size(request->count))
		return false;
	for (size_t i = 0; i < request->count; i++)
		plan->words += bitmap_words(smaller(request->segments[i].rows, MAX_ROWS));
	if (plan->words >= bitmap_words(MAX_ROWS) ||
	    job->output_capacity < search_result_size(request->count, plan->words))
		return false;
	job->output_size = search_result_size(request->count, plan->words);
	plan->result = search_result_in(job->output, request->count, plan->words);
	return true;
}

static void
find_segments(GpuJob *job, IndexPlan *plan, const SearchRequest *request)
{
	size_t word = 0;

	plan->parts = arena_allocate(&job->arena, request->count, sizeof(RegexPart));
	plan->notes = arena_allocate(&job->arena, request->count, sizeof(void *));
	for (size_t i = 0; i < request->count; word += bitmap_words(request->segments[i++].rows))
	{
		const Cached *cached = cache_find(job, request->segments[i].key, request->statement);

		plan->result.held_bytes[i] = 0;
		if (cached == NULL || cached->column.rows != request->segments[i].rows)
			continue;

		const SegmentNotes *notes = cached->notes;

		plan->result.held_bytes[i] = cached->bytes;
		memcpy(&plan->result.non_ascii[word], notes->non_ascii,
		       bitmap_words(cached->column.rows) * sizeof(uint64_t));
		plan->notes[plan->count] = notes;
		plan->parts[plan->count++] = (RegexPart){cached->column, (uint32_t) word * 64};
		plan->bytes += cached->column.size;
		plan->long_count += notes->long_count;
	}
}

static void
list_long_rows(GpuJob *job, IndexPlan *plan)
{
	LongRow *long_rows = arena_allocate(&job->arena, plan->long_count, sizeof(LongRow));
	LongRow *next = long_rows;

	for (uint32_t part = 0; part < plan->count; part++)
		for (uint32_t i = 0; i < plan->notes[part]->long_count; i++)
			*next++ = (LongRow){plan->parts[part].first_row + plan->notes[part]->long_rows[i]};
	regex_plan_long_rows(job, &plan->regex, long_rows, plan->long_count, plan->bytes);
}

static void
start_search(GpuJob *job, IndexPlan *plan)
{
	RegexLaunch *launch = &plan->regex.launch;
	size_t blocks = 0;

	launch->chunk_bytes = smaller(regex_chunk_bytes(plan->bytes), MAX_CHUNK_BYTES);
	for (RegexPart *part = plan->parts; part < plan->parts + plan->count; part++)
	{
		part->first_block = (uint32_t) blocks;
		blocks += divide_up(part->column.size, (size_t) launch->chunk_bytes * REGEX_THREADS);
	}
	launch->parts = gpu_upload(job, plan->parts, plan->count * sizeof(RegexPart));
	launch->part_count = plan->count;
	launch->matched = gpu_allocate(job, plan->words * 64);
	list_long_rows(job, plan);
	gpu_fill(job, launch->matched, 0, plan->words * 64);
	regex_search_short_rows(job, &plan->regex, blocks);
}

static bool
step(GpuJob *job)
{
	IndexPlan *plan = job->state;

	if (job->steps == 0)
	{
		if (!read_request(job, plan))
			return gpu_reject(job, "malformed index request");

		const SearchRequest *request = (const SearchRequest *) job->program.data;
		size_t skipped = search_request_size(request->count);
		Span machine = {job->program.data + skipped, job->program.length - skipped};

		find_segments(job, plan, request);
		if (plan->count == 0 || machine.length == 0)
			return true;
		if (!regex_plan_machine(job, &plan->regex, machine))
			return gpu_reject(job, "malformed index request");
		start_search(job, plan);
	}
	if (regex_search_long_rows(job, &plan->regex))
		return false;

	Compaction compaction = gpu_ballot(job, plan->regex.launch.matched, plan->words * 64);

	gpu_download(job, plan->result.matched, compaction.bitmap, plan->words * sizeof(uint64_t));
	return true;
}

const GpuFamily index_search_family = {"index_search", sizeof(IndexPlan), step,
                                       index_search_self_check};
