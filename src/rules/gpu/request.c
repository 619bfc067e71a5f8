#include "rules/gpu/request.h"

/* The room for matches starts at this, and doubles whenever it runs out. */
#define FIRST_ANSWERS_PER_ROW 4
#define MAX_ANSWERS ((size_t) 1 << 20)

/* The load that is expected beyond the keyless rules', unless twice the last was more. */
#define USUAL_LOAD 12

static size_t
room_for(const RuleSet *set, size_t rows)
{
	return smaller(rows * FIRST_ANSWERS_PER_ROW << set->gpu_overflows, MAX_ANSWERS) +
	       smaller(set->count, MAX_ANSWERS / 8);
}

static const Span *
list_machines(RuleSet *set, const Arena *scratch)
{
	rule_set_build_machines(set, scratch);

	Span *machines = arena_allocate(&set->keep, set->count + 1, sizeof(Span));
	const Span none = {(const uint8_t *) "", 0};

	for (uint32_t i = 0; i < set->count; i++)
	{
		const Machine *machine = set->rules[i].machine;

		machines[i] = machine != NULL ? (Span){(const uint8_t *) machine, machine->size} : none;
	}
	machines[set->count] = set->literals != NULL ? (Span){(const uint8_t *) set->literals,
	                                                      literal_table_size(set->literals)}
	                                             : none;
	return machines;
}

static ColumnInput
column_of_machines(RuleSet *set, const Arena *scratch)
{
	CachedPart part = {{.place = set->id}, set->count + 1};

	if (set->machines == NULL)
		set->machines = list_machines(set, scratch);
	if (set->id == 0)
		return (ColumnInput){set->machines, set->count + 1};
	return (ColumnInput){set->machines, set->count + 1,
	                     .parts = arena_copy(scratch, &part, 1, sizeof(part)), .part_count = 1,
	                     .is_cached = &set->is_on_gpu};
}

static ColumnInput
column_of_lowered(const Characters *characters, const Span *rows, size_t count,
                  const Arena *scratch)
{
	Span *lowered = arena_allocate(scratch, count, sizeof(Span));

	for (size_t row = 0; row < count; row++)
		lowered[row] = characters->lower(characters->context, rows[row], scratch);
	return (ColumnInput){lowered, count};
}

bool
rules_load(RuleSet *set, RulesQuestion question, const Span *rows, size_t count, JobInput *input,
           const Arena *scratch)
{
	bool is_resident = input->columns[0].rows == 0;

	if (set->characters.lowers_ascii_oddly)
	{
		if (input->columns[0].part_count > 0)
			return false; /* the card keeps an index's rows as they are */
		input->columns[0] = column_of_lowered(&set->characters, rows, count, scratch);
	}
	rule_set_learn(set, rows, count, is_resident, scratch);
	input->columns[1] = column_of_machines(set, scratch);

	/* Only the server can lower such a row, or tell where its characters start. */
	question.is_ascii_only |=
		set->characters.lower != NULL ||
		(set->characters.encoding == ENCODING_OTHER_MULTIBYTE && set->wildcards_count > 0);

	size_t size = sizeof(RulesRequest) + index_size(set->index);
	RulesRequest *request = arena_allocate(scratch, size, 1);

	*request = (RulesRequest){question, larger(set->index->keyless + USUAL_LOAD, set->gpu_load)};
	memcpy(request + 1, set->index, index_size(set->index));
	input->program = (Span){(const uint8_t *) request, size};
	if (question.wants_list && !is_resident)
		input->output_capacity = sink_output_size(room_for(set, count));
	return true;
}

void
rules_review(RuleSet *set, const SinkOutput *output)
{
	RulesNote note = {output->note};

	set->waste += (size_t) note.of.false_candidates * HITS_PER_CANDIDATE;
	set->gpu_load = larger(smaller(2 * (size_t) note.of.load, UINT32_MAX), set->gpu_load / 2);
}

static bool
lists_make_sense(const RuleSet *set, size_t rows, Span bytes)
{
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	uint64_t least = 0; /* the next row and rule */

	if (bytes.length < sizeof(SinkOutput) || bytes.length != sink_output_size(output->listed) ||
	    output->rows_done > rows)
		return false;
	for (uint32_t i = 0; i < output->listed; i++)
	{
		Answer answer = answers_of(output)[i];
		bool is_skipped = answer.number == NUMBER_SKIPPED;
		uint32_t rule = is_skipped ? 0 : (uint32_t) answer.number & ~ITEM_UNSURE;
		uint64_t rank = (uint64_t) answer.row << 32 | rule;

		if (answer.row >= output->rows_done || rank < least ||
		    (!is_skipped && (rule >= set->count || !set->rules[rule].present)))
			return false;
		least = rank + (is_skipped ? UINT64_C(1) << 32 : 1);
	}
	return true;
}

static Matches
search_skipped(RuleSet *set, const Span *rows, const SinkOutput *output, const Arena *scratch)
{
	Span *skipped = NULL;
	size_t count = 0;

	for (uint32_t i = 0; i < output->listed; i++)
		if (answers_of(output)[i].number == NUMBER_SKIPPED)
		{
			if (skipped == NULL)
				skipped = arena_allocate(scratch, output->rows_done, sizeof(Span));
			skipped[count++] = rows[answers_of(output)[i].row];
		}
	return count > 0 ? rule_set_search(set, skipped, count, scratch) : (Matches){0};
}

bool
rules_unload(RuleSet *set, const Span *rows, size_t count, Span bytes, Matches *matches,
             const Arena *scratch)
{
	if (!lists_make_sense(set, count, bytes))
		return false;

	const SinkOutput *output = (const SinkOutput *) bytes.data;
	const Answer *answer = answers_of(output);
	const Answer *end = answer + output->listed;
	Matches rest = search_skipped(set, rows, output, scratch);
	size_t most = output->listed + (rest.rows > 0 ? rest.starts[rest.rows] : 0);
	uint32_t *starts = arena_allocate(scratch, output->rows_done + 1, sizeof(uint32_t));
	uint32_t *rules = arena_allocate(scratch, most, sizeof(uint32_t));
	uint32_t listed = starts[0] = 0;
	size_t row = 0;

	for (size_t skipped = 0; row < output->rows_done; starts[++row] = listed)
	{
		if (answer < end && answer->row == row && answer->number == NUMBER_SKIPPED)
		{
			if (skipped == rest.rows)
				break;
			for (uint32_t i = rest.starts[skipped]; i < rest.starts[skipped + 1]; i++)
				rules[listed++] = rest.rules[i];
			skipped++;
			answer++;
		}
		for (; answer < end && answer->row == row; answer++)
			rules[listed++] = (uint32_t) answer->number;
	}
	*matches = (Matches){row, starts, rules};
	set->gpu_overflows += output->rows_done < count && room_for(set, count) < MAX_ANSWERS;
	rules_review(set, output);
	return true;
}
