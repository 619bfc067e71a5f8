/* From a Pairing to a path, and from that to a plan. */
#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"

#include "planner/batch_plan.h"
#include "planner/expressions.h"
#include "planner/joins.h"
#include "planner/pairing.h"
#include "planner/shared_rows.h"

/* A path's custom_private. */
typedef enum PathField
{
	PATH_PRIVATE, /* the plan's */
	PATH_EXPRESSIONS,
	PATH_VALUE,
	PATH_FILTERS
} PathField;

static List *
append_column(List *columns, Node *expression)
{
	return lappend(columns,
	               makeTargetEntry((Expr *) expression, list_length(columns) + 1, NULL, false));
}

/* A projection may yet replace the target list, so the columns are spelt as in the path's target.
 */
static Plan *
plan_pairing(PlannerInfo *root, RelOptInfo *parent, CustomPath *path, List *target_list,
             List *clauses, List *children)
{
	CustomScan *node = makeNode(CustomScan);
	List *fields = path->custom_private;
	List *inputs = pull_var_clause((Node *) path->path.pathtarget->exprs, PVC_INCLUDE_PLACEHOLDERS);
	List *columns = columns_of_children(children, add_to_flat_tlist(NIL, inputs));

	for (PairColumn column = 0; column < PAIR_VALUE; column++)
		columns = append_column(columns, (Node *) makeNullConst(TEXTOID, -1, InvalidOid));
	columns = append_column(columns, as_in_list(list_nth(fields, PATH_VALUE), columns));
	node->methods = list_length(children) > 1 ? &similarity_join_methods : &nearest_methods;
	node->flags = path->flags;
	node->custom_plans = children;
	node->custom_scan_tlist = columns;
	node->custom_private = list_nth(fields, PATH_PRIVATE);
	node->custom_exprs = (List *) as_in_list(list_nth(fields, PATH_EXPRESSIONS), columns);
	node->scan.plan.targetlist = target_list;
	node->scan.plan.qual = (List *) as_in_list(list_nth(fields, PATH_FILTERS), columns);
	return &node->scan.plan;
}

static const CustomPathMethods path_methods = {SIMILARITY_JOIN_NAME, plan_pairing};

/* Adds the two lists of keys to the plan's lists, and returns their KeyFields. */
static List *
append_keys(const Pairing *pairing, List **lists)
{
	List *probe_keys = NIL;
	List *table_keys = NIL;
	List *fields = NIL;
	ListCell *cell;

	foreach (cell, pairing->keys)
	{
		const OpExpr *equality = (const OpExpr *) lfirst_node(RestrictInfo, cell)->clause;
		int side = pairing_table_side(pairing, equality->args);
		Oid hashes[2];

		if (!get_op_hash_functions(equality->opno, &hashes[0], &hashes[1]))
			continue;
		probe_keys = lappend(probe_keys, list_nth(equality->args, !side));
		table_keys = lappend(table_keys, list_nth(equality->args, side));
		fields =
			list_concat(fields, list_make3_oid(hashes[!side], hashes[side], equality->inputcollid));
	}
	*lists = lappend(lappend(*lists, probe_keys), table_keys);
	return fields;
}

/* A row with no partner has NULL there, which must be what the call would give. */
static Node *
value_column(const Pairing *pairing)
{
	FuncExpr *call = pairing->expression;

	if (IS_OUTER_JOIN(pairing->type) &&
	    contain_nonstrict_functions(list_nth(call->args, pairing->call.table_text)))
		return (Node *) makeNullConst(call->funcresulttype, -1, InvalidOid);
	return (Node *) call;
}

CustomPath *
pairing_path(const Pairing *pairing, RelOptInfo *parent, List *children, List *filters)
{
	CustomPath *custom = makeNode(CustomPath);
	const FuncExpr *call = pairing->expression;
	List *clauses = extract_actual_clauses(pairing->restrictions, false);
	List *lists = list_make2(call->args, pairing->bound != NULL ? list_make1(pairing->bound) : NIL);
	List *key_fields = append_keys(pairing, &lists);
	List *fields = list_concat(list_make5_int((int) call->funcid, (int) call->inputcollid,
	                                          pairing->call.table_text, pairing->excludes_bound,
	                                          pairing->type),
	                           list_make2_int(pairing->keeps_ties, pairing->nulls_first));
	int guards = pairing_guards(pairing);

	lists = list_concat(lists, list_make3(list_truncate(list_copy(clauses), guards),
	                                      list_copy_tail(clauses, guards), pairing->limits));
	custom->methods = &path_methods;
	custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	custom->custom_paths = children;
	custom->custom_private =
		list_make4(list_make2(fields, key_fields), lists, value_column(pairing),
	               extract_actual_clauses(filters, false));
	custom->path.pathtype = T_CustomScan;
	custom->path.parent = parent;
	custom->path.pathtarget = parent->reltarget;
	INHERIT_DISABLED_NODES(&custom->path, (Path *) linitial(children), (Path *) llast(children));
	return custom;
}

bool
is_nearest_path(const CustomPath *path)
{
	return path->methods == &path_methods && list_length(path->custom_paths) == 1;
}

Path *
shared_scan_of(PlannerInfo *root, RelOptInfo *probes)
{
	int workers = Min(max_parallel_workers_per_gather, (int) Min(probes->pages, PG_INT16_MAX) - 1);
	Path *by_row = shared_rows_path(root, probes);

	if (by_row != NULL)
		return by_row;
	if (probes->reloptkind != RELOPT_BASEREL || !probes->consider_parallel ||
	    probes->partial_pathlist != NIL || probes->rel_parallel_workers >= 0 || workers <= 0 ||
	    probes->cheapest_total_path == NULL || probes->cheapest_total_path->pathtype != T_SeqScan ||
	    probes->cheapest_total_path->param_info != NULL)
		return NULL;
	return create_seqscan_path(root, probes, NULL, workers);
}

FuncExpr *
similarity_call(const CustomScan *plan)
{
	const TargetEntry *value = llast(plan->custom_scan_tlist);

	return makeFuncExpr((Oid) similarity_field(plan, SIMILARITY_FUNCTION),
	                    exprType((Node *) value->expr),
	                    list_nth(plan->custom_exprs, SIMILARITY_ARGUMENTS), InvalidOid,
	                    (Oid) similarity_field(plan, SIMILARITY_COLLATION), COERCE_EXPLICIT_CALL);
}

static Node *
read_value(Node *node, void *plan) /* NOLINT(misc-no-recursion) */
{
	if (node != NULL && IsA(node, FuncExpr) && equal(node, similarity_call(plan)))
		return (Node *) makeVarFromTargetEntry(INDEX_VAR,
		                                       llast(((CustomScan *) plan)->custom_scan_tlist));
	return expression_tree_mutator(node, read_value, plan);
}

Node *
with_pair_value(Node *expression, const CustomScan *plan)
{
	if (IsA(llast_node(TargetEntry, plan->custom_scan_tlist)->expr, Const))
		return expression;
	return read_value(expression, unconstify(CustomScan *, plan));
}
