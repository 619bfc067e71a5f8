#include "rules/engine/wildcards_build.h"

static uint8_t *
append(WildcardsBuilder *builder, size_t size)
{
	uint8_t *room = dynarray_reserve(&builder->bytes, size, 1, builder->arena);

	builder->bytes.count += size;
	return room;
}

static Piece *
open_piece(const WildcardsBuilder *builder)
{
	return builder->open_piece > 0
	           ? (Piece *) ((uint8_t *) builder->bytes.items + builder->open_piece)
	           : NULL;
}

static void
close_piece(WildcardsBuilder *builder)
{
	size_t padding = -builder->bytes.count % sizeof(Piece);

	memset(append(builder, padding), 0, padding);
	builder->open_piece = 0;
}

static void
add_piece(WildcardsBuilder *builder, Piece piece)
{
	close_piece(builder);
	if (piece.kind <= PIECE_HERE)
		builder->open_piece = builder->bytes.count;
	*(Piece *) append(builder, sizeof(Piece)) = piece;
	((Wildcards *) builder->bytes.items)->states++;
}

/* '%_' means the same as '_%', so characters are always skipped before a gap. */
static void
add_skips(WildcardsBuilder *builder)
{
	while (builder->skipped > 0)
	{
		size_t length = smaller(builder->skipped, MAX_PIECE_LENGTH);

		add_piece(builder, (Piece){length, PIECE_SKIP});
		builder->skipped -= length;
	}
}

void
wildcards_begin(WildcardsBuilder *builder, bool folds)
{
	*builder = (WildcardsBuilder){builder->arena, builder->bytes, folds};
	builder->bytes.count = 0;
	*(Wildcards *) append(builder, sizeof(Wildcards)) = (Wildcards){MACHINE_WILDCARDS};
}

void
wildcards_add_text(WildcardsBuilder *builder, Span text)
{
	while (text.length > 0)
	{
		add_skips(builder);
		if (builder->open_piece == 0 || open_piece(builder)->length == MAX_PIECE_LENGTH)
			add_piece(builder, (Piece){0, builder->floats ? PIECE_FIND : PIECE_HERE, builder->folds,
			                           builder->edge});
		builder->floats = false;
		builder->edge = 0;

		size_t length = smaller(text.length, MAX_PIECE_LENGTH - open_piece(builder)->length);
		uint8_t *bytes = memcpy(append(builder, length), text.data, length);

		for (size_t i = 0; builder->folds && i < length; i++)
			bytes[i] = ascii_lower(bytes[i]);
		open_piece(builder)->length += length;
		text = (Span){text.data + length, text.length - length};
	}
}

void
wildcards_add_gap(WildcardsBuilder *builder)
{
	close_piece(builder);
	builder->has_failed |= builder->edge != 0;
	builder->floats = true;
}

void
wildcards_add_character(WildcardsBuilder *builder)
{
	close_piece(builder);
	builder->has_failed |= builder->edge != 0;
	builder->skipped++;
}

void
wildcards_add_edge(WildcardsBuilder *builder, uint32_t allowed)
{
	builder->has_failed |= builder->edge != 0;
	if (builder->open_piece > 0)
		open_piece(builder)->after = allowed;
	else
		builder->edge = allowed;
	close_piece(builder);
}

const Wildcards *
wildcards_finish(WildcardsBuilder *builder)
{
	add_skips(builder);
	if (!builder->floats)
		add_piece(builder, (Piece){0, PIECE_END});
	close_piece(builder);
	((Wildcards *) builder->bytes.items)->size = builder->bytes.count;
	return builder->has_failed || builder->edge != 0 ? NULL : builder->bytes.items;
}

/* In a server's encoding, no byte of a longer character looks like ASCII. */
const Wildcards *
wildcards_of_like(WildcardsBuilder *builder, Span pattern, bool folds)
{
	size_t text = 0;

	wildcards_begin(builder, folds);
	for (size_t i = 0; i < pattern.length; i++)
	{
		uint8_t byte = pattern.data[i];

		if (byte != '%' && byte != '_' && byte != '\\')
			continue;
		wildcards_add_text(builder, (Span){pattern.data + text, i - text});
		text = i + 1;
		if (byte == '%')
			wildcards_add_gap(builder);
		else if (byte == '_')
			wildcards_add_character(builder);
		else if (++i == pattern.length)
			return NULL;
	}
	wildcards_add_text(builder, (Span){pattern.data + text, pattern.length - text});
	return wildcards_finish(builder);
}

bool
wildcards_are_valid(Span block)
{
	const Wildcards *wildcards = (const Wildcards *) block.data;

	if (block.length < sizeof(Wildcards) || wildcards->size != block.length)
		return false;

	const Piece *end = end_of_pieces(wildcards);

	for (const Piece *piece = first_piece(wildcards); piece < end; piece = next_piece(piece))
		if ((piece->length == 0 && piece->kind != PIECE_END) ||
		    piece_bytes(piece).length > (end - piece - 1) * sizeof(Piece))
			return false;
	return true;
}
