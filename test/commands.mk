# The developer's commands. docs/development.md describes them and their variables.

.PHONY: test

test:
	@test/bin/install-packages test
	@test/bin/run-tests $(TESTS)
