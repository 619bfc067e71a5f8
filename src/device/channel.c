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

#include "device/channel.h"
#include "device/settings.h"
#include "device/status.h"

#define SMALLEST_FILE ((size_t) 64 * 1024)

/* A waiting backend asks whether the supervisor has given up, but ever less often. */
#define FIRST_POLL_MS 100L
#define LONGEST_POLL_MS 10000L

static pgsocket connection = PGINVALID_SOCKET;
static int abandoned_before;

static bool
peer_is_abandoned(void)
{
	return device_status().abandoned != abandoned_before;
}

void
channel_close(void)
{
	close(connection);
	ReleaseExternalFD();
	connection = PGINVALID_SOCKET;
}

bool
channel_open(void)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SOCKET_PATH};

	if (!AcquireExternalFD())
		return false;
	abandoned_before = device_status().abandoned;
	connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connection != PGINVALID_SOCKET &&
	    connect(connection, (struct sockaddr *) &address, sizeof(address)) == 0)
		return true;

	int error = errno;

	channel_close();
	errno = error;
	return false;
}

bool
channel_is_open(void)
{
	return connection != PGINVALID_SOCKET;
}

bool
channel_has_hung_up(void)
{
	struct pollfd socket = {.fd = connection};

	return poll(&socket, 1, 0) > 0 || peer_is_abandoned();
}

bool
channel_send(Request *request, int descriptor)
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

bool
channel_receive(Reply *reply)
{
	long poll_ms = FIRST_POLL_MS;
	ssize_t size;

	while ((size = recv(connection, reply, sizeof(Reply), 0)) < 0 &&
	       (errno == EAGAIN || errno == EINTR) && !peer_is_abandoned())
	{
		WaitLatchOrSocket(MyLatch,
		                  WL_LATCH_SET | WL_SOCKET_READABLE | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
		                  connection, poll_ms, PG_WAIT_EXTENSION);
		poll_ms = Min(2 * poll_ms, LONGEST_POLL_MS);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
	return size == sizeof(Reply);
}

size_t
memory_file_size(size_t needed)
{
	size_t limit = (size_t) gpugrep_batch_size * 1024;

	return round_up(Max(Min(pg_nextpower2_size_t(needed), limit), needed), SMALLEST_FILE);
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

uint8_t *
memory_file_make(const char *name, size_t size, int *descriptor)
{
	int file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *memory = MAP_FAILED;

	if (file < 0)
		return NULL;
	if (allocate_file(file, size) && fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
	if (memory == MAP_FAILED)
	{
		close(file);
		return NULL;
	}
	*descriptor = file;
	return memory;
}
