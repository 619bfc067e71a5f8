/* What backends, the supervisor and the device process say to each other. */
#ifndef GPUGREP_DEVICE_PROTOCOL_H
#define GPUGREP_DEVICE_PROTOCOL_H

#include "device/gpu.h"

/* Relative to the data directory. Base backups skip the contents of this folder. */
#define SOCKET_PATH "pg_stat_tmp/gpugrep.sock"

#define DEVICE_PROGRAM "gpugrep_device"

/* The program outlives an upgrade of the files on disk, so each side checks the other. */
#define PROTOCOL_VERSION 2

/* The device process writes reports to this descriptor, and the supervisor reads them. */
#define REPORT_DESCRIPTOR 3

/* A process that is not hung reports at least this often. */
#define HEARTBEAT_MS 250

typedef enum ReportKind
{
	REPORT_READY,  /* also the heartbeat */
	REPORT_ABSENT, /* there is no GPU to use; the process exits */
	REPORT_FAULT   /* the GPU failed; the process exits */
} ReportKind;

/* Reports and replies both carry this, and can overtake each other. */
typedef struct CacheUse
{
	uint64_t bytes;
	double at_ms;
} CacheUse;

typedef struct Report
{
	ReportKind kind;
	GpuInfo info;
	CacheUse cache;
	char reason[GPU_ERROR_SIZE];
} Report;

/* A backend fills one buffer while the GPU works on the other. */
#define BUFFERS 2

/* Besides those, the buffers in which it gathers columns, so that a job need not copy them. */
#define SHARED_COLUMNS 6

/* Packed offsets have 32 bits. Two of the server's largest values just fit. */
#define MAX_BUFFER_BYTES (UINT64_C(15) << 28)

#define FAMILY_NAME_SIZE 16

typedef enum RequestKind
{
	REQUEST_RUN,      /* answered by one Reply; may carry a new buffer's descriptor */
	REQUEST_RUN_ONCE, /* the same, and the buffer is then dropped */
	REQUEST_CANCEL,   /* hurries that Reply, if it is still to come */
	REQUEST_SHARE,    /* carries the descriptor of a shared column that no job is reading */
	REQUEST_UNSHARE,  /* drops one, once no job is reading it */
	REQUEST_KINDS
} RequestKind;

/* The sizes of a job's parts. Where they lie in the buffer follows from these. */
typedef struct JobSizes
{
	uint32_t program_count;
	uint32_t program_size[MAX_PROGRAMS];
	uint32_t rows[MAX_COLUMNS];
	uint32_t text_size[MAX_COLUMNS];
	uint32_t part_count[MAX_COLUMNS];
	uint32_t output_capacity[MAX_PROGRAMS];

	/* A column may lie in a shared one instead, with its text at the start. */
	uint32_t shared[MAX_COLUMNS];      /* its number plus 1, or 0 */
	uint32_t shared_ends[MAX_COLUMNS]; /* their offset there */
} JobSizes;

/* A job's buffer starts with this. */
typedef struct JobOptions
{
	Sink sinks[MAX_PROGRAMS];
	int64_t statement;
	uint64_t insists;
} JobOptions;

typedef struct Request
{
	uint32_t version;
	uint32_t kind;
	uint32_t buffer;
	char family[FAMILY_NAME_SIZE]; /* empty for none */
	JobSizes sizes;
} Request;

typedef struct Reply
{
	uint32_t buffer;
	uint32_t output_size[MAX_PROGRAMS];
	uint64_t copied_bytes;
	double copy_ms;
	double kernel_ms;
	double queue_ms; /* that the GPU spent on other backends meanwhile */
	CacheUse cache;
	char error[GPU_ERROR_SIZE];
} Reply;

/* Offsets in a buffer. */
typedef struct BufferLayout
{
	size_t ends[MAX_COLUMNS];
	size_t text[MAX_COLUMNS];
	size_t parts[MAX_COLUMNS];
	size_t held[MAX_COLUMNS]; /* written by the device process */
	size_t program[MAX_PROGRAMS];
	size_t output[MAX_PROGRAMS];
	size_t size;
} BufferLayout;

extern BufferLayout layout_of(const JobSizes *sizes);

/* Returns false if the inputs are too large for any buffer. */
extern bool sizes_of(const JobInput *inputs, int count, JobSizes *sizes);
extern void inputs_write(const JobInput *inputs, const JobSizes *sizes, uint8_t *buffer);

/*
 * Notes which of a family's tables the cache now has, after a job without error. Returns true if
 * the job did not run for lack of one, and must be sent again.
 */
extern bool inputs_note_held(const JobInput *inputs, const JobSizes *sizes, const uint8_t *buffer);

#endif
