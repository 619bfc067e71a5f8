/* A missing dependency between streams is caught, and every way of supplying it is accepted. */
#include <map>

#include "tests/gpu.h"

constexpr unsigned COUNT = 4;
constexpr size_t BYTES = COUNT * sizeof(unsigned);

/* Two streams that share one allocation, which both may use by now. */
struct TwoStreams
{
	Gpu first;
	Gpu second;
	CUdeviceptr shared = first.upload(counting(COUNT));
	void *pinned;

	TwoStreams()
	{
		succeeds(cuMemHostAlloc(&pinned, BYTES, 0));
		first.wait();
	}

	CUevent record()
	{
		CUevent event;

		succeeds(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
		succeeds(cuEventRecord(event, first.stream));
		return event;
	}
};

using Use = void (*)(TwoStreams &, Gpu &);
using Order = void (*)(TwoStreams &);

static const std::map<std::string, Use> USES = {
	{"an upload", [](TwoStreams &both, Gpu &gpu)
     { succeeds(cuMemcpyHtoDAsync(both.shared, both.pinned, BYTES, gpu.stream)); }},
	{"a download", [](TwoStreams &both, Gpu &gpu)
     { succeeds(cuMemcpyDtoHAsync(both.pinned, both.shared, BYTES, gpu.stream)); }},
	{"a fill", [](TwoStreams &both, Gpu &gpu)
     { succeeds(cuMemsetD8Async(both.shared, 0, BYTES, gpu.stream)); }},
	{"a free",
     [](TwoStreams &both, Gpu &gpu) { succeeds(cuMemFreeAsync(both.shared, gpu.stream)); }},
	{"a kernel's read",
     [](TwoStreams &both, Gpu &gpu) { gpu.copy(gpu.allocate(COUNT), both.shared, COUNT); }},
	{"a kernel's write",
     [](TwoStreams &both, Gpu &gpu) { gpu.copy(both.shared, gpu.upload(counting(COUNT)), COUNT); }},
};

static void
count_call(void *calls)
{
	++*static_cast<int *>(calls);
}

/* The first stream's work has run after this, but nothing says so to the second. */
static void
call_host(TwoStreams &both)
{
	int calls = 0;

	succeeds(cuLaunchHostFunc(both.first.stream, count_call, &calls));
	expect(calls == 1);
}

static void
wait_for_event(TwoStreams &both)
{
	succeeds(cuStreamWaitEvent(both.second.stream, both.record(), 0));
}

static void
query_event(TwoStreams &both)
{
	CUevent event = both.record();

	call_host(both);
	succeeds(cuEventQuery(event));
}

static void
query_stream(TwoStreams &both)
{
	expect(cuStreamQuery(both.first.stream) == CUDA_ERROR_NOT_READY);
	succeeds(cuStreamQuery(both.first.stream));
}

static void
use_on_both(const std::string &earlier, Order order, const std::string &later)
{
	TwoStreams both;

	USES.at(earlier)(both, both.first);
	order(both);
	USES.at(later)(both, both.second);
	both.second.wait();
	both.first.wait();
}

static void
test_race(const std::string &earlier, const std::string &later)
{
	std::string name = earlier + " and then " + later;

	is_caught("catches " + name + " on another stream", "missing dependency between streams",
	          [&] { use_on_both(earlier, call_host, later); });
	passes(name + " may follow an event, a query or a wait",
	       [&]
	       {
			   for (Order order : {wait_for_event, query_event, query_stream,
		                           +[](TwoStreams &both) { both.first.wait(); }})
				   use_on_both(earlier, order, later);
		   });
}

static void
wait_for_too_early_an_event()
{
	TwoStreams both;

	wait_for_event(both);
	USES.at("an upload")(both, both.first);
	USES.at("a kernel's read")(both, both.second);
	both.first.wait();
	both.second.wait();
}

static void
unpin_without_query()
{
	TwoStreams both;
	Words host(COUNT);

	succeeds(cuMemHostRegister(host.data(), BYTES, 0));
	both.first.upload(host);
	call_host(both);
	cuMemHostUnregister(host.data());
}

static void
check_counters()
{
	use_on_both("a download", query_event, "a kernel's read");
	expect(counter("overlaps") == 0 && counter("waits") == 4 && counter("blocking_waits") == 3);
	use_on_both("a download", call_host, "a kernel's read");
	expect(counter("overlaps") == 1);
}

static void
check_fault_at_host_function(const std::string &fault, CUresult answer)
{
	TwoStreams both;
	CUevent event = both.record();
	int calls = 0;

	write_settings("fault=" + fault);
	succeeds(cuLaunchHostFunc(both.first.stream, count_call, &calls));
	expect(cuEventQuery(event) == answer && cuStreamQuery(both.first.stream) == answer);
	expect(calls == 0);
}

void
test_streams()
{
	test_race("an upload", "a kernel's read");
	test_race("a kernel's read", "an upload");
	test_race("a kernel's read", "a free");
	test_race("a kernel's read", "a kernel's write");
	test_race("a kernel's write", "a download");
	test_race("a fill", "a kernel's write");
	is_caught("catches a race whichever stream runs first",
	          "nothing orders copy on stream 2 and an upload on stream 1",
	          []
	          {
				  use_on_both(
					  "an upload", [](TwoStreams &) {}, "a kernel's read");
			  });
	is_caught("catches a wait for too early an event", "nothing orders an upload",
	          wait_for_too_early_an_event);
	is_caught("catches unpinning on a host function's word", "before its copy was waited for",
	          unpin_without_query);
	passes("two streams may read at once",
	       [] { use_on_both("a kernel's read", call_host, "a kernel's read"); });
	passes("waits and overlaps are counted", check_counters);
	passes("a hung stream never finishes",
	       [] { check_fault_at_host_function("hang", CUDA_ERROR_NOT_READY); });
	passes("only a query shows an error under a host function",
	       [] { check_fault_at_host_function("sticky_error", CUDA_ERROR_ILLEGAL_ADDRESS); });
}
