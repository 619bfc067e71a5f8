#include "compat.h"

#include "access/htup_details.h"

#include "pipeline/attribute.h"
#include "pipeline/chunk.h"

typedef struct Field
{
	int16 length; /* -1 for a varlena, -2 for a C string */
	int16 alignment;
} Field;

struct AttributeReader
{
	int index;           /* of the column, from 0 */
	int first_varying;   /* the first field whose length is not fixed */
	uint32 fixed_length; /* of those before it, if none is NULL */
	Span missing;        /* the value in a tuple from before the column was added */
	Field fields[FLEXIBLE_ARRAY_MEMBER];
};

AttributeReader *
attribute_reader_create(TupleDesc descriptor, AttrNumber attribute)
{
	AttributeReader *reader = palloc0(sizeof(AttributeReader) + attribute * sizeof(Field));
	bool is_null;
	Datum missing = getmissingattr(descriptor, attribute, &is_null);

	if (!is_null)
		reader->missing = span_of_text(DatumGetTextPP(missing));
	reader->index = attribute - 1;
	for (int i = 0; i < reader->index; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		reader->fields[i] = (Field){column->attlen, att_align_nominal(1, column->attalign)};
		if (reader->first_varying == i && column->attlen > 0)
		{
			reader->fixed_length = att_align_nominal(reader->fixed_length, column->attalign);
			reader->fixed_length += column->attlen;
			reader->first_varying++;
		}
	}
	return reader;
}

size_t
attribute_missing_length(const AttributeReader *reader)
{
	return reader->missing.length;
}

/* Where the fields before the column end. `present` is the tuple's bitmap, or NULL. */
static pg_attribute_always_inline const char *
skip_fields(const AttributeReader *reader, const char *data, const bits8 *present)
{
	uintptr_t offset = present != NULL ? 0 : reader->fixed_length;

	for (int i = present != NULL ? 0 : reader->first_varying; i < reader->index; i++)
	{
		Field field = reader->fields[i];

		if (present != NULL && att_isnull(i, present))
			continue;
		if (field.length == -1 && VARATT_IS_1B(data + offset) && !VARATT_IS_1B_E(data + offset))
			offset += VARSIZE_1B(data + offset);
		else
		{
			if (field.length != -1 || !VARATT_NOT_PAD_BYTE(data + offset))
				offset = TYPEALIGN(field.alignment, offset);
			offset = att_addlength_pointer(offset, field.length, data + offset);
		}
	}
	return data + offset;
}

/*
 * Log lines fall on both sides of the 127 bytes that a short header allows, so a branch on the kind
 * of header would often be mispredicted. This reads both kinds and picks by a mask. For a short
 * one, the long header's place is rounded down, so that it still lies in the tuple.
 */
static inline Span
read_varlena(const char *start)
{
	uintptr_t if_short = -(uintptr_t) VARATT_IS_1B(start);
	const char *aligned = (const char *) INTALIGN(start - (if_short & (ALIGNOF_INT - 1)));
	bool compressed = VARATT_IS_4B_C(aligned) & !if_short;

	if (unlikely(compressed | VARATT_IS_1B_E(start)))
		return (Span){(const uint8_t *) (compressed ? aligned : start), TOASTED};

	size_t short_length = VARSIZE_1B(start) - VARHDRSZ_SHORT;
	size_t long_length = VARSIZE_4B(aligned) - VARHDRSZ;
	size_t header = (VARHDRSZ_SHORT & if_short) | ((aligned - start + VARHDRSZ) & ~if_short);

	return (Span){(const uint8_t *) start + header,
	              (short_length & if_short) | (long_length & ~if_short)};
}

bool
attribute_read(const AttributeReader *reader, const TupleRow *rows, int count,
               Span *restrict values)
{
	bool plain = true;

	for (int i = 0; i < count; i++)
	{
		HeapTupleHeader tuple = rows[i].tuple;
		const char *data = (const char *) tuple + tuple->t_hoff;
		Span value = {NULL, 0};

		if (unlikely(reader->index >= HeapTupleHeaderGetNatts(tuple)))
			value = reader->missing;
		else if (!(tuple->t_infomask & HEAP_HASNULL))
			value = read_varlena(skip_fields(reader, data, NULL));
		else if (!att_isnull(reader->index, tuple->t_bits))
			value = read_varlena(skip_fields(reader, data, tuple->t_bits));
		plain &= (value.data != NULL) & (value.length != TOASTED);
		values[i] = value;
	}
	return plain;
}
