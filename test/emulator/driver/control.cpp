#include "driver/control.h"

#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstring>
#include <fcntl.h>
#include <sstream>
#include <sys/stat.h>
#include <unistd.h>

#include "machine/grid.h"

namespace emulator
{
using WallClock = std::chrono::steady_clock;

/* Shorter than a test takes to write the settings and send a query; longer than a driver call. */
constexpr std::chrono::microseconds PAUSE(50);

struct FaultKind
{
	Fault fault;
	const char *natural_call;
};

static const std::map<std::string, FaultKind> FAULT_KINDS = {
	{"none", {Fault::None, ""}},
	{"out_of_memory", {Fault::OutOfMemory, "cuMemAllocAsync"}},
	{"sticky_error", {Fault::StickyError, "wait"}},
	{"hang", {Fault::Hang, "wait"}},
	{"crash", {Fault::Crash, "wait"}},
	{"wrong_answer", {Fault::WrongAnswer, "cuMemcpyDtoHAsync"}},
	{"pinning", {Fault::Pinning, "cuMemHostRegister"}},
	{"no_device", {Fault::NoDevice, "cuInit"}},
};

Settings settings;
std::map<std::string, uint64_t> counters;

static std::string directory;
static uint64_t loaded_stamp;
static WallClock::time_point last_refresh;
static int counters_file = -1;
static size_t counters_file_bytes;

struct File
{
	std::string text;
	timespec modified = {};
};

/* A missing file is an empty one. */
static File
read_file(const char *name)
{
	File file;
	int descriptor =
		directory.empty() ? -1 : open((directory + name).c_str(), O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (descriptor < 0)
		return file;
	if (fstat(descriptor, &status) == 0)
	{
		file.modified = status.st_mtim;
		file.text.resize(status.st_size);
		file.text.resize(std::max<ssize_t>(read(descriptor, file.text.data(), status.st_size), 0));
	}
	close(descriptor);
	return file;
}

static std::map<std::string, std::string>
parse_pairs(const std::string &text)
{
	std::map<std::string, std::string> pairs;
	std::istringstream words(text);

	for (std::string word; words >> word;)
	{
		size_t equals = word.find('=');

		if (equals == std::string::npos)
			fail("expected key=value in %s, but found \"%s\"", directory.c_str(), word.c_str());
		pairs[word.substr(0, equals)] = word.substr(equals + 1);
	}
	return pairs;
}

template <typename Number>
static bool
parse_number(const std::string &text, Number &number)
{
	std::istringstream stream(text);

	return stream >> number && stream.eof() && text[0] != '-';
}

static bool
apply_setting(const std::string &key, const std::string &value)
{
	Hardware &hardware = settings.hardware;
	double version;

	if (key == "compute_capability" && parse_number(value, version))
		hardware.compute_capability = std::lround(version * 10);
	else if (key == "fault" && FAULT_KINDS.count(value))
	{
		settings.fault = FAULT_KINDS.at(value).fault;
		settings.fault_call = FAULT_KINDS.at(value).natural_call;
	}
	else if (key == "fault_call") /* Keys come sorted, so this follows "fault". */
		settings.fault_call = value;
	else
		return (key == "seed" && parse_number(value, settings.seed)) ||
		       (key == "speed" && parse_number(value, settings.speed) && settings.speed > 0) ||
		       (key == "fault_after" && parse_number(value, settings.fault_after)) ||
		       (key == "fault_times" && parse_number(value, settings.fault_times)) ||
		       (key == "devices" && parse_number(value, hardware.devices)) ||
		       (key == "driver_version" && parse_number(value, hardware.driver_version)) ||
		       (key == "multiprocessors" && parse_number(value, hardware.multiprocessors)) ||
		       (key == "memory_bytes" && parse_number(value, hardware.memory_bytes));
	return true;
}

void
refresh_settings()
{
	File file = read_file("/settings");
	uint64_t nanoseconds = file.modified.tv_sec * uint64_t(1000000000) + file.modified.tv_nsec;
	/* Time alone misses two writes in one clock tick.  The shift makes it fit SQL's bigint. */
	uint64_t stamp = (std::hash<std::string>()(file.text) + 2 * nanoseconds) >> 1;

	last_refresh = WallClock::now();
	if (stamp == loaded_stamp)
		return;
	loaded_stamp = stamp;
	settings = {};
	for (auto &[key, value] : parse_pairs(file.text))
		if (!apply_setting(key, value))
			fail("bad setting %s=%s in %s/settings", key.c_str(), value.c_str(), directory.c_str());
	seed_schedule(settings.seed);
	if (counters["settings_stamp"] != stamp)
		counters["fault_calls"] = 0;
	counters["settings_stamp"] = stamp;
}

void
refresh_settings_after_pause()
{
	if (WallClock::now() - last_refresh > PAUSE)
		refresh_settings();
}

void
open_control()
{
	const char *variable = getenv("GPUGREP_EMULATOR");

	directory = variable ? variable : "";
	if (counters_file >= 0)
		close(counters_file);
	counters_file = -1;
	if (!directory.empty())
	{
		counters_file =
			open((directory + "/counters").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
		if (counters_file < 0)
			fail("cannot open %s/counters: %s", directory.c_str(), strerror(errno));
	}

	File saved = read_file("/counters");

	counters = {{"faults_fired", 0}, {"waits", 0}, {"blocking_waits", 0}, {"overlaps", 0}};
	counters_file_bytes = saved.text.size();
	for (auto &[key, value] : parse_pairs(saved.text))
		parse_number(value, counters[key]);
	loaded_stamp = 0;
	refresh_settings();
}

/* One write in place, padded with spaces, so that a kill at any moment leaves a whole file. */
void
save_counters()
{
	std::string text;

	if (counters_file < 0)
		return;
	for (auto &[key, value] : counters)
		text.append(key).append("=").append(std::to_string(value)).append("\n");
	if (text.size() < counters_file_bytes)
		text.insert(text.size() - 1, counters_file_bytes - text.size(), ' ');
	counters_file_bytes = text.size();
	if (pwrite(counters_file, text.data(), text.size(), 0) != ssize_t(text.size()))
		fail("cannot write %s/counters: %s", directory.c_str(), strerror(errno));
}

static bool
is_fault_call(std::string_view function)
{
	if (settings.fault_call == "wait")
		return function == "cuStreamSynchronize" || function == "cuLaunchHostFunc";

	/* cuda.h renames some functions, as cuMemHostRegister to cuMemHostRegister_v2. */
	return settings.fault_call == "any" || function == settings.fault_call ||
	       function.substr(0, function.find('_')) == settings.fault_call;
}

Fault
fault_for_call(std::string_view function)
{
	if (settings.fault == Fault::None || !is_fault_call(function))
		return Fault::None;

	uint64_t earlier = counters["fault_calls"]++;
	bool fires =
		earlier >= settings.fault_after && earlier - settings.fault_after < settings.fault_times;

	counters["faults_fired"] += fires;
	save_counters();
	return fires ? settings.fault : Fault::None;
}
} // namespace emulator
