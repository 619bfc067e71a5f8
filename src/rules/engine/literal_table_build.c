/*
 * Most rules here are one short literal, which is its own key. Any other offers several, and takes
 * the one that the fewest rules offer, since what many rules share is likely to be common in their
 * text. Of 'GET /api/%/users/1234567', that is the last piece.
 */
#include "rules/engine/candidates.h"

/* A long piece offers the keys that end this far apart. */
#define KEY_STEP (MAX_KEY_BYTES / 2)

#define RULES_PER_CANCEL_CHECK 1024

typedef struct Offer
{
	const Piece *piece;
	size_t end; /* within its bytes */
} Offer;

typedef struct Choice
{
	uint64_t hash;
	uint32_t filter_hash;
	uint16_t offset;
	uint16_t length; /* 0 if the rule is not in the table */
} Choice;

/* How many rules offer each key, by its hash. */
typedef struct Popularity
{
	uint16_t *counts; /* NULL if no rule has a choice */
	uint32_t bits;
} Popularity;

/* Start with no piece. Returns false after the last. */
static inline bool
next_offer(const Wildcards *wildcards, Offer *offer)
{
	if (offer->piece != NULL && offer->end > MAX_KEY_BYTES)
	{
		offer->end = larger(offer->end - KEY_STEP, MAX_KEY_BYTES);
		return true;
	}
	do
		offer->piece = offer->piece == NULL ? first_piece(wildcards) : next_piece(offer->piece);
	while (offer->piece < end_of_pieces(wildcards) &&
	       (offer->end = piece_bytes(offer->piece).length) == 0);
	return offer->piece < end_of_pieces(wildcards);
}

static size_t
count_offers(const Wildcards *wildcards)
{
	size_t count = 0;

	for (Offer offer = {0}; next_offer(wildcards, &offer);)
		count++;
	return count;
}

static uint32_t
tier_of_length(uint32_t length)
{
	return length >= 8 ? WIDE_TIER : length >= 4 ? 0 : length >= 2 ? 1 : 2;
}

/* A short piece's window begins in the headers before it, which its tier ignores. */
static inline Choice
choice_of(Offer offer)
{
	const uint8_t *last = piece_bytes(offer.piece).data + offer.end - 1;
	uint32_t length = smaller(offer.end, MAX_KEY_BYTES);

	return (Choice){key_hash(last_bytes_at, last, length),
	                hash_of_window(window_at(last), tier_of_length(length)),
	                smaller(offer.end - 1, PART_OF_RULE), length};
}

static uint32_t
bits_for(size_t count, uint32_t least, uint32_t most)
{
	return larger(least, smaller(64 - __builtin_clzll(count | 1), most));
}

static inline uint16_t *
count_of(const Popularity *popularity, Choice choice)
{
	return &popularity->counts[choice.hash >> (64 - popularity->bits)];
}

static const Wildcards *
wildcards_of(const RuleSet *set, uint32_t rule, const Arena *scratch)
{
	if (rule % RULES_PER_CANCEL_CHECK == 0)
		scratch->check_cancel();
	return set->rules[rule].is_in_table ? set->rules[rule].machine : NULL;
}

static Popularity
count_popularity(const RuleSet *set, const Arena *scratch)
{
	size_t offers = 0;

	for (uint32_t rule = 0; rule < set->count; rule++)
	{
		const Wildcards *wildcards = wildcards_of(set, rule, scratch);
		size_t own = wildcards != NULL ? count_offers(wildcards) : 0;

		offers += own > 1 ? own : 0;
	}
	if (offers == 0)
		return (Popularity){0};

	uint32_t bits = bits_for(offers, MIN_GATE_BITS, MAX_LITERAL_BUCKET_BITS);
	Popularity popularity = {arena_zeroed(scratch, (size_t) 1 << bits, sizeof(uint16_t)), bits};

	for (uint32_t rule = 0; rule < set->count; rule++)
	{
		const Wildcards *wildcards = wildcards_of(set, rule, scratch);

		if (wildcards == NULL || count_offers(wildcards) == 1)
			continue;
		for (Offer offer = {0}; next_offer(wildcards, &offer);)
		{
			uint16_t *count = count_of(&popularity, choice_of(offer));

			*count += *count < UINT16_MAX;
		}
	}
	return popularity;
}

