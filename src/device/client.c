/*
 * Jobs travel in memory files that the device process maps and pins once. The socket carries
 * only requests, replies, and a new file's descriptor.
 *
 * A buffer is held from sending until the reply, whose output is copied out at once. So two
 * buffers serve a backend however many plan nodes it has open. An error or a cancel can strike at
 * any wait: the buffer then stays taken until the reply to the abandoned job has been read.
 */
#include "compat.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"
#include "device/channel.h"
#include "device/client.h"
#include "device/settings.h"
#include "device/shared_column.h"
#include "device/status.h"

/* The supervisor learns of the process's death a moment after its socket closes. */
#define CONNECT_TRIES 200

typedef struct Slot
{
	uint8_t *memory;
	size_t size;
	bool oversized; /* made for one large value, and not kept */

	bool taken;
	Ticket *ticket; /* NULL if the job was abandoned */
	JobSizes sizes;
} Slot;

static Slot slots[BUFFERS];
static int restarts_before; /* the device process that the connection is to */

static void
drop_buffer(Slot *slot)
{
	if (slot->memory != NULL)
		munmap(slot->memory, slot->size);
	slot->memory = NULL;
	slot->size = 0;
}

static Ticket *
fail(Ticket *ticket, const char *reason)
{
	strlcpy(ticket->reply.error, reason, sizeof(ticket->reply.error));
	ticket->in_flight = false;
	ticket->must_resend = false;
	return ticket;
}

static void
disconnect(void)
{
	for (Slot *slot = slots; slot < slots + BUFFERS; slot++)
	{
		if (slot->ticket != NULL)
			fail(slot->ticket, "the device process ended");
		drop_buffer(slot);
		*slot = (Slot){0};
	}
	shared_columns_disconnect();
	channel_close();
}

/* The process may have been replaced since the last query. */
static bool
is_connected(void)
{
	/* With a job in flight, let its owner find out. */
	if (channel_is_open() && slots[0].ticket == NULL && slots[1].ticket == NULL &&
	    channel_has_hung_up())
		disconnect();
	return channel_is_open();
}

const char *
device_connect(bool wait)
{
	for (int tries = 1; !is_connected(); tries++)
	{
		DeviceStatus status = device_start(wait);

		if (status.state != DEVICE_READY)
			return status.reason[0] != '\0' ? pstrdup(status.reason) : "the GPU is starting";
		restarts_before = status.restarts;
		if (channel_open())
			break;
		if (!wait || tries == CONNECT_TRIES)
			return psprintf("could not connect to the device process: %m");
		device_pause();
	}
	return NULL;
}

static void
abandon(void *ticket)
{
	for (int i = 0; i < BUFFERS; i++)
		if (slots[i].ticket == ticket)
		{
			slots[i].ticket = NULL;
			if (slots[i].oversized)
				drop_buffer(&slots[i]);
			channel_send(&(Request){.kind = REQUEST_CANCEL, .buffer = i}, -1);
		}
}

