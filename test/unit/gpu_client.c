#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/process/driver.h"
#include "device/process/scheduler.h"
#include "gpu_client.h"

Client
client_open(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
		abort();
	return (Client){ends[0], connection_open(ends[1])};
}

void
client_close(Client client)
{
	connection_close(client.connection);
	close(client.socket);
}

int
file_of(const void *contents, size_t size, int seals)
{
	int descriptor = memfd_create("batch", MFD_ALLOW_SEALING);

	if (descriptor < 0 || write(descriptor, contents, size) != (ssize_t) size)
		abort();
	fcntl(descriptor, F_ADD_SEALS, seals);
	return descriptor;
}

bool
send_request(Client client, Request request, size_t size, int descriptor)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
	struct msghdr message = {.msg_iov = &(struct iovec){&request, size}, .msg_iovlen = 1};

	if (descriptor != NO_BUFFER)
	{
		struct cmsghdr header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};

		memcpy(control, &header, sizeof(header));
		memcpy(control + CMSG_LEN(0), &descriptor, sizeof(int));
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
	}
	if (sendmsg(client.socket, &message, 0) < 0)
		abort();
	if (descriptor != NO_BUFFER)
		close(descriptor);
	return connection_read(client.connection);
}

void
serve(Client client)
{
	for (scheduler_advance(); connection_has_work(client.connection); scheduler_advance())
		poll(&(struct pollfd){.fd = driver.wakeups, .events = POLLIN}, 1, -1);
}
