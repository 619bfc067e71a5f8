#include "compat.h"

#include "utils/memutils.h"

#include "pipeline/chooser.h"
#include "pipeline/run.h"
#include "common/clock.h"
#include "device/client.h"
#include "device/settings.h"
#include "device/status.h"

/* Reading the clock costs as much as matching a short value, so such calls are timed by sample. */
#define SHORT_CALL_BYTES 512
#define SHORT_CALL_SAMPLE 64

size_t
batch_limit(void)
{
	return (size_t) gpugrep_batch_size * 1024 / 2;
}

static inline void
count(const Run *run, Counter counter, double amount)
{
	process_tallies[run->function->family].of[run->device][counter] += amount;
	if (run->tally != NULL)
		run->tally->of[run->device][counter] += amount;
}

static void
count_batch(const Run *run)
{
	count(run, COUNT_BATCHES, 1);
	count(run, COUNT_ROWS, run->batch.rows);
	count(run, COUNT_BYTES, (double) run->batch.bytes);
}

static void
run_on_cpu(Run *run)
{
	static unsigned short_calls;
	bool is_short = run->batch.rows == 1 && run->batch.bytes < SHORT_CALL_BYTES;
	bool timed = !is_short || ++short_calls % SHORT_CALL_SAMPLE == 0;
	double started_ms = timed ? clock_ms() : 0;

	run->device = DEVICE_CPU;
	run->function->run_on_cpu(run->program, &run->batch);
	count_batch(run);
	if (!timed)
		return;

	double ms = clock_ms() - started_ms;

	count(run, COUNT_KERNEL_MS, is_short ? ms * SHORT_CALL_SAMPLE : ms);
	if (!is_short)
		chooser_record(run->function->family, DEVICE_CPU, run->work, ms);
}

static bool
insists_on_gpu(const BatchFunction *function)
{
	return gpugrep_device == DEVICE_GPU && !function->is_operator;
}

bool
run_connect(const BatchFunction *function)
{
	if (gpugrep_device != DEVICE_GPU)
		return device_connect(false) == NULL;

	/* Looking again for a GPU that is absent takes too long to do for every batch. */
	if (function->is_operator && device_start(false).state == DEVICE_ABSENT)
		return false;

	const char *reason = device_connect(true);

	if (reason != NULL && insists_on_gpu(function))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("no GPU can be used: %s", reason),
		        errhint("Set gpugrep.device to \"auto\" or \"cpu\" to run on the CPU."));
	return reason == NULL;
}

static bool
can_use_gpu(const Run *run)
{
	return (gpugrep_device == DEVICE_GPU ||
	        chooser_is_worth_sending(run->function->family, run->work, run->batch.bytes)) &&
	       run_connect(run->function);
}

static bool
load(Run *run, Device preferred, JobInput *input)
{
	const BatchFunction *function = run->function;

	run->work = function->work != NULL ? function->work(run->program, &run->batch)
	                                   : (double) (run->batch.bytes + run->batch.rows);
	if (gpugrep_device == DEVICE_AUTO && run->batch.is_reached && function->gpu_work > 0 &&
	    run->work > function->gpu_work && device_start(false).state == DEVICE_READY)
		preferred = DEVICE_GPU;
	if (preferred != DEVICE_GPU || !can_use_gpu(run))
		return false;

	double started_ms = clock_ms();

	*input = (JobInput){0};
	if (!function->load_for_gpu(run->program, &run->batch, input))
		return false;
	run->device = DEVICE_GPU;
	run->load_ms = clock_ms() - started_ms;
	return true;
}