/* This must raise no error, since the ticket may be another query's. */
static void
copy_results(Ticket *ticket, const Slot *slot)
{
	BufferLayout layout = layout_of(&slot->sizes);

	if (inputs_note_held(ticket->inputs, &slot->sizes, slot->memory))
	{
		ticket->in_flight = true;
		ticket->must_resend = true;
		return;
	}
	for (int c = 0; c < MAX_COLUMNS; c++)
		if (slot->sizes.part_count[c] > 0)
			memcpy((uint64_t *) ticket->held[c], slot->memory + layout.held[c],
			       slot->sizes.part_count[c] * sizeof(uint64_t));
	for (int i = 0; i < ticket->program_count; i++)
	{
		size_t size = ticket->reply.output_size[i];
		uint8_t *copy = NULL;

		if (size <= slot->sizes.output_capacity[i])
			copy = MemoryContextAllocExtended(ticket->memory, size,
			                                  MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
		if (copy != NULL)
			ticket->outputs[i] = (Span){memcpy(copy, slot->memory + layout.output[i], size), size};
		else
			fail(ticket, "no room for the GPU's output");
	}
}

static void
deliver(Slot *slot, const Reply *reply)
{
	Ticket *ticket = slot->ticket;

	status_note_cache(reply->cache);
	shared_columns_take_back(&slot->sizes);
	slot->taken = false;
	slot->ticket = NULL;
	if (ticket != NULL)
	{
		ticket->in_flight = false;
		ticket->reply = *reply;
		if (reply->error[0] != '\0')
			status_note_fault(reply->error);
		else
			copy_results(ticket, slot);
	}
	if (slot->oversized)
		drop_buffer(slot);
}

/* Waits for one reply, or for the connection to end. */
static void
receive_reply(void)
{
	Reply reply;

	if (channel_receive(&reply) && reply.buffer < BUFFERS && slots[reply.buffer].taken)
		deliver(&slots[reply.buffer], &reply);
	else
		disconnect();
}

/* Gives the slot a new buffer and returns its descriptor, or -1 with errno set. */
static int
make_buffer(Slot *slot, size_t needed)
{
	size_t size = memory_file_size(needed);
	int descriptor = -1;

	drop_buffer(slot);
	slot->memory = memory_file_make("gpugrep job", size, &descriptor);
	slot->size = slot->memory != NULL ? size : 0;
	slot->oversized = needed > (size_t) gpugrep_batch_size * 1024;
	return descriptor;
}

static Ticket *
send_job(Ticket *ticket)
{
	Request request = {0};
	int descriptor = -1;

	/* First, since a reply may tell which tables the cache has. */
	if (slots[0].taken && slots[1].taken)
		receive_reply();
	if (!channel_is_open())
		return fail(ticket, "the device process ended");
	if (!sizes_of(ticket->inputs, ticket->program_count, &request.sizes))
		return fail(ticket, "the batch is too large for the GPU");
	shared_columns_find(ticket->inputs, &request.sizes);

	Slot *slot = &slots[slots[0].taken ? 1 : 0];
	size_t size = layout_of(&request.sizes).size;

	if (slot->size < size && (descriptor = make_buffer(slot, size)) < 0)
		return fail(ticket, psprintf("could not make a batch buffer of %zu bytes: %m", size));

	double started_ms = clock_ms();

	inputs_write(ticket->inputs, &request.sizes, slot->memory);
	ticket->pack_ms += clock_ms() - started_ms;
	ticket->in_flight = true;
	ticket->must_resend = false;
	slot->taken = true;
	slot->ticket = ticket;
	slot->sizes = request.sizes;

	request.kind = slot->oversized ? REQUEST_RUN_ONCE : REQUEST_RUN;
	request.buffer = slot - slots;
	strlcpy(request.family, ticket->family, sizeof(request.family));
	if (!shared_columns_lend(&request.sizes) || !channel_send(&request, descriptor))
		disconnect();
	if (descriptor >= 0)
		close(descriptor);
	return ticket;
}

Ticket *
device_send(const char *family, const JobInput *inputs, int count)
{
	Ticket *ticket = palloc0(sizeof(Ticket));

	strlcpy(ticket->family, family != NULL ? family : "", sizeof(ticket->family));
	ticket->program_count = count;
	ticket->inputs = memcpy(palloc(count * sizeof(JobInput)), inputs, count * sizeof(JobInput));
	for (int c = 0; c < MAX_COLUMNS; c++)
		if (inputs->columns[c].part_count > 0)
			ticket->held[c] = palloc0(inputs->columns[c].part_count * sizeof(uint64_t));
	ticket->memory = CurrentMemoryContext;
	ticket->on_reset = (MemoryContextCallback){.func = abandon, .arg = ticket};
	MemoryContextRegisterResetCallback(ticket->memory, &ticket->on_reset);
	return send_job(ticket);
}

void
device_wait(const Ticket *ticket)
{
	while (ticket->in_flight)
		if (ticket->must_resend)
			send_job(unconstify(Ticket *, ticket));
		else
			receive_reply();
}

const char *
device_explain(const char *error)
{
	for (int tries = 0; !channel_is_open() && tries < CONNECT_TRIES; tries++)
	{
		DeviceStatus status = device_start(false);

		if ((status.restarts != restarts_before || status.state == DEVICE_FAILED) &&
		    status.reason[0] != '\0')
			return pstrdup(status.reason);
		device_pause();
	}
	return error;
}
