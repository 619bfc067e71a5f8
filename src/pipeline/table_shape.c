#include "compat.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "executor/tstoreReceiver.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pipeline/table_shape.h"

/* The lock is kept, so that the names still mean the same when the query runs. */
static Relation
open_source(FunctionCallInfo fcinfo)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, 0);
	Oid relation = get_typ_typrelid(type);

	if (!OidIsValid(relation) || get_rel_relkind(relation) == RELKIND_COMPOSITE_TYPE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
		        errmsg("type %s is not that of a table or view", format_type_be(type)),
		        errhint("Name a table as in NULL::logs, or cast a value to text."));
	return relation_open(relation, AccessShareLock);
}

char *
table_shape_relation(FunctionCallInfo fcinfo)
{
	Relation relation = open_source(fcinfo);
	char *name = quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
	                                        RelationGetRelationName(relation));

	relation_close(relation, NoLock);
	return name;
}

const char *
table_shape_schema(FunctionCallInfo fcinfo)
{
	return quote_identifier(get_namespace_name(get_func_namespace(fcinfo->flinfo->fn_oid)));
}

static Form_pg_attribute
find_column(Relation relation, const char *name)
{
	TupleDesc descriptor = RelationGetDescr(relation);
	const char *near = NULL;

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		if (column->attisdropped)
			continue;
		if (strcmp(NameStr(column->attname), name) == 0)
			return column;
		if (pg_strcasecmp(NameStr(column->attname), name) == 0)
			near = NameStr(column->attname);
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
	        errmsg("column \"%s\" of relation \"%s\" does not exist", name,
	               RelationGetRelationName(relation)),
	        near != NULL ? errhint("Letter case matters here. Perhaps you meant \"%s\".", near)
	                     : 0);
}

char *
table_shape_column(FunctionCallInfo fcinfo, int argument)
{
	const char *name = NameStr(*PG_GETARG_NAME(argument));
	Relation relation = open_source(fcinfo);
	Oid type = find_column(relation, name)->atttypid;
	Oid text_type = TEXTOID;

	if (!can_coerce_type(1, &type, &text_type, COERCION_IMPLICIT))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		        errmsg("column \"%s\" of relation \"%s\" has type %s, not text", name,
		               RelationGetRelationName(relation), format_type_be(type)));
	relation_close(relation, NoLock);
	return psprintf("t.%s::pg_catalog.text", quote_identifier(name));
}

Datum
table_shape_query(FunctionCallInfo fcinfo, const char *query, int first_parameter)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	SPIExecuteOptions options = {
		.params = makeParamList(fcinfo->nargs - first_parameter),
		.read_only = true,
		.dest = CreateDestReceiver(DestTuplestore),
	};

	for (int i = first_parameter; i < fcinfo->nargs; i++)
		options.params->params[i - first_parameter] =
			(ParamExternData){fcinfo->args[i].value, fcinfo->args[i].isnull, PARAM_FLAG_CONST,
		                      get_fn_expr_argtype(fcinfo->flinfo, i)};

	/* Given the result's descriptor, the receiver puts back the relation's dropped columns. */
	SetTuplestoreDestReceiverParams(options.dest, result->setResult,
	                                result->econtext->ecxt_per_query_memory, false, result->setDesc,
	                                "the relation has changed during the call");
	SPI_connect();
	if (SPI_execute_extended(query, &options) < 0)
		elog(ERROR, "could not run \"%s\"", query);
	SPI_finish();
	return (Datum) 0;
}
