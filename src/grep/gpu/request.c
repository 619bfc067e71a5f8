#include "grep/gpu/request.h"
#include "grep/engine/lines.h"
#include "grep/gpu/launch.h"
#include "regex/gpu/request.h"

#define SAMPLE_LINES 32

/* Room for hits takes half as much as the text. If they are denser, the CPU finds the rest. */
#define BYTES_PER_HIT 16
#define SPARE_HITS 1024

void
grep_load(Matcher *matcher, JobInput *input, const Arena *scratch)
{
	Span piece = input->columns[0].values[0];
	Span rest = piece;
	Span lines[SAMPLE_LINES];
	size_t count = lines_take(&rest, lines, SAMPLE_LINES);

	input->program = regex_program(matcher, true, lines, count, scratch);
	input->output_capacity = sink_output_size(piece.length / BYTES_PER_HIT + SPARE_HITS);
}

/* Adds the hits among the lines that follow the last one listed. */
static void
search_rest(Matcher *matcher, Span piece, Hit last, Hits *hits, const Arena *scratch)
{
	Span rest = {piece.data + last.offset, piece.length - last.offset};

	line_take(&rest);

	Hits later = grep_search(matcher, rest, scratch);

	hits_make_room(hits, later.count, scratch);
	for (const Hit *hit = later.items; hit < later.items + later.count; hit++)
		hits->items[hits->count++] =
			(Hit){last.line + 1 + hit->line, rest.data - piece.data + hit->offset};
}

bool
grep_unload(Matcher *matcher, Span piece, Span bytes, Hits *hits, const Arena *scratch)
{
	const SinkOutput *output = (const SinkOutput *) bytes.data;
	Hit last = {0};

	if (bytes.length < sizeof(SinkOutput) || bytes.length != sink_output_size(output->listed) ||
	    output->counted > piece.length ||
	    (output->rows_done < output->counted && output->listed == 0))
		return false;
	*hits = (Hits){output->counted};
	hits_make_room(hits, output->listed + 1, scratch);
	for (uint32_t i = 0; i < output->listed; i++)
	{
		Answer answer = answers_of(output)[i];
		uint8_t matched = answer.number >= 0;
		Hit hit = {answer.row, matched ? answer.number : skipped_line(answer.number)};

		if (hit.line >= hits->lines || hit.offset >= piece.length ||
		    (i > 0 && (hit.line <= last.line || hit.offset <= last.offset)))
			return false;
		if (!matched)
		{
			Span line = line_take(&(Span){piece.data + hit.offset, piece.length - hit.offset});

			matcher_search(matcher, &line, 1, &matched, scratch);
		}
		hits->items[hits->count] = last = hit;
		hits->count += matched;
	}
	if (output->rows_done < hits->lines)
		search_rest(matcher, piece, last, hits, scratch);
	regex_review(matcher, output->note, scratch);
	return true;
}
