/* Allocation and copies. */
#include <cstring>
#include <utility>
#include <vector>

#include "driver/driver.h"
#include "machine/device_memory.h"

using namespace emulator;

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
	Pin *pin = overlapping_pin(host, bytes);

	return host != nullptr && !find_allocation(begin, 1) &&
	       (!pin || (pin->begin <= begin && begin + bytes <= pin->end));
}

void
emulator::publish_counters()
{
	counters["pinned_bytes"] = registered_bytes();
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
			enqueue(stream, "an allocation", [&allocation] { activate_allocation(allocation); });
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
						   enqueue(stream, "a free",
		                           [address]
		                           { free_allocation(use_allocation(address, 1, Access::Write)); });

						   /* Nothing ever waits for a stream that only frees. */
						   if (stream.work.size() == 1)
							   run_until(stream, stream.queued());
						   return CUDA_SUCCESS;
					   });
}

static char *
use_range(CUdeviceptr address, size_t bytes, Access access)
{
	open_allocation(use_allocation(address, bytes, access), access);
	return reinterpret_cast<char *>(address);
}

static void
enqueue_copy(CUstream_st &stream, const char *name, Pin *pin, std::function<void()> body)
{
	enqueue(stream, name, std::move(body));
	note_load(stream);
	if (pin)
		pin->used.join(stream.clock);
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

						   Pin *pin = overlapping_pin(source, bytes);
						   std::vector<char> staged(first, pin ? first : first + bytes);

						   enqueue_copy(stream, "an upload", pin,
		                                [=, staged = std::move(staged)]
		                                {
											memcpy(use_range(target, bytes, Access::Write),
			                                       staged.empty() ? first : staged.data(), bytes);
										});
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

						   Pin *pin = overlapping_pin(target, bytes);
						   bool spoil = std::exchange(spoil_next_download, false);

						   enqueue_copy(stream, "a download", pin,
		                                [=]
		                                {
											memcpy(target, use_range(source, bytes, Access::Read),
			                                       bytes);
											*static_cast<uint8_t *>(target) ^= spoil;
										});
						   if (!pin)
							   synchronize(stream);
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t bytes, CUstream handle)
{
	return stream_call(
		__func__, handle,
		[&](CUstream_st &stream)
		{
			if (bytes == 0)
				return CUDA_SUCCESS;
			if (!is_device_range(target, bytes))
				return CUDA_ERROR_INVALID_VALUE;
			enqueue(stream, "a fill",
		            [=] { memset(use_range(target, bytes, Access::Write), value, bytes); });
			return CUDA_SUCCESS;
		});
}
