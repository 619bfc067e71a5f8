/*
 * How a SQL function plugs into batching. The plan node, the choice of device and the transport
 * know a function only through this table.
 *
 * A function's first one or two arguments are texts that vary by row. The others are its options,
 * which prepare() turns into a program once for many rows. A batch then runs on one device, ahead
 * of need, and result() is asked for a row's value only if the query really reaches that call.
 * So an error that depends on a row belongs in result(), as does work that is slow or rare.
 */
#ifndef GPUGREP_PIPELINE_FUNCTION_H
#define GPUGREP_PIPELINE_FUNCTION_H

#include "funcapi.h"

#include "common/arena.h"
#include "device/input.h"

#define MAX_FUNCTION_ARGS 8

typedef enum Device
{
	DEVICE_CPU,
	DEVICE_GPU,
	DEVICES
} Device;

/* Stats and measured speeds are kept for each family. */
typedef enum Family
{
	FAMILY_REGEX,
	FAMILY_ALIGN,
	FAMILY_DIFF,
	FAMILY_DISTANCE,
	FAMILY_RULES,
	FAMILY_GREP,
	FAMILIES
} Family;

extern const char *const family_names[FAMILIES];

/* What a boolean function can say of a row before result() is asked. */
typedef enum Verdict
{
	VERDICT_FALSE,
	VERDICT_TRUE,
	VERDICT_UNSURE, /* result() will recheck it */
	VERDICT_NULL
} Verdict;

typedef struct Batch
{
	int rows;
	Span *texts[MAX_COLUMNS];   /* detoasted, and never NULL values */
	bool constant[MAX_COLUMNS]; /* every row has the same text there */
	size_t bytes;               /* of the texts, a constant one counted once */
	bool is_reached;            /* its one row is needed now, so running it may raise an error */

	uint8 *verdicts; /* set by a boolean function, so that a filter can skip rows in bulk */
	void *results;   /* the function's own */
} Batch;

/*
 * prepare() runs in a memory context that lasts as long as the program, result() in the caller's,
 * and the others in one that lasts as long as the batch.
 */
typedef struct BatchFunction
{
	PGFunction entry; /* the value shape */

	/*
	 * In place of a function: it stands in for one of the server's own operators, whose expression
	 * is evaluated after all wherever prepare() returns NULL or result(), which gives a Verdict as
	 * an int32, is unsure. It falls back on the CPU even if gpugrep.device is gpu.
	 */
	bool is_operator;

	Family family;
	int text_count;
	int nullable; /* a bit for each argument whose NULL does not make the result NULL */

	/* A row's cost in cpu_operator_cost: for the planner, and to judge if batching pays. */
	double single_cost;
	double batched_cost;

	/* Calls in a plan node that costs less are no reason to rewrite a statement. */
	double least_node_cost;

	/* How much memory a batch should take, if gpugrep.batch_size allows. */
	size_t batch_bytes[DEVICES];

	/* args holds all the function's arguments, detoasted, but the texts are not to be read. */
	void *(*prepare)(const NullableDatum *args, int count, Oid collation);

	/* A measure that running time is proportional to. If NULL, the bytes. */
	double (*work)(void *program, const Batch *batch);

	/* If set, auto sends a single row with more work to a GPU that is ready, without a trial. */
	double gpu_work;

	void (*run_on_cpu)(void *program, Batch *batch);

	/* Returns false if a GPU has nothing to do; run_on_cpu() may also follow a GPU fault. */
	bool (*load_for_gpu)(void *program, Batch *batch, JobInput *input);

	void (*unload_from_gpu)(void *program, Batch *batch, Span output);

	Datum (*result)(void *program, Batch *batch, int row);

	/* In place of result(), for a set-returning function: adds the rows to set->setResult. */
	void (*result_rows)(void *program, Batch *batch, int row, ReturnSetInfo *set);
} BatchFunction;

extern void batch_function_register(const BatchFunction *function);

/* The function behind a SQL function, or NULL. */
extern const BatchFunction *batch_function_of(Oid funcid);

/* How an operator is applied: to one pattern, or with ANY or ALL to an array. */
typedef enum Quantifier
{
	QUANTIFIER_NONE,
	QUANTIFIER_ANY,
	QUANTIFIER_ALL
} Quantifier;

/* With `negated`, the operator's result is the opposite of the function's. */
extern void batch_operator_register(Oid funcid, Quantifier quantifier,
                                    const BatchFunction *function, bool negated);
extern const BatchFunction *batch_operator_of(Oid funcid, Quantifier quantifier, bool *negated);

/* Whether a NULL among these arguments, from the first on, makes the result NULL. */
extern bool call_gives_null(const BatchFunction *function, const NullableDatum *args, int first,
                            int count);

/* An arena for engines that allocates in a memory context and obeys query cancel. */
extern Arena arena_in(MemoryContext context);

static inline Span
span_of_text(const text *value)
{
	return (Span){(const uint8_t *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

#endif
