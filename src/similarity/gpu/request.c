#include "similarity/gpu/request.h"
#include "similarity/gpu/launch.h"

#define ANSWERS_PER_PROBE 8

/* After an overflow, the probes are cut to this share. They double again while the output is as
 * empty. */
#define QUOTA_SHARE 4

size_t
similarity_quota(const TextTable *table, size_t count)
{
	return smaller(count, table->gpu_probes > 0 ? table->gpu_probes : MAX_GPU_PROBES);
}

static size_t
room_for(const TextTable *table, size_t probes)
{
	size_t usual = larger(probes * ANSWERS_PER_PROBE, ROOM_FOR_NEIGHBOURS);

	return smaller(probes * table->places, larger(usual, table->places));
}

static ColumnInput
column_of_table(TextTable *table, const Arena *scratch)
{
	CachedPart part = {{.place = table->id}, table->places + 1};

	if (table->column == NULL)
	{
		Span *rows = arena_allocate(&table->keep, part.rows, sizeof(Span));

		for (const LengthRun *run = table->runs; run < table->runs + table->run_count; run++)
			for (uint32_t place = run->first; place < run->end; place++)
				rows[place] = (Span){symbols_at(run, place), run->length};
		rows[table->places] =
			(Span){table->planes.bits, (table->plane_count + 1) * table->planes.stride};
		table->column = rows;
	}
	if (table->id == 0)
		return (ColumnInput){table->column, part.rows};
	return (ColumnInput){table->column, part.rows,
	                     .parts = arena_copy(scratch, &part, 1, sizeof(part)), .part_count = 1,
	                     .is_cached = &table->is_on_gpu};
}

/* The kernel cannot rank what it does not measure. */
static bool
is_left_to_cpu(const TextTable *table, size_t length, Wanted wanted)
{
	return length > longest_searched(&table->yardstick) ||
	       (length > MAX_SHORT_PROBE && wants_best(wanted));
}

/* Widens a task by a run. Returns false if its length rules that out, and so those beyond it. */
static bool
take_run(const TextTable *table, const Probe *probe, uint32_t length, const LengthRun *run,
         ProbeTask *task)
{
	int32_t edits = allowed_edits(&table->yardstick, probe->bound, length, run->length);

	if (run->group != probe->group || run->length > longest_searched(&table->yardstick) ||
	    edits < (int32_t) (larger(length, run->length) - smaller(length, run->length)))
		return false;
	task->first = task->end > 0 ? smaller(task->first, run->first) : run->first;
	task->end = larger(task->end, run->end);
	task->edits = (int32_t) larger(task->edits, edits);
	return true;
}

static ProbeTask
task_of(const TextTable *table, const Probe *probe, uint32_t length)
{
	const LengthRun *middle = text_table_find_run(table, probe->group, length);
	ProbeTask task = {0};

	for (const LengthRun *run = middle;
	     run < table->runs + table->run_count && take_run(table, probe, length, run, &task);)
		run++;
	for (const LengthRun *run = middle;
	     run > table->runs && take_run(table, probe, length, run - 1, &task);)
		run--;
	return task;
}

void
similarity_load(TextTable *table, const Probe *probes, size_t count, Wanted wanted, JobInput *input,
                const Arena *scratch)
{
	const Yardstick *yardstick = &table->yardstick;
	size_t most_features = 0;

	for (size_t i = 0; i < count; i++)
		most_features += smaller(round_up(probes[i].text.length, FEATURE_STEP), MAX_FEATURES);

	size_t head = sizeof(SimilarityRequest) + count * sizeof(ProbeTask);
	SimilarityRequest *request =
		arena_allocate(scratch, head + most_features * sizeof(uint16_t), 1);
	ProbeTask *tasks = (ProbeTask *) (request + 1);
	uint16_t *features = (uint16_t *) (tasks + count);
	Span *symbols = arena_allocate(scratch, count, sizeof(Span));
	uint32_t feature_count = 0;

	*request = (SimilarityRequest){yardstick->measure == MEASURE_OSA,
	                               yardstick->measure == MEASURE_SIMILARITY,
	                               yardstick->max_distance,
	                               table->loss,
	                               table->plane_count + 1,
	                               table->planes.stride / sizeof(uint32_t),
	                               wanted.kind,
	                               wanted.count};
	for (size_t i = 0; i < count; i++)
	{
		Sketch sketch;

		scratch->check_cancel();
		tasks[i] = (ProbeTask){0};
		symbols[i] = probes[i].text.data != NULL ? probes[i].text : (Span){(const uint8_t *) "", 0};
		if (probes[i].text.data == NULL)
			continue;
		text_table_sketch(table, probes[i].text, &sketch);
		if (sketch.length != symbols[i].length)
			symbols[i] =
				(Span){arena_copy(scratch, sketch.symbols, sketch.length, 1), sketch.length};
		if (is_left_to_cpu(table, sketch.length, wanted))
			continue;
		tasks[i] = task_of(table, &probes[i], sketch.length);
		tasks[i].first_feature = feature_count;
		tasks[i].feature_count = sketch.feature_count;
		memcpy(features + feature_count, sketch.features, sketch.feature_count * sizeof(uint16_t));
		feature_count += sketch.feature_count;
	}
	input->program = (Span){(const uint8_t *) request, head + feature_count * sizeof(uint16_t)};
	input->columns[0] = (ColumnInput){symbols, count};
	input->columns[1] = column_of_table(table, scratch);
	input->output_capacity = sink_output_size(room_for(table, count));
}

