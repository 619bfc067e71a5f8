/*
 * gpu_regex_extract, gpu_regex_replace and gpu_regex_find, and the stand-ins for the server's own
 * functions. This file reads their arguments.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "extract/sql/extraction.h"

PG_FUNCTION_INFO_V1(gpu_regex_extract);
PG_FUNCTION_INFO_V1(gpu_regex_replace);
PG_FUNCTION_INFO_V1(gpu_regex_find);

typedef enum Argument
{
	ARGUMENT_REPLACEMENT,
	ARGUMENT_FLAGS,
	ARGUMENT_START,
	ARGUMENT_N,
	ARGUMENT_END_OPTION,
	ARGUMENT_GROUP,
	ARGUMENTS
} Argument;

/* What the flag g does. */
typedef enum Global
{
	GLOBAL_REFUSED,
	GLOBAL_ALLOWED,
	GLOBAL_REFUSED_BUT_IMPLIED,
	GLOBAL_IMPLIED
} Global;

#define MAX_OVERLOADS 6

typedef struct Signature
{
	Form form;
	Global global;
	Argument order[ARGUMENTS];    /* after the text and the pattern */
	Oid overloads[MAX_OVERLOADS]; /* none if the function is ours */
	Oid model;                    /* then, the server's that words its errors */
	int group;                    /* unless an argument gives it */
} Signature;

typedef struct Arguments
{
	Datum of[ARGUMENTS];
	bool is_given[ARGUMENTS];
} Arguments;

static int
integer_or(const Arguments *arguments, Argument which, int otherwise)
{
	return arguments->is_given[which] ? DatumGetInt32(arguments->of[which]) : otherwise;
}

/* Returns the other letters. */
static text *
without_global(const Arguments *arguments, bool *is_global)
{
	Span letters = arguments->is_given[ARGUMENT_FLAGS]
	                   ? span_of_text(DatumGetTextPP(arguments->of[ARGUMENT_FLAGS]))
	                   : (Span){0};
	text *others = palloc(VARHDRSZ + letters.length);
	size_t count = 0;

	for (size_t i = 0; i < letters.length; i++)
		if (letters.data[i] != 'g')
			VARDATA(others)[count++] = (char) letters.data[i];
	SET_VARSIZE(others, VARHDRSZ + count);
	*is_global = count < letters.length;
	return others;
}

typedef struct Parsing
{
	const text *letters;
	int (*parse)(const text *letters);
	int flags;
} Parsing;

static void
parse_flags(void *argument)
{
	Parsing *parsing = argument;

	parsing->flags = parsing->parse(parsing->letters);
}

/* Has the server raise its error for flags that are wrong in either dialect. */
static void
reject_flags(const Signature *signature, const Arguments *arguments, const text *others)
{
	Datum flags = arguments->of[ARGUMENT_FLAGS];
	Datum empty = CStringGetTextDatum("");

	if (memchr(VARDATA(others), 'P', VARSIZE_ANY_EXHDR(others)) != NULL)
	{
		regex_parse_gpu_flags(others);
		flags = CStringGetTextDatum("g");
	}
	if (signature->form == FORM_REPLACED)
		OidFunctionCall4Coll(signature->model, C_COLLATION_OID, empty, empty, empty, flags);
	else if (OidIsValid(signature->model))
		OidFunctionCall3Coll(signature->model, C_COLLATION_OID, empty, empty, flags);
	regex_parse_gpu_flags(others);
	elog(ERROR, "unsupported regular expression option");
}

static bool
are_in_range(const Signature *signature, const Arguments *arguments)
{
	int end_option = integer_or(arguments, ARGUMENT_END_OPTION, 0);

	return integer_or(arguments, ARGUMENT_START, 1) > 0 &&
	       integer_or(arguments, ARGUMENT_N, 1) >= (signature->form == FORM_REPLACED ? 0 : 1) &&
	       (end_option == 0 || end_option == 1) && integer_or(arguments, ARGUMENT_GROUP, 0) >= 0;
}

static Finder *
finder_with_hint(const RegexSource *source, bool needs_groups)
{
	ErrorContextCallback hint;

	regex_hint_begin(&hint, source);

	Finder *finder = finder_create(source, needs_groups);

	error_context_stack = hint.previous;
	return finder;
}

