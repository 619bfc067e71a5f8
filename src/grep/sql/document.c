#include "compat.h"

#include "access/detoast.h"
#include "mb/pg_wchar.h"

#include "pipeline/function.h"
#include "common/text.h"
#include "grep/sql/document.h"
#include "grep/engine/lines.h"

#define FIRST_LOOK_BACK 4096

static Span
read_bytes(const Document *document, size_t offset, size_t length)
{
	length = Min(length, document->length - offset);
	if (document->bytes != NULL)
		return (Span){document->bytes + offset, length};
	return span_of_text(DatumGetTextPSlice(document->value, (int32) offset, (int32) length));
}

static void
discard(const Document *document, Span bytes)
{
	if (document->bytes == NULL)
		pfree((void *) (bytes.data - VARHDRSZ));
}

Document
document_open(Datum value)
{
	Document document = {value, .length = toast_raw_datum_size(value) - VARHDRSZ};

	/* Compression makes a value smaller, or else is not used. */
	if (!VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value)) ||
	    toast_datum_size(value) < document.length)
		document.bytes = span_of_text(DatumGetTextPP(value)).data;

	Span start = read_bytes(&document, 0, strlen(BYTE_ORDER_MARK));

	/* In other multibyte encodings, those bytes would be parts of real characters. */
	if ((GetDatabaseEncoding() == PG_UTF8 || pg_database_encoding_max_length() == 1) &&
	    start.length == strlen(BYTE_ORDER_MARK) &&
	    memcmp(start.data, BYTE_ORDER_MARK, start.length) == 0)
		document.first = start.length;
	return document;
}

Span
document_lines_from(const Document *document, size_t offset, size_t limit)
{
	Span lines = read_bytes(document, offset, limit);
	const uint8_t *end =
		offset + lines.length < document->length ? memrchr(lines.data, '\n', lines.length) : NULL;

	while (end == NULL && offset + lines.length < document->length)
	{
		size_t searched = lines.length;

		discard(document, lines);
		lines = read_bytes(document, offset, 2 * searched);
		end = memchr(lines.data + searched, '\n', lines.length - searched);
	}
	return end != NULL ? (Span){lines.data, end + 1 - lines.data} : lines;
}

Span
document_lines_before(const Document *document, size_t offset, size_t count)
{
	for (size_t reach = FIRST_LOOK_BACK;; reach *= 2)
	{
		size_t length = Min(reach, offset - document->first);
		Span text = read_bytes(document, offset - length, length);
		size_t wanted = lines_last_bytes(text, count);

		if (wanted < length || length < reach)
			return (Span){text.data + length - wanted, wanted};
		discard(document, text);
	}
}
