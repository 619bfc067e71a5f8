/* The parameters of the kernels in planted.cu. */
#pragma once

constexpr unsigned THREADS = 128;

struct Planted
{
	const unsigned *input;
	unsigned *output;
	unsigned count;
	bool faulty; /* whether the kernel makes its mistake, or is the correct twin */
};

/* What each thread of `collectives` writes, in this order. */
enum Column
{
	SHUFFLE,
	SHUFFLE_UP,
	SHUFFLE_DOWN,
	SHUFFLE_XOR,
	SHUFFLE_WIDE,
	BALLOT,
	ANY,
	ALL,
	SUM,
	LEAST,
	GREATEST,
	HALF_SUM,
	BLOCK_COUNT,
	BLOCK_OR,
	BLOCK_AND,
	COLUMNS
};
