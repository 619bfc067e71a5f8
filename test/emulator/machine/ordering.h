/*
 * Finds a missing dependency between streams, with vector clocks.
 *
 * Each stream numbers its work from 1.  A clock holds, for every stream, the last work that is sure
 * to have finished.  New work starts from the clocks of its stream and of the host, and the host's
 * moves on only when it waits or queries.  So the verdict follows from the program's calls alone,
 * and not from the order in which the work happens to run.
 */
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace emulator
{
struct Clock
{
	std::vector<uint64_t> ticks;

	uint64_t of(size_t stream) const { return stream < ticks.size() ? ticks[stream] : 0; }
	void advance(size_t stream, uint64_t tick);
	void join(const Clock &other);
	bool covers(const Clock &other) const;
};

/* A piece of a stream's work, and all that must come before it. */
struct Operation
{
	const char *name;
	size_t stream;
	Clock clock;

	uint64_t tick() const { return clock.of(stream); }
};

/* The uses of an allocation that a later one could race with. */
class History
{
  public:
	/* Ends the process if the use races.  Allocating and freeing count as writing. */
	void add(const Operation &operation, bool writes);

  private:
	struct Use
	{
		const char *name;
		size_t stream;
		uint64_t tick;
		bool writes;
	};

	/* The last write, and each stream's last read since. */
	std::vector<Use> uses;
};
} // namespace emulator
