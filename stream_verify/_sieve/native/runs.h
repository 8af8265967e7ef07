/* Skip runs of spaces, digits and plain string bytes, 16 at a time where the CPU can.
 * The text ends in NUL padding, which stops every run. */
#pragma once

#include "buffer.h"

HOT bool is_digit(Byte byte)
{
    return (Byte)(byte - '0') < 10;
}

#if (defined(__SSE2__) || defined(_M_X64)) && !defined(SIEVE_SCALAR)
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

HOT const Byte *skip_digits(const Byte *p)
{
    for (;; p += 16) {
        __m128i bytes = LOAD(p);
        unsigned stops = _mm_movemask_epi8(
            _mm_or_si128(_mm_cmplt_epi8(bytes, EACH('0')), _mm_cmpgt_epi8(bytes, EACH('9'))));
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
