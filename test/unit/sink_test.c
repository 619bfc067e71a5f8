/* The sinks on the CPU. */
#include "sink_samples.h"
#include "tap.h"

int
main(void)
{
	int cases[SINK_KINDS] = {0};
	int wrong[SINK_KINDS] = {0};

	for (int i = 0; i < 4000; i++)
	{
		Arena arena = malloc_arena_create();
		SinkCase sample = random_sink_case(random_below(i % 100 == 0 ? 20000 : 100), &arena);
		SinkOutput *output = arena_allocate(&arena, sink_output_size(sample.rows), 1);

		sink_on_cpu(sample.sink, sample.numbers, sample.rows, output);
		cases[sample.sink.kind]++;
		wrong[sample.sink.kind] += !is_sink_output(
			&sample, (Span){(const uint8_t *) output, sink_output_size(output->listed)}, &arena);
		malloc_arena_destroy(&arena);
	}
	for (int kind = 0; kind < SINK_KINDS; kind++)
		ok(cases[kind] > 0 && wrong[kind] == 0, "kind %d: %d wrong in %d", kind, wrong[kind],
		   cases[kind]);
	return done_testing();
}
