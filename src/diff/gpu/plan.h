/* Diffs on the GPU. request.h has their input and output. */
#ifndef GPUGREP_DIFF_GPU_PLAN_H
#define GPUGREP_DIFF_GPU_PLAN_H

#include "device/gpu.h"
#include "diff/gpu/launch.h"

extern const GpuFamily diff_family;

extern bool diff_self_check(const Arena *arena);

/* The steps that a warp may take in one launch of a large search. Tests lower it. */
extern int32_t search_steps_per_launch;

/* Past so many bytes, a job waits to learn how many tokens it needs memory for. Tests lower it. */
extern size_t max_uncounted_bytes;

/* The job's two columns. Returns false unless each has a row for every pair, or just one. */
extern bool gpu_pairs(GpuJob *job, const Encoding *encoding, DevicePairs *pairs);

/* What reduce() does on the CPU: from the texts to a box of numbered tokens for each pair. */
typedef struct Reducer
{
	ReduceLaunch launch;
	size_t bytes;
	uint32_t room; /* for tokens */

	/* For each pair, once reducer_download() has been waited for. */
	Reduction *reductions;
	Task *tasks;
} Reducer;

/* Lays out the pieces of the job's texts. Returns false if the request makes no sense. */
extern bool reducer_begin(GpuJob *job, Reducer *reducer, DiffOptions options,
                          const Encoding *encoding);

/* Returns false if the step must end before reducer_number(). */
extern bool reducer_split(GpuJob *job, Reducer *reducer);

/* Leaves the tokens and a task for each pair on the card. */
extern void reducer_number(GpuJob *job, Reducer *reducer);

extern void reducer_download(GpuJob *job, Reducer *reducer);

/* Downloads a bit for each token: whether it was set aside, or else is changed. */
extern void reducer_send_changes(GpuJob *job, Reducer *reducer, const uint8_t *changed,
                                 void *target);

/* The boxes that are left once diff_search_small has run on the reducer's tasks. */
typedef struct Queues Queues;

/* Each box's distance will be put in `distances`: TOO_FAR past its cap, NOT_KNOWN if skipped. */
extern Queues *queues_begin(GpuJob *job, const Reducer *reducer, SearchLaunch launch,
                            int32_t *distances);

/* Queues a step's work, or returns true if there is none left. */
extern bool queues_advance(GpuJob *job, Queues *plan);

#endif
