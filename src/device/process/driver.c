#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/eventfd.h>

#include "device/process/driver.h"

#define OLDEST_COMPUTE_CAPABILITY 75

/* A hash table, several times the number of kernels. */
#define KERNEL_SLOTS 512

#define QUOTED(name) #name
#define DRIVER_SYMBOL(name) {QUOTED(name), (void **) &driver.name},

typedef struct Kernel
{
	char name[KERNEL_NAME_SIZE];
	CUfunction function;
	size_t shared_bytes; /* the most that it has been allowed */
} Kernel;

Driver driver;

static GpuInfo info;
static CUmemoryPool pool;
static CUmodule modules[MAX_MODULES];
static int module_count;
static Kernel kernels[KERNEL_SLOTS];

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
make_streams(char *reason)
{
	CUresult result = driver.cuStreamCreate(&driver.free_stream, CU_STREAM_NON_BLOCKING);

	for (int i = 0; i < STREAMS && result == CUDA_SUCCESS; i++)
		result = driver.cuStreamCreate(&driver.streams[i], CU_STREAM_NON_BLOCKING);
	if (!driver_check(result, "make a stream", reason) ||
	    !driver_check(driver.cuMemHostAlloc((void **) &driver.staging, STREAMS * STAGING_BYTES, 0),
	                  "allocate pinned memory", reason))
		return false;
	driver.wakeups = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (driver.wakeups < 0)
		(void) snprintf(reason, GPU_ERROR_SIZE, "could not make an eventfd: %s", strerror(errno));
	return driver.wakeups >= 0;
}

static bool
prepare_device(CUdevice device, char *reason)
{
	CUcontext context;

	/* By default the driver spins when it waits, on a core that the server could use. */
	if (!driver_check(driver.cuDevicePrimaryCtxSetFlags(device, CU_CTX_SCHED_BLOCKING_SYNC),
	                  "make the driver sleep in its waits", reason) ||
	    !driver_check(driver.cuDevicePrimaryCtxRetain(&context, device), "make a context",
	                  reason) ||
	    !driver_check(driver.cuCtxSetCurrent(context), "use the context", reason) ||
	    !make_streams(reason) ||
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

/* The kernel's slot, or the empty one where it belongs. */
static Kernel *
slot_of(const char *name)
{
	uint32_t hash = 0;

	for (const char *letter = name; *letter != '\0'; letter++)
		hash = hash * 31 + (uint8_t) *letter;
	while (kernels[hash % KERNEL_SLOTS].function != NULL &&
	       strcmp(kernels[hash % KERNEL_SLOTS].name, name) != 0)
		hash++;
	return &kernels[hash % KERNEL_SLOTS];
}

static CUresult
load_kernel(const char *name, Kernel *kernel)
{
	CUresult result = CUDA_ERROR_NOT_FOUND;
	CUfunction function;

	if (snprintf(kernel->name, KERNEL_NAME_SIZE, "%s", name) >= KERNEL_NAME_SIZE)
		return CUDA_ERROR_INVALID_VALUE;
	for (int i = 0; i < module_count && result == CUDA_ERROR_NOT_FOUND; i++)
		result = driver.cuModuleGetFunction(&function, modules[i], name);
	if (result == CUDA_SUCCESS)
		kernel->function = function;
	return result;
}

CUresult
driver_find_kernel(const char *name, size_t shared_bytes, CUfunction *function)
{
	Kernel *kernel = slot_of(name);
	CUresult result = kernel->function != NULL ? CUDA_SUCCESS : load_kernel(name, kernel);

	/* Needed past 48 KB, static shared memory included, and harmless below. */
	if (result == CUDA_SUCCESS && shared_bytes > kernel->shared_bytes)
	{
		result = driver.cuFuncSetAttribute(
			kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int) shared_bytes);
		if (result == CUDA_SUCCESS)
			kernel->shared_bytes = shared_bytes;
	}
	*function = kernel->function;
	return result;
}
