/*
 * A column on the card, as every kernel sees it: one packed part if it was just sent, or one for
 * each index segment if it is resident. Rows and bytes are numbered across the parts.
 */
#ifndef GPUGREP_DEVICE_COLUMN_H
#define GPUGREP_DEVICE_COLUMN_H

#include "common/packed.h"

/* Each part's first_byte is a multiple of this, so no block's share of bytes spans two parts. */
#define PART_ALIGNMENT (UINT32_C(1) << 18)

/* The host knows which rows are longer than this, so that it can plan for them. */
#define LONG_ROW_BYTES 8192

typedef struct ColumnPart
{
	PackedColumn packed;
	const uint32_t *non_ascii; /* a bit for each of its rows */
	uint64_t first_byte;
	uint32_t first_row;
} ColumnPart;

/* All addresses are on the device. No part is empty. */
typedef struct DeviceColumn
{
	const ColumnPart *parts;
	uint32_t part_count;
	uint32_t rows;
	uint64_t extent; /* where the last part's bytes end */
} DeviceColumn;

ANY_DEVICE const ColumnPart *
part_with_row(DeviceColumn column, uint32_t row)
{
	const ColumnPart *part = column.parts;

	for (uint32_t count = column.part_count; count > 1; count -= count / 2)
		if (part[count / 2].first_row <= row)
			part += count / 2;
	return part;
}

/* The byte may lie in the gap after the part. */
ANY_DEVICE const ColumnPart *
part_with_byte(DeviceColumn column, uint64_t byte)
{
	const ColumnPart *part = column.parts;

	for (uint32_t count = column.part_count; count > 1; count -= count / 2)
		if (part[count / 2].first_byte <= byte)
			part += count / 2;
	return part;
}

typedef struct RowText
{
	const uint8_t *bytes; /* aligned to a unit, and padded with NULs */
	uint32_t length;
	bool is_ascii;
} RowText;

ANY_DEVICE RowText
text_of_row(DeviceColumn column, uint32_t row)
{
	const ColumnPart *part = part_with_row(column, row);
	uint32_t own = row - part->first_row;
	RowText text = {part->packed.text + packed_start(part->packed.ends, own),
	                packed_length(part->packed.ends, own),
	                !(part->non_ascii[own / 32] >> own % 32 & 1)};

	return text;
}

#endif
