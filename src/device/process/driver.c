#include <dlfcn.h>
#include <stdio.h>

#include "device/process/driver.h"

#define OLDEST_COMPUTE_CAPABILITY 75

#define QUOTED(name) #name
#define DRIVER_SYMBOL(name) {QUOTED(name), (void **) &driver.name},

Driver driver;

static GpuInfo info;
static CUmemoryPool pool;
static CUmodule modules[MAX_MODULES];
static int module_count;

const GpuInfo *
gpu_info(void)
{
	return &info;
}

bool
driver_check(CUresult result, const char *doing, char *error)
{
	const char *name = "unknown error";
	const char *text = "unknown error";

	if (result == CUDA_SUCCESS)
		return true;
	if (driver.cuGetErrorName(result, &name) != CUDA_SUCCESS ||
	    driver.cuGetErrorString(result, &text) != CUDA_SUCCESS)
		name = text = "unknown error";
	(void) snprintf(error, GPU_ERROR_SIZE, "could not %s: %s (%s, %d)", doing, text, name, result);
	if (result != CUDA_ERROR_OUT_OF_MEMORY && driver.fault[0] == '\0')
		(void) snprintf(driver.fault, GPU_ERROR_SIZE, "%s", error);
	return false;
}

static bool
load_library(char *reason)
{
	const struct
	{
		const char *name;
		void **address;
	} symbols[] = {DRIVER_FUNCTIONS(DRIVER_SYMBOL)};
	void *library = dlopen("libcuda.so.1", RTLD_NOW);

	if (library == NULL)
	{
		(void) snprintf(reason, GPU_ERROR_SIZE, "no NVIDIA driver: %s", dlerror());
		return false;
	}
	for (size_t i = 0; i < sizeof(symbols) / sizeof(symbols[0]); i++)
	{
		*symbols[i].address = dlsym(library, symbols[i].name);
		if (*symbols[i].address == NULL)
		{
			(void) snprintf(reason, GPU_ERROR_SIZE, "the NVIDIA driver is too old: it lacks %s",
			                symbols[i].name);
			return false;
		}
	}
	return true;
}

static bool
find_device(int gpu, CUdevice *device, char *reason)
{
	int version;
	int count;

	if (!driver_check(driver.cuInit(0), "start the NVIDIA driver", reason) ||
	    !driver_check(driver.cuDriverGetVersion(&version), "read the driver's version", reason) ||
	    !driver_check(driver.cuDeviceGetCount(&count), "count the GPUs", reason))
		return false;

	/* Machine code runs on any driver of the toolkit's major version. */
	if (version / 1000 < CUDA_VERSION / 1000)
		(void) snprintf(reason, GPU_ERROR_SIZE,
		                "the NVIDIA driver is too old: it supports CUDA %d.%d, and the kernels "
		                "were built with CUDA %d",
		                version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
	else if (gpu >= count)
		(void) snprintf(reason, GPU_ERROR_SIZE, "there is no GPU %d: the driver lists %d", gpu,
		                count);
	else
		return driver_check(driver.cuDeviceGet(device, gpu), "open the GPU", reason);
	return false;
}

static bool
describe_device(CUdevice device, char *reason)
{
	int major = 0;
	int minor = 0;
	int has_pools = 0;
	size_t memory = 0;
	const struct
	{
		CUdevice_attribute attribute;
		int *value;
	} wanted[] = {
		{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
		{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
		{CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &info.multiprocessors},
		{CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &info.shared_bytes},
		{CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &has_pools},
	};
	CUresult result = driver.cuDeviceGetName(info.name, sizeof(info.name), device);

	if (result == CUDA_SUCCESS)
		result = driver.cuDeviceTotalMem(&memory, device);
	for (size_t i = 0; result == CUDA_SUCCESS && i < sizeof(wanted) / sizeof(wanted[0]); i++)
		result = driver.cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, device);
	if (!driver_check(result, "describe the GPU", reason))
		return false;

	info.compute_capability = major * 10 + minor;
	info.memory_bytes = memory;
	if (info.compute_capability < OLDEST_COMPUTE_CAPABILITY)
		(void) snprintf(reason, GPU_ERROR_SIZE,
		                "the GPU has compute capability %d.%d, and 7.5 is needed", major, minor);
	else if (!has_pools)
		(void) snprintf(reason, GPU_ERROR_SIZE, "the GPU does not support memory pools");
	else
		return true;
	return false;
}

CUresult
driver_size_pool(uint64_t lasting_bytes)
{
	cuuint64_t kept = lasting_bytes + POOL_BYTES;

	return driver.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
}

static bool
prepare_device(CUdevice device, char *reason)
{
	CUcontext context;

	if (!driver_check(driver.cuDevicePrimaryCtxRetain(&context, device), "make a context",
	                  reason) ||
	    !driver_check(driver.cuCtxSetCurrent(context), "use the context", reason) ||
	    !driver_check(driver.cuStreamCreate(&driver.stream, CU_STREAM_NON_BLOCKING),
	                  "make a stream", reason) ||
	    !driver_check(driver.cuDeviceGetDefaultMemPool(&pool, device), "find the memory pool",
	                  reason) ||
	    !driver_check(driver_size_pool(0), "size the memory pool", reason))
		return false;
	for (module_count = 0; kernel_images[module_count] != NULL; module_count++)
		if (!driver_check(
				driver.cuModuleLoadData(&modules[module_count], kernel_images[module_count]),
				"load the kernels", reason))
			return false;
	return true;
}

Report
driver_open(int gpu)
{
	Report report = {REPORT_ABSENT};
	CUdevice device;

	if (load_library(report.reason) && find_device(gpu, &device, report.reason) &&
	    describe_device(device, report.reason))
		report.kind = prepare_device(device, report.reason) ? REPORT_READY : REPORT_FAULT;
	report.info = info;
	return report;
}

CUresult
driver_find_kernel(const char *name, CUfunction *function)
{
	CUresult result = CUDA_ERROR_NOT_FOUND;

	for (int i = 0; i < module_count && result == CUDA_ERROR_NOT_FOUND; i++)
		result = driver.cuModuleGetFunction(function, modules[i], name);
	return result;
}