/* A guess at how much oftener a short key turns up in text than a long one. */
static uint64_t
weight_of(uint32_t length)
{
	return length >= 12 ? 1 : length >= 8 ? 2 : UINT64_C(1) << 2 * (9 - length);
}

static Choice
choose_key(const Wildcards *wildcards, const Popularity *popularity)
{
	bool has_choice = popularity->counts != NULL && count_offers(wildcards) > 1;
	uint64_t least = UINT64_MAX;
	Choice best = {0};

	for (Offer offer = {0}; next_offer(wildcards, &offer);)
	{
		Choice choice = choice_of(offer);
		uint64_t cost = has_choice ? *count_of(popularity, choice) * weight_of(choice.length) : 0;

		if (cost < least || (cost == least && choice.length > best.length))
		{
			least = cost;
			best = choice;
		}
	}
	if (wildcards->states > 1 || first_piece(wildcards)->kind != PIECE_FIND)
		best.offset = PART_OF_RULE;
	return best;
}

static void
fill_table(LiteralTable *table, const Choice *choices, uint32_t count, const Arena *scratch)
{
	LiteralView view = literal_view(table);

	for (const Choice *choice = choices; choice < choices + count; choice++)
	{
		uint32_t word = filter_word(choice->filter_hash, view.gate_bits);

		if (choice->length == 0)
			continue;
		table->tiers |= 1u << tier_of_length(choice->length);
		view.filter[word] |= filter_bits(choice->filter_hash, view.gate_bits);
		view.gates[word].lengths |= 1u << (choice->length - 1);
		view.gates[word].keys |= bits_in_gate(choice->hash);
		view.buckets[key_bucket(&view, choice->hash)]++;
	}
	scratch->check_cancel();
	for (size_t bucket = 1; bucket <= (size_t) 1 << view.bucket_bits; bucket++)
		view.buckets[bucket] += view.buckets[bucket - 1];
	for (uint32_t rule = count; rule-- > 0;)
		if (choices[rule].length > 0)
			view.entries[--view.buckets[key_bucket(&view, choices[rule].hash)]] =
				(LiteralEntry){rule, key_tag(choices[rule].hash), choices[rule].offset};
}

void
literal_table_build(RuleSet *set, const Arena *scratch)
{
	LiteralTable shape = {0};
	Popularity popularity = count_popularity(set, scratch);
	Choice *choices = arena_allocate(scratch, set->count, sizeof(Choice));

	for (uint32_t rule = 0; rule < set->count; rule++)
	{
		const Wildcards *wildcards = wildcards_of(set, rule, scratch);
		Choice *choice = &choices[rule];

		*choice = wildcards != NULL ? choose_key(wildcards, &popularity) : (Choice){0};

		/* In such an encoding, equal bytes may start in the middle of a character. */
		if (wildcards == NULL || set->characters.encoding == ENCODING_OTHER_MULTIBYTE)
			choice->offset = PART_OF_RULE;
		shape.entries += wildcards != NULL;
		set->rules[rule].is_found_whole = choice->offset != PART_OF_RULE;
	}

	/* A small set can afford a sparser filter, which still fits in a core's cache. */
	shape.gate_bits =
		bits_for(larger(shape.entries / 2, smaller(4 * (size_t) shape.entries, 65535)),
	             MIN_GATE_BITS, MAX_GATE_BITS);
	shape.bucket_bits = bits_for(shape.entries, 1, MAX_LITERAL_BUCKET_BITS);
	set->literals = arena_zeroed(&set->keep, 1, literal_table_size(&shape));
	*set->literals = shape;
	fill_table(set->literals, choices, set->count, scratch);
	arena_release(scratch, choices);
	if (popularity.counts != NULL)
		arena_release(scratch, popularity.counts);
}
