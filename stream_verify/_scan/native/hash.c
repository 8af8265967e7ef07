/* SipHash-1-3, the function that Python uses for its own strings. */
#include "hash.h"

uint64_t hash_key[2];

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

uint32_t keyed_hash(const Byte *text, size_t length)
{
    uint64_t v[4] = {
        hash_key[0] ^ 0x736f6d6570736575u,
        hash_key[1] ^ 0x646f72616e646f6du,
        hash_key[0] ^ 0x6c7967656e657261u,
        hash_key[1] ^ 0x7465646279746573u,
    };
    uint64_t word, last = (uint64_t)length << 56;
    for (; length >= 8; text += 8, length -= 8) {
        memcpy(&word, text, 8);
        add_word(v, word);
    }
    for (size_t i = 0; i < length; i++)
        last |= (uint64_t)text[i] << 8 * i;
    add_word(v, last);
    v[2] ^= 0xFF;
    mix(v);
    mix(v);
    mix(v);
    return (uint32_t)(v[0] ^ v[1] ^ v[2] ^ v[3]);
}
