/* What client.c needs of the pool behind device_shared_column(). */
#ifndef GPUGREP_DEVICE_SHARED_COLUMN_H
#define GPUGREP_DEVICE_SHARED_COLUMN_H

#include "device/protocol.h"

/* Makes the sizes refer to those of the input's columns that lie in the pool. */
extern void shared_columns_find(const JobInput *input, JobSizes *sizes);

/* Before a job is sent. Returns false if the connection has failed. */
extern bool shared_columns_lend(const JobSizes *sizes);

/* Once its reply has come. */
extern void shared_columns_take_back(const JobSizes *sizes);

/* The connection has ended, and its jobs with it. */
extern void shared_columns_disconnect(void);

#endif
