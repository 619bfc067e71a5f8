/*
 * Batches travel in memory files that the device process maps and pins once. The socket carries
 * only requests, replies, and a new file's descriptor.
 *
 * A buffer is held from sending until the reply, whose output is copied out at once. So two
 * buffers serve a backend however many plan nodes it has open. An error or a cancel can strike at
 * any wait: the buffer then stays taken until the reply to the abandoned job has been read.
 */
#include "compat.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "libpq/pqsignal.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "common/clock.h"
#include "device/client.h"
#include "device/settings.h"
#include "device/status.h"

#define SMALLEST_BUFFER ((size_t) 64 * 1024)

/* The supervisor learns of the process's death a moment after its socket closes. */
#define CONNECT_TRIES 200

typedef struct Slot
{
	uint8_t *memory;
	size_t size;
	bool oversized; /* made for one large value, and not kept */

	bool taken;
	Ticket *ticket; /* NULL if the job was abandoned */
	BufferLayout layout;
} Slot;

static pgsocket connection = PGINVALID_SOCKET;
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
	close(connection);
	ReleaseExternalFD();
	connection = PGINVALID_SOCKET;
}

static bool
open_connection(void)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SOCKET_PATH};

	if (!AcquireExternalFD())
		return false;
	connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connection != PGINVALID_SOCKET &&
	    connect(connection, (struct sockaddr *) &address, sizeof(address)) == 0)
		return true;

	int error = errno;

	disconnect();
	errno = error;
	return false;
}

/* The process may have been replaced since the last query. */
static bool
is_connected(void)
{
	struct pollfd socket = {.fd = connection};

	if (connection == PGINVALID_SOCKET)
		return false;

	/* With a job in flight, let its owner find out. */
	if (poll(&socket, 1, 0) > 0 && slots[0].ticket == NULL && slots[1].ticket == NULL)
		disconnect();
	return connection != PGINVALID_SOCKET;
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
		if (open_connection())
			break;
		if (!wait || tries == CONNECT_TRIES)
			return psprintf("could not connect to the device process: %m");
		device_pause();
	}
	return NULL;
}

static bool
send_request(Request *request, int descriptor)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
	struct iovec body = {request, sizeof(Request)};
	struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};

	request->version = PROTOCOL_VERSION;
	if (descriptor >= 0)
	{
		struct cmsghdr *header = (struct cmsghdr *) control;

		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		header->cmsg_len = CMSG_LEN(sizeof(int));
		memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
	}
	return sendmsg(connection, &message, MSG_NOSIGNAL) == sizeof(Request);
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
			send_request(&(Request){.kind = REQUEST_CANCEL, .buffer = i}, -1);
		}
}

static void
copy_output(Ticket *ticket, const Slot *slot, int part)
{
	size_t size = ticket->reply.output_size[part];
	size_t offset = slot->layout.output[part];
	uint8_t *copy =
		size <= slot->layout.size - offset
			? MemoryContextAllocExtended(ticket->memory, size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM)
			: NULL;

	if (copy != NULL)
		ticket->outputs[part] = (Span){memcpy(copy, slot->memory + offset, size), size};
	else
		fail(ticket, "no room for the GPU's output");
}

static void
deliver(Slot *slot, const Reply *reply)
{
	Ticket *ticket = slot->ticket;

	status_note_cache(reply->cache);
	slot->taken = false;
	slot->ticket = NULL;
	if (ticket != NULL)
	{
		ticket->in_flight = false;
		ticket->reply = *reply;
		if (reply->error[0] != '\0')
			status_note_fault(reply->error);
		for (int part = 0; part < ticket->program_count; part++)
			copy_output(ticket, slot, part);
	}
	if (slot->oversized)
		drop_buffer(slot);
}

