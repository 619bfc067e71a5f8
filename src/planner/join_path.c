/* Offers the planner a GpuPatternJoin path, and turns it into a plan. */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/fmgroids.h"

#include "planner/expressions.h"
#include "planner/batch_plan.h"
#include "regex/sql/operators.h"
#include "rules/sql/ladder.h"
#include "planner/index_plan.h"
#include "planner/join_plan.h"
#include "planner/joins.h"

/* In cpu_operator_cost, which is what the planner takes one ~ to cost. */
#define SEARCH_COST 2

/* For each pattern: a regex is compiled, while any other kind is little more than copied. */
#define REGEX_COST 100
#define PLAIN_COST 20

/* A nested loop is through so many such pairs before the node has begun. */
#define PLAIN_SETUP_COST 2000

/* The node holds all the patterns' rows, where a nested loop would spill them to disk. */
#define MAX_HELD_BYTES 4e9
#define BYTES_PER_RULE 200

/* A path's custom_private. */
typedef enum PathField
{
	PATH_INTEGERS, /* the plan's JoinFields */
	PATH_ARGUMENTS,
	PATH_CONDITION,  /* the RestrictInfo with the pattern */
	PATH_CONDITIONS, /* all of the join's, in order */
	PATH_FILTERS     /* the restrictions that follow an outer join, in order */
} PathField;

typedef struct Proposal
{
	PlannerInfo *root;
	RelOptInfo *join;
	JoinType type;
	List *restrictions;
	bool is_reversed;
	List *fields;
} Proposal;

static set_join_pathlist_hook_type next_hook;

/* The JoinLists. */
static List *
expressions_of(const List *fields)
{
	List *conditions = list_nth(fields, PATH_CONDITIONS);
	List *clauses = extract_actual_clauses(conditions, false);
	int place = 0;

	while (list_nth(conditions, place) != list_nth(fields, PATH_CONDITION))
		place++;
	return list_make4(list_nth(fields, PATH_ARGUMENTS), list_truncate(list_copy(clauses), place),
	                  list_make1(list_nth(clauses, place)), list_copy_tail(clauses, place + 1));
}

static Plan *
plan_join(PlannerInfo *root, RelOptInfo *join, CustomPath *path, List *target_list, List *clauses,
          List *children)
{
	CustomScan *node = makeNode(CustomScan);
	List *fields = path->custom_private;
	List *filters = extract_actual_clauses(list_nth(fields, PATH_FILTERS), false);
	List *columns = columns_of_children(children, target_list);

	node->methods = &pattern_join_methods;
	node->custom_plans = children;
	node->custom_scan_tlist = columns;
	node->custom_private = list_nth(fields, PATH_INTEGERS);
	node->custom_exprs = (List *) as_in_list((Node *) expressions_of(fields), columns);
	node->scan.plan.targetlist = target_list;
	node->scan.plan.qual = (List *) as_in_list((Node *) filters, columns);
	return &node->scan.plan;
}

static const CustomPathMethods path_methods = {PATTERN_JOIN_NAME, plan_join};

static Path *
make_path(const Proposal *proposal, Path *outer, Path *inner)
{
	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;
	RelOptInfo *join = proposal->join;
	RestrictInfo *condition = list_nth(proposal->fields, PATH_CONDITION);
	PatternKind kind = list_nth_int(list_nth(proposal->fields, PATH_INTEGERS), JOIN_PATTERN_KIND);
	double compiling = kind_is_regex(kind) ? inner->rows * REGEX_COST
	                                       : PLAIN_SETUP_COST + inner->rows * PLAIN_COST;
	QualCost others;

	custom->methods = &path_methods;
	custom->custom_paths = list_make2(outer, inner);
	custom->custom_private = proposal->fields;
	path->pathtype = T_CustomScan;
	path->parent = join;
	path->pathtarget = join->reltarget;
	path->parallel_safe = join->consider_parallel && outer->parallel_safe && inner->parallel_safe;
	path->parallel_workers = outer->parallel_workers;

	/* A partial outer path gives only its share of the rows. */
	path->rows = clamp_row_est(join->rows * outer->rows / Max(outer->parent->rows, 1));

	double matches = outer->rows * inner->rows *
	                 clause_selectivity(proposal->root, (Node *) condition, 0, JOIN_INNER, NULL);

	cost_qual_eval(&others, list_delete_ptr(list_copy(proposal->restrictions), condition),
	               proposal->root);
	path->startup_cost = outer->startup_cost + inner->total_cost + others.startup +
	                     join->reltarget->cost.startup + compiling * cpu_operator_cost;
	path->total_cost = path->startup_cost + (outer->total_cost - outer->startup_cost) +
	                   outer->rows * SEARCH_COST * cpu_operator_cost +
	                   matches * (cpu_tuple_cost + others.per_tuple) +
	                   path->rows * join->reltarget->cost.per_tuple;
	if (proposal->is_reversed)
		path->startup_cost = path->total_cost;
	else
		path->pathkeys = build_join_pathkeys(proposal->root, join, proposal->type, outer->pathkeys);
	INHERIT_DISABLED_NODES(path, outer, inner);
	return path;
}

