#include "tokens.h"

/* Strings */

static Scan scan_hex4(const Byte *p, unsigned *unit)
{
    *unit = 0;
    for (const Byte *stop = p + 4; p < stop; p++) {
        Byte letter = (Byte)((*p | 0x20) - 'a');
        if (!is_digit(*p) && letter > 5)
            return scanned(p, SYNTAX);
        *unit = *unit * 16 + (is_digit(*p) ? *p - '0' : letter + 10);
    }
    return scanned(p, FINE);
}

/* From a backslash. A surrogate pair is one escape. */
static Scan scan_escape(const Byte *p, unsigned *code_point)
{
    static const Byte meanings[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    if (p[1] != 'u') {
        *code_point = meanings[p[1]];
        return *code_point ? scanned(p + 2, FINE) : scanned(p + 1, SYNTAX);
    }
    Scan scan = scan_hex4(p + 2, code_point);
    if (scan.reason || (*code_point & 0xF800) != 0xD800)
        return scan;
    if (*code_point >= 0xDC00)
        return scanned(p, SURROGATE);
    if (p[6] != '\\' || p[7] != 'u')
        return scanned(p[6] == '\\' ? p + 7 : p + 6, SURROGATE);
    unsigned low;
    scan = scan_hex4(p + 8, &low);
    if (scan.reason || (low & 0xFC00) != 0xDC00)
        return scanned(scan.reason ? scan.stop : p, SURROGATE);
    *code_point = 0x10000 + ((*code_point & 0x3FF) << 10) + (low & 0x3FF);
    return scan;
}

/* One character of two to four bytes: no overlong form, no surrogate, nothing past U+10FFFF. */
HOT Scan scan_utf8(const Byte *p)
{
    Byte lead = *p;
    if (lead < 0xC2 || lead > 0xF4)
        return scanned(p, ENCODING);
    Byte lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    Byte highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (p[1] < lowest || p[1] > highest)
        return scanned(p + 1, ENCODING);
    int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (int i = 2; i < length; i++)
        if ((p[i] & 0xC0) != 0x80)
            return scanned(p + i, ENCODING);
    return scanned(p + length, FINE);
}

Scan scan_string_rest(const Byte *p, const Byte **character)
{
    while (*p != '"') {
        unsigned code_point;
        Scan scan = *p >= 0x80 ? scan_utf8(p) : *p == '\\' ? scan_escape(p, &code_point) : scanned(p, SYNTAX);
        if (scan.reason) {
            *character = p;
            return scan;
        }
        p = *scan.stop >= 0x80 ? scan.stop : skip_plain(scan.stop);
    }
    return scanned(p + 1, FINE);
}

void unescape(Buffer *out, const Byte *p, const Byte *stop)
{
    static const Byte leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    while (p < stop) {
        const Byte *backslash = find_byte(p, stop, '\\');
        buffer_append(out, p, (size_t)(backslash - p));
        unsigned point;
        Scan scan = backslash < stop ? scan_escape(backslash, &point) : scanned(stop, SYNTAX);
        if (scan.reason)
            return;
        p = scan.stop;
        int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        buffer_push(out, (Byte)(leads[more] | point >> 6 * more));
        while (more--)
            buffer_push(out, 0x80 | ((point >> 6 * more) & 0x3F));
    }
}

/* The first quote, backslash or control character, or else `stop`. It looks at eight bytes at a time. */
static const Byte *find_byte_to_escape(const Byte *p, const Byte *stop)
{
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; stop - p >= 8; p += 8) {
        memcpy(&word, p, 8);
        uint64_t borrows = (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
        if (borrows & ~word & ones * 0x80)
            break;
    }
    while (p < stop && *p >= ' ' && *p != '"' && *p != '\\')
        p++;
    return p;
}

void escape(Buffer *out, const Byte *p, const Byte *stop)
{
    static const Byte letters[256] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't',
    };
    for (; p < stop; p++) {
        const Byte *plain = p;
        p = find_byte_to_escape(p, stop);
        buffer_append(out, plain, (size_t)(p - plain));
        if (p == stop)
            return;
        buffer_push(out, '\\');
        if (letters[*p]) {
            buffer_push(out, letters[*p]);
        } else {
            buffer_append(out, "u00", 3);
            append_hex(out, *p);
        }
    }
}

const Byte *skip_character(const Byte *p)
{
    unsigned code_point;
    return *p == '\\' ? scan_escape(p, &code_point).stop : *p >= 0x80 ? scan_utf8(p).stop : p + 1;
}

/* Numbers */

/* 2**1024 - 2**970: the least number that rounds to infinity. */
static const char FIRST_OVERFLOW[] =
    "1797693134862315807937289714053034150799341327100378269361737789804449682927647509466490"
    "1797758720709633028641669288791094655554785194040263065748867150582068190890200070838367"
    "6273854845817711531764475730270069855571366959622842914819860834936475292719074168444365"
    "510704342711559699508093042880177904174497792";

/* Decided on the digits, because strtod depends on the locale. */
bool overflows(const Byte *p, const Byte *stop)
{
    const Byte *mantissa_stop = skip_digits(p);
    long magnitude = (long)(mantissa_stop - p);
    if (*mantissa_stop == '.')
        mantissa_stop = skip_digits(mantissa_stop + 1);

    long exponent = 0;
    for (const Byte *q = mantissa_stop; q < stop && exponent < 100000000; q++)
        if (is_digit(*q))
            exponent = exponent * 10 + (*q - '0');
    magnitude += mantissa_stop < stop && mantissa_stop[1] == '-' ? -exponent : exponent;

    for (; p < mantissa_stop && (*p == '0' || *p == '.'); p++)
        magnitude -= *p == '0';
    if (p == mantissa_stop || magnitude != OVERFLOW_DIGITS)
        return p != mantissa_stop && magnitude > OVERFLOW_DIGITS;

    for (const char *bound = FIRST_OVERFLOW; *bound; bound++) {
        p += p < mantissa_stop && *p == '.';
        Byte digit = p < mantissa_stop ? *p++ : '0';
        if (digit != *bound)
            return digit > *bound;
    }
    return true;
}
