/* Skip runs of spaces, digits and plain string bytes, 16 at a time where the CPU can.
 * The text ends in NUL padding, which stops every run. */
#pragma once

#include "buffer.h"

HOT bool is_digit(Byte byte)
{
    return (Byte)(byte - '0') < 10;
}

#if (defined(__SSE2__) || defined(_M_X64)) && !defined(SCANNER_SCALAR)
#include <emmintrin.h>

#if defined(_MSC_VER)
#include <intrin.h>
HOT unsigned lowest_bit(unsigned mask)
{
    unsigned long index;
    _BitScanForward(&index, mask);
    return index;
}
#else
#define lowest_bit(mask) ((unsigned)__builtin_ctz(mask))
#endif

#define LOAD(p) _mm_loadu_si128((const __m128i *)(p))
#define EACH(byte) _mm_set1_epi8(byte)

HOT const Byte *skip_spaces(const Byte *p)
{
    for (;; p += 16) {
        unsigned stops = _mm_movemask_epi8(_mm_cmpeq_epi8(LOAD(p), EACH(' '))) ^ 0xFFFF;
        if (stops)
            return p + lowest_bit(stops);
    }
}

/* Whether exactly `count` spaces start at `p`. It may say no to a count of 32 or more. */
HOT bool has_spaces(const Byte *p, uint32_t count)
{
    uint32_t spaces = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(LOAD(p), EACH(' '))) |
                      (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(LOAD(p + 16), EACH(' '))) << 16;
    return count < 32 && (~spaces & (spaces + 1)) == 1u << count;
}

HOT uint32_t other_than_digits(const Byte *p)
{
    __m128i bytes = LOAD(p);
    return (uint32_t)_mm_movemask_epi8(
        _mm_or_si128(_mm_cmplt_epi8(bytes, EACH('0')), _mm_cmpgt_epi8(bytes, EACH('9'))));
}

/* A float has about 16 digits, so in steps of 16 the CPU could not foresee the end of the loop. */
HOT const Byte *skip_digits(const Byte *p)
{
    for (;; p += 32) {
        uint32_t stops = other_than_digits(p) | other_than_digits(p + 16) << 16;
        if (stops)
            return p + lowest_bit(stops);
    }
}

HOT const Byte *skip_plain(const Byte *p)
{
    for (;; p += 16) {
        __m128i bytes = LOAD(p);
        __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, EACH('"')), _mm_cmpeq_epi8(bytes, EACH('\\')));
        /* The comparison is signed, so it catches bytes from 0x80 up as well as controls. */
        unsigned stops = _mm_movemask_epi8(_mm_or_si128(marks, _mm_cmplt_epi8(bytes, EACH(' '))));
        if (stops)
            return p + lowest_bit(stops);
    }
}

#else

#define has_spaces(p, count) false

HOT const Byte *skip_spaces(const Byte *p)
{
    while (*p == ' ')
        p++;
    return p;
}

HOT const Byte *skip_digits(const Byte *p)
{
    while (is_digit(*p))
        p++;
    return p;
}

HOT const Byte *skip_plain(const Byte *p)
{
    while (*p >= ' ' && *p < 0x80 && *p != '"' && *p != '\\')
        p++;
    return p;
}

#endif

/* With a right guess, the CPU goes on to the next token while the spaces are still being counted. */
HOT const Byte *skip_indent(const Byte *p, uint32_t *guess)
{
    if (RARELY(!has_spaces(p, *guess)))
        *guess = (uint32_t)(skip_spaces(p) - p);
    return p + *guess;
}
