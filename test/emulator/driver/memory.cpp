/* Allocation, pinning and copies. */
#include <cstring>
#include <utility>
#include <vector>

#include "driver/driver.h"
#include "machine/device_memory.h"

using namespace emulator;

static std::list<Pin> pins;

Pin
emulator::overlapping_pin(const void *host, size_t bytes)
{
	auto begin = reinterpret_cast<uintptr_t>(host);

	for (const Pin &pin : pins)
		if (begin < pin->end && pin->begin < begin + bytes)
			return pin;
	return nullptr;
}

static bool
is_device_range(CUdeviceptr address, size_t bytes)
{
	Allocation *allocation = find_allocation(address, bytes);

	return allocation != nullptr && !allocation->free_requested;
}

/* The host's side of a copy must be pageable throughout, or lie within one registration. */
static bool
is_host_range(const void *host, size_t bytes)
{
	auto begin = reinterpret_cast<uintptr_t>(host);
	Pin pin = overlapping_pin(host, bytes);

	return host != nullptr && !find_allocation(begin, 1) &&
	       (!pin || (pin->begin <= begin && begin + bytes <= pin->end));
}

void
emulator::unpin_memory_of(int device)
{
	pins.remove_if([=](const Pin &pin) { return pin->device == device; });
}

void
emulator::publish_counters()
{
	uint64_t &pinned_bytes = counters["pinned_bytes"] = 0;

	for (const Pin &pin : pins)
		pinned_bytes += pin->end - pin->begin;
	counters["device_bytes"] = live_device_bytes();
	save_counters();
}

CUresult
cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream handle)
{
	return stream_call(
		__func__, handle,
		[&](CUstream_st &stream)
		{
			if (bytes == 0)
				return CUDA_ERROR_INVALID_VALUE;
			if (bytes > hardware.memory_bytes ||
		        live_device_bytes() > hardware.memory_bytes - bytes)
				return CUDA_ERROR_OUT_OF_MEMORY;

			Allocation &allocation = reserve_allocation(current_context().device, bytes);

			*address = allocation.address;
			stream.work.push_back([&allocation] { activate_allocation(allocation); });
			return CUDA_SUCCESS;
		});
}

CUresult
cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
	return stream_call(__func__, handle,
	                   [&](CUstream_st &stream)
	                   {
						   Allocation *allocation = find_allocation(address, 1);

						   if (allocation == nullptr || allocation->address != address ||
		                       allocation->free_requested)
							   return CUDA_ERROR_INVALID_VALUE;
						   request_free(*allocation);
						   stream.work.push_back(
							   [address] { free_allocation(usable_allocation(address, 1)); });
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuMemHostRegister(void *host, size_t bytes, unsigned flags)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					auto begin = reinterpret_cast<uintptr_t>(host);

					if (host == nullptr || bytes == 0)
						return CUDA_ERROR_INVALID_VALUE;
					if (overlapping_pin(host, bytes))
						return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
					pins.push_back(std::make_shared<PinnedRange>(
						PinnedRange{begin, begin + bytes, current_context().device,
		                            (flags & CU_MEMHOSTREGISTER_DEVICEMAP) != 0}));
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
					Pin pin = overlapping_pin(host, 1);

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
					Pin pin = overlapping_pin(host, 1);

					if (!pin || pin->begin != reinterpret_cast<uintptr_t>(host))
						return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
					pins.remove(pin);
					if (pin.use_count() > 1)
						fail("host memory was unregistered before its copy was waited for");
					publish_counters();
					return CUDA_SUCCESS;
				});
}

static char *
usable_range(CUdeviceptr address, size_t bytes)
{
	usable_allocation(address, bytes);
	return reinterpret_cast<char *>(address);
}

CUresult
cuMemcpyHtoDAsync(CUdeviceptr target, const void *source, size_t bytes, CUstream handle)
{
	return stream_call(__func__, handle,
	                   [&](CUstream_st &stream)
	                   {
						   const char *first = static_cast<const char *>(source);

						   if (bytes == 0)
							   return CUDA_SUCCESS;
						   if (!is_device_range(target, bytes) || !is_host_range(source, bytes))
							   return CUDA_ERROR_INVALID_VALUE;
						   if (Pin pin = overlapping_pin(source, bytes))
							   stream.work.push_back(
								   [=, pin = pin]
								   { memcpy(usable_range(target, bytes), source, bytes); });
						   else
							   stream.work.push_back(
								   [=, staged = std::vector<char>(first, first + bytes)]
								   { memcpy(usable_range(target, bytes), staged.data(), bytes); });
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuMemcpyDtoHAsync(void *target, CUdeviceptr source, size_t bytes, CUstream handle)
{
	return stream_call(__func__, handle,
	                   [&](CUstream_st &stream)
	                   {
						   if (bytes == 0)
							   return CUDA_SUCCESS;
						   if (!is_device_range(source, bytes) || !is_host_range(target, bytes))
							   return CUDA_ERROR_INVALID_VALUE;

						   Pin pin = overlapping_pin(target, bytes);
						   bool spoil = std::exchange(spoil_next_download, false);

						   stream.work.push_back(
							   [=, pin = pin]
							   {
								   memcpy(target, usable_range(source, bytes), bytes);
								   *static_cast<uint8_t *>(target) ^= spoil;
							   });
						   if (!pin)
							   run_stream(stream);
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t bytes, CUstream handle)
{
	return stream_call(__func__, handle,
	                   [&](CUstream_st &stream)
	                   {
						   if (bytes == 0)
							   return CUDA_SUCCESS;
						   if (!is_device_range(target, bytes))
							   return CUDA_ERROR_INVALID_VALUE;
						   stream.work.push_back(
							   [=] { memset(usable_range(target, bytes), value, bytes); });
						   return CUDA_SUCCESS;
					   });
}
