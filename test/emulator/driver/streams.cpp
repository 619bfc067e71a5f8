/* Streams, and waiting for them.  Work runs as late as it can: when something waits for it. */
#include "driver/driver.h"
#include "machine/device_memory.h"

using namespace emulator;

Clock emulator::host_clock;

size_t
emulator::new_stream_number()
{
	static size_t streams;

	return streams++;
}

CUstream
emulator::find_stream(CUstream handle)
{
	CUctx_st &context = current_context();

	if (handle == nullptr)
		return &context.default_stream;
	return holds(context.streams, handle) ? handle : nullptr;
}

Work &
emulator::enqueue(CUstream_st &stream, const char *name, std::function<void()> body)
{
	stream.clock.join(host_clock);
	stream.clock.advance(stream.number, stream.queued() + 1);
	return stream.work.emplace_back(Work{{name, stream.number, stream.clock}, std::move(body)});
}

void
emulator::note_load(CUstream_st &stream)
{
	bool overlaps = false;

	for (const CUstream_st &other : current_context().streams)
		overlaps |= &other != &stream && host_clock.of(other.number) < other.last_load &&
		            stream.clock.of(other.number) < other.last_load;
	counters["overlaps"] += overlaps;
	stream.last_load = stream.queued();
}

bool
emulator::run_until(CUstream_st &stream, uint64_t tick)
{
	for (; stream.finished < tick; stream.finished++, stream.work.pop_front())
	{
		Work &work = stream.work.front();
		CUstream other = work.waits_for;

		if (stream.stuck || (other && !run_until(*other, work.operation.clock.of(other->number))))
			return false;
		begin_operation(work.operation);
		work.body();
		end_operation();
	}
	return true;
}

CUresult
emulator::query(CUstream_st &stream, const Clock &clock)
{
	uint64_t tick = clock.of(stream.number);

	/* The caller has to cope with this answer once, and a loop of queries still ends. */
	if (stream.finished < tick)
	{
		run_until(stream, tick);
		return CUDA_ERROR_NOT_READY;
	}
	host_clock.join(clock);
	return CUDA_SUCCESS;
}

void
emulator::synchronize(CUstream_st &stream)
{
	if (!run_until(stream, stream.queued()))
		suffer(Fault::Hang);
	host_clock.join(stream.clock);
	counters["waits"]++;
	counters["blocking_waits"]++;
}

CUresult
cuStreamCreate(CUstream *stream, unsigned flags)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					if (flags != CU_STREAM_DEFAULT && flags != CU_STREAM_NON_BLOCKING)
						return CUDA_ERROR_INVALID_VALUE;
					*stream = &current_context().streams.emplace_back();
					return CUDA_SUCCESS;
				});
}

CUresult
cuStreamQuery(CUstream handle)
{
	return stream_call(__func__, handle,
	                   [](CUstream_st &stream) { return query(stream, stream.clock); });
}

CUresult
cuStreamSynchronize(CUstream handle)
{
	std::lock_guard guard(driver_lock);

	refresh_settings();
	return stream_call(__func__, handle,
	                   [](CUstream_st &stream)
	                   {
						   synchronize(stream);
						   publish_counters();
						   return CUDA_SUCCESS;
					   });
}

/* The stream runs within this call, which keeps the emulator free of threads and repeatable. */
CUresult
cuLaunchHostFunc(CUstream handle, CUhostFn function, void *argument)
{
	std::lock_guard guard(driver_lock);

	refresh_settings();
	if (CUresult result = check_needs(Needs::Context); result != CUDA_SUCCESS)
		return result;

	CUstream stream = find_stream(handle);
	Fault fault = fault_for_call(__func__);

	if (stream == nullptr)
		return CUDA_ERROR_INVALID_HANDLE;

	/* These befall the GPU, not the call.  The caller sees only that the function never runs. */
	if (fault == Fault::Hang || fault == Fault::StickyError)
	{
		stream->stuck = true;
		if (fault == Fault::StickyError)
			suffer(fault);
	}
	else if (CUresult result = suffer(fault); result != CUDA_SUCCESS)
		return result;
	enqueue(*stream, "a host function", [=] { function(argument); });
	run_until(*stream, stream->queued());
	counters["waits"]++;
	publish_counters();
	return CUDA_SUCCESS;
}