static void
propose_through_index(const Proposal *proposal, RelOptInfo *outer, Path *rules)
{
	Selectivity each = clause_selectivity(
		proposal->root, list_nth(proposal->fields, PATH_CONDITION), 0, JOIN_INNER, NULL);
	Node *text = linitial((List *) list_nth(proposal->fields, PATH_ARGUMENTS));

	/* The index leaves out the texts that match nothing. */
	if (!proposal->is_reversed && (proposal->type == JOIN_LEFT || proposal->type == JOIN_ANTI))
		return;

	/* Nor can it stop at the rule that decides, as a table scan on the CPU can. */
	bool scan_may_stop = !proposal->is_reversed && proposal->type == JOIN_SEMI &&
	                     rules->rows > RUNG_GROWTH && enable_seqscan;
	Path *texts = index_path_for_join(proposal->root, outer, text, 1 - pow(1 - each, rules->rows),
	                                  scan_may_stop);

	if (texts != NULL)
		add_path(proposal->join, make_path(proposal, texts, rules));
}

static void
propose(const Proposal *proposal, RelOptInfo *outer, RelOptInfo *inner)
{
	Path *rules = inner->cheapest_total_path;
	ListCell *cell;

	if (rules->param_info != NULL)
		return;
	foreach (cell, outer->pathlist)
		if (((Path *) lfirst(cell))->param_info == NULL)
			add_path(proposal->join, make_path(proposal, lfirst(cell), rules));
	propose_through_index(proposal, outer, rules);

	/* Each worker reads all the rules, so none could tell which have matched nothing. */
	rules = get_cheapest_parallel_safe_total_inner(inner->pathlist);
	if (proposal->join->consider_parallel && outer->partial_pathlist != NIL && rules != NULL &&
	    proposal->type != JOIN_RIGHT && !proposal->is_reversed)
		add_partial_path(proposal->join,
		                 make_path(proposal, linitial(outer->partial_pathlist), rules));
}

/* For strpos(a, b) compared with a constant: which search for b in a that is, if it is one. */
static bool
is_position_test(const OpExpr *test, const FuncExpr **position, PatternKind *kind)
{
	static const struct
	{
		Oid function;
		Oid commuted;
		int32 number;
		PatternKind kind;
	} meanings[] = {
		{F_INT4GT, F_INT4LT, 0, PATTERN_SUBSTRING},
		{F_INT4NE, F_INT4NE, 0, PATTERN_SUBSTRING},
		{F_INT4GE, F_INT4LE, 1, PATTERN_SUBSTRING},
		{F_INT4EQ, F_INT4EQ, 1, PATTERN_PREFIX},
	};
	bool is_commuted = IsA(linitial(test->args), Const);
	const Const *number = is_commuted ? linitial(test->args) : llast(test->args);

	*position = is_commuted ? llast(test->args) : linitial(test->args);
	if (!IsA(number, Const) || number->constisnull || !IsA(*position, FuncExpr) ||
	    ((*position)->funcid != F_STRPOS && (*position)->funcid != F_POSITION_TEXT_TEXT))
		return false;
	for (size_t i = 0; i < lengthof(meanings); i++)
		if (test->opfuncid == (is_commuted ? meanings[i].commuted : meanings[i].function) &&
		    DatumGetInt32(number->constvalue) == meanings[i].number)
		{
			*kind = meanings[i].kind;
			return true;
		}
	return false;
}

