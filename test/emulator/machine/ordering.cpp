#include "machine/ordering.h"

#include <algorithm>

#include "machine/kernel.h"

namespace emulator
{
void
Clock::advance(size_t stream, uint64_t tick)
{
	ticks.resize(std::max(ticks.size(), stream + 1));
	ticks[stream] = std::max(ticks[stream], tick);
}

void
Clock::join(const Clock &other)
{
	for (size_t stream = 0; stream < other.ticks.size(); stream++)
		advance(stream, other.ticks[stream]);
}

bool
Clock::covers(const Clock &other) const
{
	for (size_t stream = 0; stream < other.ticks.size(); stream++)
		if (of(stream) < other.ticks[stream])
			return false;
	return true;
}

void
History::add(const Operation &operation, bool writes)
{
	auto is_superseded = [&](const Use &use)
	{ return writes || (!use.writes && use.stream == operation.stream); };

	for (const Use &use : uses)
		if ((writes || use.writes) && operation.clock.of(use.stream) < use.tick)
			fail("missing dependency between streams: nothing orders %s on stream %zu and %s on "
			     "stream %zu, which use the same allocation",
			     use.name, use.stream, operation.name, operation.stream);
	uses.erase(std::remove_if(uses.begin(), uses.end(), is_superseded), uses.end());
	uses.push_back({operation.name, operation.stream, operation.tick(), writes});
}
} // namespace emulator
