# shellcheck shell=bash
# Runs test programs, keeps their output in $TEST_LOGS and counts their results.

# Result lines of TAP, and of pg_regress before it spoke TAP.
readonly passed_line='^ *ok | \.\.\. ok '
readonly failed_line='^ *not ok( |$)| \.\.\. FAILED '

start_tally() {
	mkdir -p build/test
	TEST_LOGS=$(mktemp -d build/test/XXXXXX)
	export TEST_LOGS
	touch "$TEST_LOGS/tally"
}

# Usage: check NAME COMMAND...
check() {
	local name=$1 log=$TEST_LOGS/${1//[ \/]/-}.log started=$SECONDS status=0 passed failed
	shift
	"$@" >"$log" 2>&1 </dev/null || status=$?
	passed=$(grep -acE "$passed_line" "$log" || true)
	failed=$(grep -acE "$failed_line" "$log" || true)

	# A program that stops early, or reports nothing, has failed too.
	if ((failed == 0 && (status != 0 || passed == 0))); then
		failed=1
	fi
	echo "$passed $failed" >>"$TEST_LOGS/tally"
	if ((failed == 0)); then
		printf 'ok      %-56s %5d tests %4d s\n' "$name" "$passed" $((SECONDS - started))
	else
		printf 'FAILED  %s (all of its output is in %s)\n' "$name" "$log"
		grep -avE "$passed_line" "$log" | tail -n 60 | sed 's/^/        /' || true
	fi
}

# Prints the totals, and fails unless something ran and all of it passed. A failure keeps the logs.
end_tally() {
	awk '{ passed += $1; failed += $2 }
		END { printf "%d passed, %d failed\n", passed, failed; exit failed || !passed }' \
		"$TEST_LOGS/tally" && rm -r "$TEST_LOGS"
}
