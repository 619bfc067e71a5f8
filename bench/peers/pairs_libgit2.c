/* The lines that libgit2 adds and removes, with its minimal flag and no context. */
#include <err.h>
#include <git2.h>

#include "pairs_peer.h"

static int
count_lines(const git_diff_delta *delta, const git_diff_hunk *hunk, void *lines)
{
	*(long *) lines += hunk->old_lines + hunk->new_lines;
	return 0;
}

void
peer_start(void)
{
	git_libgit2_init();
}

long
peer_distance(Span old, Span new)
{
	git_diff_options options = GIT_DIFF_OPTIONS_INIT;
	long lines = 0;

	options.flags = GIT_DIFF_MINIMAL | GIT_DIFF_FORCE_TEXT;
	options.context_lines = 0;
	if (git_diff_buffers(old.data, old.length, NULL, new.data, new.length, NULL, &options, NULL,
	                     NULL, count_lines, NULL, &lines) != 0)
		errx(1, "%s", git_error_last()->message);
	return lines;
}
