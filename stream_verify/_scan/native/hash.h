/* The hash of every hash table here. Its key is random, so the sender cannot choose values that collide. */
#pragma once

#include "buffer.h"

#define SHORT_TEXT 256 /* bytes */

typedef struct {
    uint64_t for_long[2];
    uint64_t start, per_byte, for_words[SHORT_TEXT / 8][2];
} HashKey;

INTERNAL extern HashKey hash_key; /* set when the module is loaded */

INTERNAL uint32_t keyed_hash(const Byte *text, size_t length);
