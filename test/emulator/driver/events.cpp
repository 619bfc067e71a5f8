/* Events, which time a stream's work and order it before the host's or another stream's. */
#include "driver/driver.h"

using namespace emulator;

static bool
is_event(CUevent event)
{
	return holds(current_context().events, event);
}

CUresult
cuEventCreate(CUevent *event, unsigned flags)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					*event = &current_context().events.emplace_back();
					(*event)->timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
					return CUDA_SUCCESS;
				});
}

CUresult
cuEventRecord(CUevent event, CUstream handle)
{
	return stream_call(__func__, handle,
	                   [&](CUstream_st &stream)
	                   {
						   if (!is_event(event))
							   return CUDA_ERROR_INVALID_HANDLE;
						   enqueue(stream, "an event",
		                           [event, record = ++event->requested]
		                           {
									   if (record != event->requested)
										   return;
									   event->reached = record;
									   event->time = std::chrono::steady_clock::now();
								   });
						   event->stream = &stream;
						   event->clock = stream.clock;
						   return CUDA_SUCCESS;
					   });
}

CUresult
cuEventQuery(CUevent event)
{
	return call(__func__, Needs::Context,
	            [&]
	            {
					if (!is_event(event))
						return CUDA_ERROR_INVALID_HANDLE;
					return event->stream ? query(*event->stream, event->clock) : CUDA_SUCCESS;
				});
}

CUresult
cuStreamWaitEvent(CUstream handle, CUevent event, unsigned)
{
	return stream_call(__func__, handle,
	                   [&](CUstream_st &stream)
	                   {
						   if (!is_event(event))
							   return CUDA_ERROR_INVALID_HANDLE;
						   stream.clock.join(event->clock);
						   enqueue(stream, "a wait", [] {}).waits_for =
							   event->stream == &stream ? nullptr : event->stream;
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
						if (!is_event(event) || !event->timed || event->requested == 0)
							return CUDA_ERROR_INVALID_HANDLE;
					if (start->reached != start->requested || end->reached != end->requested)
						return CUDA_ERROR_NOT_READY;

					std::chrono::duration<double, std::milli> elapsed = end->time - start->time;

					*milliseconds = elapsed.count() / settings.speed;
					return CUDA_SUCCESS;
				});
}
