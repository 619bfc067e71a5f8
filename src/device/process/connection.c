#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "device/cache.h"
#include "device/process/buffer.h"
#include "device/process/connection.h"
#include "device/process/job.h"
#include "device/process/scheduler.h"

typedef struct Slot
{
	ScheduledJob scheduled; /* while the buffer is in use; first, so that it leads to the slot */
	Connection *connection;
	Buffer buffer;
	double others_were; /* others_ms() when the job came */
} Slot;

struct Connection
{
	int socket; /* -1 once closed, while the GPU finishes a step */
	Slot slots[BUFFERS];
	Buffer shared[SHARED_COLUMNS];
	double gpu_ms;
};

/* How long the GPU has worked for other backends. */
static double
others_ms(const Connection *connection)
{
	return scheduler_gpu_ms() - connection->gpu_ms;
}

Connection *
connection_open(int socket)
{
	Connection *connection = calloc(1, sizeof(Connection));

	if (connection != NULL)
		connection->socket = socket;
	return connection;
}

/* The shared column that holds one of a job's, or NULL. */
static Buffer *
shared_of(Connection *connection, const JobSizes *sizes, int c)
{
	return sizes->shared[c] - 1 < SHARED_COLUMNS ? &connection->shared[sizes->shared[c] - 1] : NULL;
}

bool
connection_has_work(const Connection *connection)
{
	for (int i = 0; i < BUFFERS; i++)
		if (connection->slots[i].buffer.users > 0)
			return true;
	return false;
}

static void
free_if_done(Connection *connection)
{
	if (connection->socket >= 0 || connection_has_work(connection))
		return;
	for (int i = 0; i < BUFFERS; i++)
		buffer_detach(&connection->slots[i].buffer);
	for (int i = 0; i < SHARED_COLUMNS; i++)
		buffer_detach(&connection->shared[i]);
	free(connection);
}

static void
end_job(ScheduledJob *scheduled)
{
	Slot *slot = (Slot *) scheduled;
	Connection *connection = slot->connection;
	GpuJob *job = &scheduled->job;
	JobSizes sizes = job->progress->sizes;
	Reply reply = {
		.buffer = (uint32_t) (slot - connection->slots),
		.copied_bytes = job->copied_bytes,
		.copy_ms = job->copy_ms,
		.kernel_ms = job->kernel_ms,
		.queue_ms = others_ms(connection) - slot->others_were,
	};

	memcpy(reply.output_size, job->progress->output_size, sizeof(reply.output_size));
	job_end(job);
	buffer_release(&slot->buffer);
	for (int c = 0; c < MAX_COLUMNS; c++)
		if (shared_of(connection, &sizes, c) != NULL)
			buffer_release(shared_of(connection, &sizes, c));
	reply.cache = (CacheUse){cache_bytes(), clock_ms()};
	memcpy(reply.error, job->error, sizeof(reply.error));

	/* A backend that cannot take its reply must not wait for it. */
	if (connection->socket >= 0 &&
	    send(connection->socket, &reply, sizeof(reply), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		shutdown(connection->socket, SHUT_RDWR);
	free_if_done(connection);
}

static void
cancel_job(Slot *slot)
{
	if (slot->buffer.users > 0)
		scheduler_cancel(&slot->scheduled);
}

void
connection_close(Connection *connection)
{
	for (int i = 0; i < BUFFERS; i++)
		cancel_job(&connection->slots[i]);
	close(connection->socket);
	connection->socket = -1;
	free_if_done(connection);
}

static const GpuFamily *
family_named(const char *name)
{
	const GpuFamily *const *family = gpu_families;

	if (name[0] == '\0')
		return &no_family;
	while (*family != NULL && strncmp((*family)->name, name, FAMILY_NAME_SIZE) != 0)
		family++;
	return *family;
}

static void
start_job(Connection *connection, const Request *request, int descriptor)
{
	Slot *slot = &connection->slots[request->buffer];

	if (descriptor >= 0)
		buffer_attach(&slot->buffer, descriptor);
	buffer_use(&slot->buffer, clock_ms());
	slot->buffer.is_done = request->kind == REQUEST_RUN_ONCE;
	for (int c = 0; c < MAX_COLUMNS; c++)
		if (shared_of(connection, &request->sizes, c) != NULL)
			buffer_use(shared_of(connection, &request->sizes, c), clock_ms());
	slot->others_were = others_ms(connection);
	slot->connection = connection;
	slot->scheduled = (ScheduledJob){.gpu_ms = &connection->gpu_ms, .on_end = end_job};
	job_begin(&slot->scheduled.job, family_named(request->family), &request->sizes, &slot->buffer,
	          connection->shared);
	scheduler_add(&slot->scheduled);
}

static bool
is_in_order(const Connection *connection, const Request *request, bool has_descriptor)
{
	uint32_t i = request->buffer;

	if (request->version != PROTOCOL_VERSION)
		return false;
	switch (request->kind)
	{
		case REQUEST_RUN:
		case REQUEST_RUN_ONCE:
			return i < BUFFERS && connection->slots[i].buffer.users == 0;
		case REQUEST_CANCEL:
			return i < BUFFERS && !has_descriptor;
		case REQUEST_SHARE:
			return i < SHARED_COLUMNS && connection->shared[i].users == 0 && has_descriptor;
		case REQUEST_UNSHARE:
			return i < SHARED_COLUMNS && !has_descriptor;
		default:
			return false;
	}
}

/* Takes over the descriptor, if there is one. Returns false if the request is out of order. */
static bool
obey(Connection *connection, const Request *request, int descriptor)
{
	uint32_t i = request->buffer;

	if (!is_in_order(connection, request, descriptor >= 0))
	{
		if (descriptor >= 0)
			close(descriptor);
		return false;
	}
	if (request->kind == REQUEST_CANCEL)
		cancel_job(&connection->slots[i]);
	else if (request->kind == REQUEST_SHARE)
		buffer_attach(&connection->shared[i], descriptor);
	else if (request->kind != REQUEST_UNSHARE)
		start_job(connection, request, descriptor);
	else if (connection->shared[i].users > 0)
		connection->shared[i].is_done = true;
	else
		buffer_detach(&connection->shared[i]);
	return true;
}

/* Like recv(), and also gives the one descriptor that may come with a request, or -1. */
static ssize_t
receive(int socket, Request *request, int *descriptor)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct iovec body = {request, sizeof(Request)};
	struct msghdr message = {
		.msg_iov = &body,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT | MSG_TRUNC);
	const struct cmsghdr *header = size >= 0 ? CMSG_FIRSTHDR(&message) : NULL;

	*descriptor = -1;
	if (header != NULL && header->cmsg_type == SCM_RIGHTS)
		memcpy(descriptor, CMSG_DATA(header), sizeof(int));

	/* With its descriptor lost, a request would run on what is left in the old buffer. */
	return size > 0 && (message.msg_flags & MSG_CTRUNC) ? 0 : size;
}

bool
connection_read(Connection *connection)
{
	for (;;)
	{
		Request request;
		int descriptor;
		ssize_t size = receive(connection->socket, &request, &descriptor);

		if (size < 0)
			return errno == EAGAIN || errno == EINTR;
		if (size != sizeof(Request))
			request = (Request){0};
		if (!obey(connection, &request, descriptor))
			return false;
	}
}
