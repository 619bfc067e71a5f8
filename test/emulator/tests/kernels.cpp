/* Planted mistakes in kernels are caught, and correct kernels give CUDA's documented results. */
#include <algorithm>

#include "tests/gpu.h"

#ifdef EMULATOR_SANITIZED
constexpr bool SANITIZED = true;
#else
constexpr bool SANITIZED = false;
#endif

static void
twins(const std::string &mistake, const char *message, const std::function<void(bool faulty)> &test)
{
	is_caught("catches " + mistake, message, [&] { test(true); });
	passes("passes the twin without " + mistake, [&] { test(false); });
}

static void
test_mistakes()
{
	twins("an over-read", "illegal memory access, in kernel copy",
	      [](bool faulty) { expect(Gpu().run("copy", {2}, 200, 200, faulty) == counting(200)); });
	if (SANITIZED)
		twins("an over-read short of the guard page", "AddressSanitizer",
		      [](bool faulty)
		      { expect(Gpu().run("copy", {2}, 201, 201, faulty) == counting(201)); });
	twins("a misaligned load", "misaligned",
	      [](bool faulty)
	      { expect(Gpu().run("wide_load", {}, 8, 1, faulty)[0] == 4 + 5 + 6 + 7); });
	twins(
		"a write past dynamic shared memory", "illegal memory access",
		[](bool faulty) {
			expect(Gpu().run("fill_dynamic_shared", {1, THREADS, 4000}, 1000, 1, faulty)[0] == 999);
		});
	twins("a divergent shuffle", "divergent warp operation",
	      [](bool faulty)
	      { expect(Gpu().run("shuffle_in_branch", {}, 0, THREADS, faulty)[32] == 35); });
	twins("a return before a barrier", "divergent barrier: 127 of 128",
	      [](bool faulty) {
			  expect(Gpu().run("barrier_after_return", {}, 0, THREADS, faulty) ==
		             Words(THREADS, 1));
		  });
	twins("a barrier in each branch", "divergent barrier: threads wait at both",
	      [](bool faulty) {
			  expect(Gpu().run("barrier_in_branch", {2}, 0, THREADS, faulty) == Words(THREADS, 1));
		  });
	passes("a missing barrier gives a wrong answer under every seed, and its twin never",
	       []
	       {
			   Gpu gpu;
			   Words previous = counting(THREADS - 1);

			   previous.insert(previous.begin(), 0);
			   for (int seed = 0; seed < 20; seed++)
			   {
				   write_settings("seed=" + std::to_string(seed));
				   gpu.wait();
				   expect(gpu.run("neighbour", {}, THREADS, THREADS, true) != previous);
				   expect(gpu.run("neighbour", {}, THREADS, THREADS, false) == previous);
			   }
		   });
}

static void
test_limits()
{
	twins("a block of over 1024 threads", "over the limit",
	      [](bool faulty) {
			  expect(Gpu().run("copy", {1, 1024u + faulty}, 1024, 1024) == counting(1024));
		  });
	twins("a block past its launch bounds", "over the limit",
	      [](bool faulty) {
			  expect(Gpu().run("neighbour", {1, THREADS + faulty}, THREADS, THREADS)[9] == 8);
		  });
	twins("static plus dynamic shared memory over 48 KB", "over the limit",
	      [](bool faulty)
	      {
			  Shape shape = {1, THREADS, 48 * 1024 - 4 * THREADS + faulty};

			  expect(Gpu().run("neighbour", shape, THREADS, THREADS)[9] == 8);
		  });
	for (auto [capability, kilobytes] :
	     {std::pair{"7.5", 64}, {"8.0", 163}, {"8.6", 99}, {"9.0", 227}})
		passes(
			std::string("shared memory can be raised to the limit of ") + capability,
			[settings = std::string("compute_capability=") + capability, bytes = kilobytes * 1024u]
			{
				write_settings(settings);

				Gpu gpu;
				CUfunction function = gpu.function("fill_dynamic_shared");
				auto attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

				expect(cuFuncSetAttribute(function, attribute, bytes + 1) ==
			           CUDA_ERROR_INVALID_VALUE);
				succeeds(cuFuncSetAttribute(function, attribute, bytes));
				expect(gpu.run("fill_dynamic_shared", {1, THREADS, bytes}, bytes / 4, 1)[0] ==
			           bytes / 4 - 1);
			});
}

static void
check_collectives()
{
	Words output = Gpu().run("collectives", {1, THREADS / 8, 0, 8}, 0, THREADS * COLUMNS);

	for (unsigned thread = 0; thread < THREADS; thread++)
	{
		const unsigned *row = &output[thread * COLUMNS];
		unsigned warp = thread / 32;

		expect(row[SHUFFLE] == thread / 8 * 8 + 3);
		expect(row[SHUFFLE_UP] == (thread % 16 < 3 ? thread : thread - 3));
		expect(row[SHUFFLE_DOWN] == (thread % 16 > 12 ? thread : thread + 3));
		expect(row[SHUFFLE_XOR] == (thread & ~8));
		expect(row[SHUFFLE_WIDE] == (thread ^ 1));
		expect(row[BALLOT] == 0x88888888);
		expect(row[ANY] == (warp == 1) && row[ALL] == (warp != 1));
		expect(row[SUM] == 496 && row[HALF_SUM] == thread % 2 * 256);
		expect(row[LEAST] == 32 * warp - 5);
		expect(row[GREATEST] == (warp == 0 ? ~0u : 32 * warp + 26));
		expect(row[BLOCK_COUNT] == 50 && row[BLOCK_OR] == 1 && row[BLOCK_AND] == 0);
	}
}

static void
check_order_follows_seed()
{
	Gpu gpu;
	auto order = [&](const char *settings)
	{
		write_settings(settings);
		gpu.wait();
		return gpu.run("arrival_order", {16, 8}, 128, 129);
	};
	Words first = order("seed=5");

	expect(first != order("seed=6") && first == order("seed=5"));
	first.pop_back();
	expect(std::is_permutation(first.begin(), first.end(), counting(128).begin()));
	expect(!std::is_sorted(first.begin(), first.begin() + 8));
	expect(
		!std::is_sorted(first.begin(), first.end(), [](auto a, auto b) { return a / 8 < b / 8; }));
}

void
test_kernels()
{
	test_mistakes();
	test_limits();
	passes("shuffles, votes, reductions and barriers", check_collectives);
	passes("the seed decides the order of threads and blocks", check_order_follows_seed);
	passes("every block finds all shared memory poisoned",
	       [] {
			   expect(Gpu().run("fresh_shared", {4, 1, 4}, 0, 12) == Words(12, POISONED));
		   });
	passes("arithmetic intrinsics and atomics",
	       []
	       {
			   Words expected = {6408,       4109,       26432, 0x008844cc, 0x11774422,
		                         0x66554433, 0x44332211, 2,     9};

			   expect(Gpu().run("arithmetic", {1, 1}, 0, expected.size()) == expected);
		   });
}
