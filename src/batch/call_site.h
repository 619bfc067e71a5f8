/* One place in a query that calls a kernel. It keeps the program while the options stay the same.
 */
#ifndef GPUGREP_CALL_SITE_H
#define GPUGREP_CALL_SITE_H

#include "batch/kernel.h"

typedef struct CallSite
{
	const Kernel *kernel;
	Oid collation;
	int count; /* of arguments */
	int16 lengths[MAX_KERNEL_ARGS];
	bool by_value[MAX_KERNEL_ARGS];

	NullableDatum options[MAX_KERNEL_ARGS];
	void *program;
	MemoryContext program_memory;
	MemoryContext single_memory; /* for run_single() */
} CallSite;

/* `function` takes the kernel's options after its texts, or after arrays of them. */
extern CallSite *call_site_create(const Kernel *kernel, Oid function, Oid collation,
                                  MemoryContext memory);

/* The site of a call through the function manager. */
extern CallSite *call_site_of(const Kernel *kernel, FunctionCallInfo fcinfo);

/* The program for these arguments, which must not make the result NULL. */
extern void *call_site_program(CallSite *site, const NullableDatum *args);

/* The whole of a value shape's C function: a call that is not batched. */
extern Datum kernel_call(const Kernel *kernel, FunctionCallInfo fcinfo);

#endif
