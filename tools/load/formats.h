/* How each kind of file becomes rows. */
#ifndef GPUGREP_LOAD_FORMATS_H
#define GPUGREP_LOAD_FORMATS_H

#include "copy.h"

typedef struct Format
{
	const char *name;
	const char *columns;
	const char *definition;
	void (*load)(Reader *reader, Copy *copy);
} Format;

/* The last has no name. */
extern const Format formats[];

#endif
