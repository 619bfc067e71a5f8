#include "tests/harness.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static std::string directory = std::filesystem::temp_directory_path() / "emulator-XXXXXX";
static int tests_run;
static int tests_failed;

void
expect(bool condition, const char *file, int line)
{
	if (condition)
		return;
	std::cerr << "expectation failed at " << file << ":" << line << "\n";
	_exit(2);
}

Outcome
run_in_child(const Test &body)
{
	Outcome outcome = {};
	int ends[2];
	char buffer[4096];

	expect(pipe(ends) == 0);

	pid_t child = fork();

	expect(child >= 0);
	if (child == 0)
	{
		dup2(ends[1], STDERR_FILENO);
		body();
		_exit(0);
	}
	close(ends[1]);
	for (ssize_t bytes; (bytes = read(ends[0], buffer, sizeof(buffer))) > 0;)
		outcome.errors.append(buffer, bytes);
	close(ends[0]);
	waitpid(child, &outcome.status, 0);
	return outcome;
}

static void
report(const std::string &name, bool passed, const Outcome &outcome)
{
	std::istringstream lines(outcome.errors);

	tests_failed += !passed;
	std::cout << (passed ? "ok " : "not ok ") << ++tests_run << " - " << name << std::endl;
	for (std::string line; !passed && getline(lines, line);)
		std::cout << "# " << line << std::endl;
	std::filesystem::remove(directory + "/settings");
	std::filesystem::remove(directory + "/counters");
}

void
passes(const std::string &name, const Test &test)
{
	Outcome outcome = run_in_child(test);

	report(name, outcome.status == 0, outcome);
}

void
is_caught(const std::string &name, const std::string &message, const Test &test)
{
	Outcome outcome = run_in_child(test);

	report(name, outcome.status != 0 && outcome.errors.find(message) != std::string::npos, outcome);
}

void
write_settings(const std::string &text)
{
	std::ofstream(directory + "/settings") << text << "\n";
}

uint64_t
counter(const std::string &key)
{
	std::ifstream file(directory + "/counters");
	std::string line;

	while (getline(file, line) && line.rfind(key + "=", 0) != 0)
		continue;
	expect(file.good());
	return std::stoull(line.substr(key.size() + 1));
}

int
main()
{
	rlimit no_core_files = {};

	setrlimit(RLIMIT_CORE, &no_core_files);
	expect(mkdtemp(directory.data()) != nullptr);
	setenv("GPUGREP_EMULATOR", directory.c_str(), 1);
	test_kernels();
	test_driver();
	test_streams();
	test_control();
	std::filesystem::remove(directory);
	std::cout << "1.." << tests_run << std::endl;
	return tests_failed != 0;
}
