/*
 * swapcontext makes a system call at every switch, and a warp shuffle is 64 switches, so x86-64
 * has its own: push the callee-saved registers, change stacks, and pop the other side's.
 */
#include "machine/fiber.h"

#include <sanitizer/common_interface_defs.h>

/* Null unless the process has AddressSanitizer, which must be told when the stack changes. */
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace emulator
{
constexpr size_t STACK_BYTES = 256 * 1024;

static Fiber *running;
static Fiber::Registers host_registers;
static const void *host_stack;
static size_t host_stack_bytes;

#ifdef __x86_64__
extern "C" void switch_registers(Fiber::Registers *save, Fiber::Registers *load);

asm(R"(
	.pushsection .text
	.globl switch_registers
	.hidden switch_registers
	.type switch_registers, @function
switch_registers:
	.irp saved, rbp, rbx, r12, r13, r14, r15
	push %\saved
	.endr
	mov %rsp, (%rdi)
	mov (%rsi), %rsp
	.irp saved, r15, r14, r13, r12, rbx, rbp
	pop %\saved
	.endr
	pop %rax
	jmp *%rax
	.popsection
)");

static void
prepare_registers(Fiber::Registers *registers, char *stack, size_t bytes, void (*entry)())
{
	/* Six zeroed registers, the entry point, and a null return address to end backtraces. */
	uintptr_t *frame = reinterpret_cast<uintptr_t *>(stack + bytes) - 8;

	frame[6] = reinterpret_cast<uintptr_t>(entry);
	*registers = frame;
}
#else
static void
switch_registers(Fiber::Registers *save, Fiber::Registers *load)
{
	swapcontext(save, load);
}

static void
prepare_registers(Fiber::Registers *registers, char *stack, size_t bytes, void (*entry)())
{
	getcontext(registers);
	registers->uc_stack.ss_sp = stack;
	registers->uc_stack.ss_size = bytes;
	registers->uc_link = nullptr;
	makecontext(registers, entry, 0);
}
#endif

Fiber::Fiber(void (*body)()) : body(body), stack(STACK_BYTES)
{
	/* Stacks that all start at one page offset would fight over a few cache sets. */
	static size_t created;
	size_t stagger = created++ * 320 % 4096;

	stack.allow(Access::Write);
	prepare_registers(&registers, stack.begin(), STACK_BYTES - stagger, start);
}

void
Fiber::start()
{
	if (__sanitizer_finish_switch_fiber)
		__sanitizer_finish_switch_fiber(nullptr, &host_stack, &host_stack_bytes);
	for (;;)
	{
		running->body();
		suspend();
	}
}

void
Fiber::resume()
{
	void *fake_stack = nullptr;

	running = this;
	if (__sanitizer_start_switch_fiber)
		__sanitizer_start_switch_fiber(&fake_stack, stack.begin(), STACK_BYTES);
	switch_registers(&host_registers, &registers);
	if (__sanitizer_finish_switch_fiber)
		__sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void
Fiber::suspend()
{
	void *fake_stack = nullptr;

	if (__sanitizer_start_switch_fiber)
		__sanitizer_start_switch_fiber(&fake_stack, host_stack, host_stack_bytes);
	switch_registers(&running->registers, &host_registers);
	if (__sanitizer_finish_switch_fiber)
		__sanitizer_finish_switch_fiber(fake_stack, &host_stack, &host_stack_bytes);
}
} // namespace emulator
