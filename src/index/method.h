/* The access method's callbacks, one file for each duty. page.h explains the index. */
#ifndef GPUGREP_INDEX_METHOD_H
#define GPUGREP_INDEX_METHOD_H

#include "access/amapi.h"
#include "nodes/execnodes.h"
#include "nodes/pathnodes.h"

extern IndexBuildResult *build_index(Relation table, Relation index, IndexInfo *info);
extern void build_empty_index(Relation index);

extern bool insert_row(Relation index, Datum *values, bool *isnull, ItemPointer row, Relation table,
                       IndexUniqueCheck unique, bool unchanged, IndexInfo *info);

extern IndexBulkDeleteResult *vacuum_rows(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
                                          IndexBulkDeleteCallback is_dead, void *context);
extern IndexBulkDeleteResult *vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats);

extern IndexScanDesc scan_begin(Relation index, int key_count, int order_count);
extern void scan_restart(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey orders,
                         int order_count);
extern bool scan_next(IndexScanDesc scan, ScanDirection direction);
extern int64 scan_to_bitmap(IndexScanDesc scan, TIDBitmap *bitmap);
extern void scan_end(IndexScanDesc scan);
extern Size scan_estimate_shared(PARALLEL_ESTIMATE_PARAMETERS);
extern void scan_init_shared(void *shared);
extern void scan_restart_shared(IndexScanDesc scan);

extern void estimate_scan(PlannerInfo *root, IndexPath *path, double loops, Cost *startup,
                          Cost *total, Selectivity *selectivity, double *correlation,
                          double *pages);

extern bool is_gpugrep_method(Oid method);

#endif
