#include "compat.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "pipeline/answers.h"
#include "pipeline/chooser.h"
#include "pipeline/run.h"
#include "common/clock.h"
#include "device/client.h"
#include "device/settings.h"
#include "device/status.h"

/* Reading the clock costs as much as matching a short value, so such calls are timed by sample. */
#define SHORT_CALL_BYTES 512
#define SHORT_CALL_SAMPLE 64

/* For a pass over resident segments: 2 MB, and more than any one segment has rows. */
#define RESIDENT_ANSWERS ((1 << 18) - 64)

size_t
batch_limit(void)
{
	return (size_t) gpugrep_batch_size * 1024 / 2;
}

Span *
repeat_text(Span text, int rows)
{
	Span *texts = palloc(rows * sizeof(Span));

	for (int row = 0; row < rows; row++)
		texts[row] = text;
	return texts;
}

Batch
batch_subset(const BatchFunction *function, const Batch *batch, const int *rows, int count)
{
	Batch subset = {.rows = count, .is_reached = batch->is_reached};

	for (int i = 0; i < function->text_count; i++)
	{
		subset.constant[i] = batch->constant[i];
		subset.texts[i] = palloc(count * sizeof(Span));
		for (int row = 0; row < count; row++)
			subset.texts[i][row] = batch->texts[i][rows[row]];
		subset.bytes += total_length(subset.texts[i], subset.constant[i] ? Min(count, 1) : count);
	}
	return subset;
}

static inline void
count(const Run *run, Counter counter, double amount)
{
	process_tallies[run->function->family].of[run->device][counter] += amount;
	if (run->tally != NULL)
		run->tally->of[run->device][counter] += amount;
}

static void
count_batch(const Run *run, size_t rows, size_t bytes)
{
	count(run, COUNT_BATCHES, 1);
	count(run, COUNT_ROWS, (double) rows);
	count(run, COUNT_BYTES, (double) bytes);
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
	if (run->sink != NULL)
		run->output = answers_reduce(run->function, run->program, &run->batch, *run->sink);
	count_batch(run, run->batch.rows, run->batch.bytes);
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
run_connect(bool insists)
{
	if (gpugrep_device != DEVICE_GPU)
		return device_connect(false) == NULL;

	/* Looking again for a GPU that is absent takes too long to do for every batch. */
	if (!insists && device_start(false).state == DEVICE_ABSENT)
		return false;

	const char *reason = device_connect(true);

	if (reason != NULL && insists)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("no GPU can be used: %s", reason),
		        errhint("Set gpugrep.device to \"auto\" or \"cpu\" to run on the CPU."));
	return reason == NULL;
}

/* Segments are sent however few their rows, since later queries then find them on the card. */
static bool
can_use_gpu(const Run *run)
{
	return (gpugrep_device == DEVICE_GPU || run->segments.count > 0 ||
	        chooser_is_worth_sending(run->function->family, run->work, run->batch.bytes)) &&
	       run_connect(insists_on_gpu(run->function));
}

static Sink
sink_on_gpu(const Run *run)
{
	if (run->sink != NULL)
		return *run->sink;
	return run->function->yield == YIELD_NUMBER ? sink_of_all_rows() : sink_of_matches();
}

static int
varying_text(const Batch *batch)
{
	return batch->constant[0];
}

static JobInput
input_of(const Run *run)
{
	const Batch *batch = &run->batch;
	JobInput input = {.sink = sink_on_gpu(run),
	                  .statement = GetCurrentStatementStartTimestamp(),
	                  .family = family_names[run->function->family]};
	ColumnInput *varying = &input.columns[varying_text(batch)];

	for (int i = 0; i < run->function->text_count; i++)
		input.columns[i] =
			(ColumnInput){batch->texts[i], batch->constant[i] ? 1 : batch->rows, batch->packed[i]};
	if (run->segments.are_resident)
		*varying = (ColumnInput){0};
	varying->parts = run->segments.parts;
	varying->part_count = run->segments.count;
	varying->is_cached = run->segments.is_cached;
	if (run->function->yield != YIELD_OTHER)
		input.output_capacity =
			sink_output_size(run->segments.are_resident ? RESIDENT_ANSWERS : batch->rows);
	return input;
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

	*input = input_of(run);
	if (!function->load_for_gpu(run->program, &run->batch, input))
		return false;

	/* A family may send something else in place of the texts. */
	for (int i = 0; i < MAX_COLUMNS; i++)
		if (input->columns[i].values != run->batch.texts[i])
			input->columns[i].packed = NULL;
	run->device = DEVICE_GPU;
	run->load_ms = clock_ms() - started_ms;
	return true;
}

