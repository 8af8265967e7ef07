/* Two keyed hashes: a quick one for short texts, and one for any length. */
#include "hash.h"

HashKey hash_key;

/* Up to eight bytes, as one number */
HOT uint64_t word_at(const Byte *text, size_t length)
{
    uint64_t word = 0;
    if (length >= 8)
        memcpy(&word, text, 8);
    else
        for (size_t i = 0; i < length; i++)
            word |= (uint64_t)text[i] << 8 * i;
    return word;
}

HOT uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

HOT void mix(uint64_t v[4])
{
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate(v[1], 13) ^ v[0];
    v[3] = rotate(v[3], 16) ^ v[2];
    v[2] += v[1];
    v[0] = rotate(v[0], 32) + v[3];
    v[1] = rotate(v[1], 17) ^ v[2];
    v[3] = rotate(v[3], 21) ^ v[0];
    v[2] = rotate(v[2], 32);
}

HOT void add_word(uint64_t v[4], uint64_t word)
{
    v[3] ^= word;
    mix(v);
    v[0] ^= word;
}

/* SipHash-1-3, the function that Python uses for its own strings. */
static uint32_t hash_long(const Byte *text, size_t length)
{
    uint64_t v[4] = {
        hash_key.for_long[0] ^ 0x736f6d6570736575u,
        hash_key.for_long[1] ^ 0x646f72616e646f6du,
        hash_key.for_long[0] ^ 0x6c7967656e657261u,
        hash_key.for_long[1] ^ 0x7465646279746573u,
    };
    for (size_t start = 0; start + 8 <= length; start += 8)
        add_word(v, word_at(text + start, 8));
    add_word(v, word_at(text + length - length % 8, length % 8) | (uint64_t)length << 56);
    v[2] ^= 0xFF;
    mix(v);
    mix(v);
    mix(v);
    return (uint32_t)(v[0] ^ v[1] ^ v[2] ^ v[3]);
}

/* Pair-multiply-shift. Whichever two texts are chosen, only one hash key in 2**32 gives them the same hash.
 * Each word needs its own part of that key. */
static uint32_t hash_short(const Byte *text, size_t length)
{
    uint64_t sum = hash_key.start + hash_key.per_byte * length;
    for (size_t start = 0; start < length; start += 8) {
        /* The last word overlaps the one before it, since a whole word is read in one step. */
        size_t offset = length >= 8 && start + 8 > length ? length - 8 : start;
        const uint64_t *key = hash_key.for_words[start / 8], word = word_at(text + offset, length - offset);
        sum += (key[0] + (word >> 32)) * (key[1] + (uint32_t)word);
    }
    /* Evenly spaced numbers have evenly spaced sums, which could crowd a table. So the bits are shuffled. */
    uint32_t hash = (uint32_t)(sum >> 32);
    hash = (hash ^ hash >> 16) * 0x9E3779B1u;
    hash = (hash ^ hash >> 15) * 0x9E3779B1u;
    return hash ^ hash >> 16;
}

uint32_t keyed_hash(const Byte *text, size_t length)
{
    return length <= SHORT_TEXT ? hash_short(text, length) : hash_long(text, length);
}
