/* The JSON grammar: a state machine that can stop after any byte, and needs no Python. */
#pragma once

#include "selection.h"

/* New text enters the window in slices that stay in the CPU's cache. */
#define SLICE_BYTES 32768
#define USUAL_INDENT 2

/* The copy buys NULs after the text, so that no scan has to test for its end. */
static bool refill(Sieve *s, const Byte *text, size_t length)
{
    Buffer *window = &s->window;
    window->length -= s->position;
    if (window->length)
        memmove(window->data, window->data + s->position, window->length);
    s->window_offset += s->position;
    s->position = 0;
    buffer_append(window, text, length);
    if (window->exhausted)
        return false;
    memset(window->data + window->length, 0, PADDING);
    return true;
}

/* `quoted` to `stop` is a well-formed key with its quotes. */
HOT Reason add_key(Sieve *s, Frame *frame, const Byte *quoted, const Byte *stop, bool is_plain)
{
    Keys *keys = &s->keys;
    const Byte *name = quoted + 1;
    size_t offset = keys->text.length;
    if (is_plain) {
        buffer_append_padded(&keys->text, name, (size_t)(stop - name) - 1);
    } else {
        unescape(&keys->text, name, stop - 1);
        name = keys->text.data + offset;
    }
    size_t length = keys->text.length - offset;
    if (RARELY(keys->text.exhausted || !buffer_reserve(&keys->entries, sizeof(Key))))
        return NO_MEMORY;
    if (RARELY(key_count(keys) >= s->limits.key_count || offset + length > s->limits.key_bytes))
        return TOO_MANY_KEYS;

    Key *key = key_at(keys, key_count(keys));
    uint64_t summary = summarize(name, length);
    key->summary = summary;
    key->offset = (uint32_t)offset;
    key->length = (uint32_t)length;
    keys->entries.length += sizeof(Key);

    uint64_t bit = (uint64_t)1 << (summary >> 58);
    if (RARELY(frame->key_bits & bit) && newest_key_repeats(keys, frame->first_key))
        return DUPLICATE;
    frame->key_bits |= bit;
    if (frame == s->guided)
        select_member(s, key, quoted, (size_t)(stop - quoted));
    return FINE;
}

/* While a value is being kept, `copied` trails `p`; whitespace is what it never copies. */
#define COPY()                                                          \
    do {                                                                \
        if (copied)                                                     \
            buffer_append_padded(s->out, copied, (size_t)(p - copied)); \
    } while (0)

#define SKIP_WHITESPACE(frame)                                \
    do {                                                      \
        if (*p > ' ')                                         \
            break;                                            \
        COPY();                                               \
        do {                                                  \
            if (*p == '\n') {                                 \
                s->line++;                                    \
                p = skip_indent(p + 1, &(frame)->indent);     \
            } else if (*p == ' ' || *p == '\r' || *p == '\t') \
                p++;                                          \
            else                                              \
                break;                                        \
        } while (*p <= ' ');                                  \
        if (copied)                                           \
            copied = p;                                       \
    } while (0)

#define BEGIN_VALUE()                                  \
    do {                                               \
        guides = top == s->guided && begin_value(s, *p); \
        if (top == s->guided && s->copying)            \
            copied = p;                                \
    } while (0)

/* Stop in `state`, because of what stands at `where`. The end of the window is no fault. */
#define STOP(state, where, why) \
    do {                        \
        s->expect = (state);    \
        failed_at = (where);    \
        reason = (why);         \
        goto stop;              \
    } while (0)

#define LEAVE(state, why)   \
    do {                     \
        s->expect = (state); \
        reason = (why);      \
        goto leave;          \
    } while (0)

/* Scan the window to its end, to a fault, or to the end of a table whose rows are still to be
 * collected. The last of these sets `*paused`. */
