/* Takes a join's conditions apart, and works out what finding the pairs would cost. */
#include "compat.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "catalog/pg_language.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "planner/batch_plan.h"
#include "planner/expressions.h"
#include "planner/joins.h"
#include "planner/pairing.h"

/* The server's headers have no name for them, but the Oids are as fixed as the integers'. */
#define FLOAT_BTREE_FAMILY 1970
#define NUMERIC_BTREE_FAMILY 1988

/* What a row takes beside its values: a Probe, and for each column a Datum and a chunk's header. */
#define COLUMN_BYTES 24

/* Of the pairs, for a condition such as a.id <> b.id. A guess, as for <, is a third or a half. */
#define MIN_GUARD_SHARE 0.6

/* Conditions that keep less of the pairs, as a range does, may be quicker through an index. */
#define NARROW_SHARE 0.2

/* A bound that lets this share of a text be edited rules few pairs out. */
#define LOOSE_EDITS (1.0 / 3)

static bool
is_parameter(Node *node, void *unused) /* NOLINT(misc-no-recursion) */
{
	if (node != NULL && IsA(node, Param))
		return castNode(Param, node)->paramkind == PARAM_EXEC;
	return expression_tree_walker(node, is_parameter, NULL);
}

bool
has_parameters(Node *expression)
{
	return is_parameter(expression, NULL);
}

static bool
reads_only(const Pairing *pairing, Node *expression, Relids relids)
{
	return bms_is_subset(pull_varnos(pairing->root, expression), relids) &&
	       !contain_subplans(expression) && !contain_volatile_functions(expression);
}

static bool
is_of_probe(const Pairing *pairing, Node *expression)
{
	return reads_only(pairing, expression, pairing->probe_relids);
}

/* Whether it may stay as it is while a table lasts. */
static bool
outlasts_probes(const Pairing *pairing, Node *expression)
{
	return !bms_is_empty(pairing->probe_relids) || !has_parameters(expression);
}

static bool
is_of_table(const Pairing *pairing, Node *expression)
{
	return reads_only(pairing, expression, pairing->table_relids) &&
	       contain_var_clause(expression) && outlasts_probes(pairing, expression);
}

int
pairing_table_side(const Pairing *pairing, List *expressions)
{
	for (int side = 0; side < 2; side++)
	{
		Node *other = list_nth(expressions, !side);

		if (is_of_table(pairing, list_nth(expressions, side)) && is_of_probe(pairing, other) &&
		    (contain_var_clause(other) || !outlasts_probes(pairing, other)))
			return side;
	}
	return -1;
}

bool
pairing_takes_call(Pairing *pairing, Node *expression)
{
	FinderCall *call = &pairing->call;

	if (!IsA(expression, FuncExpr) || list_length(castNode(FuncExpr, expression)->args) < 2)
		return false;
	pairing->expression = (FuncExpr *) expression;

	int side = pairing_table_side(pairing, pairing->expression->args);
	Node *options = (Node *) list_copy_tail(pairing->expression->args, 2);

	if (side < 0 || !is_fixed(options) || !outlasts_probes(pairing, options) ||
	    !is_finder_call(expression, call))
		return false;
	call->table_text = side;
	return gpugrep_enable_operators || !call->function->is_operator;
}

Node *
without_widening(Node *operand)
{
	const FuncExpr *cast = (const FuncExpr *) operand;

	if (IsA(cast, FuncExpr) && (cast->funcid == F_NUMERIC_INT4 || cast->funcid == F_FLOAT8_INT4))
		return linitial(cast->args);
	return operand;
}

static int
strategy_of(Oid comparison)
{
	static const Oid families[] = {INTEGER_BTREE_FAM_OID, FLOAT_BTREE_FAMILY, NUMERIC_BTREE_FAMILY};
	int strategy = InvalidStrategy;

	for (size_t i = 0; i < lengthof(families) && strategy == InvalidStrategy; i++)
		strategy = get_op_opfamily_strategy(comparison, families[i]);
	return strategy;
}

