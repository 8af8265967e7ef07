/* The keys of every open object, kept to find duplicates.
 *
 * Keys are compared by their bytes, never by a hash alone. A small object is searched as each
 * key arrives; a large one goes through a hash table when it closes. */
#pragma once

#include "buffer.h"

#define SMALL_OBJECT 32

typedef struct {
    uint64_t summary; /* Equal keys have equal summaries. */
    uint32_t offset;
    uint32_t length;
} Key;

typedef struct {
    Buffer entries; /* of Key, the outermost object's first */
    Buffer text;
    Buffer chains; /* of uint32_t: the hash table, while a large object closes */
    uint32_t salt;
} Keys;

HOT size_t key_count(const Keys *keys)
{
    return keys->entries.length / sizeof(Key);
}

HOT Key *key_at(const Keys *keys, size_t index)
{
    return (Key *)keys->entries.data + index;
}

/* `text` has padding after it. */
HOT uint64_t summarize(const Byte *text, size_t length)
{
    static const Byte ones[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    size_t counted = length < 8 ? length : 8;
    uint64_t tail, mask;
    memcpy(&tail, text + length - counted, 8);
    memcpy(&mask, ones + 8 - counted, 8);
    return ((tail & mask) + length) * 0x9E3779B97F4A7C15u;
}

static uint64_t summarize_unpadded(const Byte *text, size_t length)
{
    Byte padded[8] = {0};
    if (length >= 8)
        return summarize(text, length);
    memcpy(padded, text, length);
    return summarize(padded, length);
}

HOT bool keys_are_equal(const Keys *keys, const Key *a, const Key *b)
{
    return a->summary == b->summary && a->length == b->length &&
           memcmp(keys->text.data + a->offset, keys->text.data + b->offset, a->length) == 0;
}

COLD bool newest_key_repeats(const Keys *keys, size_t first)
{
    size_t newest = key_count(keys) - 1;
    if (newest - first >= SMALL_OBJECT)
        return false;
    for (size_t i = first; i < newest; i++)
        if (keys_are_equal(keys, key_at(keys, i), key_at(keys, newest)))
            return true;
    return false;
}

/* The key as a polynomial, at a point that the sender cannot know. So no choice of keys is slow. */
static uint32_t salted_hash(const Keys *keys, const Key *key)
{
    const uint64_t prime = 0x7FFFFFFF, point = keys->salt % prime;
    uint64_t hash = 1;
    for (uint32_t i = 0; i < key->length; i++)
        hash = (hash + keys->text.data[key->offset + i]) * point % prime + 1;
    return (uint32_t)hash;
}

/* Of the keys from `first` on. The first that repeats is left as the newest, to be reported. */
COLD bool any_key_repeats(Keys *keys, size_t first)
{
    Key *own = key_at(keys, first);
    uint32_t count = (uint32_t)(key_count(keys) - first);
    if (!buffer_reserve(&keys->chains, 2 * (size_t)count * sizeof(uint32_t)))
        return true; /* The grammar sees that memory ran out. */
    /* For each bucket its latest key, and for each key the one before it; `count` ends a chain. */
    uint32_t *latest = (uint32_t *)keys->chains.data, *before = latest + count;
    for (uint32_t i = 0; i < count; i++)
        latest[i] = count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *bucket = &latest[salted_hash(keys, &own[i]) % count];
        for (uint32_t other = before[i] = *bucket; other != count; other = before[other]) {
            if (keys_are_equal(keys, &own[other], &own[i])) {
                own[count - 1] = own[i];
                return true;
            }
        }
        *bucket = i;
    }
    return false;
}
