/* What the device process makes of requests, including those that no backend would send. */
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/process/buffer.h"
#include "gpu_client.h"
#include "tap.h"

static JobInput input;
static Request sound = {PROTOCOL_VERSION, REQUEST_RUN, 0, "probe"};

static int
buffer_for(const Request *request, int seals)
{
	_Alignas(PACKED_UNIT) uint8_t memory[1024] = {0};

	inputs_write(&input, &request->sizes, memory);
	return file_of(memory, layout_of(&request->sizes).size, seals);
}

static int
filled_buffer(int seals)
{
	return buffer_for(&sound, seals);
}

/* The waiting job's error, or else what became of it. */
static const char *
finish(Client client)
{
	static Reply reply;

	serve(client);
	if (recv(client.socket, &reply, sizeof(reply), MSG_DONTWAIT) != sizeof(reply))
		return "no reply";
	if (reply.error[0] != '\0')
		return reply.error;
	return reply.output_size[0] == sink_output_size(1) ? "match" : "no match";
}

static const char *
outcome(Client client, Request request, size_t size, int descriptor)
{
	return send_request(client, request, size, descriptor) ? finish(client) : "dropped";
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
	ok(!send_request(owner, sound, sizeof(Request), filled_buffer(F_SEAL_SHRINK)),
	   "a buffer in use cannot be replaced");
	expect("its buffer's number on another connection", sound, sizeof(Request), NO_BUFFER,
	       "the batch's buffer is unusable");
	client_close(owner);
}

/* A column of one row, of three letters. */
typedef struct SharedRow
{
	char text[PACKED_UNIT];
	uint32_t end;
} SharedRow;

static bool
share(Client client, uint32_t number, SharedRow row)
{
	return send_request(client, (Request){PROTOCOL_VERSION, REQUEST_SHARE, number}, sizeof(Request),
	                    file_of(&row, sizeof(row), F_SEAL_SHRINK));
}

static void
expect_on(Client client, const char *name, Request request, const char *expected)
{
	const char *got =
		outcome(client, request, sizeof(Request), buffer_for(&request, F_SEAL_SHRINK));

	ok(strcmp(got, expected) == 0, "%s: %s", name, got);
}

static void
test_shared_columns(void)
{
	const char *unusable = "the column's buffer is unusable";
	Request unshare = {PROTOCOL_VERSION, REQUEST_UNSHARE, 2};
	Request job = sound;
	Client client = client_open();
	Client other = client_open();

	job.sizes.shared[0] = 3;
	job.sizes.shared_ends[0] = offsetof(SharedRow, end);

	Request bad[] = {job, job, job, job};

	bad[0].sizes.shared[0] = SHARED_COLUMNS + 1;
	bad[1].sizes.shared_ends[0] += sizeof(uint32_t);
	bad[2].sizes.shared_ends[0]--;
	bad[3].sizes.text_size[0] += PACKED_UNIT;

	expect_on(client, "a column that was never shared", job, unusable);
	share(client, 2, (SharedRow){"cat", 3});
	expect_on(client, "a shared column", job, "match");
	expect_on(client, "the same again", job, "match");
	expect_on(other, "its number on another connection", job, unusable);
	expect_on(client, "a column too many", bad[0], unusable);
	expect_on(client, "ends past the column's end", bad[1], unusable);
	expect_on(client, "misaligned ends", bad[2], unusable);
	expect_on(client, "text past the column's end", bad[3], unusable);
	share(client, 2, (SharedRow){"dog", 3});
	expect_on(client, "another in its place", job, "no match");
	share(client, 2, (SharedRow){"cat", PACKED_UNIT});
	expect_on(client, "a row past the text's end", job, "malformed column");

	share(client, 2, (SharedRow){"cat", 3});
	send_request(client, job, sizeof(Request), NO_BUFFER);
	ok(send_request(client, unshare, sizeof(Request), NO_BUFFER) &&
	       strcmp(finish(client), "match") == 0,
	   "a column that is given up lasts until its job ends");
	expect_on(client, "and no longer", job, unusable);

	share(client, 2, (SharedRow){"cat", 3});
	send_request(client, job, sizeof(Request), NO_BUFFER);
	ok(!share(client, 2, (SharedRow){"dog", 3}), "a column in use cannot be replaced");
	ok(!share(other, SHARED_COLUMNS, (SharedRow){"dog", 3}), "nor can one too many be shared");
	client_close(client);
	client_close(other);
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
	static const Span row = {(const uint8_t *) "cat", 3};

	input = (JobInput){
		.columns = {{&row, 1}},
		.output_capacity = sink_output_size(1),
		.sink = {SINK_ROWS, 0, {3 * 256 + 'c', 3 * 256 + 'c'}},
	};
	sizes_of(&input, 1, &sound.sizes);
	open_gpu();
	test_bad_requests();

	/* A real driver may open descriptors of its own in the first round. */
	int before = open_descriptors();

	test_bad_requests();
	test_ownership();
	buffers_limit_pinning(1 << 20);
	test_shared_columns();
	ok(open_descriptors() == before, "no descriptor is left open");
	return done_testing();
}
