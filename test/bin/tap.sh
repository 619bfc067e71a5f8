# shellcheck shell=bash
# For tests that are shell scripts.

count=0

# Usage: expect DESCRIPTION COMMAND...
expect() {
	"${@:2}" || printf 'not '
	echo "ok $((++count)) - $1"
}

# Usage: eventually COMMAND... Gives up after a minute.
eventually() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.1
	done
}
