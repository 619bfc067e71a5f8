#include "device/protocol.h"

static size_t
reserve(Stowage *stowage, size_t size)
{
	size_t offset = stowage->size;

	stowage->size += round_up(size, PACKED_UNIT);
	return offset;
}

Stowage
stowage_of(const Manifest *manifest)
{
	Stowage stowage = {0};

	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		stowage.ends[c] = reserve(&stowage, manifest->rows[c] * sizeof(uint32_t));
		stowage.text[c] = reserve(&stowage, manifest->text_size[c]);
	}
	for (int i = 0; i < MAX_CARGOES; i++)
	{
		stowage.program[i] = reserve(&stowage, manifest->program_size[i]);
		stowage.output[i] = reserve(&stowage, manifest->output_capacity[i]);
	}
	return stowage;
}

bool
manifest_of(const Cargo *cargoes, int count, Manifest *manifest)
{
	size_t total = 0;

	*manifest = (Manifest){.cargo_count = count};
	for (int i = 0; i < count; i++)
	{
		manifest->program_size[i] = (uint32_t) cargoes[i].program.length;
		manifest->output_capacity[i] = (uint32_t) cargoes[i].output_capacity;
		total += cargoes[i].program.length + cargoes[i].output_capacity;
	}
	for (int c = 0; c < MAX_COLUMNS; c++)
	{
		size_t size = packed_size(cargoes->columns[c].values, cargoes->columns[c].rows);

		manifest->rows[c] = (uint32_t) cargoes->columns[c].rows;
		manifest->text_size[c] = (uint32_t) size;
		total += size;
	}
	return total <= MOST_BUFFER_BYTES && stowage_of(manifest).size <= MOST_BUFFER_BYTES;
}

void
cargo_write(const Cargo *cargoes, const Manifest *manifest, uint8_t *buffer)
{
	Stowage stowage = stowage_of(manifest);

	for (uint32_t i = 0; i < manifest->cargo_count; i++)
		if (cargoes[i].program.length > 0)
			memcpy(buffer + stowage.program[i], cargoes[i].program.data, cargoes[i].program.length);
	for (int c = 0; c < MAX_COLUMNS; c++)
		packed_write(cargoes->columns[c].values, cargoes->columns[c].rows, buffer + stowage.text[c],
		             (uint32_t *) (buffer + stowage.ends[c]));
}