/* With one literal the server is as fast as we are, so these are known only to joins. */
static bool
is_literal_search(Node *clause, CallShape *shape, PatternKind *kind)
{
	const OpExpr *test = (OpExpr *) clause;
	const FuncExpr *call = (FuncExpr *) clause;

	*kind = PATTERN_PREFIX;
	if (IsA(clause, OpExpr) && test->opfuncid == F_STARTS_WITH)
		*shape = (CallShape){NULL, test->args, test->inputcollid};
	else if (IsA(clause, OpExpr) ? is_position_test(test, &call, kind)
	                             : IsA(clause, FuncExpr) && call->funcid == F_STARTS_WITH)
		*shape = (CallShape){NULL, call->args, call->inputcollid};
	else
		return false;
	return gpugrep_enable_operators;
}

static bool
is_pattern_search(Node *clause, CallShape *shape, PatternKind *kind)
{
	return !IsA(clause, ScalarArrayOpExpr) && is_batch_call(clause, shape) && !shape->negated &&
	       function_pattern_kind(shape->function, kind);
}

/* Whether a condition tests the outer side's text against the inner side's pattern. */
static bool
is_pattern_condition(PlannerInfo *root, Node *clause, const RelOptInfo *outer,
                     const RelOptInfo *inner, CallShape *shape, PatternKind *kind)
{
	return (is_pattern_search(clause, shape, kind) || is_literal_search(clause, shape, kind)) &&
	       contain_var_clause(linitial(shape->args)) && contain_var_clause(lsecond(shape->args)) &&
	       is_of_one_side(root, linitial(shape->args), outer) &&
	       is_of_one_side(root, (Node *) list_copy_tail(shape->args, 1), inner);
}

/* Its arguments are evaluated for every row, so they must not rely on an earlier condition. */
static RestrictInfo *
find_pattern_condition(PlannerInfo *root, List *conditions, const RelOptInfo *outer,
                       const RelOptInfo *inner, CallShape *shape, PatternKind *kind)
{
	ListCell *cell;

	foreach (cell, conditions)
		if (is_pattern_condition(root, (Node *) lfirst_node(RestrictInfo, cell)->clause, outer,
		                         inner, shape, kind) &&
		    (cell == list_head(conditions) || is_harmless((Node *) shape->args, true)))
			return lfirst(cell);
	return NULL;
}

static void
consider_join(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
              JoinType type, JoinPathExtraData *extra)
{
	Proposal proposal = {root, join, type, extra->restrictlist};
	List *conditions = NIL;
	List *filters = NIL;
	CallShape shape;
	PatternKind kind;

	if (next_hook != NULL)
		next_hook(root, join, outer, inner, type, extra);
	if (!gpugrep_enable_batching ||
	    !order_restrictions(join, type, extra->restrictlist, &conditions, &filters))
		return;

	RestrictInfo *condition = find_pattern_condition(root, conditions, outer, inner, &shape, &kind);

	/* The planner offers other joins both ways round by itself. */
	if (condition == NULL && (type == JOIN_SEMI || type == JOIN_ANTI))
	{
		RelOptInfo *rules = outer;

		outer = inner;
		inner = rules;
		proposal.is_reversed = true;
		condition = find_pattern_condition(root, conditions, outer, inner, &shape, &kind);
	}
	if (condition == NULL ||
	    inner->rows * (inner->reltarget->width + BYTES_PER_RULE) > MAX_HELD_BYTES ||
	    !can_join_in_custom_node(root, join, outer, inner, type))
		return;
	proposal.fields =
		list_make5(list_make5_int(type, proposal.is_reversed, kind, (int) shape.collation,
	                              shape.function == NULL || shape.function->is_operator),
	               shape.args, condition, conditions, filters);
	propose(&proposal, outer, inner);
}

void
join_planner_init(void)
{
	RegisterCustomScanMethods(&pattern_join_methods);
	next_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = consider_join;
}
