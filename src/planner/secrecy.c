/*
 * A finished plan no longer says which conditions came from a policy or a view. But it has them in
 * a safe order, and no function's function is leakproof. So a user's call always comes after them,
 * and what remains is to leave alone the calls that may be the policy's or the view's own.
 */
#include "compat.h"

#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rowsecurity.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "planner/expressions.h"
#include "planner/plan_tree.h"
#include "planner/secrecy.h"

static bool
may_be_inlined(Oid function, void *unused)
{
	if (function < FirstNormalObjectId)
		return false;

	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Form_pg_proc form = HeapTupleIsValid(tuple) ? (Form_pg_proc) GETSTRUCT(tuple) : NULL;
	bool inlinable = form != NULL && form->prolang == SQLlanguageId;

	/* One without arguments, such as current_tenant(), cannot pass a row to a function. */
	inlinable = inlinable && form->pronargs > 0;
	if (form != NULL)
		ReleaseSysCache(tuple);
	return inlinable;
}

static bool
may_call_batch_function(Node *node, void *unused) /* NOLINT(misc-no-recursion) */
{
	CallShape shape;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, may_call_batch_function, NULL, 0);
	return check_functions_in_node(node, may_be_inlined, NULL) || is_batch_call(node, &shape) ||
	       expression_tree_walker(node, may_call_batch_function, NULL);
}

static void
examine_policies(Oid relation, Secrecy *secrecy)
{
	Relation table = table_open(relation, AccessShareLock);
	List *conditions = NIL;
	ListCell *cell;

	secrecy->has_policies |= table->rd_rel->relrowsecurity;

	/* Copied, because looking up a function may rebuild the relation's cache entry. */
	foreach (cell, table->rd_rsdesc != NULL ? table->rd_rsdesc->policies : NIL)
		conditions = lappend(conditions, copyObject(((RowSecurityPolicy *) lfirst(cell))->qual));
	table_close(table, NoLock);
	secrecy->forbids_all |= may_call_batch_function((Node *) conditions, NULL);
}

/* A write through such a view gets the view's conditions as its table's, with no trace of whose. */
static bool
is_barrier_view(Oid relation)
{
	Relation view = table_open(relation, AccessShareLock);
	bool is_barrier = RelationIsSecurityView(view);

	table_close(view, NoLock);
	return is_barrier;
}

Secrecy
secrecy_of(const PlannedStmt *statement)
{
	Secrecy secrecy = {0};
	bool changes_rows = statement->hasModifyingCTE || (statement->commandType != CMD_SELECT &&
	                                                   statement->commandType != CMD_INSERT);
	ListCell *cell;

	/* In the main plan, a query's own entries come before those of its subqueries. */
	foreach (cell, statement->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);

		if (entry->security_barrier && secrecy.first_barrier == 0)
			secrecy.first_barrier = foreach_current_index(cell) + 1;
		if (entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_VIEW)
			examine_policies(entry->relid, &secrecy);
		else if (entry->rtekind == RTE_RELATION && changes_rows)
			secrecy.forbids_all |= is_barrier_view(entry->relid);
	}
	return secrecy;
}

static bool
is_outside_barriers(Plan **plan, void *secrecy)
{
	bool is_scan = nodeTag(*plan) >= T_SeqScan && nodeTag(*plan) <= T_CustomScan;
	Index scanned = is_scan ? ((Scan *) *plan)->scanrelid : 0;

	return scanned > 0 ? scanned <= ((Secrecy *) secrecy)->first_barrier
	                   : visit_children(*plan, is_outside_barriers, secrecy);
}

bool
secrecy_allows(const Secrecy *secrecy, Plan *plan)
{
	return secrecy->first_barrier == 0 ||
	       is_outside_barriers(&plan, unconstify(Secrecy *, secrecy));
}

bool
keeps_secrets(const Query *query)
{
	ListCell *cell;

	foreach (cell, query->rtable)
		if (lfirst_node(RangeTblEntry, cell)->security_barrier ||
		    lfirst_node(RangeTblEntry, cell)->securityQuals != NIL)
			return true;
	return false;
}

bool
is_only_reading(const PlannerInfo *level)
{
	return level->rowMarks == NIL &&
	       (level->parse->commandType == CMD_SELECT || level->parse->commandType == CMD_INSERT);
}
