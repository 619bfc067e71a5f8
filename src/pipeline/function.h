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

#include "common/summary.h"
#include "device/input.h"
#include "families.h"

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
#define ENUMERATE(name, number) number,
	FOR_EACH_FAMILY(ENUMERATE)
#undef ENUMERATE
	FAMILIES
} Family;

#define DECLARE(name, number) extern void name##_init(void);
FOR_EACH_FAMILY(DECLARE)
#undef DECLARE

extern double gpugrep_max_cells;

extern const char *const family_names[FAMILIES];

/* What a boolean function can say of a row before result() is asked. */
typedef enum Verdict
{
	VERDICT_FALSE,
	VERDICT_TRUE,
	VERDICT_UNSURE, /* result() will recheck it */
	VERDICT_NULL
} Verdict;

/*
 * What a function gives for each row. With any of the first three, it runs through the index, and
 * sinks reduce its results. On the GPU they all end in a SinkOutput, in which a verdict is a
 * number, or NUMBER_UNSURE.
 */
typedef enum Yield
{
	YIELD_OTHER,
	YIELD_VERDICT, /* a boolean */
	YIELD_NUMBER,  /* an integer, which is never NULL unless an argument is */
	YIELD_LIST     /* ascending integers, which most rows have none of */
} Yield;

/* Some items may have ITEM_UNSURE. */
typedef struct RowList
{
	const uint32 *items;
	int count;
} RowList;

typedef struct Batch
{
	int rows;
	Span *texts[MAX_COLUMNS];                /* detoasted, and never NULL values */
	bool constant[MAX_COLUMNS];              /* every row has the same text there */
	size_t bytes;                            /* of the texts, a constant one counted once */
	const ColumnWriter *packed[MAX_COLUMNS]; /* if the texts are the rows of a shared column */
	bool is_reached; /* its one row is needed now, so running it may raise an error */

	uint8 *verdicts; /* for YIELD_VERDICT; and for YIELD_LIST, whether the list has items */
	int32 *numbers;  /* for YIELD_NUMBER; some may be NUMBER_UNSURE */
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
	 * an int32, is unsure. It falls back on the CPU even if gpugrep.device is gpu. One that
	 * yields a number needs no such help, and its result() gives the real value.
	 */
	bool is_operator;

	/* If set, a result of (Datum) 0 is NULL, as it is for a row with an empty list. */
	bool may_give_null;

	Family family;
	Yield yield;
	int text_count;
	int nullable; /* a bit for each argument whose NULL does not make the result NULL */

	/* A row's cost in cpu_operator_cost: for the planner, and to judge if batching pays. */
	double single_cost;
	double batched_cost;

	/* Calls in a plan node that costs less are no reason to rewrite a statement. */
	double least_node_cost;

	/* For an operator: a shorter text that is in no batch is left to the server. */
	size_t least_single_bytes;

	/* If set, tells a call that the server finishes in less time than a row takes to copy. */
	bool (*is_quick)(const List *args);

	/* If set, gives an operator on x that stands for this one on f(x), such as upper(x); or NULL.
	 */
	const struct BatchFunction *(*through)(Oid f);

	/* If set, it gives the first field of the result alone, and with less work. */
	const struct BatchFunction *first_field;

	/* How much memory a batch should take, if gpugrep.batch_size allows. */
	size_t batch_bytes[DEVICES];

	/* args holds all the function's arguments, detoasted, but the texts are not to be read. */
	void *(*prepare)(const NullableDatum *args, int count, Oid collation);

	/* A measure that running time is proportional to. If NULL, the bytes. */
	double (*work)(void *program, const Batch *batch);

	/* If set, auto sends a single row with more work to a GPU that is ready, without a trial. */
	double gpu_work;

	void (*run_on_cpu)(void *program, Batch *batch);

	/*
	 * Sets the job's program. Its columns come filled in with the texts, a constant one as a single
	 * row, and its sink and room for output too unless the yield is YIELD_OTHER. In a pass over
	 * resident segments, the batch has only a sample of rows, and maybe none but a constant text.
	 * Returns false if a GPU has nothing to do; run_on_cpu() may also follow a GPU fault.
	 */
	bool (*load_for_gpu)(void *program, Batch *batch, JobInput *input);

	/*
	 * If NULL, the pipeline sets the verdicts or numbers, and has the CPU run the rows that the GPU
	 * skipped. It is not called for a pass over resident segments.
	 */
	void (*unload_from_gpu)(void *program, Batch *batch, Span output);

	/* If set, whether that sample would be of use. Otherwise none is read. */
	bool (*wants_sample)(void *program);

	/* If set, false means that no row with this summary is true, has an item or raises an error. */
	bool (*may_match)(void *program, Summary *summary);

	/* If set, it is shown every SinkOutput that comes from the GPU, for the sake of its note. */
	void (*review)(void *program, const SinkOutput *output);

	/*
	 * For YIELD_NUMBER, if the result is a double precision. A number stands for one value. Any
	 * value has a number, which never falls as the value rises.
	 */
	double (*real_of_number)(int32 number);
	int32 (*number_of_real)(double value);

	/* For YIELD_LIST: a row's list, which lasts until another is asked for, and its SQL value. */
	RowList (*list_of_row)(void *program, Batch *batch, int row);
	Datum (*result_of_list)(void *program, RowList list); /* no item is unsure */

	/* In place of the last, if the list has offsets in the row's text, and need not ascend. */
	Datum (*cut_text)(void *program, Span value, RowList offsets);

	Datum (*result)(void *program, Batch *batch, int row);

	/* In place of result(), for a set-returning function: adds the rows to set->setResult. */
	void (*result_rows)(void *program, Batch *batch, int row, ReturnSetInfo *set);

	/* If set, answers the planner's requests for row estimates and index conditions. */
	Node *(*support)(Node *request);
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

/* Between a verdict or number that is sure, and the function's result. */
static inline Datum
result_of_number(const BatchFunction *function, int32 number)
{
	return function->real_of_number != NULL ? Float8GetDatum(function->real_of_number(number))
	                                        : Int32GetDatum(number);
}

static inline int32
number_of_result(const BatchFunction *function, Datum result)
{
	return function->number_of_real != NULL ? function->number_of_real(DatumGetFloat8(result))
	                                        : DatumGetInt32(result);
}

static inline bool
result_is_null(const BatchFunction *function, Datum result)
{
	return function->may_give_null && result == (Datum) 0;
}

/* An arena for engines that allocates in a memory context and obeys query cancel. */
extern Arena arena_in(MemoryContext context);

static inline Span
span_of_text(const text *value)
{
	return (Span){(const uint8_t *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

#endif