/* Sorts the Answers by probe, and sets where each probe's start. Returns NULL if one makes no
 * sense. */
static Answer *
sort_answers(const SinkOutput *output, const ProbeTask *tasks, size_t count, uint32_t *starts,
             const Arena *scratch)
{
	const Answer *answers = answers_of(output);
	Answer *sorted = arena_allocate(scratch, output->listed, sizeof(Answer));

	for (uint32_t i = 0; i < output->listed; i++)
	{
		uint32_t probe = (uint32_t) answers[i].number / DISTANCE_CODES;

		if (probe >= count || answers[i].row < tasks[probe].first ||
		    answers[i].row >= tasks[probe].end)
			return NULL;
		starts[probe + 2]++;
	}
	for (size_t probe = 2; probe < count + 2; probe++)
		starts[probe] += starts[probe - 1];
	for (uint32_t i = 0; i < output->listed; i++)
		sorted[starts[answers[i].number / DISTANCE_CODES + 1]++] = answers[i];
	return sorted;
}

/* Returns false if the GPU has left rows out for the sake of some that turn out not to do. */
static bool
take_answers(const TextTable *table, const Probe *probe, uint32_t length, const Answer *answers,
             size_t count, Lists *lists)
{
	bool are_exact = true;

	lists->arena->check_cancel();
	open_list(table, probe, length, lists);
	for (const Answer *answer = answers; answer < answers + count; answer++)
	{
		int32_t code = answer->number % DISTANCE_CODES;

		are_exact &= offer_row(table, probe, length, answer->row, table->column[answer->row].length,
		                       code == CODE_NOT_KNOWN ? NOT_KNOWN : code, lists);
	}
	if (lists->wanted.kind == WANTED_ANY)
		return count < lists->wanted.count || lists_have_enough(lists);
	return are_exact || !wants_best(lists->wanted);
}

bool
similarity_unload(TextTable *table, const Probe *probes, Wanted wanted, const JobInput *input,
                  Span bytes, Neighbours *found, const Arena *scratch)
{
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	const ProbeTask *tasks =
		(const ProbeTask *) ((const SimilarityRequest *) input->program.data + 1);
	size_t count = input->columns[0].rows;
	size_t room = room_for(table, count);
	Lists lists = lists_begin(wanted, table->yardstick.measure == MEASURE_SIMILARITY, scratch);

	if (bytes.length < sizeof(SinkOutput) || bytes.length != sink_output_size(output->listed) ||
	    output->listed != smaller(output->counted, room) || (output->counted > room && count == 1))
		return false;
	*found = lists_so_far(&lists);
	if (output->counted > room)
	{
		table->gpu_probes = divide_up(count, QUOTA_SHARE);
		return true;
	}
	if (count == table->gpu_probes && output->listed <= room / QUOTA_SHARE)
		table->gpu_probes = smaller(2 * count, MAX_GPU_PROBES);

	uint32_t *starts = arena_zeroed(scratch, count + 2, sizeof(uint32_t));
	const Answer *answers = sort_answers(output, tasks, count, starts, scratch);

	if (answers == NULL)
		return false;

	/* Rows that are left to the function may fill the room yet. */
	for (size_t i = 0; i < count && lists.items.count <= room; i++)
	{
		uint32_t length = input->columns[0].values[i].length;

		if (!is_left_to_cpu(table, length, wanted) &&
		    take_answers(table, &probes[i], length, answers + starts[i], starts[i + 1] - starts[i],
		                 &lists))
			lists_close(&lists);
		else
			search_probe(table, &probes[i], &lists);
	}
	*found = lists_so_far(&lists);
	if (found->probes < count)
		table->gpu_probes = found->probes;
	return true;
}
