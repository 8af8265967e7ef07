/* The keys of every open object, kept to find duplicates.
 *
 * Keys are compared by their bytes, never by a hash alone. A small object is searched key by key.
 * The keys of a large one are put in a hash table too. */
#pragma once

#include "buffer.h"

#define SMALL_OBJECT 32

typedef struct {
    uint64_t summary; /* Equal keys have equal summaries. */
    uint32_t offset;
    uint32_t length;
} Key;

typedef struct {
    uint32_t key; /* its index */
    uint32_t hash;
    uint32_t older; /* 1 + the index of the next link in the same bucket, or 0 */
} Link;

typedef struct {
    Buffer entries; /* of Key, the outermost object's first */
    Buffer text;
    /* The hash table. Objects close in the reverse order of their opening, so it is a stack too. */
    Buffer links;   /* of Link, one for each key of a large object */
    Buffer buckets; /* of uint32_t: 1 + the index of the bucket's newest link, or 0 */
} Keys;

HOT size_t key_count(const Keys *keys)
{
    return keys->entries.length / sizeof(Key);
}

HOT Key *key_at(const Keys *keys, size_t index)
{
    return (Key *)keys->entries.data + index;
}

/* A quick digest of the length and the last eight bytes. `text` has padding after it. */
HOT uint64_t summarize(const Byte *text, size_t length)
{
    static const Byte ones[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    size_t counted = length < 8 ? length : 8;
    uint64_t tail, mask;
    memcpy(&tail, text + length - counted, 8);
    memcpy(&mask, ones + 8 - counted, 8);
    return ((tail & mask) + length) * 0x9E3779B97F4A7C15u;
}

/* One of 64 bits. A set of them shows at once that most keys are not among some others. */
HOT uint64_t bit_of(uint64_t summary)
{
    return (uint64_t)1 << (summary >> 58);
}

/* Make room for all the keys that a text of this length can hold. */
INTERNAL bool reserve_keys(Keys *keys, size_t text_length);

INTERNAL uint64_t summarize_unpadded(const Byte *text, size_t length);

/* Whether the newest key equals another of its object, whose keys start at `first`. It must be asked
 * of every key past SMALL_OBJECT. It also says yes when memory has run out. */
INTERNAL bool newest_key_repeats(Keys *keys, size_t first);

/* Take a large object's keys out of the hash table. */
INTERNAL void unlink_keys(Keys *keys, size_t first);
