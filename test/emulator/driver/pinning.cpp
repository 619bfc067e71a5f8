/* Pinned host memory: what the program registers, and what the driver allocates for it. */
#include "driver/driver.h"
#include "machine/pages.h"

using namespace emulator;

static std::list<Pin> pins;

Pin *
emulator::overlapping_pin(const void *host, size_t bytes)
{
	auto begin = reinterpret_cast<uintptr_t>(host);

	for (Pin &pin : pins)
		if (begin < pin.end && pin.begin < begin + bytes)
			return &pin;
	return nullptr;
}

void
emulator::unpin_memory_of(int device)
{
	pins.remove_if([=](const Pin &pin) { return pin.device == device; });
}

uint64_t
emulator::registered_bytes()
{
	uint64_t bytes = 0;

	for (const Pin &pin : pins)
		bytes += pin.pages ? 0 : pin.end - pin.begin;
	return bytes;
}

static Pin &
add_pin(void *host, size_t bytes, bool mapped)
{
	auto begin = reinterpret_cast<uintptr_t>(host);

	return pins.emplace_back(Pin{begin, begin + bytes, current_context().device, mapped, {}, {}});
}

CUresult
cuMemHostAlloc(void **host, size_t bytes, unsigned flags)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					if (bytes == 0)
						return CUDA_ERROR_INVALID_VALUE;

					auto pages = std::make_unique<GuardedPages>(bytes);

					*host = pages->use_tail(bytes);
					add_pin(*host, bytes, flags & CU_MEMHOSTALLOC_DEVICEMAP).pages =
						std::move(pages);
					return CUDA_SUCCESS;
				});
}

CUresult
cuMemHostRegister(void *host, size_t bytes, unsigned flags)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					if (host == nullptr || bytes == 0)
						return CUDA_ERROR_INVALID_VALUE;
					if (overlapping_pin(host, bytes))
						return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
					add_pin(host, bytes, flags & CU_MEMHOSTREGISTER_DEVICEMAP);
					publish_counters();
					return CUDA_SUCCESS;
				});
}

CUresult
cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned flags)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					Pin *pin = overlapping_pin(host, 1);

					if (!pin || !pin->mapped || flags != 0)
						return CUDA_ERROR_INVALID_VALUE;
					*address = reinterpret_cast<uintptr_t>(host);
					return CUDA_SUCCESS;
				});
}

CUresult
cuMemHostUnregister(void *host)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					Pin *pin = overlapping_pin(host, 1);

					if (!pin || pin->pages || pin->begin != reinterpret_cast<uintptr_t>(host))
						return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
					if (!host_clock.covers(pin->used))
						fail("host memory was unregistered before its copy was waited for");
					pins.remove_if([=](const Pin &other) { return &other == pin; });
					publish_counters();
					return CUDA_SUCCESS;
				});
}
