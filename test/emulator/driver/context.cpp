/* Initialization, contexts, and the faults that any call can suffer. */
#include <csignal>
#include <unistd.h>

#include "driver/driver.h"
#include "machine/device_memory.h"
#include "machine/report.h"

namespace emulator
{
Hardware hardware;
std::recursive_mutex driver_lock;
bool spoil_next_download;

static bool initialized;
static CUresult sticky_error = CUDA_SUCCESS;
static std::map<CUdevice, CUctx_st> contexts;
/* Dynamic thread-local storage in a loaded library can crash LeakSanitizer. */
static thread_local CUcontext current __attribute__((tls_model("initial-exec")));

CUctx_st &
current_context()
{
	return *current;
}

CUresult
suffer(Fault fault)
{
	switch (fault)
	{
		case Fault::OutOfMemory:
			return CUDA_ERROR_OUT_OF_MEMORY;
		case Fault::StickyError:
			return sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
		case Fault::Pinning:
			return CUDA_ERROR_OPERATING_SYSTEM;
		case Fault::NoDevice:
			return CUDA_ERROR_NO_DEVICE;
		case Fault::Hang:
			for (;;)
				pause();
		case Fault::Crash:
			raise(SIGKILL);
			break;
		case Fault::WrongAnswer:
			spoil_next_download = true;
			break;
		case Fault::None:
			break;
	}
	return CUDA_SUCCESS;
}

CUresult
check_needs(Needs needs)
{
	if (needs != Needs::Nothing && !initialized)
		return CUDA_ERROR_NOT_INITIALIZED;
	if (needs == Needs::Context)
	{
		if (current == nullptr)
			return CUDA_ERROR_INVALID_CONTEXT;
		if (current->retained == 0)
			return CUDA_ERROR_CONTEXT_IS_DESTROYED;
		if (sticky_error != CUDA_SUCCESS)
			return sticky_error;
	}
	return CUDA_SUCCESS;
}

CUresult
begin_call(const char *function, Needs needs)
{
	if (CUresult result = check_needs(needs); result != CUDA_SUCCESS)
		return result;
	refresh_settings_after_pause();
	return suffer(fault_for_call(function));
}
} // namespace emulator

using namespace emulator;

CUresult
cuInit(unsigned flags)
{
	std::lock_guard guard(driver_lock);

	open_control();
	hardware = settings.hardware;
	add_kernel_counters();
	publish_counters();
	return call(__func__, Needs::Nothing,
	            [&]
	            {
					if (flags != 0)
						return CUDA_ERROR_INVALID_VALUE;
					if (hardware.devices == 0)
						return CUDA_ERROR_NO_DEVICE;
					if (!initialized)
						handle_segmentation_faults();
					initialized = true;
					return CUDA_SUCCESS;
				});
}

CUresult
cuDriverGetVersion(int *version)
{
	std::lock_guard guard(driver_lock);

	/* This is the one question that a program may ask before cuInit. */
	if (!initialized)
		open_control();
	return call(__func__, Needs::Nothing,
	            [&]
	            {
					*version = (initialized ? hardware : settings.hardware).driver_version;
					return CUDA_SUCCESS;
				});
}

CUresult
cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	return device_call(__func__, device,
	                   [&]
	                   {
						   if (sticky_error != CUDA_SUCCESS)
							   return sticky_error;
						   *context = &contexts[device];
						   (*context)->device = device;
						   (*context)->retained++;
						   return CUDA_SUCCESS;
					   });
}

/* The flags only choose how the driver waits. */
CUresult
cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
	return device_call(
		__func__, device,
		[&] { return flags & ~CU_CTX_FLAGS_MASK ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; });
}

CUresult
cuDevicePrimaryCtxRelease(CUdevice device)
{
	return device_call(__func__, device,
	                   [&]
	                   {
						   CUctx_st &context = contexts[device];

						   if (context.retained == 0)
							   return CUDA_ERROR_INVALID_CONTEXT;
						   if (--context.retained == 0)
						   {
							   context = CUctx_st();
							   free_allocations_of(device);
							   unpin_memory_of(device);
							   publish_counters();
						   }
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuCtxSetCurrent(CUcontext context)
{
	return call(__func__, Needs::Initialization,
	            [&]
	            {
					bool known = context == nullptr;

					for (auto &[device, primary] : contexts)
						known |= context == &primary;
					if (!known)
						return CUDA_ERROR_INVALID_CONTEXT;
					current = context;
					return CUDA_SUCCESS;
				});
}

CUresult
cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
	return device_call(__func__, device,
	                   [&]
	                   {
						   *pool = &contexts[device].pool;
						   return CUDA_SUCCESS;
					   });
}

/* A pool's attributes only tune when memory goes back to the system, so they change nothing. */
CUresult
cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute, void *value)
{
	return call(__func__, Needs::Initialization,
	            [&]
	            {
					for (auto &[device, context] : contexts)
						if (pool == &context.pool && value != nullptr)
							return CUDA_SUCCESS;
					return CUDA_ERROR_INVALID_VALUE;
				});
}
