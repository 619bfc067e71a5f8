/*
 * Device memory.  Its pages are closed until a stream's work uses them, and again afterwards.  So
 * the host faults if it follows a device pointer, and a kernel's faults show what it reads and
 * writes.  An allocation has its address from the call, but is usable only between the points
 * where its stream reaches the allocation and the free.
 */
#pragma once

#include <memory>

#include "machine/ordering.h"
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
	History history = {};
};

Allocation &reserve_allocation(int device, size_t bytes);
void activate_allocation(Allocation &allocation);
void request_free(Allocation &allocation);
void free_allocation(Allocation &allocation);
void free_allocations_of(int device);

/* The allocation that holds the whole range, or null. */
Allocation *find_allocation(uintptr_t address, size_t bytes);

/* Uses of memory between these calls are the operation's. */
void begin_operation(const Operation &operation);
void end_operation();

/* Records a use by the running operation, which must not race with another stream's. */
Allocation &use_allocation(uintptr_t address, size_t bytes, Access access);
void open_allocation(Allocation &allocation, Access access);

/* Lets a kernel that faulted read the allocation, or write it.  False if the fault is real. */
bool admit_kernel(uintptr_t address);

/* Leaves out memory whose free is queued, as a pool could already hand that out again. */
size_t live_device_bytes();
} // namespace emulator
