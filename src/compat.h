/* Included first by every file that runs in the server: postgres.h, and version differences. */
#ifndef GPUGREP_COMPAT_H
#define GPUGREP_COMPAT_H

#include "postgres.h"

#if PG_VERSION_NUM < 150000
#error "gpugrep needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define TUPLES_RETURNED(status) ((status)->counts.tuples_returned)
#define RELATION_FILE(relation) ((relation)->rd_locator)
#define TRANSLATE_FOR_CHILD(root, node, child)                                                     \
	adjust_appendrel_attrs_multilevel(root, node, child, (child)->top_parent)
#else
#define InitMaterializedSRF SetSingleFuncCall /* its only name in 15.0 */
#define TUPLES_RETURNED(status) ((status)->t_counts.t_tuples_returned)
#define RELATION_FILE(relation) ((relation)->rd_node)
#define TRANSLATE_FOR_CHILD(root, node, child)                                                     \
	adjust_appendrel_attrs_multilevel(root, node, (child)->relids, (child)->top_parent_relids)
#endif

#if PG_VERSION_NUM >= 170000
#define TEST_FOR_OLD_SNAPSHOT(snapshot, relation, page) ((void) 0)
#define ESTIMATE_ARRAY_LENGTH(root, array) estimate_array_length(root, array)
#define PARALLEL_KEY_COUNTS int key_count, int order_count
#define RESTART_HEAP_READS(scan) read_stream_reset((scan)->rs_read_stream)
#else
#define TEST_FOR_OLD_SNAPSHOT(snapshot, relation, page) TestForOldSnapshot(snapshot, relation, page)
#define ESTIMATE_ARRAY_LENGTH(root, array) estimate_array_length(array)
#define PARALLEL_KEY_COUNTS void
#define RESTART_HEAP_READS(scan) ((void) 0)
#endif

#if PG_VERSION_NUM >= 180000
#define EXPLAIN_FORMAT_HEADER "commands/explain_format.h"
#define EXPLAIN_STATE_HEADER "commands/explain_state.h"
#define PARALLEL_ESTIMATE_PARAMETERS Relation index, PARALLEL_KEY_COUNTS
#define PARALLEL_METHOD_OFFSET(shared) ((shared)->ps_offset_am)
#define EXECUTE_ONCE_PARAMETER
#define EXECUTE_ONCE_ARGUMENT
#define INHERIT_DISABLED_NODES(path, a, b)                                                         \
	((path)->disabled_nodes = (a)->disabled_nodes + (b)->disabled_nodes)
#define COPY_DISABLED_NODES(to, from) ((to)->disabled_nodes = (from)->disabled_nodes)
#define VACUUM_DELAY_POINT() vacuum_delay_point(false)
#define BEGIN_INDEX_SCAN(table, index, snapshot) index_beginscan(table, index, snapshot, NULL, 0, 0)
#define IS_DESCENDING(pathkey) ((pathkey)->pk_cmptype == COMPARE_GT)
#define COUNT_INDEX_SEARCH(scan) ((scan)->instrument != NULL ? (scan)->instrument->nsearches++ : 0)
#else
#define EXPLAIN_FORMAT_HEADER "commands/explain.h"
#define EXPLAIN_STATE_HEADER "commands/explain.h"
#define PARALLEL_ESTIMATE_PARAMETERS PARALLEL_KEY_COUNTS
#define PARALLEL_METHOD_OFFSET(shared) ((shared)->ps_offset)
#define EXECUTE_ONCE_PARAMETER , bool execute_once
#define EXECUTE_ONCE_ARGUMENT , execute_once
#define INHERIT_DISABLED_NODES(path, a, b) ((void) 0)
#define COPY_DISABLED_NODES(to, from) ((void) 0)
#define VACUUM_DELAY_POINT() vacuum_delay_point()
#define BEGIN_INDEX_SCAN(table, index, snapshot) index_beginscan(table, index, snapshot, 0, 0)
#define IS_DESCENDING(pathkey) ((pathkey)->pk_strategy == BTGreaterStrategyNumber)
#define COUNT_INDEX_SEARCH(scan) ((void) 0)
#endif

#endif
