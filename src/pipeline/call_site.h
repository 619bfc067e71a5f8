/* One place in a query that calls a function. It keeps the program while the options stay the same.
 */
#ifndef GPUGREP_PIPELINE_CALL_SITE_H
#define GPUGREP_PIPELINE_CALL_SITE_H

#include "pipeline/function.h"

typedef struct CallSite
{
	const BatchFunction *function;
	Oid collation;
	int count; /* of arguments */
	int16 lengths[MAX_FUNCTION_ARGS];
	bool by_value[MAX_FUNCTION_ARGS];

	NullableDatum options[MAX_FUNCTION_ARGS];
	Datum as_stored[MAX_FUNCTION_ARGS]; /* those that came toasted, or else 0 */
	int invariant;                      /* a bit for each option that cannot change */
	void *program;
	MemoryContext program_memory;
	MemoryContext single_memory; /* for run_single() */
} CallSite;

extern CallSite *call_site_create(const BatchFunction *function, const Oid *types, int count,
                                  Oid collation, MemoryContext memory);

/* The site of a function that takes the function's options after its texts, or arrays of them. */
extern CallSite *call_site_of(const BatchFunction *function, FunctionCallInfo fcinfo);

/* The program for these arguments, which must not make the result NULL. */
extern void *call_site_program(CallSite *site, const NullableDatum *args);

/*
 * A function scan calls its function by itself, one outer row at a time. So a GpuBatch below the
 * join posts an offer, and batch_function_call() tries it first. `serve` answers only if the
 * arguments are those of its own current row, which makes it right whoever the caller is.
 */
typedef bool (*Offer)(void *context, FunctionCallInfo fcinfo, ReturnSetInfo *set, Datum *result);

/* The offer stands until the memory context is reset. */
extern void offer_post(const BatchFunction *function, Offer serve, void *context,
                       MemoryContext memory);

/* Takes an offer, or else runs the call alone. No argument may make the result NULL. */
extern Datum call_site_call(CallSite *site, FunctionCallInfo fcinfo, ReturnSetInfo *set);

/* The whole of a value shape's C function. */
extern Datum batch_function_call(const BatchFunction *function, FunctionCallInfo fcinfo);

#endif