void
run_start_together(Run **runs, int count, Device preferred)
{
	MemoryContext caller = MemoryContextSwitchTo(runs[0]->memory);
	const char *family = family_names[runs[0]->function->family];
	JobInput inputs[MAX_PROGRAMS];
	Run *sent[MAX_PROGRAMS];
	int loaded = 0;

	for (int i = 0; i < count; i++)
	{
		JobInput *input = &inputs[loaded];

		if (!load(runs[i], preferred, input))
			run_on_cpu(runs[i]);
		else if (memcmp(input->columns, inputs[0].columns, sizeof(input->columns)) != 0)
			runs[i]->ticket = device_send(family, input, 1); /* its function has recoded the rows */
		else
			sent[loaded++] = runs[i];
	}

	Ticket *ticket = loaded > 0 ? device_send(family, inputs, loaded) : NULL;

	for (int part = 0; part < loaded; part++)
	{
		sent[part]->ticket = ticket;
		sent[part]->part = part;
	}
	MemoryContextSwitchTo(caller);
}

void
run_start(Run *run, Device preferred)
{
	run_start_together(&run, 1, preferred);
}

static void
take_output(Run *run, const Ticket *ticket)
{
	const Reply *reply = &ticket->reply;
	double share = 1.0 / ticket->program_count;
	double started_ms = clock_ms();

	run->function->unload_from_gpu(run->program, &run->batch, ticket->outputs[run->part]);

	double host_ms = run->load_ms + share * ticket->pack_ms + (clock_ms() - started_ms);

	count_batch(run);
	count(run, COUNT_COPIED_BYTES, share * (double) reply->copied_bytes);
	count(run, COUNT_PACK_MS, host_ms);
	count(run, COUNT_COPY_MS, share * reply->copy_ms);
	count(run, COUNT_KERNEL_MS, share * reply->kernel_ms);

	/* Rows for the GPU were also copied off their pages, which costs about as much as packing. */
	chooser_record(
		run->function->family, DEVICE_GPU, run->work,
		host_ms + share * (ticket->pack_ms + reply->queue_ms + reply->copy_ms + reply->kernel_ms));
}

void
run_note_fault(const BatchFunction *function, const char *error)
{
	const char *cause = insists_on_gpu(function) ? device_explain(error) : NULL;

	if (cause != NULL)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("the GPU failed: %s", cause),
		        errhint("With gpugrep.device set to \"auto\", the CPU takes over after a fault."));
	chooser_record_fault(function->family);
}

static void
recover(Run *run, const char *error)
{
	run_note_fault(run->function, error);
	count(run, COUNT_FALLBACKS, 1);
	run_on_cpu(run);
}

void
run_finish(Run *run)
{
	const Ticket *ticket = run->ticket;

	if (ticket == NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(run->memory);

	device_wait(ticket);
	run->ticket = NULL;
	if (ticket->reply.error[0] == '\0')
		take_output(run, ticket);
	else
		recover(run, ticket->reply.error);
	MemoryContextSwitchTo(caller);
}

void
run_count_recheck(const Run *run)
{
	count(run, COUNT_RECHECKS, 1);
}

Datum
run_result(Run *run, int row, ReturnSetInfo *set)
{
	if (set != NULL)
	{
		run->function->result_rows(run->program, &run->batch, row, set);
		return (Datum) 0;
	}
	if (run->batch.verdicts != NULL && run->batch.verdicts[row] == VERDICT_UNSURE)
		run_count_recheck(run);
	return run->function->result(run->program, &run->batch, row);
}

Datum
run_single(const BatchFunction *function, void *program, const NullableDatum *args,
           MemoryContext memory, Tally *tally, ReturnSetInfo *set)
{
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Span texts[MAX_COLUMNS];
	Run run = {function, program, {.rows = 1, .is_reached = true}, memory, tally};

	for (int i = 0; i < function->text_count; i++)
	{
		texts[i] = span_of_text(DatumGetTextPP(args[i].value));
		run.batch.texts[i] = &texts[i];
		run.batch.bytes += texts[i].length;
	}
	MemoryContextSwitchTo(caller);

	bool may_pay = gpugrep_device != DEVICE_AUTO || run.batch.bytes >= SHORT_CALL_BYTES;

	run_start(&run, may_pay ? chooser_prefer(function->family) : DEVICE_CPU);
	run_finish(&run);

	Datum result = run_result(&run, 0, set);

	MemoryContextReset(memory);
	return result;
}
