/* BLAKE2b with a digest of 32 bytes and no key, as RFC 7693 defines it. */
#pragma once

#include "buffer.h"

#define BLAKE2B_BYTES 32
#define BLAKE2B_BLOCK_BYTES 128

typedef struct {
    uint64_t state[8];
    uint64_t length; /* of the blocks compressed so far */
    Byte block[BLAKE2B_BLOCK_BYTES];
    size_t filled;
} Blake2b;

INTERNAL void blake2b_start(Blake2b *hash);
INTERNAL void blake2b_update(Blake2b *hash, const Byte *p, size_t length);
INTERNAL void blake2b_finish(Blake2b *hash, Byte digest[BLAKE2B_BYTES]);