bool
pairing_takes_bound(Pairing *pairing, Node *condition)
{
	const OpExpr *comparison = (const OpExpr *) condition;

	if (!is_opclause(condition) || list_length(comparison->args) != 2)
		return false;

	bool is_first = equal(without_widening(linitial(comparison->args)), pairing->expression);
	Node *bound = list_nth(comparison->args, is_first);

	if (!equal(without_widening(list_nth(comparison->args, !is_first)), pairing->expression) ||
	    !is_of_probe(pairing, bound))
		return false;

	int strategy = strategy_of(comparison->opno);

	/* Turned so that lesser is closer. */
	if (strategy != InvalidStrategy && is_first == pairing->call.is_similarity)
		strategy = BTMaxStrategyNumber + 1 - strategy;
	if (strategy == InvalidStrategy || strategy > BTEqualStrategyNumber)
		return false;

	/* A numeric's cast could fail, or round it onto a distance that passes. */
	bool is_numeric = exprType(bound) == NUMERICOID;

	pairing->excludes_bound = strategy == BTLessStrategyNumber && !is_numeric;
	pairing->bound = (Expr *) coerce_to_target_type(NULL, bound, exprType(bound),
	                                                is_numeric ? NUMERICOID : FLOAT8OID, -1,
	                                                COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);
	return pairing->bound != NULL;
}

static bool
has_call(Node *node, void *call) /* NOLINT(misc-no-recursion) */
{
	return equal(node, call) || expression_tree_walker(node, has_call, call);
}

int
pairing_guards(const Pairing *pairing)
{
	ListCell *cell;

	foreach (cell, pairing->restrictions)
		if (has_call((Node *) lfirst_node(RestrictInfo, cell)->clause, pairing->expression))
			return foreach_current_index(cell);
	return list_length(pairing->restrictions);
}

static bool
is_compiled(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		return false;

	Oid language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;

	ReleaseSysCache(tuple);
	return language == INTERNALlanguageId || language == ClanguageId;
}

/* Functions such as unaccent and regexp_replace fail for bad options, and not for some texts. */
static bool
suits_any_row(Node *expression) /* NOLINT(misc-no-recursion) */
{
	const FuncExpr *call = (const FuncExpr *) expression;
	ListCell *cell;

	if (!contain_var_clause(expression) || is_harmless(expression, false))
		return true;
	if (!IsA(call, FuncExpr) || call->funcresulttype != TEXTOID || !is_compiled(call->funcid))
		return false;
	foreach (cell, call->args)
		if (contain_var_clause(lfirst(cell)) &&
		    (exprType(lfirst(cell)) != TEXTOID || !suits_any_row(lfirst(cell))))
			return false;
	return true;
}

static bool
is_key(const Pairing *pairing, const RestrictInfo *restriction)
{
	const OpExpr *equality = (const OpExpr *) restriction->clause;

	return is_opclause(equality) && list_length(equality->args) == 2 &&
	       op_hashjoinable(equality->opno, exprType(linitial(equality->args))) &&
	       op_strict(equality->opno) && pairing_table_side(pairing, equality->args) >= 0;
}

/* Whether a nested loop, which tests this first, would make far fewer calls than the finder. */
static bool
spares_much_work(const Pairing *pairing, RestrictInfo *guard)
{
	return pairing->call.finder->tries_every_pair && !list_member_ptr(pairing->keys, guard) &&
	       clause_selectivity(pairing->root, (Node *) guard->clause, 0, JOIN_INNER, NULL) <
	           MIN_GUARD_SHARE;
}

/*
 * Like a hash join's keys, the texts are computed for every row. An equality, or a condition on one
 * side, may have been written to spare some rows that. One such as a.id < b.id spares none.
 */
