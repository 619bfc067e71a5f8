/* What the launch plan, the kernels in cuda/grep.cu and the sender agree on. */
#ifndef GPUGREP_GREP_GPU_LAUNCH_H
#define GPUGREP_GREP_GPU_LAUNCH_H

#include "device/compact.h"
#include "regex/gpu/launch.h"

/*
 * An Answer's row is a line that matches, and its number is the line's offset. The complement of
 * an offset stands for a line that is left to the CPU. The output's `counted` is all the lines.
 */
ANY_DEVICE int32_t
skipped_line(int32_t offset)
{
	return ~offset;
}

/* All addresses are on the device. */
typedef struct GrepLaunch
{
	DeviceRegex regex;
	DeviceColumn column; /* whose one row is the text */

	/* Its numbers are each line's LF, or the NUL after a last line that has none. */
	Compaction ends;

	/* This launch takes the lines that end in these blocks of that compaction. */
	uint32_t first_block;
	uint32_t last_block;

	uint8_t *verdicts; /* for each line, and 0 at first */
	Compaction hits;   /* of those */
	SinkOutput *output;
	uint32_t room; /* in Answers */
} GrepLaunch;

#endif
