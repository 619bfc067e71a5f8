#include "device/protocol.h"

Stowage
stowage_of(const Manifest *manifest)
{
	Stowage stowage;
	size_t offset = round_up(manifest->program_size, PACKED_UNIT);

	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		stowage.ends[c] = offset;
		offset += round_up(manifest->rows[c] * sizeof(uint32_t), PACKED_UNIT);
		stowage.text[c] = offset;
		offset += round_up(manifest->text_size[c], PACKED_UNIT);
	}
	stowage.output = offset;
	stowage.size = offset + manifest->output_capacity;
	return stowage;
}

bool
manifest_of(const Cargo *cargo, Manifest *manifest)
{
	size_t total = cargo->program.length + cargo->output_capacity;

	manifest->program_size = (uint32_t) cargo->program.length;
	manifest->output_capacity = (uint32_t) cargo->output_capacity;
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		size_t size = packed_size(cargo->columns[c].values, cargo->columns[c].rows);

		manifest->rows[c] = (uint32_t) cargo->columns[c].rows;
		manifest->text_size[c] = (uint32_t) size;
		total += size;
	}
	return total <= MOST_BUFFER_BYTES && stowage_of(manifest).size <= MOST_BUFFER_BYTES;
}

void
cargo_write(const Cargo *cargo, const Manifest *manifest, uint8_t *buffer)
{
	Stowage stowage = stowage_of(manifest);

	memcpy(buffer, cargo->program.data, cargo->program.length);
	for (int c = 0; c < MAX_COLUMNS; c++)
		packed_write(cargo->columns[c].values, cargo->columns[c].rows, buffer + stowage.text[c],
		             (uint32_t *) (buffer + stowage.ends[c]));
}
