/* Runs each test in a process of its own, since many must end in its death, and prints TAP. */
#pragma once

#include <cstdint>
#include <functional>
#include <string>

using Test = std::function<void()>;

/* Ends the test as a failure unless the condition holds. */
void expect(bool condition, const char *file = __builtin_FILE(), int line = __builtin_LINE());

struct Outcome
{
	int status;
	std::string errors;
};

Outcome run_in_child(const Test &body);

void passes(const std::string &name, const Test &test);

/* The test must die with `message` on stderr. */
void is_caught(const std::string &name, const std::string &message, const Test &test);

/* Each test starts with an empty control directory. */
void write_settings(const std::string &text);
uint64_t counter(const std::string &key);

void test_kernels();
void test_driver();
void test_streams();
void test_control();