static Reason scan_window(Sieve *s, bool *paused)
{
    const Byte *p = s->window.data + s->position;
    const Byte *const end = s->window.data + s->window.length;
    const Byte *copied = s->copying ? p : NULL;
    const Byte *failed_at, *character;
    Frame *top = s->top;
    Reason reason;
    Scan scan;
    bool guides, is_plain;
    *paused = false;

    switch (s->expect) {
    case VALUE: goto value;
    case VALUE_OR_CLOSE: goto value_or_close;
    case KEY: goto key;
    case KEY_OR_CLOSE: goto key_or_close;
    case COLON: goto colon;
    case STRING_REST: goto string_rest;
    case COMMA_OR_CLOSE: goto comma_or_close;
    }

key_or_close:
    SKIP_WHITESPACE(top);
    if (*p == '}')
        goto close;
    if (p == end)
        STOP(KEY_OR_CLOSE, p, SYNTAX);
key:
    SKIP_WHITESPACE(top);
    if (*p != '"')
        STOP(KEY, p, SYNTAX);
    scan = scanned(skip_plain(p + 1) + 1, FINE);
    is_plain = scan.stop[-1] == '"';
    if (RARELY(!is_plain))
        scan = scan_string_rest(scan.stop - 1, &character);
    if (RARELY((size_t)(scan.stop - p) > s->limits.key_length))
        LEAVE(KEY, KEY_TOO_LONG);
    if (RARELY(scan.reason))
        STOP(KEY, scan.stop, scan.reason);
    reason = add_key(s, top, p, scan.stop, is_plain);
    if (RARELY(reason))
        LEAVE(reason == DUPLICATE ? COLON : KEY, reason);
    p = scan.stop;
colon:
    SKIP_WHITESPACE(top);
    if (*p != ':')
        STOP(COLON, p, SYNTAX);
    p++;
    if (*p == ' ' && !copied)
        p++;
value:
    SKIP_WHITESPACE(top);
    if (*p == '{' || *p == '[')
        goto open;
    if (RARELY(top == s->frames))
        STOP(VALUE, p, NOT_OBJECT);
    if (*p != '"')
        goto scalar;
    BEGIN_VALUE();
    p++;
string_rest:
    p = skip_plain(p);
    scan = RARELY(*p != '"') ? scan_string_rest(p, &character) : scanned(p + 1, FINE);
    if (RARELY(scan.reason)) {
        p = character;
        STOP(STRING_REST, scan.stop, scan.reason);
    }
    p = scan.stop;
value_done:
    if (top == s->guided) {
        COPY();
        copied = NULL;
        if ((reason = end_value(s)))
            LEAVE(VALUE, reason);
    }
comma_or_close:
    SKIP_WHITESPACE(top - (top != s->frames));
    if (RARELY(top == s->frames))
        STOP(COMMA_OR_CLOSE, p, SYNTAX);
    if (*p == ',') {
        p++;
        if (top->is_object)
            goto key;
        top->index++;
        goto value;
    }
    if (*p != (top->is_object ? '}' : ']'))
        STOP(COMMA_OR_CLOSE, p, SYNTAX);
close:
    if (RARELY(key_count(&s->keys) - top->first_key > SMALL_OBJECT) && any_key_repeats(&s->keys, top->first_key))
        LEAVE(COLON, DUPLICATE);
    if (top == s->guided) {
        if (top == s->table && has_whole_rows(s)) {
            *paused = true;
            LEAVE(COMMA_OR_CLOSE, FINE);
        }
        close_guided(s);
    }
    s->keys.entries.length = top->first_key * sizeof(Key);
    s->keys.text.length = top->first_key_byte;
    top--;
    p++;
    goto value_done;

scalar:
    if (*p == 't') {
        scan = scan_literal(p, "true", 4);
    } else if (*p == 'f') {
        scan = scan_literal(p, "false", 5);
    } else if (*p == 'n') {
        scan = scan_literal(p, "null", 4);
    } else {
        const Byte *digits = p + (*p == '-');
        scan = scan_number(digits);
        if (RARELY((size_t)(scan.stop - digits) > s->limits.number_length))
            LEAVE(VALUE, NUMBER_TOO_LONG);
    }
    if (RARELY(scan.reason || scan.stop == end))
        STOP(VALUE, scan.stop, scan.reason);
    BEGIN_VALUE();
    p = scan.stop;
    goto value_done;

open:
    if (RARELY(top == s->frames && *p == '['))
        LEAVE(VALUE, NOT_OBJECT);
    if (RARELY(top == s->frames + s->limits.depth))
        LEAVE(VALUE, TOO_DEEP);
    BEGIN_VALUE();
    top++;
    top->is_object = *p++ == '{';
    top->first_key = (uint32_t)key_count(&s->keys);
    top->first_key_byte = (uint32_t)s->keys.text.length;
    top->key_bits = 0;
    top->indent = top[-1].indent + USUAL_INDENT;
    top->index = 0;
    if (guides) {
        s->top = top;
        open_guided(s);
    }
    if (top->is_object)
        goto key_or_close;
value_or_close:
    SKIP_WHITESPACE(top);
    if (*p == ']')
        goto close;
    if (p == end)
        STOP(VALUE_OR_CLOSE, p, SYNTAX);
    goto value;

stop:
    if (failed_at == end) {
        COPY();
        reason = s->copying ? check_sizes(s) : FINE;
    } else if (reason == SYNTAX) {
        p = failed_at;
    }
leave:
    s->top = top;
    s->position = (size_t)(p - s->window.data);
    return sieve_is_exhausted(s) ? NO_MEMORY : reason;
}

static bool document_is_complete(const Sieve *s)
{
    return s->top == s->frames && s->expect == COMMA_OR_CLOSE;
}
