#include "machine/device_memory.h"

#include <algorithm>
#include <deque>
#include <map>

#include "machine/kernel.h"

namespace emulator
{
/* Fresh pages cost more than a small job does, so the last few small mappings are used again. */
constexpr size_t SPARE_MAPPINGS = 64;
constexpr size_t LARGEST_SPARE_BYTES = 1024 * 1024;

static std::map<uintptr_t, Allocation> allocations;
static std::deque<std::unique_ptr<GuardedPages>> spares;
static size_t live_bytes;
static const Operation *running;
static std::vector<GuardedPages *> opened;

static std::unique_ptr<GuardedPages>
take_pages(size_t bytes)
{
	size_t capacity = GuardedPages::capacity_for(bytes);
	auto spare = std::find_if(spares.begin(), spares.end(),
	                          [=](auto &pages) { return pages->capacity() == capacity; });

	if (spare == spares.end())
		return std::make_unique<GuardedPages>(bytes);

	auto pages = std::move(*spare);

	spares.erase(spare);
	return pages;
}

Allocation &
reserve_allocation(int device, size_t bytes)
{
	auto pages = take_pages(bytes);
	auto address = reinterpret_cast<uintptr_t>(pages->tail(bytes));

	live_bytes += bytes;
	return allocations[address] = {std::move(pages), address, bytes, device};
}

void
activate_allocation(Allocation &allocation)
{
	allocation.usable = true;
	allocation.history.add(*running, true);
	open_allocation(allocation, Access::Write);
	allocation.pages->use_tail(allocation.bytes);
}

void
request_free(Allocation &allocation)
{
	if (!allocation.free_requested)
		live_bytes -= allocation.bytes;
	allocation.free_requested = true;
}

void
free_allocation(Allocation &allocation)
{
	uintptr_t address = allocation.address;

	if (allocation.bytes <= LARGEST_SPARE_BYTES)
	{
		spares.push_back(std::move(allocation.pages));
		if (spares.size() > SPARE_MAPPINGS)
			spares.pop_front();
	}
	request_free(allocation);
	allocations.erase(address);
}

void
free_allocations_of(int device)
{
	for (auto next = allocations.begin(); next != allocations.end();)
	{
		Allocation &allocation = (next++)->second;

		if (allocation.device == device)
			free_allocation(allocation);
	}
}

Allocation *
find_allocation(uintptr_t address, size_t bytes)
{
	auto after = allocations.upper_bound(address);

	if (after == allocations.begin())
		return nullptr;

	Allocation &allocation = std::prev(after)->second;
	size_t offset = address - allocation.address;

	return offset <= allocation.bytes && bytes <= allocation.bytes - offset ? &allocation : nullptr;
}

void
begin_operation(const Operation &operation)
{
	running = &operation;
}

void
end_operation()
{
	for (GuardedPages *pages : opened)
		pages->allow(Access::None);
	opened.clear();
	running = nullptr;
}

Allocation &
use_allocation(uintptr_t address, size_t bytes, Access access)
{
	Allocation *allocation = find_allocation(address, bytes);

	if (allocation == nullptr || !allocation->usable)
		fail("missing dependency between streams: %s on stream %zu uses memory that another has "
		     "freed or has yet to allocate",
		     running->name, running->stream);
	allocation->history.add(*running, access == Access::Write);
	return *allocation;
}

void
open_allocation(Allocation &allocation, Access access)
{
	allocation.pages->allow(access);
	opened.push_back(allocation.pages.get());
}

bool
admit_kernel(uintptr_t address)
{
	/* The padding up to a multiple of 16 bytes belongs to the allocation too. */
	Allocation *allocation = find_allocation(address / 16 * 16, 1);

	if (allocation == nullptr || allocation->pages->allowed() == Access::Write)
		return false;

	/* A write faults twice, which saves asking the processor what kind of access it was. */
	Access access = allocation->pages->allowed() == Access::None ? Access::Read : Access::Write;

	open_allocation(use_allocation(allocation->address, 1, access), access);
	return true;
}

size_t
live_device_bytes()
{
	return live_bytes;
}
} // namespace emulator
