/* gpu_regex_first: gpu_regex_which's search, and then the groups of one rule. */
#include "compat.h"

#include "utils/fmgroids.h"

#include "extract/sql/finder.h"
#include "extract/sql/values.h"
#include "pcre/sql/find.h"
#include "pipeline/call_site.h"
#include "pipeline/row_type.h"
#include "rules/sql/which.h"

/* In the server's dialect, a finder costs about so many calls of regexp_match to make. */
#define HITS_PER_FINDER 16

/* They are held until the query ends, so the rules after so many go on with regexp_match. */
#define MAX_FINDERS 2000

PG_FUNCTION_INFO_V1(gpu_regex_first);

typedef struct First
{
	Rules *rules;
	Datum flags;
	TupleDesc row_type;
	MemoryContext memory;

	/* For each rule: its hits up to HITS_PER_FINDER, and then 1 plus the place of its finder. */
	uint8 *hits;
	uint16 *finder_of;
	List *finders;
} First;

static void *
prepare(const NullableDatum *args, int count, Oid collation)
{
	First *first = palloc(sizeof(First));
	Rules *rules = regex_which_function.prepare(args, count, collation);

	*first = (First){rules,
	                 PointerGetDatum(DatumGetTextPCopy(args[2].value)),
	                 extension_row_type("gpu_regex_hit", 2),
	                 CurrentMemoryContext,
	                 palloc0(rules->count),
	                 palloc0(rules->count * sizeof(uint16))};
	return first;
}

static Rules *
rules_of(void *program)
{
	return ((First *) program)->rules;
}

static void
run_on_cpu(void *program, Batch *batch)
{
	Arena arena = arena_in(CurrentMemoryContext);

	batch_set_matches(
		batch, rule_set_search_first(rules_of(program)->set, batch->texts[0], batch->rows, &arena));
}

static bool
load_for_gpu(void *program, Batch *batch, JobInput *input)
{
	return regex_which_function.load_for_gpu(rules_of(program), batch, input);
}

static void
unload_from_gpu(void *program, Batch *batch, Span output)
{
	regex_which_function.unload_from_gpu(rules_of(program), batch, output);
}

static bool
wants_sample(void *program)
{
	return regex_which_function.wants_sample(rules_of(program));
}

static bool
may_match(void *program, Summary *summary)
{
	return regex_which_function.may_match(rules_of(program), summary);
}

static void
review(void *program, const SinkOutput *output)
{
	regex_which_function.review(rules_of(program), output);
}

static RowList
list_of_row(void *program, Batch *batch, int row)
{
	return matches_of_row(rules_of(program), batch, row);
}

/* Counts a hit. Returns NULL while the rule is not worth a finder. */
static const Finder *
finder_for(First *first, int rule)
{
	if (first->finder_of[rule] > 0)
		return list_nth(first->finders, first->finder_of[rule] - 1);
	if (list_length(first->finders) == MAX_FINDERS || ++first->hits[rule] < HITS_PER_FINDER)
		return NULL;

	MemoryContext caller = MemoryContextSwitchTo(first->memory);

	first->finders = lappend(first->finders, finder_create(&first->rules->sources[rule], true));
	first->finder_of[rule] = list_length(first->finders);
	MemoryContextSwitchTo(caller);
	return llast(first->finders);
}

static Datum
groups_in_server_dialect(First *first, int rule, bool is_sure, Span value)
{
	const RegexSource *source = &first->rules->sources[rule];

	if (!is_sure && !rules_recheck(first->rules, rule, value))
		return (Datum) 0;

	const Finder *finder = finder_for(first, rule);

	if (finder != NULL)
		return groups_array(finder->own.groups, value,
		                    finder_find(finder, value, (Wanted){.most = 1}));
	return OidFunctionCall3Coll(F_REGEXP_MATCH_TEXT_TEXT_TEXT, source->collation,
	                            text_between(value, 0, value.length),
	                            PointerGetDatum(source->pattern), first->flags);
}

/* Finding the groups is the recheck too. */
static Datum
groups_in_pcre_dialect(Rules *rules, int rule, Span value)
{
	PcreCode *code = recheck_code(rules_recheck_for(rules, rule));
	DynArray offsets = {0};

	pcre_find(code, value, 1, &offsets);
	return groups_array((int) code->groups, value, (RowList){offsets.items, (int) offsets.count});
}

static Datum
cut_text(void *program, Span value, RowList matches)
{
	First *first = program;

	for (int i = 0; i < matches.count; i++)
	{
		int rule = (int) (matches.items[i] & ~ITEM_UNSURE);
		Datum groups =
			regex_is_pcre(&first->rules->sources[rule])
				? groups_in_pcre_dialect(first->rules, rule, value)
				: groups_in_server_dialect(first, rule, !(matches.items[i] & ITEM_UNSURE), value);

		if (groups != (Datum) 0)
			return HeapTupleGetDatum(heap_form_tuple(first->row_type,
			                                         (Datum[]){Int32GetDatum(rule + 1), groups},
			                                         (bool[]){false, false}));
	}
	return (Datum) 0;
}

static Datum
result(void *program, Batch *batch, int row)
{
	return cut_text(program, batch->texts[0][row], list_of_row(program, batch, row));
}

const BatchFunction regex_first_function = {
	.entry = gpu_regex_first,
	.family = FAMILY_RULES,
	.yield = YIELD_LIST,
	.text_count = 1,
	.single_cost = 24,
	.batched_cost = 12,
	.batch_bytes = {[DEVICE_CPU] = (size_t) 96 * 1024, [DEVICE_GPU] = (size_t) 4 * 1024 * 1024},
	.prepare = prepare,
	.run_on_cpu = run_on_cpu,
	.load_for_gpu = load_for_gpu,
	.unload_from_gpu = unload_from_gpu,
	.wants_sample = wants_sample,
	.may_match = may_match,
	.review = review,
	.list_of_row = list_of_row,
	.cut_text = cut_text,
	.may_give_null = true,
	.result = result,
};

Datum
gpu_regex_first(PG_FUNCTION_ARGS)
{
	Datum hit = batch_function_call(&regex_first_function, fcinfo);

	fcinfo->isnull = result_is_null(&regex_first_function, hit);
	return hit;
}
