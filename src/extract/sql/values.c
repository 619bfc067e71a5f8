/* Each value is measured and then written in place, as building it costs as much as the search. */
#include "compat.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "common/text.h"
#include "extract/sql/values.h"

/* Most pieces are a few bytes, which two overlapping moves copy sooner than a call would. */
static inline char *
put_bytes(char *target, const uint8 *source, size_t length)
{
	if (length > 16)
		memcpy(target, source, length);
	else if (length >= 8)
	{
		memcpy(target, source, 8);
		memcpy(target + length - 8, source + length - 8, 8);
	}
	else if (length >= 4)
	{
		memcpy(target, source, 4);
		memcpy(target + length - 4, source + length - 4, 4);
	}
	else if (length > 0)
	{
		target[0] = (char) source[0];
		target[length / 2] = (char) source[length / 2];
		target[length - 1] = (char) source[length - 1];
	}
	return target + length;
}

Datum
text_between(Span value, uint32 begin, uint32 end)
{
	text *result = palloc(VARHDRSZ + end - begin);

	SET_VARSIZE(result, VARHDRSZ + end - begin);
	put_bytes(VARDATA(result), value.data + begin, end - begin);
	return PointerGetDatum(result);
}

int
characters_between(Span value, uint32 begin, uint32 end)
{
	Span part = {value.data + begin, end - begin};

	return is_ascii(part) ? (int) part.length
	                      : pg_mbstrlen_with_len((const char *) part.data, (int) part.length);
}

/* Also gives the place of its first element. */
static ArrayType *
allocate_array(int count, size_t data_size, bool has_nulls, char **data)
{
	size_t header = has_nulls ? ARR_OVERHEAD_WITHNULLS(1, count) : ARR_OVERHEAD_NONULLS(1);

	if (!AllocSizeIsValid(data_size) || count > (int) MaxArraySize)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("array size exceeds the maximum allowed (%d)",
		               (int) (AllocSizeIsValid(data_size) ? MaxArraySize : MaxAllocSize)));

	ArrayType *array = palloc(header + data_size);

	if (has_nulls)
		memset(array, 0, header);
	*array = (ArrayType){.ndim = 1, has_nulls ? (int32) header : 0, TEXTOID};
	SET_VARSIZE(array, header + data_size);
	ARR_DIMS(array)[0] = count;
	ARR_DIMS(array)[1] = 1; /* the lower bound */
	*data = (char *) array + header;
	return array;
}

Datum
array_of_pieces(Span value, RowList pieces)
{
	const uint32 *end = pieces.items + pieces.count;
	size_t size = 0;
	bool has_nulls = false;

	for (const uint32 *piece = pieces.items; piece < end; piece += 2)
	{
		size += piece[0] != UNSET ? INTALIGN(VARHDRSZ + piece[1] - piece[0]) : 0;
		has_nulls |= piece[0] == UNSET;
	}

	char *next;
	ArrayType *array = allocate_array(pieces.count / 2, size, has_nulls, &next);
	bits8 *present = (bits8 *) (ARR_LBOUND(array) + 1); /* where ARR_NULLBITMAP is */

	for (int i = 0; i < pieces.count / 2; i++)
	{
		const uint32 *piece = &pieces.items[(size_t) 2 * i];
		size_t bytes = VARHDRSZ + piece[1] - piece[0];

		if (piece[0] == UNSET)
			continue;
		if (has_nulls)
			present[i / BITS_PER_BYTE] |= 1 << i % BITS_PER_BYTE;

		/* Padding is zero, as equal arrays may be compared or hashed by their bytes. */
		memset(next + INTALIGN(bytes) - ALIGNOF_INT, 0, ALIGNOF_INT);
		SET_VARSIZE(next, bytes);
		put_bytes(VARDATA(next), value.data + piece[0], bytes - VARHDRSZ);
		next += INTALIGN(bytes);
	}
	return PointerGetDatum(array);
}

Datum
groups_array(int groups, Span value, RowList offsets)
{
	if (offsets.count == 0)
		return (Datum) 0;
	return array_of_pieces(value, groups > 0 ? (RowList){offsets.items + 2, 2 * groups}
	                                         : (RowList){offsets.items, 2});
}

