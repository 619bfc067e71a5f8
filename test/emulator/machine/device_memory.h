/*
 * Device memory.  Its pages are open only while a stream's work runs, so the host faults if it
 * follows a device pointer.  An allocation has its address from the call, but is usable only
 * between the points where its stream reaches the allocation and the free.
 */
#pragma once

#include <memory>

#include "machine/pages.h"

namespace emulator
{
struct Allocation
{
	std::unique_ptr<GuardedPages> pages;
	uintptr_t address;
	size_t bytes;
	int device;
	bool usable = false;
	bool free_requested = false;
};

Allocation &reserve_allocation(int device, size_t bytes);
void activate_allocation(Allocation &allocation);
void request_free(Allocation &allocation);
void free_allocation(Allocation &allocation);
void free_allocations_of(int device);

/* The allocation that holds the whole range, or null. */
Allocation *find_allocation(uintptr_t address, size_t bytes);

/* The same for work that a stream has reached, which must find the memory usable. */
Allocation &usable_allocation(uintptr_t address, size_t bytes);

void set_device_memory_open(bool open);

/* Leaves out memory whose free is queued, as a pool could already hand that out again. */
size_t live_device_bytes();
} // namespace emulator
