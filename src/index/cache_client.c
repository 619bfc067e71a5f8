#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pipeline/run.h"
#include "device/client.h"
#include "index/cache_client.h"

/* The id alone decides a hit. The rest lets a new id push out the old, after REINDEX too. */
static CacheKey
key_of(const CacheClient *client, const Segment *segment)
{
	return (CacheKey){(uint64) MyDatabaseId << 32 | RelationGetRelid(client->reader->index),
	                  segment->number, segment->page.id};
}

static Span
run_job(CacheClient *client, const char *family, const JobInput *input)
{
	if (client->has_failed)
		return (Span){0};

	double *counts = process_tallies[FAMILY_REGEX].of[DEVICE_GPU];
	const Ticket *ticket = device_send(family, input, 1);

	device_wait(ticket);
	if (ticket->reply.error[0] == '\0' && ticket->outputs[0].length == input->output_capacity)
	{
		counts[COUNT_BATCHES]++;
		counts[COUNT_COPIED_BYTES] += (double) ticket->reply.copied_bytes;
		counts[COUNT_PACK_MS] += ticket->pack_ms;
		counts[COUNT_COPY_MS] += ticket->reply.copy_ms;
		counts[COUNT_KERNEL_MS] += ticket->reply.kernel_ms;
		return ticket->outputs[0];
	}
	run_note_fault(client->function, ticket->reply.error);
	counts[COUNT_FALLBACKS]++;
	client->has_failed = true;
	strlcpy(client->error, ticket->reply.error, sizeof(client->error));
	return (Span){0};
}

/* Returns false if a concurrent change has made these other texts than the id stands for. */
static bool
read_sealed_rows(Reader *reader, const Segment *segment, Rows *rows)
{
	for (int page = 0; page < SEGMENT_PAGES; page++)
		if (segment->page.pages[page].rows > 0)
			rows_add_page(rows, reader, segment, page);
	return !rows->has_broken && segment_is_current(reader, segment);
}

uint64
cache_store(CacheClient *client, const Segment *segment)
{
	if (client->is_full || client->has_failed || segment->rows == 0)
		return 0;

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpugrep segment", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Rows rows = {0};
	uint64 held = 0;

	if (read_sealed_rows(client->reader, segment, &rows))
	{
		StoreRequest request = {key_of(client, segment), client->statement, client->insist};
		JobInput input = {
			{(const uint8 *) &request, sizeof(request)}, {{rows.texts, rows.count}}, sizeof(held)};
		Span output = run_job(client, "index_store", &input);

		held = output.data != NULL ? *(const uint64 *) output.data : 0;
		client->is_full = held == 0;
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	return held;
}

SearchResult
cache_search(CacheClient *client, const Segment *segments, int count, const Machine *machine)
{
	size_t size = search_request_size(count) + (machine != NULL ? machine->size : 0);
	SearchRequest *request = palloc(size);
	size_t words = 0;

	*request = (SearchRequest){client->statement, count};
	for (int i = 0; i < count; i++)
	{
		request->segments[i] = (SegmentRequest){key_of(client, &segments[i]), segments[i].rows};
		words += bitmap_words(segments[i].rows);
	}
	if (machine != NULL)
		memcpy(&request->segments[count], machine, machine->size);

	JobInput input = {{(const uint8 *) request, size},
	                  .output_capacity = search_result_size(count, words)};
	Span output = run_job(client, "index_search", &input);

	return output.data != NULL ? search_result_in(output.data, count, words) : (SearchResult){0};
}
