#include "keys.h"

#include "hash.h"

bool reserve_keys(Keys *keys, size_t text_length)
{
    size_t most_keys = text_length / 4 + 1; /* Keys start at least 4 bytes apart, as in `"":{`. */
    return buffer_reserve(&keys->text, text_length) && buffer_reserve(&keys->entries, most_keys * sizeof(Key));
}

uint64_t summarize_unpadded(const Byte *text, size_t length)
{
    Byte padded[8] = {0};
    if (length >= 8)
        return summarize(text, length);
    memcpy(padded, text, length);
    return summarize(padded, length);
}

static bool keys_are_equal(const Keys *keys, size_t first, size_t second)
{
    const Key *a = key_at(keys, first), *b = key_at(keys, second);
    return a->summary == b->summary && a->length == b->length &&
           memcmp(keys->text.data + a->offset, keys->text.data + b->offset, a->length) == 0;
}

static size_t link_count(const Keys *keys)
{
    return keys->links.length / sizeof(Link);
}

static Link *link_at(const Keys *keys, size_t index)
{
    return (Link *)keys->links.data + index;
}

static uint32_t *bucket_of(const Keys *keys, const Link *link)
{
    size_t count = keys->buckets.length / sizeof(uint32_t); /* a power of two */
    return (uint32_t *)keys->buckets.data + (link->hash & (count - 1));
}

static void put_in_bucket(Keys *keys, size_t index)
{
    Link *link = link_at(keys, index);
    link->older = *bucket_of(keys, link);
    *bucket_of(keys, link) = (uint32_t)index + 1;
}

static bool double_buckets(Keys *keys)
{
    size_t more = keys->buckets.length ? keys->buckets.length : 128 * sizeof(uint32_t);
    if (!buffer_reserve(&keys->buckets, more))
        return false;
    keys->buckets.length += more;
    memset(keys->buckets.data, 0, keys->buckets.length);
    for (size_t i = 0; i < link_count(keys); i++)
        put_in_bucket(keys, i);
    return true;
}

static bool link_key(Keys *keys, size_t index)
{
    if (link_count(keys) * sizeof(uint32_t) >= keys->buckets.length && !double_buckets(keys))
        return false;
    const Key *key = key_at(keys, index);
    Link link = {(uint32_t)index, keyed_hash(keys->text.data + key->offset, key->length), 0};
    buffer_append(&keys->links, &link, sizeof link);
    if (!keys->links.out_of_memory)
        put_in_bucket(keys, link_count(keys) - 1);
    return !keys->links.out_of_memory;
}

bool newest_key_repeats(Keys *keys, size_t first)
{
    size_t newest = key_count(keys) - 1;
    if (newest - first < SMALL_OBJECT) {
        for (size_t i = first; i < newest; i++)
            if (keys_are_equal(keys, i, newest))
                return true;
        return false;
    }
    /* The object has just become large, or was so already. */
    for (size_t i = newest - first == SMALL_OBJECT ? first : newest; i <= newest; i++)
        if (!link_key(keys, i))
            return true;
    const Link *link = link_at(keys, link_count(keys) - 1);
    while (link->older && (link = link_at(keys, link->older - 1))->key >= first)
        if (keys_are_equal(keys, link->key, newest))
            return true;
    return false;
}

void unlink_keys(Keys *keys, size_t first)
{
    for (size_t i = first; i < key_count(keys); i++) {
        const Link *link = link_at(keys, link_count(keys) - 1);
        *bucket_of(keys, link) = link->older;
        keys->links.length -= sizeof(Link);
    }
}
