/* What the emulated cards say about themselves. */
#include <cstdio>

#include "driver/driver.h"
#include "machine/grid.h"

using namespace emulator;

size_t
emulator::shared_bytes_per_block()
{
	int capability = hardware.compute_capability;

	if (capability < 70)
		return 48 * 1024;
	if (capability < 75)
		return 96 * 1024;
	if (capability < 80)
		return 64 * 1024;
	if (capability == 80 || capability == 87)
		return 163 * 1024;
	if (capability < 90 || capability >= 120)
		return 99 * 1024;
	return MAX_SHARED_BYTES;
}

CUresult
cuDeviceGetCount(int *count)
{
	return call(__func__, Needs::Initialization,
	            [&]
	            {
					*count = hardware.devices;
					return CUDA_SUCCESS;
				});
}

CUresult
cuDeviceGet(CUdevice *device, int ordinal)
{
	return device_call(__func__, ordinal,
	                   [&]
	                   {
						   *device = ordinal;
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuDeviceGetName(char *name, int capacity, CUdevice device)
{
	return device_call(__func__, device,
	                   [&]
	                   {
						   if (capacity <= 0)
							   return CUDA_ERROR_INVALID_VALUE;
						   snprintf(name, capacity, "Emulated GPU");
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
	return device_call(__func__, device,
	                   [&]
	                   {
						   *bytes = hardware.memory_bytes;
						   return CUDA_SUCCESS;
					   });
}

static int
attribute_value(CUdevice_attribute attribute)
{
	switch (attribute)
	{
		case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
			return hardware.compute_capability / 10;
		case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
			return hardware.compute_capability % 10;
		case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
			return hardware.multiprocessors;
		case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
			return shared_bytes_per_block();
		case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
			return 1;
		default:
			fail("device attribute %d is not emulated", attribute);
	}
}

CUresult
cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	return device_call(__func__, device,
	                   [&]
	                   {
						   *value = attribute_value(attribute);
						   return CUDA_SUCCESS;
					   });
}
