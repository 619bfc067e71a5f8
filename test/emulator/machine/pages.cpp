#include "machine/pages.h"

#include <cerrno>
#include <cstring>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine/kernel.h"

namespace emulator
{
/* Address space is free, and a wide guard also stops an index that is far out. */
constexpr size_t GUARD_BYTES = 64 * 1024;

size_t
GuardedPages::capacity_for(size_t bytes)
{
	static const size_t page = sysconf(_SC_PAGESIZE);

	return (bytes + page - 1) / page * page;
}

GuardedPages::GuardedPages(size_t bytes) : length(capacity_for(bytes))
{
	void *mapping = mmap(nullptr, length + 2 * GUARD_BYTES, PROT_NONE,
	                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (mapping == MAP_FAILED)
		fail("cannot map %zu bytes: %s", length, strerror(errno));
	start = static_cast<char *>(mapping) + GUARD_BYTES;
}

GuardedPages::~GuardedPages()
{
	ASAN_UNPOISON_MEMORY_REGION(start, length);
	munmap(start - GUARD_BYTES, length + 2 * GUARD_BYTES);
}

void
GuardedPages::allow(Access wanted)
{
	static const int PROTECTIONS[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};

	if (wanted != access && mprotect(start, length, PROTECTIONS[int(wanted)]) != 0)
		fail("cannot protect %zu bytes: %s", length, strerror(errno));
	access = wanted;
}

char *
GuardedPages::use_tail(size_t bytes)
{
	char *used = tail(bytes);
	size_t padded = start + length - used;

	allow(Access::Write);
	ASAN_UNPOISON_MEMORY_REGION(used, padded);
	memset(used, POISON, padded);
	ASAN_POISON_MEMORY_REGION(start, used - start);
	ASAN_POISON_MEMORY_REGION(used + bytes, padded - bytes);
	return used;
}
} // namespace emulator