bool
pairing_finish(Pairing *pairing)
{
	int guards = pairing_guards(pairing);
	bool spares_rows = false;
	ListCell *cell;

	foreach (cell, pairing->restrictions)
	{
		RestrictInfo *restriction = lfirst(cell);
		Node *clause = (Node *) restriction->clause;
		bool serves_as_key = is_key(pairing, restriction);

		/* A later key, too, must not rely on what comes before it. */
		if (serves_as_key &&
		    (cell == list_head(pairing->restrictions) ||
		     (suits_any_row(get_leftop(clause)) && suits_any_row(get_rightop(clause)))))
			pairing->keys = lappend(pairing->keys, restriction);
		if (foreach_current_index(cell) >= guards)
			continue;
		if (spares_much_work(pairing, restriction))
			return false;
		spares_rows |=
			serves_as_key || is_of_probe(pairing, clause) || is_of_table(pairing, clause);
	}
	return !spares_rows || (suits_any_row(linitial(pairing->expression->args)) &&
	                        suits_any_row(lsecond(pairing->expression->args)) &&
	                        suits_any_row((Node *) pairing->bound));
}

double
pairing_passes(const Pairing *pairing, const Path *table)
{
	const PairFinder *finder = pairing->call.finder;
	const PathTarget *columns = table->pathtarget;
	double row_bytes = (double) columns->width * (double) (1 + finder->bytes_per_byte) +
	                   (double) (sizeof(Probe) + finder->bytes_per_row) +
	                   COLUMN_BYTES * list_length(columns->exprs);

	return ceil(table->rows * row_bytes / (double) finder_memory_limit());
}

/* Of reading a row's text and keys, and copying the row. */
static Cost
row_cost(const Pairing *pairing, int text)
{
	QualCost cost;

	cost_qual_eval_node(&cost, list_nth(pairing->expression->args, text), pairing->root);
	return cost.per_tuple + cpu_operator_cost * list_length(pairing->keys) + cpu_tuple_cost;
}

Cost
pairing_table_cost(const Pairing *pairing, const Path *table, WantedKind wanted)
{
	FinderCosts costs = pairing->call.finder->costs(&pairing->call, wanted);

	return table->total_cost + table->rows * (row_cost(pairing, pairing->call.table_text) +
	                                          costs.row * cpu_operator_cost);
}

/* Whether most of a probe's rows may be within the bound. One that varies is trusted. */
static bool
is_loose(const Pairing *pairing)
{
	if (pairing->bound == NULL)
		return true;

	Const *bound = (Const *) estimate_expression_value(pairing->root, (Node *) pairing->bound);

	if (!IsA(bound, Const) || bound->constisnull)
		return false;

	double value = bound_as_double(bound->constvalue, bound->consttype);

	if (pairing->call.is_similarity)
		return value < 1 - LOOSE_EDITS;

	PathTarget *columns = create_empty_pathtarget();

	columns->exprs = pull_var_clause(list_nth(pairing->expression->args, pairing->call.table_text),
	                                 PVC_RECURSE_PLACEHOLDERS);
	return value > LOOSE_EDITS * set_pathtarget_cost_width(pairing->root, columns)->width;
}

/* Whether few pairs pass the conditions on both sides that the finder knows nothing of. */
static bool
is_narrowed(const Pairing *pairing)
{
	List *others = NIL;
	ListCell *cell;

	foreach (cell, list_difference_ptr(pairing->restrictions, pairing->keys))
	{
		Node *clause = (Node *) lfirst_node(RestrictInfo, cell)->clause;

		if (!has_call(clause, pairing->expression) && !is_of_probe(pairing, clause) &&
		    !is_of_table(pairing, clause))
			others = lappend(others, clause);
	}
	return clauselist_selectivity(pairing->root, others, 0, JOIN_INNER, NULL) < NARROW_SHARE;
}

Cost
pairing_probe_cost(const Pairing *pairing, const Path *table, WantedKind wanted, double pairs)
{
	FinderCosts costs = pairing->call.finder->costs(&pairing->call, wanted);
	Selectivity share = clauselist_selectivity(pairing->root, pairing->keys, 0, JOIN_INNER, NULL);
	Cost each_pass = row_cost(pairing, !pairing->call.table_text) + costs.probe * cpu_operator_cost;

	/* The node then tests most rows, where an index might lead straight to the few. */
	if (is_narrowed(pairing) && is_loose(pairing))
		pairs = Max(pairs, table->rows * share);
	return pairing_passes(pairing, table) * each_pass +
	       table->rows * share * costs.pair * cpu_operator_cost +
	       pairs * (cpu_tuple_cost + cpu_operator_cost * list_length(pairing->restrictions));
}
