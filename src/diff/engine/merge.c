/*
 * A three-way merge of lines, from the scripts that turn the base into each side.
 *
 * Changes that overlap or touch in the base form a region. If only one side has changed a region,
 * or both made the same of it, that is the result. Otherwise it is a conflict.
 */
#include "diff/engine/script.h"

typedef struct Branch
{
	const Script *script;
	bool has_next;
	Change next;
	int32_t shift; /* its lines less the base's, after the changes that were taken */
} Branch;

/* Takes the next change if it starts by the region's end, which it may then move. */
static bool
take_change(Branch *branch, int32_t *end)
{
	if (!branch->has_next || branch->next.start[OLD] > *end)
		return false;
	*end = (int32_t) larger(*end, branch->next.end[OLD]);
	branch->shift = branch->next.end[NEW] - branch->next.end[OLD];
	branch->has_next = script_next_change(branch->script, &branch->next);
	return true;
}

/* That of the first line that has one. */
static const char *
line_ending(const Script scripts[BRANCHES])
{
	const Tokens *texts[] = {&scripts[OURS].tokens[NEW], &scripts[THEIRS].tokens[NEW],
	                         &scripts[OURS].tokens[OLD]};

	for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++)
	{
		Span line = tokens_between(texts[i], 0, texts[i]->count > 0);

		if (line.length > 0 && line.data[line.length - 1] == '\n')
			return line.length > 1 && line.data[line.length - 2] == '\r' ? "\r\n" : "\n";
	}
	return "\n";
}

static void
write_conflict(const Span parts[BRANCHES], const char *ending, const Writer *writer)
{
	write_text(writer, "<<<<<<< ours");
	write_text(writer, ending);
	for (int side = OURS; side < BRANCHES; side++)
	{
		write_span(writer, parts[side]);
		if (parts[side].length > 0 && parts[side].data[parts[side].length - 1] != '\n')
			write_text(writer, ending);
		write_text(writer, side == OURS ? "=======" : ">>>>>>> theirs");
		write_text(writer, ending);
	}
}

int32_t
scripts_merge(const Script scripts[BRANCHES], const Writer *writer, const Arena *arena)
{
	const Tokens *base = &scripts[OURS].tokens[OLD];
	Branch branches[BRANCHES] = {{&scripts[OURS]}, {&scripts[THEIRS]}};
	int32_t end = 0;
	int32_t conflicts = 0;

	for (int side = OURS; side < BRANCHES; side++)
		branches[side].has_next = script_next_change(&scripts[side], &branches[side].next);
	while (branches[OURS].has_next || branches[THEIRS].has_next)
	{
		/* Past its last change, a branch's next is at the end of the base. */
		int32_t start = lesser(branches[OURS].next.start[OLD], branches[THEIRS].next.start[OLD]);
		int32_t starts[BRANCHES] = {start + branches[OURS].shift, start + branches[THEIRS].shift};
		bool is_changed[BRANCHES] = {false, false};
		Span parts[BRANCHES];

		write_span(writer, tokens_between(base, end, start));
		for (end = start;; arena->check_cancel())
			if (take_change(&branches[OURS], &end))
				is_changed[OURS] = true;
			else if (take_change(&branches[THEIRS], &end))
				is_changed[THEIRS] = true;
			else
				break;
		for (int side = OURS; side < BRANCHES; side++)
			parts[side] = tokens_between(&scripts[side].tokens[NEW], starts[side],
			                             end + branches[side].shift);
		if (is_changed[OURS] && is_changed[THEIRS] && !texts_are_equal(parts[OURS], parts[THEIRS]))
		{
			write_conflict(parts, line_ending(scripts), writer);
			conflicts++;
		}
		else
			write_span(writer, parts[is_changed[OURS] ? OURS : THEIRS]);
	}
	write_span(writer, tokens_between(base, end, base->count));
	return conflicts;
}
