#include "compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "pipeline/row_type.h"

/* PostgreSQL 15 keeps get_extension_schema() to itself. */
static Oid
extension_schema(void)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
	            CStringGetDatum("gpugrep"));

	SysScanDesc scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	HeapTuple row = systable_getnext(scan);
	Oid schema = row != NULL ? ((Form_pg_extension) GETSTRUCT(row))->extnamespace : InvalidOid;

	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return schema;
}

TupleDesc
extension_row_type(const char *name, int columns)
{
	Oid type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
	                           ObjectIdGetDatum(extension_schema()));
	TupleDesc descriptor = OidIsValid(type) ? lookup_rowtype_tupdesc_copy(type, -1) : NULL;

	if (descriptor == NULL || descriptor->natts != columns)
		elog(ERROR, "type %s is not as the extension gpugrep created it", name);
	return descriptor;
}

TupleDesc
cached_row_type(FunctionCallInfo fcinfo, const char *name, int columns)
{
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra = extension_row_type(name, columns);
		MemoryContextSwitchTo(caller);
	}
	return fcinfo->flinfo->fn_extra;
}
