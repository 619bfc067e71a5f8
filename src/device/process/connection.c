#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "device/cache.h"
#include "device/process/buffer.h"
#include "device/process/connection.h"
#include "device/process/job.h"

typedef struct Slot
{
	Buffer buffer;
	bool once;          /* the buffer goes with the job */
	GpuJob job;         /* while the buffer is in use */
	double others_were; /* others_ms() when the job came */
} Slot;

struct Connection
{
	int socket;
	Slot slots[BUFFERS];
	int oldest;
	double gpu_ms;
};

static double all_gpu_ms;

/* How long the GPU has worked for other backends. */
static double
others_ms(const Connection *connection)
{
	return all_gpu_ms - connection->gpu_ms;
}

Connection *
connection_open(int socket)
{
	Connection *connection = calloc(1, sizeof(Connection));

	if (connection != NULL)
		connection->socket = socket;
	return connection;
}

void
connection_close(Connection *connection)
{
	for (Slot *slot = connection->slots; slot < connection->slots + BUFFERS; slot++)
	{
		if (slot->buffer.in_use)
			job_end(&slot->job);
		buffer_detach(&slot->buffer);
	}
	close(connection->socket);
	free(connection);
}

bool
connection_has_work(const Connection *connection)
{
	return connection->slots[connection->oldest].buffer.in_use;
}

static const GpuFamily *
family_named(const char *name)
{
	const GpuFamily *const *family = gpu_families;

	while (*family != NULL && strncmp((*family)->name, name, FAMILY_NAME_SIZE) != 0)
		family++;
	return *family;
}

static void
start_job(Connection *connection, const Request *request, int descriptor)
{
	Slot *slot = &connection->slots[request->buffer];

	if (!connection_has_work(connection))
		connection->oldest = (int) request->buffer;
	if (descriptor >= 0)
		buffer_attach(&slot->buffer, descriptor);
	buffer_use(&slot->buffer, clock_ms());
	slot->once = request->kind == REQUEST_RUN_ONCE;
	slot->others_were = others_ms(connection);
	job_begin(&slot->job, family_named(request->family), &request->sizes, slot->buffer.memory,
	          slot->buffer.size);
}

/* Takes over the descriptor, if there is one. Returns false if the request is out of order. */
static bool
obey(Connection *connection, const Request *request, int descriptor)
{
	bool known = request->version == PROTOCOL_VERSION && request->kind <= REQUEST_CANCEL &&
	             request->buffer < BUFFERS;
	Slot *slot = &connection->slots[known ? request->buffer : 0];

	if (known && request->kind != REQUEST_CANCEL && !slot->buffer.in_use)
	{
		start_job(connection, request, descriptor);
		return true;
	}
	if (descriptor >= 0)
		close(descriptor);
	return known && request->kind == REQUEST_CANCEL && gpu_reject(&slot->job, "cancelled");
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

void
connection_step(Connection *connection)
{
	Slot *slot = &connection->slots[connection->oldest];
	GpuJob *job = &slot->job;
	double before = job->copy_ms + job->kernel_ms;
	bool ended = job_step(job);

	connection->gpu_ms += job->copy_ms + job->kernel_ms - before;
	all_gpu_ms += job->copy_ms + job->kernel_ms - before;
	if (!ended)
		return;

	Reply reply = {
		.buffer = connection->oldest,
		.copied_bytes = job->copied_bytes,
		.copy_ms = job->copy_ms,
		.kernel_ms = job->kernel_ms,
		.queue_ms = others_ms(connection) - slot->others_were,
	};

	memcpy(reply.output_size, job->progress->output_size, sizeof(reply.output_size));
	job_end(job);
	reply.cache = (CacheUse){cache_bytes(), clock_ms()};
	memcpy(reply.error, job->error, sizeof(reply.error));
	slot->buffer.in_use = false;
	if (slot->once)
		buffer_detach(&slot->buffer);
	connection->oldest = (connection->oldest + 1) % BUFFERS;

	/* A backend that cannot take its reply must not wait for it. */
	if (send(connection->socket, &reply, sizeof(reply), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		shutdown(connection->socket, SHUT_RDWR);
}
