/* Karlin and Altschul's parameters, which say how likely a local score is to arise by chance. */
#ifndef GPUGREP_ALIGN_STATISTICS_H
#define GPUGREP_ALIGN_STATISTICS_H

typedef struct KarlinAltschul
{
	int gap_open; /* for a gap's first character, so BLAST's cost of opening plus one extension */
	int gap_extend;
	double lambda;
	double k;
} KarlinAltschul;

#define MAX_GAP_COSTS 15

typedef struct MatrixStatistics
{
	const char *name;
	KarlinAltschul by_costs[MAX_GAP_COSTS + 1]; /* up to the first that is all zeroes */
} MatrixStatistics;

/* The last has no name. */
extern const MatrixStatistics matrix_statistics[];

#endif
