#include "compat.h"

#include "access/reloptions.h"
#include "catalog/pg_type.h"
#include "commands/vacuum.h"
#include "utils/lsyscache.h"

#include "index/method.h"
#include "index/query.h"

PG_FUNCTION_INFO_V1(gpugrep_handler);

/* There are no options, so any that is given is refused. */
static bytea *
parse_options(Datum options, bool validate)
{
	local_relopts none;

	init_local_reloptions(&none, VARHDRSZ);
	return build_local_reloptions(&none, options, validate);
}

static bool
validate_class(Oid class)
{
	Oid family = get_opclass_family(class);
	bool valid = get_opclass_input_type(class) == TEXTOID;

	for (int strategy = 1; strategy <= STRATEGIES; strategy++)
		valid &= OidIsValid(get_opfamily_member(
			family, TEXTOID, strategy == STRATEGY_FLAGGED ? TEXTARRAYOID : TEXTOID, strategy));
	if (!valid)
		ereport(
			INFO, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("a gpugrep operator class must be for text, with all %d operators", STRATEGIES));
	return valid;
}

bool
is_gpugrep_method(Oid method)
{
	return GetIndexAmRoutineByAmId(method, false)->ambuild == build_index;
}

/* No index-only scans: they need VACUUM to wait for a scan, which a standby could not arrange. */
Datum
gpugrep_handler(PG_FUNCTION_ARGS)
{
	IndexAmRoutine *method = makeNode(IndexAmRoutine);

	method->amstrategies = STRATEGIES;
	method->amsearcharray = true;
	method->amcanparallel = true;
	method->amparallelvacuumoptions =
		VACUUM_OPTION_PARALLEL_BULKDEL | VACUUM_OPTION_PARALLEL_COND_CLEANUP;

	method->ambuild = build_index;
	method->ambuildempty = build_empty_index;
	method->aminsert = insert_row;
	method->ambulkdelete = vacuum_rows;
	method->amvacuumcleanup = vacuum_cleanup;
	method->amcostestimate = estimate_scan;
	method->amoptions = parse_options;
	method->amvalidate = validate_class;
	method->ambeginscan = scan_begin;
	method->amrescan = scan_restart;
	method->amgettuple = scan_next;
	method->amgetbitmap = scan_to_bitmap;
	method->amendscan = scan_end;
	method->amestimateparallelscan = scan_estimate_shared;
	method->aminitparallelscan = scan_init_shared;
	method->amparallelrescan = scan_restart_shared;
	PG_RETURN_POINTER(method);
}
