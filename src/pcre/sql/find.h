#ifndef GPUGREP_PCRE_SQL_FIND_H
#define GPUGREP_PCRE_SQL_FIND_H

#include "extract/engine/search.h"
#include "pcre/sql/code.h"

/* Adds the offsets of up to `most` matches, as a Finder does. */
extern void pcre_find(PcreCode *code, Span value, uint32 most, DynArray *offsets);

#endif
