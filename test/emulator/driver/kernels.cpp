/* Modules, functions and launches, held to the limits of real cards. */
#include <algorithm>
#include <climits>
#include <cstring>
#include <set>
#include <utility>

#include "driver/driver.h"
#include "machine/grid.h"

using namespace emulator;

/* What a block may use, static and dynamic together, without cuFuncSetAttribute. */
constexpr size_t DEFAULT_SHARED_BYTES = 48 * 1024;
constexpr unsigned MAX_BLOCK_DEPTH = 64;
constexpr unsigned MAX_GRID_HEIGHT_OR_DEPTH = 65535;

/* A function, because kernels register before this file's variables are constructed. */
static std::map<std::string, Kernel> &
kernels()
{
	static std::map<std::string, Kernel> registered;

	return registered;
}

void
emulator::register_kernel(const Kernel &kernel)
{
	kernels()[kernel.name] = kernel;
}

static void
count_launches(const std::string &name, uint64_t launches, uint64_t working_threads)
{
	uint64_t &last = counters["last_working_threads." + name];
	uint64_t &most = counters["most_working_threads." + name];

	counters["launches." + name] += launches;
	last = launches > 0 ? working_threads : last;
	most = std::max(most, working_threads);
}

void
emulator::add_kernel_counters()
{
	for (auto &[name, kernel] : kernels())
		count_launches(name, 0, 0);
}

CUresult
cuModuleLoadData(CUmodule *module, const void *image)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					if (image == nullptr)
						return CUDA_ERROR_INVALID_VALUE;
					*module = &current_context().modules.emplace_back();
					return CUDA_SUCCESS;
				});
}

static CUfunction
function_for(CUmodule module, const Kernel &kernel)
{
	std::list<CUfunc_st> &functions = current_context().functions;

	for (CUfunc_st &function : functions)
		if (function.module == module && function.kernel == &kernel)
			return &function;
	if (kernel.static_shared_bytes > DEFAULT_SHARED_BYTES)
		fail("kernel %s has over 48 KB of static shared memory", kernel.name);
	return &functions.emplace_back(
		CUfunc_st{&kernel, module, DEFAULT_SHARED_BYTES - kernel.static_shared_bytes});
}

CUresult
cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					if (!holds(current_context().modules, module))
						return CUDA_ERROR_INVALID_HANDLE;
					if (kernels().count(name) == 0)
						return CUDA_ERROR_NOT_FOUND;
					*function = function_for(module, kernels().at(name));
					return CUDA_SUCCESS;
				});
}

CUresult
cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					if (!holds(current_context().functions, function))
						return CUDA_ERROR_INVALID_HANDLE;
					if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
						return value >= -1 && value <= 100 ? CUDA_SUCCESS
			                                               : CUDA_ERROR_INVALID_VALUE;
					if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value < 0 ||
		                value + function->kernel->static_shared_bytes > shared_bytes_per_block())
						return CUDA_ERROR_INVALID_VALUE;
					function->dynamic_shared_limit = value;
					return CUDA_SUCCESS;
				});
}

/* Aborts, since a caller that falls back to the CPU after an error would hide the mistake. */
static void
require_within_limits(const Launch &launch, const CUfunc_st &function)
{
	const Kernel &kernel = *launch.kernel;
	dim3 grid = launch.grid, block = launch.block;

	if (grid.x > INT_MAX || std::max(grid.y, grid.z) > MAX_GRID_HEIGHT_OR_DEPTH)
		fail("launch of %s is over the limit: a grid of (%u,%u,%u)", kernel.name, grid.x, grid.y,
		     grid.z);
	if (std::max(block.x, block.y) > MAX_BLOCK_THREADS || block.z > MAX_BLOCK_DEPTH ||
	    volume(block) > std::min(kernel.most_threads, MAX_BLOCK_THREADS))
		fail("launch of %s is over the limit: a block of (%u,%u,%u)", kernel.name, block.x, block.y,
		     block.z);
	if (launch.dynamic_shared_bytes > function.dynamic_shared_limit)
		fail("launch of %s is over the limit: %zu bytes of dynamic shared memory, %zu allowed",
		     kernel.name, launch.dynamic_shared_bytes, function.dynamic_shared_limit);
}

/* The pointers to mapped host memory among a launch's parameters. */
static std::set<uint8_t *>
mapped_targets(const Launch &launch)
{
	std::set<uint8_t *> targets;
	uint8_t *pointer;

	for (size_t at = 0; at + sizeof(pointer) <= launch.parameters.size(); at += sizeof(pointer))
	{
		memcpy(&pointer, &launch.parameters[at], sizeof(pointer));
		if (Pin *pin = overlapping_pin(pointer, 1); pin && pin->mapped)
			targets.insert(pointer);
	}
	return targets;
}

/* A kernel that writes to the host stands in for a download. */
static bool
spoils_its_output()
{
	return std::exchange(spoil_next_download, false) ||
	       (settings.fault == Fault::WrongAnswer &&
	        fault_for_call("cuMemcpyDtoHAsync") == Fault::WrongAnswer);
}

CUresult
cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
               unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
               CUstream handle, void **parameters, void **extra)
{
	return stream_call(__func__, handle,
	                   [&](CUstream_st &stream)
	                   {
						   if (!holds(current_context().functions, function))
							   return CUDA_ERROR_INVALID_HANDLE;

						   Launch launch = {function->kernel,
		                                    {grid_x, grid_y, grid_z},
		                                    {block_x, block_y, block_z},
		                                    shared_bytes,
		                                    {}};

						   require_within_limits(launch, *function);
						   if (volume(launch.grid) == 0 || volume(launch.block) == 0 ||
		                       !parameters || extra)
							   return CUDA_ERROR_INVALID_VALUE;

						   const char *first = static_cast<const char *>(parameters[0]);

						   launch.parameters.assign(first, first + launch.kernel->parameter_bytes);

						   auto targets = mapped_targets(launch);
						   bool spoil = !targets.empty() && spoils_its_output();

						   enqueue(stream, function->kernel->name,
		                           [=, launch = std::move(launch)]
		                           {
									   count_launches(launch.kernel->name, 1, run_grid(launch));
									   if (spoil)
										   for (uint8_t *target : targets)
											   *target ^= 1;
								   });
						   note_load(stream);
						   for (uint8_t *target : targets)
							   overlapping_pin(target, 1)->used.join(stream.clock);
						   return CUDA_SUCCESS;
					   });
}
