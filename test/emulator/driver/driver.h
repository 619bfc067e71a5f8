/* The objects behind the driver's handles, and the checks that open every call. */
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "driver/control.h"
#include "machine/kernel.h"
#include "machine/ordering.h"
#include "machine/pages.h"

namespace emulator
{
struct Work
{
	Operation operation;
	std::function<void()> body;
	CUstream waits_for = nullptr; /* another stream, up to the operation's clock */
};

size_t new_stream_number();
} // namespace emulator

struct CUstream_st
{
	size_t number = emulator::new_stream_number();
	std::deque<emulator::Work> work;
	emulator::Clock clock; /* of the last work queued */
	uint64_t finished = 0;
	uint64_t last_load = 0; /* the last copy or launch */
	bool stuck = false;

	uint64_t queued() const { return clock.of(number); }
};

struct CUevent_st
{
	bool timed = true;
	CUstream stream = nullptr; /* of the latest record */
	emulator::Clock clock;
	uint64_t requested = 0; /* how many times it has been recorded */
	uint64_t reached = 0;   /* the latest of those that a stream has reached */
	std::chrono::steady_clock::time_point time = {};
};

struct CUfunc_st
{
	const emulator::Kernel *kernel;
	CUmodule module;
	size_t dynamic_shared_limit;
};

struct CUmod_st
{
};

struct CUmemPoolHandle_st
{
};

/* A device's primary context. */
struct CUctx_st
{
	int device = 0;
	int retained = 0;
	CUmemPoolHandle_st pool;
	CUstream_st default_stream;
	std::list<CUstream_st> streams;
	std::list<CUevent_st> events;
	std::list<CUmod_st> modules;
	std::list<CUfunc_st> functions;
};

namespace emulator
{
enum class Needs
{
	Nothing,
	Initialization,
	Context
};

struct Pin
{
	uintptr_t begin;
	uintptr_t end;
	int device;
	bool mapped;                         /* for kernels, at the same address */
	Clock used;                          /* what must finish before it is unpinned */
	std::unique_ptr<GuardedPages> pages; /* if the driver allocated it */
};

extern Hardware hardware;
extern std::recursive_mutex driver_lock;

/* The work that the host has seen finish. */
extern Clock host_clock;

/* Set by the wrong_answer fault, and taken by the next copy to the host. */
extern bool spoil_next_download;

CUctx_st &current_context();
CUresult check_needs(Needs needs);
CUresult suffer(Fault fault);
CUresult begin_call(const char *function, Needs needs);

template <typename Body>
CUresult
call(const char *function, Needs needs, Body body)
{
	std::lock_guard guard(driver_lock);
	CUresult result = begin_call(function, needs);

	return result == CUDA_SUCCESS ? body() : result;
}

template <typename Body>
CUresult
device_call(const char *function, CUdevice device, Body body)
{
	return call(function, Needs::Initialization,
	            [&] {
					return device >= 0 && device < hardware.devices ? body()
		                                                            : CUDA_ERROR_INVALID_DEVICE;
				});
}

template <typename Object>
bool
holds(const std::list<Object> &objects, const Object *handle)
{
	for (const Object &object : objects)
		if (&object == handle)
			return true;
	return false;
}

/* Null unless the handle is a stream of the current context. */
CUstream find_stream(CUstream handle);

/* A call that needs a context and one of its streams. */
template <typename Body>
CUresult
stream_call(const char *function, CUstream handle, Body body)
{
	return call(function, Needs::Context,
	            [&]
	            {
					CUstream stream = find_stream(handle);

					return stream ? body(*stream) : CUDA_ERROR_INVALID_HANDLE;
				});
}

Work &enqueue(CUstream_st &stream, const char *name, std::function<void()> body);

/* Marks the work just queued as a copy or a launch, and counts it if it may overlap another. */
void note_load(CUstream_st &stream);

/* Returns false if that work will never finish. */
bool run_until(CUstream_st &stream, uint64_t tick);

/* The two ways for the host to learn that work has finished. */
CUresult query(CUstream_st &stream, const Clock &clock);
void synchronize(CUstream_st &stream);

Pin *overlapping_pin(const void *host, size_t bytes);
uint64_t registered_bytes();
size_t shared_bytes_per_block();
void add_kernel_counters();
void unpin_memory_of(int device);
void publish_counters();
} // namespace emulator
