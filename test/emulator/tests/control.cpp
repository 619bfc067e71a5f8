/* Settings take effect, faults fire, and counters count. */
#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/gpu.h"

static bool
dies_by(int signal, const Test &body)
{
	int status = run_in_child(body).status;

	return WIFSIGNALED(status) && WTERMSIG(status) == signal;
}

static void
check_out_of_memory()
{
	Gpu gpu;
	CUdeviceptr address;

	for (int round = 1; round <= 2; round++)
	{
		write_settings("fault=out_of_memory\nfault_after=1\nfault_times=2\nseed=" +
		               std::to_string(round));
		gpu.wait();
		for (bool fails : {false, true, true, false})
			expect(cuMemAllocAsync(&address, 8, gpu.stream) ==
			       (fails ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS));
		expect(counter("faults_fired") == 2u * round);
	}
}

static void
check_idle_driver_sees_new_settings()
{
	Gpu gpu;
	CUdeviceptr address;

	write_settings("fault=out_of_memory");
	usleep(1000);
	expect(cuMemAllocAsync(&address, 8, gpu.stream) == CUDA_ERROR_OUT_OF_MEMORY);
}

static void
check_sticky_error()
{
	write_settings("fault=sticky_error\nfault_call=cuLaunchKernel\nfault_times=1");

	Gpu gpu;

	gpu.wait();
	expect(gpu.launch("copy", {}, {}) == CUDA_ERROR_ILLEGAL_ADDRESS);
	write_settings("");
	expect(cuStreamSynchronize(gpu.stream) == CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void
check_crash_count_outlives_process()
{
	write_settings("fault=crash\nfault_times=2");
	for (bool crashes : {true, true, false})
		expect(dies_by(SIGKILL, [] { Gpu().wait(); }) == crashes);
	expect(counter("faults_fired") == 2);
}

static void
check_hang()
{
	write_settings("fault=hang");
	expect(dies_by(SIGALRM,
	               []
	               {
					   Gpu gpu;

					   alarm(1);
					   gpu.wait();
				   }));
	expect(counter("faults_fired") == 1);
}

static void
check_wrong_answer()
{
	write_settings("fault=wrong_answer\nfault_times=1");

	Gpu gpu;

	expect(gpu.run("copy", {}, 8, 8) != counting(8));
	expect(gpu.run("copy", {}, 8, 8) == counting(8));
}

static void
check_wrong_answer_in_mapped_memory()
{
	write_settings("fault=wrong_answer\nfault_times=1");

	Gpu gpu;
	Words host(8);
	CUdeviceptr output;

	succeeds(cuMemHostRegister(host.data(), 32, CU_MEMHOSTREGISTER_DEVICEMAP));
	succeeds(cuMemHostGetDevicePointer(&output, host.data(), 0));
	for (bool right : {false, true})
	{
		gpu.copy(output, gpu.upload(counting(8)), 8);
		gpu.wait();
		expect((host == counting(8)) == right);
	}
}

static void
check_pinning()
{
	write_settings("fault=pinning");

	Gpu gpu;
	Words host(4);

	expect(cuMemHostRegister(host.data(), 16, 0) == CUDA_ERROR_OPERATING_SYSTEM);
	expect(counter("pinned_bytes") == 0);
}

static void
check_no_device()
{
	for (const char *settings : {"fault=no_device", "devices=0"})
	{
		write_settings(settings);
		expect(cuInit(0) == CUDA_ERROR_NO_DEVICE);
	}
}

static void
check_hardware()
{
	int value;
	size_t bytes;
	auto attribute = [&](CUdevice_attribute which)
	{
		succeeds(cuDeviceGetAttribute(&value, which, 1));
		return value;
	};

	write_settings("compute_capability=8.6\r\ndevices=2\r\ndriver_version=12020\r\nmultiprocessors="
	               "7\r\nmemory_bytes=4096");
	expect(cuDriverGetVersion(&value) == CUDA_SUCCESS && value == 12020);
	succeeds(cuInit(0));
	expect(cuDeviceGetCount(&value) == CUDA_SUCCESS && value == 2);
	expect(cuDeviceTotalMem(&bytes, 0) == CUDA_SUCCESS && bytes == 4096);
	expect(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) == 8);
	expect(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) == 6);
	expect(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) == 7);
}

static void
check_events()
{
	Gpu gpu;
	CUevent start, end;
	float plain, scaled;

	succeeds(cuEventCreate(&start, 0));
	succeeds(cuEventCreate(&end, 0));
	expect(cuEventElapsedTime(&plain, start, end) == CUDA_ERROR_INVALID_HANDLE);
	succeeds(cuEventRecord(start, gpu.stream));
	succeeds(gpu.launch("copy", {}, {}));
	succeeds(cuEventRecord(end, gpu.stream));
	expect(cuEventElapsedTime(&plain, start, end) == CUDA_ERROR_NOT_READY);
	gpu.wait();
	succeeds(cuEventElapsedTime(&plain, start, end));
	write_settings("speed=0.25");
	gpu.wait();
	succeeds(cuEventElapsedTime(&scaled, start, end));
	expect(plain > 0 && scaled == 4 * plain);
}

static void
check_counters()
{
	Gpu gpu;
	Words host(5);

	gpu.run("copy", {2}, 200, 200);
	gpu.run("copy", {2}, 10, 10);
	succeeds(cuMemFreeAsync(gpu.allocate(1000), gpu.stream));
	succeeds(cuMemHostRegister(host.data(), 20, 0));
	gpu.wait();
	expect(counter("launches.copy") == 2 && counter("launches.neighbour") == 0);
	expect(counter("last_working_threads.copy") == 10);
	expect(counter("most_working_threads.copy") == 200);
	expect(counter("device_bytes") == 2 * 4 * 210 && counter("pinned_bytes") == 20);
	succeeds(cuDevicePrimaryCtxRelease(0));
	expect(counter("device_bytes") == 0 && counter("pinned_bytes") == 0);
}

void
test_control()
{
	passes("out_of_memory obeys fault_after and fault_times afresh", check_out_of_memory);
	passes("the first call after a pause sees new settings", check_idle_driver_sees_new_settings);
	passes("sticky_error fires at fault_call, and sticks", check_sticky_error);
	passes("crash is counted across restarts", check_crash_count_outlives_process);
	passes("hang never returns", check_hang);
	passes("wrong_answer spoils a download", check_wrong_answer);
	passes("wrong_answer spoils what a kernel writes to the host",
	       check_wrong_answer_in_mapped_memory);
	passes("pinning fails", check_pinning);
	passes("no_device fails cuInit", check_no_device);
	passes("the settings choose the hardware", check_hardware);
	passes("events finish with their stream, and speed scales them", check_events);
	passes("counters", check_counters);
	for (std::string setting : {"falt=hang", "fault=hung", "speed=0", "seed=1x"})
		is_caught("refuses " + setting, "bad setting " + setting,
		          [&]
		          {
					  write_settings(setting);
					  cuInit(0);
				  });
}
