/* A growable run of bytes. Limits on the input bound every one of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* HOT is for what the scanner does for each token. INTERNAL is for what one C file offers another. */
#if defined(__GNUC__)
#define HOT static inline __attribute__((always_inline))
#define INTERNAL __attribute__((visibility("hidden")))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define HOT static inline
#define INTERNAL
#define RARELY(condition) (condition)
#define PREFETCH(address) ((void)(address))
#endif

typedef unsigned char Byte;

/* Spare bytes after every buffer, so that a vector load or a short copy needs no bounds check. */
#define PADDING 32

typedef struct {
    Byte *data;
    size_t length;
    size_t capacity;
    bool out_of_memory; /* An allocation failed. It stays set, so one check covers many appends. */
} Buffer;

INTERNAL bool buffer_grow(Buffer *buffer, size_t extra);

HOT bool buffer_reserve(Buffer *buffer, size_t extra)
{
    return !RARELY(buffer->length + extra + PADDING > buffer->capacity) || buffer_grow(buffer, extra);
}

/* For a source and a target with PADDING after them: a copy of fixed size is a few instructions, not a call. */
HOT void copy_padded(Byte *target, const Byte *source, size_t count)
{
    if (RARELY(count > PADDING))
        memcpy(target, source, count);
    else
        memcpy(target, source, PADDING);
}

/* Lengthen the buffer, and return its new part; or NULL, when memory has run out. */
HOT Byte *buffer_extend(Buffer *buffer, size_t count)
{
    if (!buffer_reserve(buffer, count))
        return NULL;
    buffer->length += count;
    return buffer->data + buffer->length - count;
}

HOT void buffer_append_padded(Buffer *buffer, const Byte *source, size_t count)
{
    Byte *target = buffer_extend(buffer, count);
    if (target != NULL)
        copy_padded(target, source, count);
}

HOT void buffer_append(Buffer *buffer, const void *source, size_t count)
{
    Byte *target = buffer_extend(buffer, count);
    if (target != NULL)
        memcpy(target, source, count);
}

/* Most strings that we compare are short. A comparison of fixed size is one instruction, not a call. */
HOT bool same_bytes(const Byte *a, const Byte *b, size_t length)
{
    if (length >= 8)
        return memcmp(a + length - 8, b + length - 8, 8) == 0 &&
               (length <= 16 ? memcmp(a, b, 8) == 0 : memcmp(a, b, length) == 0);
    if (length >= 4)
        return memcmp(a + length - 4, b + length - 4, 4) == 0 && memcmp(a, b, 4) == 0;
    return length == 0 || (a[0] == b[0] && a[length / 2] == b[length / 2] && a[length - 1] == b[length - 1]);
}

/* The first place of `byte` from `p` on, or else `stop` */
HOT const Byte *find_byte(const Byte *p, const Byte *stop, Byte byte)
{
    const Byte *found = memchr(p, byte, (size_t)(stop - p));
    return found ? found : stop;
}

HOT void buffer_push(Buffer *buffer, Byte byte)
{
    buffer_append(buffer, &byte, 1);
}
