/*
 * The one list of families. Each has a folder, whose sql/ defines NAME_init() to register its
 * functions, and whose gpu/ defines NAME_family for the device process.
 */
#ifndef GPUGREP_FAMILIES_H
#define GPUGREP_FAMILIES_H

#define FOR_EACH_FAMILY(X)                                                                         \
	X(regex, FAMILY_REGEX)                                                                         \
	X(align, FAMILY_ALIGN)                                                                         \
	X(diff, FAMILY_DIFF)                                                                           \
	X(distance, FAMILY_DISTANCE)                                                                   \
	X(rules, FAMILY_RULES)                                                                         \
	X(grep, FAMILY_GREP)                                                                           \
	X(extract, FAMILY_EXTRACT)                                                                     \
	X(similarity, FAMILY_SIMILARITY)

#endif