static Extraction *
create_extraction(const Signature *signature, const Arguments *arguments, const RegexSource *source,
                  bool is_global)
{
	Extraction *extraction = palloc0(sizeof(Extraction));
	Form form = extraction->form = signature->form;
	int group = integer_or(arguments, ARGUMENT_GROUP, signature->group);
	int n = integer_or(arguments, ARGUMENT_N,
	                   is_global || signature->global >= GLOBAL_REFUSED_BUT_IMPLIED ? 0 : 1);
	bool needs_groups =
		group > 0 || form == FORM_GROUPS || form == FORM_GROUP_ROWS || form == FORM_MATCH_ROWS;

	if (form == FORM_REPLACED)
	{
		extraction->replacement =
			replacement_parse(span_of_text(DatumGetTextPP(arguments->of[ARGUMENT_REPLACEMENT])));
		needs_groups = extraction->replacement->last_group > 0;
	}
	extraction->wanted = (Wanted){integer_or(arguments, ARGUMENT_START, 1) - 1, Max(n - 1, 0),
	                              n == 0 ? ALL_MATCHES : 1};
	extraction->wants_end = integer_or(arguments, ARGUMENT_END_OPTION, 0);
	extraction->finder = OidIsValid(signature->overloads[0])
	                         ? finder_create(source, needs_groups)
	                         : finder_with_hint(source, needs_groups);

	/* In a pattern without groups, the whole match passes for the first. */
	int groups = extraction->finder->own.groups;

	extraction->group = group > Max(groups, 1) ? NO_GROUP : Min(group, groups);
	return extraction;
}

/* A stand-in returns NULL for what the server rejects, unless that is the pattern. */
static void *
prepare(const Signature *signature, const NullableDatum *args, int count, Oid collation)
{
	bool stands_in = OidIsValid(signature->overloads[0]);
	Arguments arguments = {0};
	bool is_global;

	for (int i = 2; i < count; i++)
	{
		arguments.of[signature->order[i - 2]] = args[i].value;
		arguments.is_given[signature->order[i - 2]] = true;
	}

	Parsing parsing = {without_global(&arguments, &is_global),
	                   stands_in ? regex_parse_flags : regex_parse_gpu_flags};
	bool has_good_flags =
		regex_try(parse_flags, &parsing) == NULL &&
		(!is_global || signature->global == GLOBAL_ALLOWED || signature->global == GLOBAL_IMPLIED);

	if (!has_good_flags && !stands_in)
		reject_flags(signature, &arguments, parsing.letters);
	if (stands_in && (!has_good_flags || !are_in_range(signature, &arguments) ||
	                  !OidIsValid(collation) || !get_collation_isdeterministic(collation)))
		return NULL;
	return create_extraction(
		signature, &arguments,
		&(RegexSource){DatumGetTextPP(args[1].value), parsing.flags, collation}, is_global);
}

