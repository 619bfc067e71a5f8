/* The `settings` and `counters` files, through which tests steer and watch the emulator. */
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace emulator
{
enum class Fault
{
	None,
	OutOfMemory,
	StickyError,
	Hang,
	Crash,
	WrongAnswer,
	Pinning,
	NoDevice
};

/* A card does not change under a running program, so these take effect at cuInit. */
struct Hardware
{
	int compute_capability = 90;
	int devices = 1;
	int driver_version = 13000;
	int multiprocessors = 4;
	uint64_t memory_bytes = uint64_t(8) << 30;
};

struct Settings
{
	Hardware hardware;
	uint64_t seed = 1;
	double speed = 1;
	Fault fault = Fault::None;
	std::string fault_call;
	uint64_t fault_after = 0;
	uint64_t fault_times = UINT64_MAX;
};

extern Settings settings;
extern std::map<std::string, uint64_t> counters;

/* Finds the directory, takes up the counters of an earlier process, and reads the settings. */
void open_control();
void refresh_settings();
void refresh_settings_after_pause();
void save_counters();

/* Counts a call of this driver function, and returns the fault that it must suffer. */
Fault fault_for_call(std::string_view function);
} // namespace emulator
