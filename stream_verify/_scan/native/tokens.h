/* Judge one string, number or literal.
 *
 * A scan that fails says at which byte. When that is the end of the text so far, the token is
 * only unfinished, and the grammar scans it again once more has arrived. */
#pragma once

#include "skip.h"

/* In the order of REASON_NAMES in scanner_type.c. */
typedef enum {
    FINE,
    SYNTAX,
    CUT_OFF,
    NOT_OBJECT,
    ENCODING,
    SURROGATE,
    DUPLICATE,
    NOT_FINITE,
    TOO_DEEP,
    NUMBER_TOO_LONG,
    KEY_TOO_LONG,
    TOO_MANY_KEYS,
    VALUE_TOO_LARGE,
    NO_MEMORY,
} Reason;

typedef struct {
    const Byte *stop; /* after the token, or at the byte that failed */
    Reason reason;
} Scan;

HOT Scan scanned(const Byte *stop, Reason reason)
{
    Scan scan = {stop, reason};
    return scan;
}

/* From inside a string to just after its closing quote. On failure, `*character` is where the
 * character that failed begins, so that a long string resumes there and is never held whole. */
INTERNAL Scan scan_string_rest(const Byte *p, const Byte **character);

/* Append the characters that a string's body stands for, as UTF-8, up to any escape that is malformed. */
INTERNAL void unescape(Buffer *out, const Byte *p, const Byte *stop);

/* Append UTF-8 as the body of a JSON string, with only the escapes that it needs, as Python writes them. */
INTERNAL void escape(Buffer *out, const Byte *p, const Byte *stop);

HOT void append_hex(Buffer *out, Byte byte)
{
    static const Byte digits[] = "0123456789abcdef";
    buffer_push(out, digits[byte >> 4]);
    buffer_push(out, digits[byte & 15]);
}

/* Replace what `out` holds with the string that a value stands for. False if the value is no string. */
HOT bool unquote(Buffer *out, const Byte *p, const Byte *stop)
{
    out->length = 0;
    if (stop - p < 2 || *p != '"')
        return false;
    if (buffer_reserve(out, (size_t)(stop - p)))
        unescape(out, p + 1, stop - 1);
    return true;
}

/* The end of the character or escape that starts at `p`, in a well-formed string. */
INTERNAL const Byte *skip_character(const Byte *p);

/* The digits before the point of the least number that is too large for a float */
#define OVERFLOW_DIGITS 309

/* Whether a well-formed number is too large for a float. `p` is after any minus sign. */
INTERNAL bool overflows(const Byte *p, const Byte *stop);

/* `digits` is after any minus sign. */
HOT Scan scan_number(const Byte *digits)
{
    const Byte *p = digits;
    if (!is_digit(*p))
        return scanned(p, SYNTAX);
    p = *p == '0' || !is_digit(p[1]) ? p + 1 : skip_digits(p);
    bool may_overflow = false;
    if (*p == '.') {
        may_overflow = p - digits >= OVERFLOW_DIGITS;
        if (!is_digit(*++p))
            return scanned(p, SYNTAX);
        p = skip_digits(p);
    }
    if (RARELY((*p | 0x20) == 'e')) {
        may_overflow = true;
        p += 1 + (p[1] == '+' || p[1] == '-');
        if (!is_digit(*p))
            return scanned(p, SYNTAX);
        p = skip_digits(p);
    }
    return scanned(p, RARELY(may_overflow) && overflows(digits, p) ? NOT_FINITE : FINE);
}

HOT Scan scan_literal(const Byte *p, const char *word, size_t length)
{
    if (memcmp(p, word, length) == 0)
        return scanned(p + length, FINE);
    while (*p == (Byte)*word++)
        p++;
    return scanned(p, SYNTAX);
}

/* Only the whole word is NOT_FINITE. Another, such as Python's None, is a fault of syntax. */
HOT Scan scan_not_finite(const Byte *p)
{
    Scan scan = *p == 'N' ? scan_literal(p, "NaN", 3) : scan_literal(p, "Infinity", 8);
    return scanned(scan.stop, scan.reason ? scan.reason : NOT_FINITE);
}
