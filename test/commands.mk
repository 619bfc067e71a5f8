# The developer's commands. docs/development.md describes them and their variables.

# These hold the user's own text, in which a dollar sign is not make's.
override PATTERN := $(value PATTERN)
override LOGS := $(value LOGS)
export PATTERN LOGS

.PHONY: demo psql test fuzz bench gpu-check

demo:
	@tools/demo

psql:
	@tools/demo --psql

test:
	@tools/install-packages test
	@test/bin/run-tests $(TESTS)

fuzz:
	@tools/install-packages fuzz test
	@$(MAKE) -s -C test/fuzz fuzz

bench:
	@tools/install-packages bench
	@bench/run

gpu-check:
	@test/bin/gpu-check $(STEPS)
