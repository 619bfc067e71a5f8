# The developer's commands. docs/development.md describes them and their variables.

# These hold the user's own text, in which a dollar sign is not make's.
override PATTERN := $(value PATTERN)
override LOGS := $(value LOGS)
export PATTERN LOGS

.PHONY: demo psql test fuzz bench gpu-check

demo:
	@test/bin/demo

psql:
	@test/bin/demo --psql

test:
	@test/bin/install-packages test
	@test/bin/run-tests $(TESTS)

fuzz:
	@test/bin/install-packages fuzz
	@$(MAKE) -s -C test/fuzz fuzz

bench:
	@test/bin/install-packages bench
	@test/bin/bench

gpu-check:
	@test/bin/gpu-check $(STEPS)
