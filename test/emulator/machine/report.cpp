/* Messages for faults in the program under test. */
#include "machine/report.h"

#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "machine/device_memory.h"
#include "machine/grid.h"

namespace emulator
{
static struct sigaction previous_action;

static void
report(const char *message)
{
	if (const Kernel *kernel = running_kernel())
		fprintf(stderr, "CUDA emulator: %s, in kernel %s, block (%u,%u,%u), thread (%u,%u,%u)\n",
		        message, kernel->name, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y,
		        threadIdx.z);
	else
		fprintf(stderr, "CUDA emulator: %s\n", message);
}

void
fail(const char *format, ...)
{
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	report(message);
	abort();
}

static void
on_segmentation_fault(int, siginfo_t *fault, void *)
{
	auto address = reinterpret_cast<uintptr_t>(fault->si_addr);

	if (running_kernel() && fault->si_code > 0 && admit_kernel(address))
		return;
	if (running_kernel())
		report("illegal memory access");
	else if (find_allocation(address, 1))
		report("the host touched device memory");

	/* A fault recurs on return, for the earlier handler.  A signal from kill would not. */
	sigaction(SIGSEGV, &previous_action, nullptr);
	if (fault->si_code <= 0)
		raise(SIGSEGV);
}

void
handle_segmentation_faults()
{
	struct sigaction action = {};

	action.sa_sigaction = on_segmentation_fault;
	action.sa_flags = SA_SIGINFO | SA_ONSTACK;
	sigaction(SIGSEGV, &action, &previous_action);
}
} // namespace emulator
