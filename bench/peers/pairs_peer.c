/*
 * Usage: PEER FILE
 *
 * Compares each pair in FILE, which has two columns in COPY's binary format. Prints the sum of the
 * distances and the milliseconds of each of several passes.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "pairs_peer.h"

#define MOST_PASSES 7
#define PATIENCE_MS 1500

#define HEADER_BYTES 19
#define FIELD_COUNT_BYTES 2

static Span
field_at(const uint8_t *place)
{
	uint32_t length;

	memcpy(&length, place, sizeof(length));
	return (Span){place + sizeof(length), ntohl(length)};
}

static long
compare_all(const uint8_t *row, const uint8_t *trailer)
{
	long sum = 0;

	while (row < trailer)
	{
		Span old = field_at(row + FIELD_COUNT_BYTES);
		Span new = field_at(old.data + old.length);

		sum += peer_distance(old, new);
		row = new.data + new.length;
	}
	return sum;
}

int
main(int argc, char **argv)
{
	struct stat status;

	if (argc != 2)
		errx(2, "usage: %s FILE", argv[0]);

	int file = open(argv[1], O_RDONLY);

	if (file < 0 || fstat(file, &status) != 0)
		err(1, "%s", argv[1]);

	const uint8_t *bytes =
		mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);

	if (bytes == MAP_FAILED)
		err(1, "%s", argv[1]);
	peer_start();

	double first_ms = clock_ms();

	for (int pass = 0; pass < MOST_PASSES && clock_ms() - first_ms < PATIENCE_MS; pass++)
	{
		double started_ms = clock_ms();
		long sum = compare_all(bytes + HEADER_BYTES, bytes + status.st_size - FIELD_COUNT_BYTES);

		printf("%ld %.3f\n", sum, clock_ms() - started_ms);
	}
	return 0;
}
