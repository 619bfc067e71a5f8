/*
 * A libcuda.so.1 that passes every call on to the driver, and keeps each calling thread's CPU time
 * outside those calls in a file.  host_time.py builds it and reads the file.  It defines:
 *
 *   DRIVER_PATH, CLOCKS_PATH   the real or emulated driver, and the file
 *   DRIVER_FUNCTIONS(X)        every function that this driver exports
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef DRIVER_FUNCTIONS
#define DRIVER_PATH ""
#define CLOCKS_PATH ""
#define DRIVER_FUNCTIONS(X) X(cuInit)
#endif

#define MAX_THREADS 256
#define IN_DRIVER (-1)

typedef struct ThreadClock
{
	int64_t thread;
	int64_t outside_ns; /* up to the start of its last call */
	int64_t left_ns;    /* its CPU clock at the end of that call, or IN_DRIVER */
} ThreadClock;

static void *driver;
static ThreadClock *clocks;
static int clock_count;
static _Thread_local ThreadClock *mine;

static void
require(int condition, const char *doing)
{
	if (condition)
		return;
	(void) fprintf(stderr, "the benchmark's driver clock could not %s\n", doing);
	abort();
}

__attribute__((constructor)) static void
start(void)
{
	size_t size = MAX_THREADS * sizeof(ThreadClock);
	int file = open(CLOCKS_PATH, O_RDWR | O_CREAT | O_TRUNC, 0600);

	require(file >= 0 && ftruncate(file, (off_t) size) == 0, "make " CLOCKS_PATH);
	clocks = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	require(clocks != MAP_FAILED, "map " CLOCKS_PATH);
	close(file);
	driver = dlopen(DRIVER_PATH, RTLD_NOW);
	require(driver != NULL, "load " DRIVER_PATH);
}

static int64_t
thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void
enter_driver(void)
{
	if (mine == NULL)
	{
		int number = __atomic_fetch_add(&clock_count, 1, __ATOMIC_RELAXED);

		require(number < MAX_THREADS, "follow so many threads");
		mine = &clocks[number];
		mine->thread = gettid();
	}
	mine->outside_ns += thread_ns() - mine->left_ns;
	mine->left_ns = IN_DRIVER;
}

/*
 * The calls that gpugrep makes take only integers and pointers, which x86-64 and AArch64 pass a
 * word each.  A function ignores the words that it has no parameter for.
 */
#define WORDS(type)                                                                                \
	type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, type l

#define FORWARD(name)                                                                              \
	int name(WORDS(intptr_t))                                                                      \
	{                                                                                              \
		static _Thread_local int (*function)(WORDS(intptr_t));                                     \
		enter_driver();                                                                            \
		if (function == NULL)                                                                      \
			function = dlsym(driver, #name);                                                       \
		int result = function(WORDS());                                                            \
		mine->left_ns = thread_ns();                                                               \
		return result;                                                                             \
	}

DRIVER_FUNCTIONS(FORWARD)