/* clang-format off */
#define FOR_EACH_FUNCTION(X) \
	X(gpu_regex_extract, FORM_GROUPS, GLOBAL_REFUSED, {ARGUMENT_FLAGS}, \
	  .model = F_REGEXP_MATCH_TEXT_TEXT_TEXT) \
	X(gpu_regex_replace, FORM_REPLACED, GLOBAL_ALLOWED, {ARGUMENT_REPLACEMENT, ARGUMENT_FLAGS}, \
	  .model = F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT) \
	X(gpu_regex_find, FORM_MATCH_ROWS, GLOBAL_IMPLIED, {ARGUMENT_FLAGS}) \
	X(stand_in_match, FORM_GROUPS, GLOBAL_REFUSED, {ARGUMENT_FLAGS}, \
	  {F_REGEXP_MATCH_TEXT_TEXT, F_REGEXP_MATCH_TEXT_TEXT_TEXT}) \
	X(stand_in_matches, FORM_GROUP_ROWS, GLOBAL_ALLOWED, {ARGUMENT_FLAGS}, \
	  {F_REGEXP_MATCHES_TEXT_TEXT, F_REGEXP_MATCHES_TEXT_TEXT_TEXT}) \
	X(stand_in_substring, FORM_TEXT, GLOBAL_REFUSED, {0}, {F_SUBSTRING_TEXT_TEXT}, .group = 1) \
	X(stand_in_substr, FORM_TEXT, GLOBAL_REFUSED, \
	  {ARGUMENT_START, ARGUMENT_N, ARGUMENT_FLAGS, ARGUMENT_GROUP}, \
	  {F_REGEXP_SUBSTR_TEXT_TEXT, F_REGEXP_SUBSTR_TEXT_TEXT_INT4, \
	   F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4, F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT, \
	   F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT_INT4}) \
	X(stand_in_instr, FORM_POSITION, GLOBAL_REFUSED, \
	  {ARGUMENT_START, ARGUMENT_N, ARGUMENT_END_OPTION, ARGUMENT_FLAGS, ARGUMENT_GROUP}, \
	  {F_REGEXP_INSTR_TEXT_TEXT, F_REGEXP_INSTR_TEXT_TEXT_INT4, \
	   F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4, F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4, \
	   F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4_TEXT, \
	   F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4_TEXT_INT4}) \
	X(stand_in_count, FORM_COUNT, GLOBAL_REFUSED_BUT_IMPLIED, {ARGUMENT_START, ARGUMENT_FLAGS}, \
	  {F_REGEXP_COUNT_TEXT_TEXT, F_REGEXP_COUNT_TEXT_TEXT_INT4, \
	   F_REGEXP_COUNT_TEXT_TEXT_INT4_TEXT}) \
	X(stand_in_replace, FORM_REPLACED, GLOBAL_ALLOWED, {ARGUMENT_REPLACEMENT, ARGUMENT_FLAGS}, \
	  {F_REGEXP_REPLACE_TEXT_TEXT_TEXT, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT}) \
	X(stand_in_replace_from, FORM_REPLACED, GLOBAL_ALLOWED, \
	  {ARGUMENT_REPLACEMENT, ARGUMENT_START, ARGUMENT_N, ARGUMENT_FLAGS}, \
	  {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4, \
	   F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4_TEXT}) \
	X(stand_in_split_to_array, FORM_PIECES, GLOBAL_REFUSED_BUT_IMPLIED, {ARGUMENT_FLAGS}, \
	  {F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT, F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT_TEXT}) \
	X(stand_in_split_to_table, FORM_PIECE_ROWS, GLOBAL_REFUSED_BUT_IMPLIED, {ARGUMENT_FLAGS}, \
	  {F_REGEXP_SPLIT_TO_TABLE_TEXT_TEXT, F_REGEXP_SPLIT_TO_TABLE_TEXT_TEXT_TEXT})

/* Neither an entry nor prepare() is told which function it is called for, so each has its own. */
#define DEFINE(name, ...) \
	static const Signature name##_signature = {__VA_ARGS__}; \
	static BatchFunction name##_function; \
	Datum name(PG_FUNCTION_ARGS); \
	Datum name(PG_FUNCTION_ARGS) { return extraction_call(&name##_function, fcinfo); } \
	static void *name##_prepare(const NullableDatum *args, int count, Oid collation) \
	{ return prepare(&name##_signature, args, count, collation); }

#define REGISTER(name, ...) \
	register_function(&name##_function, &name##_signature, name, name##_prepare);
/* clang-format on */

FOR_EACH_FUNCTION(DEFINE)

static void
register_function(BatchFunction *function, const Signature *signature, PGFunction entry,
                  void *(*prepare_own)(const NullableDatum *, int, Oid))
{
	*function = extraction_function;
	function->entry = entry;
	function->prepare = prepare_own;
	function->is_operator = OidIsValid(signature->overloads[0]);
	function->may_give_null = signature->form == FORM_GROUPS || signature->form == FORM_TEXT;
	if (!function->is_operator)
		batch_function_register(function);
	for (int i = 0; i < MAX_OVERLOADS && OidIsValid(signature->overloads[i]); i++)
		batch_operator_register(signature->overloads[i], QUANTIFIER_NONE, function, false);
}

void
extract_init(void)
{
	FOR_EACH_FUNCTION(REGISTER)
}
