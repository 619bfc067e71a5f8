/* Streams and events.  Work runs as late as CUDA allows: when its own stream is waited for. */
#include "driver/driver.h"
#include "machine/device_memory.h"

using namespace emulator;

CUstream
emulator::find_stream(CUstream handle)
{
	CUctx_st &context = current_context();

	if (handle == nullptr)
		return &context.default_stream;
	return holds(context.streams, handle) ? handle : nullptr;
}

void
emulator::run_stream(CUstream_st &stream)
{
	if (stream.work.empty())
		return;
	set_device_memory_open(true);
	for (auto &step : stream.work)
		step();
	stream.work.clear();
	set_device_memory_open(false);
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
cuStreamSynchronize(CUstream handle)
{
	std::lock_guard guard(driver_lock);

	refresh_settings();
	return stream_call(__func__, handle,
	                   [](CUstream_st &stream)
	                   {
						   run_stream(stream);
						   publish_counters();
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuEventCreate(CUevent *event, unsigned flags)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					bool timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;

					*event = &current_context().events.emplace_back(CUevent_st{timed});
					return CUDA_SUCCESS;
				});
}

CUresult
cuEventRecord(CUevent event, CUstream handle)
{
	return stream_call(__func__, handle,
	                   [&](CUstream_st &stream)
	                   {
						   if (!holds(current_context().events, event))
							   return CUDA_ERROR_INVALID_HANDLE;
						   stream.work.push_back(
							   [event, record = ++event->requested]
							   {
								   if (record != event->requested)
									   return;
								   event->reached = record;
								   event->time = std::chrono::steady_clock::now();
							   });
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					for (CUevent event : {start, end})
						if (!holds(current_context().events, event) || !event->timed ||
			                event->requested == 0)
							return CUDA_ERROR_INVALID_HANDLE;
					if (start->reached != start->requested || end->reached != end->requested)
						return CUDA_ERROR_NOT_READY;

					std::chrono::duration<double, std::milli> elapsed = end->time - start->time;

					*milliseconds = elapsed.count() / settings.speed;
					return CUDA_SUCCESS;
				});
}
