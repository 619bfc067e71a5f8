/* What the device process makes of requests that no backend would send. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/process/connection.h"
#include "regex/engine/engines.h"
#include "regex/gpu/plan.h"
#include "tap.h"

#define NO_BUFFER (-1)

typedef struct Client
{
	int socket;
	Connection *connection;
} Client;

static JobInput input;
static Request sound = {PROTOCOL_VERSION, REQUEST_RUN, 0, "regex"};

static Client
client_open(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
		abort();
	return (Client){ends[0], connection_open(ends[1])};
}

static void
client_close(Client client)
{
	connection_close(client.connection);
	close(client.socket);
}

static int
filled_buffer(int seals)
{
	size_t size = layout_of(&sound.sizes).size;
	int descriptor = memfd_create("batch", MFD_ALLOW_SEALING);

	if (descriptor < 0 || ftruncate(descriptor, (off_t) size) != 0)
		abort();

	uint8_t *memory = mmap(NULL, size, PROT_WRITE, MAP_SHARED, descriptor, 0);

	inputs_write(&input, &sound.sizes, memory);
	munmap(memory, size);
	fcntl(descriptor, F_ADD_SEALS, seals);
	return descriptor;
}

/* Returns whether the connection may stay. Closes the descriptor. */
static bool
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

/* The job's error, or else what became of it. */
static const char *
outcome(Client client, Request request, size_t size, int descriptor)
{
	static Reply reply;

	if (!send_request(client, request, size, descriptor))
		return "dropped";
	while (connection_has_work(client.connection))
		connection_step(client.connection);
	if (recv(client.socket, &reply, sizeof(reply), MSG_DONTWAIT) != sizeof(reply))
		return "no reply";
	return reply.error[0] != '\0' ? reply.error : reply.output_size[0] > 0 ? "match" : "no match";
}

static void
expect(const char *name, Request request, size_t size, int descriptor, const char *expected)
{
	Client client = client_open();
	const char *got = outcome(client, request, size, descriptor);

	ok(strstr(got, expected) == got, "%s: %s", name, got);
	client_close(client);
}

static void
test_bad_requests(void)
{
	const char *unusable = "the batch's buffer is unusable";
	Request bad[] = {sound, sound, sound, sound, sound};
	size_t size = sizeof(Request);

	bad[0].version++;
	bad[1].kind = REQUEST_KINDS;
	bad[2].buffer = BUFFERS;
	memset(bad[3].family, 'x', FAMILY_NAME_SIZE);
	bad[4].sizes.text_size[0] += 1 << 20;

	expect("a sound request", sound, size, filled_buffer(F_SEAL_SHRINK), "match");
	expect("a short one", sound, size - 1, filled_buffer(F_SEAL_SHRINK), "dropped");
	expect("another version", bad[0], size, filled_buffer(F_SEAL_SHRINK), "dropped");
	expect("an unknown kind", bad[1], size, filled_buffer(F_SEAL_SHRINK), "dropped");
	expect("a buffer too many", bad[2], size, filled_buffer(F_SEAL_SHRINK), "dropped");
	expect("an unknown family", bad[3], size, filled_buffer(F_SEAL_SHRINK), "malformed request");
	expect("text past the buffer's end", bad[4], size, filled_buffer(F_SEAL_SHRINK), unusable);
	expect("a buffer that could shrink", sound, size, filled_buffer(0), unusable);
	expect("a descriptor that is no memory", sound, size, open("/dev/null", O_RDWR), unusable);
}

static void
test_ownership(void)
{
	Client owner = client_open();

	ok(send_request(owner, sound, sizeof(Request), filled_buffer(F_SEAL_SHRINK)), "a job waits");
	expect("its buffer's number on another connection", sound, sizeof(Request), NO_BUFFER,
	       "the batch's buffer is unusable");
	ok(!send_request(owner, sound, sizeof(Request), filled_buffer(F_SEAL_SHRINK)),
	   "a buffer in use cannot be replaced");
	client_close(owner);
}

static int
open_descriptors(void)
{
	int count = 0;

	for (int descriptor = 0; descriptor < 1024; descriptor++)
		count += fcntl(descriptor, F_GETFD) >= 0;
	return count;
}

int
main(void)
{
	Arena arena = malloc_arena_create();
	SymbolSet a = symbols_between('a', 'a');
	const Dfa *dfa = dfa_build(automaton_of_sequence(&a, 1, &arena), 10, false, &arena, &arena);
	static const Span row = {(const uint8_t *) "cat", 3};

	input = (JobInput){{(const uint8_t *) dfa, dfa->machine.size}, {{&row, 1}}, sizeof(uint32_t)};
	sizes_of(&input, 1, &sound.sizes);
	open_gpu();
	test_bad_requests();

	/* A real driver may open descriptors of its own in the first round. */
	int before = open_descriptors();

	test_bad_requests();
	test_ownership();
	ok(open_descriptors() == before, "no descriptor is left open");
	malloc_arena_destroy(&arena);
	return done_testing();
}
