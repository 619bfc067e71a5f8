#include "compat.h"

#include "utils/memutils.h"

#include "pipeline/function.h"
#include "regex/sql/needles.h"

bool
regex_may_match(const RegexSource *source, Needles **needles, MemoryContext memory,
                Summary *summary)
{
	if (*needles == NULL)
	{
		MemoryContext building =
			AllocSetContextCreate(CurrentMemoryContext, "gpugrep needles", ALLOCSET_DEFAULT_SIZES);
		MemoryContext caller = MemoryContextSwitchTo(building);
		Arena keep = arena_in(memory);
		Arena scratch = arena_in(building);

		*needles = needles_of(regex_import(source, &scratch, &scratch).automaton,
		                      source->ascii_only, &keep, &scratch);
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(building);
	}
	return needles_may_match(*needles, summary);
}