/* An empty match splits nothing at either end of the text, or right after another match. */
RowList
split_pieces(int groups, Span value, RowList offsets)
{
	int width = (int) offsets_per_match(groups);
	uint32 *pieces =
		palloc_extended(((size_t) offsets.count + 2) * sizeof(uint32), MCXT_ALLOC_HUGE);
	uint32 previous_end = 0;
	int count = 0;

	pieces[count++] = 0;
	for (const uint32 *match = offsets.items; offsets.count > 0;
	     offsets.count -= width, match += width)
	{
		pieces[count] = match[0];
		pieces[count + 1] = match[1];
		count += match[0] < value.length && match[1] > previous_end ? 2 : 0;
		previous_end = match[1];
	}
	pieces[count++] = (uint32) value.length;
	return (RowList){pieces, count};
}

/* A backslash before anything but 1 to 9, & or another backslash stands for itself. */
Replacement *
replacement_parse(Span written)
{
	const uint8 *end = written.data + written.length;
	const uint8 *literal = written.data;
	size_t most = 1;

	for (size_t i = 0; i < written.length; i++)
		most += written.data[i] == '\\';

	Replacement *replacement = palloc_extended(
		offsetof(Replacement, parts) + most * sizeof(ReplacementPart), MCXT_ALLOC_HUGE);

	replacement->last_group = NO_GROUP;
	replacement->count = 0;
	for (const uint8 *at = literal; at + 1 < end; at++)
	{
		int group = at[1] == '&' ? 0 : at[1] >= '1' && at[1] <= '9' ? at[1] - '0' : NO_GROUP;

		if (at[0] != '\\' || (group == NO_GROUP && at[1] != '\\'))
			continue;
		replacement->parts[replacement->count++] =
			(ReplacementPart){{literal, at - literal + (group == NO_GROUP)}, group};
		replacement->last_group = Max(replacement->last_group, group);
		literal = ++at + 1;
	}
	if (literal < end)
		replacement->parts[replacement->count++] =
			(ReplacementPart){{literal, end - literal}, NO_GROUP};
	return replacement;
}

static inline Span
group_of_part(const ReplacementPart *part, int groups, Span value, const uint32 *match)
{
	if (part->group == NO_GROUP || part->group > groups)
		return (Span){value.data, 0};

	const uint32 *group = &match[(size_t) 2 * part->group];

	return group[0] != UNSET ? (Span){value.data + group[0], group[1] - group[0]}
	                         : (Span){value.data, 0};
}

/* Raises the error of the server's own string buffer. */
static void
check_result_size(size_t size)
{
	StringInfoData buffer;

	if (size < MaxAllocSize)
		return;
	initStringInfo(&buffer);
	enlargeStringInfo(&buffer, (int) Min(size, INT_MAX));
}

Datum
replace_matches(int groups, Span value, RowList offsets, const Replacement *replacement)
{
	const ReplacementPart *parts_end = replacement->parts + replacement->count;
	size_t width = offsets_per_match(groups);
	size_t size = 0;
	uint32 done = 0;

	for (size_t i = 0; i < (size_t) offsets.count && size < MaxAllocSize; i += width)
	{
		CHECK_FOR_INTERRUPTS();
		size += offsets.items[i] - done;
		done = offsets.items[i + 1];
		for (const ReplacementPart *part = replacement->parts; part < parts_end; part++)
			size +=
				part->literal.length + group_of_part(part, groups, value, &offsets.items[i]).length;
	}
	check_result_size(size += value.length - done);

	text *result = palloc(VARHDRSZ + size);
	char *next = VARDATA(result);

	SET_VARSIZE(result, VARHDRSZ + size);
	done = 0;
	for (size_t i = 0; i < (size_t) offsets.count; i += width)
	{
		CHECK_FOR_INTERRUPTS();
		next = put_bytes(next, value.data + done, offsets.items[i] - done);
		done = offsets.items[i + 1];
		for (const ReplacementPart *part = replacement->parts; part < parts_end; part++)
		{
			Span group = group_of_part(part, groups, value, &offsets.items[i]);

			next = put_bytes(next, part->literal.data, part->literal.length);
			next = put_bytes(next, group.data, group.length);
		}
	}
	put_bytes(next, value.data + done, value.length - done);
	return PointerGetDatum(result);
}
