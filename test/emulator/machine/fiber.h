/* A stack of its own for a GPU thread, so that it can stop at a barrier and go on later. */
#pragma once

#include "machine/pages.h"

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace emulator
{
class Fiber
{
  public:
	/* Each time `body` returns the fiber suspends, and the next resume calls it afresh. */
	explicit Fiber(void (*body)());

	/* Runs the fiber until it suspends. */
	void resume();
	static void suspend();

#ifdef __x86_64__
	using Registers = void *;
#else
	using Registers = ucontext_t;
#endif

  private:
	[[noreturn]] static void start();

	void (*body)();
	GuardedPages stack;
	Registers registers;
};
} // namespace emulator
