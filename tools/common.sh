# shellcheck shell=bash
# Sourced first by every script. Scripts run in the checkout's top folder.

set -euo pipefail
shopt -s nullglob inherit_errexit
running_script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PG_CONFIG=${PG_CONFIG:-pg_config}

# make hands its command line down to every make below it, where these names mean other things.
MAKEFLAGS=$(sed -E 's/ (TESTS|DEVICES|DRIVER|STEPS|SIZE|ROWS|LOGS|PATTERNS?)=(\\.|[^ ])*//g' \
	<<<"${MAKEFLAGS:-}")

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

# Prints the comment that opens the running script.
usage() {
	sed -n '2,/^$/s/^# \?//p' "$running_script" >&2
	exit 2
}

have() {
	command -v "$1" >/dev/null
}

have_toolkit() {
	have "${NVCC-nvcc}"
}

# Runs a command and shows its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	say "$output"
	return 1
}

# psql for scripts: no start-up file, bare values, and a stop at the first error.
sql() {
	psql --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 "$@"
}