void
run_start_together(Run **runs, int count, Device preferred)
{
	MemoryContext caller = MemoryContextSwitchTo(runs[0]->memory);
	JobInput inputs[MAX_PROGRAMS];
	Run *sent[MAX_PROGRAMS];
	int loaded = 0;

	for (int i = 0; i < count; i++)
	{
		JobInput *input = &inputs[loaded];

		if (!load(runs[i], preferred, input))
		{
			if (!runs[i]->segments.are_resident)
				run_on_cpu(runs[i]);
		}
		else if (memcmp(input->columns, inputs[0].columns, sizeof(input->columns)) != 0)
			runs[i]->ticket = device_send(input->family, input, 1); /* it has columns of its own */
		else
			sent[loaded++] = runs[i];
	}

	Ticket *ticket = loaded > 0 ? device_send(inputs[0].family, inputs, loaded) : NULL;

	for (int place = 0; place < loaded; place++)
	{
		sent[place]->ticket = ticket;
		sent[place]->place = place;
	}
	MemoryContextSwitchTo(caller);
}

void
run_start(Run *run, Device preferred)
{
	run_start_together(&run, 1, preferred);
}

static const SinkOutput *
read_answers(const Run *run, Span bytes, size_t rows)
{
	const SinkOutput *output = answers_check(run->function, bytes, rows);

	if (run->function->review != NULL)
		run->function->review(run->program, output);
	return output;
}

static void
unload_answers(Run *run, Span bytes)
{
	const SinkOutput *output = read_answers(run, bytes, run->batch.rows);
	int *rows = palloc(output->listed * sizeof(int));
	int count = 0;

	if (output->rows_done < (uint32) run->batch.rows)
		elog(ERROR, "the GPU answered for %u rows of %d", output->rows_done, run->batch.rows);
	for (uint32 i = 0; i < output->listed; i++)
		if (answers_of(output)[i].number == NUMBER_SKIPPED)
			rows[count++] = (int) answers_of(output)[i].row;

	Batch skipped = batch_subset(run->function, &run->batch, rows, count);

	run->output = answers_complete(run->function, run->program, output, sink_on_gpu(run), &skipped);
	answers_scatter(run->function, run->output, &run->batch);
}

static void
unload(Run *run, Span bytes)
{
	count_batch(run, run->batch.rows, run->batch.bytes);
	if (run->function->unload_from_gpu == NULL)
	{
		unload_answers(run, bytes);
		return;
	}
	run->function->unload_from_gpu(run->program, &run->batch, bytes);
	if (run->sink != NULL)
		run->output = answers_reduce(run->function, run->program, &run->batch, *run->sink);
}

static void
unload_resident(Run *run, Span bytes)
{
	size_t rows = 0;
	size_t held = 0;

	for (int i = 0; i < run->segments.count; i++)
	{
		rows += run->held[i] > 0 ? run->segments.parts[i].rows : 0;
		held += run->held[i];
	}
	if (rows == 0)
		return;
	run->output = read_answers(run, bytes, rows);
	count_batch(run, run->output->rows_done, held * run->output->rows_done / rows);
}

static void
take_output(Run *run, const Ticket *ticket)
{
	const Reply *reply = &ticket->reply;
	double share = 1.0 / ticket->program_count;
	double started_ms = clock_ms();

	run->held = ticket->held[varying_text(&run->batch)];
	if (run->segments.are_resident)
		unload_resident(run, ticket->outputs[run->place]);
	else
		unload(run, ticket->outputs[run->place]);

	double host_ms = run->load_ms + share * ticket->pack_ms + (clock_ms() - started_ms);

	count(run, COUNT_COPIED_BYTES, share * (double) reply->copied_bytes);
	count(run, COUNT_PACK_MS, host_ms);
	count(run, COUNT_COPY_MS, share * reply->copy_ms);
	count(run, COUNT_KERNEL_MS, share * reply->kernel_ms);
	run->gpu_ms = host_ms + share * (reply->queue_ms + reply->copy_ms + reply->kernel_ms);
	if (!run->segments.are_resident)
		chooser_record(run->function->family, DEVICE_GPU, run->work, run->gpu_ms);
}

static void
recover(Run *run, const char *error)
{
	const char *cause = insists_on_gpu(run->function) ? device_explain(error) : NULL;

	if (cause != NULL)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("the GPU failed: %s", cause),
		        errhint("With gpugrep.device set to \"auto\", the CPU takes over after a fault."));
	chooser_record_fault(run->function->family);
	count(run, COUNT_FALLBACKS, 1);
	if (!run->segments.are_resident)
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

Batch
run_alone(const BatchFunction *function, void *program, const Batch *batch, int row)
{
	Run run = {function, program, batch_subset(function, batch, &row, 1), CurrentMemoryContext};

	run.batch.is_reached = true;
	run_start(&run, chooser_prefer(function->family));
	run_finish(&run);
	return run.batch;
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