/* Waits for one reply, or for the connection to end. */
static void
receive_reply(void)
{
	Reply reply;
	ssize_t size;

	while ((size = recv(connection, &reply, sizeof(reply), 0)) < 0 &&
	       (errno == EAGAIN || errno == EINTR))
	{
		WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_SOCKET_READABLE | WL_EXIT_ON_PM_DEATH,
		                  connection, -1, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
	if (size == sizeof(reply) && reply.buffer < BUFFERS && slots[reply.buffer].taken)
		deliver(&slots[reply.buffer], &reply);
	else
		disconnect();
}

/*
 * Allocating now turns a lack of memory into an error instead of a SIGBUS. Most kernels give up
 * at any signal, so those wait, as they do while the server sizes its own shared memory.
 */
static bool
allocate_file(int descriptor, size_t size)
{
	sigset_t blocked_before;
	int error;

	sigprocmask(SIG_SETMASK, &BlockSig, &blocked_before);
	while ((error = posix_fallocate(descriptor, 0, (off_t) size)) == EINTR)
		;
	sigprocmask(SIG_SETMASK, &blocked_before, NULL);
	errno = error;
	return error == 0;
}

/* Gives the slot a new buffer and returns its descriptor, or -1 with errno set. */
static int
make_buffer(Slot *slot, size_t needed)
{
	size_t limit = (size_t) gpugrep_batch_size * 1024;
	size_t size = Max(Min(pg_nextpower2_size_t(needed), limit), Max(needed, SMALLEST_BUFFER));
	int descriptor = memfd_create("gpugrep batch", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *memory = MAP_FAILED;

	drop_buffer(slot);
	if (descriptor < 0)
		return -1;

	size = round_up(size, SMALLEST_BUFFER);
	if (allocate_file(descriptor, size) && fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, 0);
	if (memory == MAP_FAILED)
	{
		close(descriptor);
		return -1;
	}
	*slot = (Slot){.memory = memory, .size = size, .oversized = needed > limit};
	return descriptor;
}

Ticket *
device_send(const char *family, const JobInput *inputs, int count)
{
	Ticket *ticket = palloc0(sizeof(Ticket));
	Request request = {0};
	int descriptor = -1;

	ticket->program_count = count;
	ticket->memory = CurrentMemoryContext;
	ticket->on_reset = (MemoryContextCallback){.func = abandon, .arg = ticket};
	MemoryContextRegisterResetCallback(ticket->memory, &ticket->on_reset);
	if (!sizes_of(inputs, count, &request.sizes))
		return fail(ticket, "the batch is too large for the GPU");
	if (slots[0].taken && slots[1].taken)
		receive_reply();
	if (connection == PGINVALID_SOCKET)
		return fail(ticket, "the device process ended");

	Slot *slot = &slots[slots[0].taken ? 1 : 0];
	BufferLayout layout = layout_of(&request.sizes);

	if (slot->size < layout.size && (descriptor = make_buffer(slot, layout.size)) < 0)
		return fail(ticket,
		            psprintf("could not make a batch buffer of %zu bytes: %m", layout.size));

	double started_ms = clock_ms();

	inputs_write(inputs, &request.sizes, slot->memory);
	ticket->pack_ms = clock_ms() - started_ms;
	ticket->in_flight = true;
	slot->taken = true;
	slot->ticket = ticket;
	slot->layout = layout;

	request.kind = slot->oversized ? REQUEST_RUN_ONCE : REQUEST_RUN;
	request.buffer = slot - slots;
	strlcpy(request.family, family, sizeof(request.family));
	if (!send_request(&request, descriptor))
		disconnect();
	if (descriptor >= 0)
		close(descriptor);
	return ticket;
}

void
device_wait(const Ticket *ticket)
{
	while (ticket->in_flight)
		receive_reply();
}

const char *
device_explain(const char *error)
{
	for (int tries = 0; connection == PGINVALID_SOCKET && tries < CONNECT_TRIES; tries++)
	{
		DeviceStatus status = device_start(false);

		if (status.restarts != restarts_before && status.reason[0] != '\0')
			return pstrdup(status.reason);
		device_pause();
	}
	return error;
}
