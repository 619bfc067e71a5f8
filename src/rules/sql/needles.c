#include "compat.h"

#include "miscadmin.h"

#include "rules/sql/cache.h"

bool
rules_may_match(Rules *rules, int first, bool all, Summary *summary)
{
	if (rules->first_bad >= 0)
		return true;
	if (rules->needles == NULL)
		rules->needles = MemoryContextAllocZero(rules->memory, rules->count * sizeof(Needles *));
	for (int rule = first; rule < rules->count; rule++)
	{
		CHECK_FOR_INTERRUPTS();
		if (rules->sources[rule].pattern != NULL &&
		    regex_may_match(&rules->sources[rule], &rules->needles[rule], rules->memory, summary) !=
		        all)
			return !all;
	}
	return all;
}
