/* The keys of every open object, kept to find duplicates.
 *
 * Keys are compared by their bytes, never by a hash alone. A small object is searched as each
 * key arrives; a large one is sorted when it closes, which no choice of keys can make slow. */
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

HOT int compare_keys(const Keys *keys, const Key *a, const Key *b)
{
    if (a->summary != b->summary)
        return a->summary < b->summary ? -1 : 1;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(keys->text.data + a->offset, keys->text.data + b->offset, a->length);
}

COLD bool newest_key_repeats(const Keys *keys, size_t first)
{
    size_t newest = key_count(keys) - 1;
    if (newest - first >= SMALL_OBJECT)
        return false;
    for (size_t i = first; i < newest; i++)
        if (compare_keys(keys, key_at(keys, i), key_at(keys, newest)) == 0)
            return true;
    return false;
}

static void swap_keys(Key *a, Key *b)
{
    Key held = *a;
    *a = *b;
    *b = held;
}

static void sift_down(const Keys *keys, Key *heap, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && compare_keys(keys, &heap[child], &heap[child + 1]) < 0;
        if (compare_keys(keys, &heap[parent], &heap[child]) >= 0)
            return;
        swap_keys(&heap[parent], &heap[child]);
    }
}

/* Heapsort the keys from `first` on. A key that repeats is left as the newest, to be reported. */
COLD bool any_key_repeats(Keys *keys, size_t first)
{
    Key *heap = key_at(keys, first);
    size_t count = key_count(keys) - first;
    for (size_t parent = count / 2; parent--;)
        sift_down(keys, heap, parent, count);
    for (size_t last = count - 1; last > 0; last--) {
        swap_keys(&heap[0], &heap[last]);
        sift_down(keys, heap, 0, last);
        if (compare_keys(keys, &heap[0], &heap[last]) == 0) {
            heap[count - 1] = heap[0];
            return true;
        }
    }
    return false;
}
