/*
 * A pattern with no leading % rejects most texts within a few bytes, while an automaton first has
 * to recode those that are not ASCII. In a server's encoding no byte of a longer character looks
 * like ASCII, and equal characters have equal bytes, so only % and _ need to know of characters.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "regex/sql/like.h"

bool
like_is_bounded(Span pattern)
{
	return pattern.length < 2 || memchr(pattern.data, '%', pattern.length - 1) == NULL;
}

bool
like_prefers_comparing(Span pattern)
{
	bool is_ascii = true;

	for (size_t i = 0; i < pattern.length; i++)
		is_ascii &= !IS_HIGHBIT_SET(pattern.data[i]);
	return like_is_bounded(pattern) || (pattern.data[0] != '%' && !is_ascii);
}

static inline size_t
past_character(Span text, size_t i)
{
	if (!IS_HIGHBIT_SET(text.data[i]))
		return i + 1;
	return Min(i + pg_encoding_mblen(GetDatabaseEncoding(), (const char *) text.data + i),
	           text.length);
}

/* The next character that might match the one that begins with `wanted`. */
static inline size_t
next_try(Span text, size_t i, uint8 wanted)
{
	if (wanted == '_' || wanted == '%' || wanted == '\\' ||
	    (IS_HIGHBIT_SET(wanted) && GetDatabaseEncoding() != PG_UTF8))
		return past_character(text, i);
	while (++i < text.length && text.data[i] != wanted)
		;
	return i;
}

/* Both are known to agree up to `start`. After a mismatch, the last % takes more characters. */
static bool
matches(Span pattern, Span text, size_t start)
{
	size_t p = start;
	size_t t = start;
	size_t after_percent = 0;
	size_t taken = 0;

	while (t < text.length)
	{
		int next = p < pattern.length ? pattern.data[p] : -1;

		if (next == '%')
		{
			if ((after_percent = ++p) == pattern.length)
				return true;
			taken = t;
		}
		else if (next == '_')
		{
			p++;
			t = past_character(text, t);
		}
		else if ((next == '\\' ? pattern.data[++p] : next) == text.data[t])
		{
			p++;
			t++;
		}
		else if (after_percent == 0)
			return false;
		else
		{
			CHECK_FOR_INTERRUPTS();
			p = after_percent;
			t = taken = next_try(text, taken, pattern.data[p]);
		}
	}
	while (p < pattern.length && pattern.data[p] == '%')
		p++;
	return p == pattern.length;
}

void
like_compare(Span pattern, const Span *texts, int count, uint8 *verdicts)
{
	size_t plain = 0;

	while (plain < pattern.length && strchr("%_\\", pattern.data[plain]) == NULL)
		plain++;
	for (int row = 0; row < count; row++)
		verdicts[row] = texts[row].length >= plain &&
		                memcmp(texts[row].data, pattern.data, plain) == 0 &&
		                matches(pattern, texts[row], plain);
}
