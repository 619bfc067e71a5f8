/*
 * Other encodings are converted a character at a time, and that never fails. So PCRE2 and the
 * automata, which convert no row, agree on what the characters are.
 */
#include "compat.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "common/text.h"
#include "pcre/sql/encoding.h"

#define LANDMARK_BYTES 32

/* Those of one or two bytes. */
#define KNOWN_CHARACTERS 0x10000

/* For characters that Unicode lacks, or spells with two codes. Longer ones use the next plane. */
#define PRIVATE_PLANE 0xF0000

/* The first character that starts at or after a multiple of LANDMARK_BYTES in the text. */
typedef struct Landmark
{
	size_t in_text;
	size_t in_original;
} Landmark;

static uint32
convert_character(Span character, uint16 last_bytes)
{
	static Oid conversion;
	int encoding = GetDatabaseEncoding();
	uint8 utf8[MAX_MULTIBYTE_CHAR_LEN * MAX_CONVERSION_GROWTH + 1] = {0};

	if (!OidIsValid(conversion))
		conversion = FindDefaultConversionProc(encoding, PG_UTF8);
	if (!OidIsValid(conversion))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("the flag P needs an encoding that converts to UTF8, which %s does not",
		               GetDatabaseEncodingName()));
	pg_do_encoding_conversion_buf(conversion, encoding, PG_UTF8, (uint8 *) character.data,
	                              (int) character.length, utf8, sizeof(utf8), true);
	if (IS_HIGHBIT_SET(utf8[0]) && utf8[pg_utf_mblen(utf8)] == '\0')
		return utf8_to_unicode(utf8);
	return PRIVATE_PLANE + (character.length > 2 ? 0x10000 : 0) + last_bytes;
}

uint32
code_of_character(Span character)
{
	static uint32 *known;
	uint16 last_bytes = 0;

	if (!pcre_uses_utf())
		return character.data[0];
	if (GetDatabaseEncoding() == PG_UTF8)
		return utf8_to_unicode(character.data);
	for (size_t i = 0; i < character.length; i++)
		last_bytes = last_bytes << 8 | character.data[i];
	if (character.length > 2)
		return convert_character(character, last_bytes);
	if (known == NULL)
		known = MemoryContextAllocZero(TopMemoryContext, KNOWN_CHARACTERS * sizeof(uint32));
	if (known[last_bytes] == 0)
		known[last_bytes] = convert_character(character, last_bytes);
	return known[last_bytes];
}

static Span
character_at(Span original, size_t offset)
{
	size_t length = pg_encoding_mblen(GetDatabaseEncoding(), (const char *) original.data + offset);

	return (Span){original.data + offset, Min(length, original.length - offset)};
}

Subject
subject_open(Span original)
{
	if (GetDatabaseEncoding() == PG_UTF8 || !pcre_uses_utf() || is_ascii(original))
		return (Subject){original, original};

	size_t room = original.length * MAX_CHARACTER_BYTES;
	uint8 *utf8 = MemoryContextAllocHuge(CurrentMemoryContext, room);
	Landmark *landmarks = MemoryContextAllocHuge(CurrentMemoryContext,
	                                             (room / LANDMARK_BYTES + 1) * sizeof(Landmark));
	Landmark at = {0};

	for (size_t marked = 0;;)
	{
		if (at.in_text >= marked * LANDMARK_BYTES)
		{
			CHECK_FOR_INTERRUPTS();
			landmarks[marked++] = at;
		}
		if (at.in_original == original.length)
			return (Subject){original, {utf8, at.in_text}, landmarks};

		Span character = character_at(original, at.in_original);

		unicode_to_utf8(IS_HIGHBIT_SET(*character.data) ? code_of_character(character)
		                                                : *character.data,
		                utf8 + at.in_text);
		at.in_text += pg_utf_mblen(utf8 + at.in_text);
		at.in_original += character.length;
	}
}

void
subject_close(const Subject *subject)
{
	if (subject->landmarks == NULL)
		return;
	pfree(subject->landmarks);
	pfree((void *) subject->text.data);
}

size_t
subject_original_offset(const Subject *subject, size_t offset)
{
	if (subject->landmarks == NULL)
		return offset;

	Landmark at = subject->landmarks[offset / LANDMARK_BYTES];

	while (at.in_text < offset)
	{
		at.in_text += pg_utf_mblen(subject->text.data + at.in_text);
		at.in_original += character_at(subject->original, at.in_original).length;
	}
	return at.in_original;
}
