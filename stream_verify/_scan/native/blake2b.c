#include "blake2b.h"

static const uint64_t INITIAL[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

/* The order in which each round takes the words of the block */
static const Byte SIGMA[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4}, {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13}, {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11}, {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5}, {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

HOT uint64_t little_endian(const Byte *p)
{
    return (uint64_t)p[0] | (uint64_t)p[1] << 8 | (uint64_t)p[2] << 16 | (uint64_t)p[3] << 24 |
           (uint64_t)p[4] << 32 | (uint64_t)p[5] << 40 | (uint64_t)p[6] << 48 | (uint64_t)p[7] << 56;
}

HOT uint64_t rotate_right(uint64_t word, int bits)
{
    return word >> bits | word << (64 - bits);
}

HOT void mix(uint64_t *v, int a, int b, int c, int d, uint64_t x, uint64_t y)
{
    v[d] = rotate_right(v[d] ^ (v[a] += v[b] + x), 32);
    v[b] = rotate_right(v[b] ^ (v[c] += v[d]), 24);
    v[d] = rotate_right(v[d] ^ (v[a] += v[b] + y), 16);
    v[b] = rotate_right(v[b] ^ (v[c] += v[d]), 63);
}

HOT void mix_round(uint64_t *v, const uint64_t *words, int round)
{
    const Byte *order = SIGMA[round % 10];
    mix(v, 0, 4, 8, 12, words[order[0]], words[order[1]]);
    mix(v, 1, 5, 9, 13, words[order[2]], words[order[3]]);
    mix(v, 2, 6, 10, 14, words[order[4]], words[order[5]]);
    mix(v, 3, 7, 11, 15, words[order[6]], words[order[7]]);
    mix(v, 0, 5, 10, 15, words[order[8]], words[order[9]]);
    mix(v, 1, 6, 11, 12, words[order[10]], words[order[11]]);
    mix(v, 2, 7, 8, 13, words[order[12]], words[order[13]]);
    mix(v, 3, 4, 9, 14, words[order[14]], words[order[15]]);
}

static void compress(Blake2b *hash, bool is_last)
{
    uint64_t words[16], v[16];
    for (int i = 0; i < 16; i++) {
        words[i] = little_endian(hash->block + 8 * i);
        v[i] = i < 8 ? hash->state[i] : INITIAL[i - 8];
    }
    v[12] ^= hash->length += hash->filled;
    if (is_last)
        v[14] = ~v[14];
    /* Written out, so that the compiler knows which word each step takes. */
    mix_round(v, words, 0), mix_round(v, words, 1), mix_round(v, words, 2), mix_round(v, words, 3);
    mix_round(v, words, 4), mix_round(v, words, 5), mix_round(v, words, 6), mix_round(v, words, 7);
    mix_round(v, words, 8), mix_round(v, words, 9), mix_round(v, words, 10), mix_round(v, words, 11);
    for (int i = 0; i < 8; i++)
        hash->state[i] ^= v[i] ^ v[i + 8];
    hash->filled = 0;
}

void blake2b_start(Blake2b *hash)
{
    memcpy(hash->state, INITIAL, sizeof INITIAL);
    hash->state[0] ^= 0x01010000 | BLAKE2B_BYTES;
    hash->length = hash->filled = 0;
}

void blake2b_update(Blake2b *hash, const Byte *p, size_t length)
{
    while (length) {
        if (hash->filled == BLAKE2B_BLOCK_BYTES) /* Only now is it known not to be the last block. */
            compress(hash, false);
        size_t room = BLAKE2B_BLOCK_BYTES - hash->filled, count = length < room ? length : room;
        memcpy(hash->block + hash->filled, p, count);
        hash->filled += count;
        p += count;
        length -= count;
    }
}

void blake2b_finish(Blake2b *hash, Byte digest[BLAKE2B_BYTES])
{
    memset(hash->block + hash->filled, 0, BLAKE2B_BLOCK_BYTES - hash->filled);
    compress(hash, true);
    for (int i = 0; i < BLAKE2B_BYTES; i++)
        digest[i] = (Byte)(hash->state[i / 8] >> 8 * (i % 8));
}
