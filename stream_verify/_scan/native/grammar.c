/* The JSON grammar: a state machine that can stop after any byte, and needs no Python.
 *
 * Each state is a label in scan_window. Whitespace may come before any token.
 *
 *   State            Takes                      Goes to
 *   VALUE            {                          KEY_OR_CLOSE, in a new frame
 *                    [                          VALUE_OR_CLOSE, in a new frame
 *                    "                          STRING_REST, or ABRIDGED_REST where the shape says so
 *                    a number or a literal      COMMA_OR_CLOSE
 *   VALUE_OR_CLOSE   ]                          COMMA_OR_CLOSE, in the outer frame
 *                    anything else              as VALUE
 *   KEY_OR_CLOSE     }                          COMMA_OR_CLOSE, in the outer frame
 *                    anything else              as KEY
 *   KEY              a whole string             COLON
 *   COLON            :                          VALUE
 *   STRING_REST      characters, then "         COMMA_OR_CLOSE
 *   ABRIDGED_REST    the same                   COMMA_OR_CLOSE
 *   COMMA_OR_CLOSE   ,                          KEY in an object, VALUE in an array
 *                    the frame's } or ]         COMMA_OR_CLOSE, in the outer frame
 *                    the next line, for LINES   VALUE
 *
 * The text is complete in COMMA_OR_CLOSE with no frame open. When it runs out inside a key, a number,
 * a literal or one character of a string, that part stays in the window and is scanned again. */
#include "selection.h"

/* New text enters the window in slices that stay in the CPU's cache. */
#define SLICE_BYTES 32768
#define USUAL_INDENT 2

/* The text is copied so that NULs can follow it. Then no scan has to test for its end. */
static bool refill(Scanner *s, const Byte *text, size_t length)
{
    Buffer *window = &s->window;
    window->length -= s->position;
    if (window->length)
        memmove(window->data, window->data + s->position, window->length);
    s->window_offset += s->position;
    s->position = 0;
    buffer_append(window, text, length);
    if (window->out_of_memory || !reserve_keys(&s->keys, window->length))
        return false;
    memset(window->data + window->length, 0, PADDING);
    return true;
}

/* `quoted` to `stop` is a well-formed key with its quotes. `refill` has reserved room in `s->keys`. */
HOT Reason add_key(Scanner *s, Frame *frame, const Byte *quoted, const Byte *stop, bool is_plain)
{
    Keys *keys = &s->keys;
    const Byte *name = quoted + 1;
    size_t length = (size_t)(stop - name) - 1, offset = keys->text.length, count = key_count(keys);
    if (is_plain) {
        copy_padded(keys->text.data + offset, name, length);
    } else {
        unescape(&keys->text, name, stop - 1);
        name = keys->text.data + offset;
        length = keys->text.length - offset;
    }
    if (RARELY(count >= s->limits.key_count || offset + length > s->limits.key_bytes))
        return TOO_MANY_KEYS;
    Key key = {summarize(name, length), (uint32_t)offset, (uint32_t)length};
    *key_at(keys, count) = key;
    keys->text.length = offset + length;
    keys->entries.length = (count + 1) * sizeof(Key);

    bool may_repeat = (frame->key_bits & bit_of(key.summary)) || count - frame->first_key >= SMALL_OBJECT;
    if (RARELY(may_repeat) && newest_key_repeats(keys, frame->first_key))
        return DUPLICATE;
    frame->key_bits |= bit_of(key.summary);
    if (frame == s->selected)
        select_member(s, frame, key, quoted, (size_t)(stop - quoted));
    return FINE;
}

/* While a value is being kept, the bytes from `copied` to `p` are still to be copied. Whitespace never is. */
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
        is_selected = top == s->selected && begin_value(s, *p); \
        if (top == s->selected && s->copying)            \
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

/* Stop in `state`, for a reason that more text could not change. */
#define LEAVE(state, why)   \
    do {                     \
        s->expect = (state); \
        reason = (why);      \
        goto leave;          \
    } while (0)

static bool is_out_of_memory(const Scanner *s)
{
    bool failed = s->head.out_of_memory || s->keys.links.out_of_memory || s->keys.buckets.out_of_memory;
    failed |= s->lines.out_of_memory || s->abridger.start.out_of_memory;
    failed |= s->item.out_of_memory || s->tag.out_of_memory;
    for (size_t i = 0; i < s->column_count; i++)
        failed |= s->columns[i].out_of_memory;
    return failed;
}

static Reason scan_window(Scanner *s, bool *paused)
{
    const Byte *p = s->window.data + s->position;
    const Byte *const end = s->window.data + s->window.length;
    const Byte *copied = s->copying ? p : NULL;
    const Byte *failed_at, *character;
    Frame *top = s->top;
    Reason reason;
    Scan scan;
    bool is_selected, is_plain;
    *paused = false;

    switch (s->expect) {
    case VALUE: goto value;
    case VALUE_OR_CLOSE: goto value_or_close;
    case KEY: goto key;
    case KEY_OR_CLOSE: goto key_or_close;
    case COLON: goto colon;
    case STRING_REST: goto string_rest;
    case ABRIDGED_REST: goto abridged_rest;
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
    if (RARELY((size_t)(scan.stop - p) > s->limits.one_key_bytes))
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
    if (RARELY(top == s->frames))
        pass_blank_lines(s);
    if (*p == '{' || *p == '[')
        goto open;
    if (RARELY(top == s->frames))
        STOP(VALUE, p, NOT_OBJECT);
    if (*p != '"')
        goto scalar;
    BEGIN_VALUE();
    if (copied && RARELY(s->node->longest_string)) {
        COPY();
        p++;
        goto abridged_rest;
    }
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
    if (top == s->selected) {
        COPY();
        copied = NULL;
        if ((reason = end_value(s)))
            LEAVE(VALUE, reason);
    }
comma_or_close:
    SKIP_WHITESPACE(top - (top != s->frames));
    if (RARELY(top == s->frames)) {
        pass_blank_lines(s);
        if (top == s->table && p != end && is_on_line_of_row(s))
            goto value;
        STOP(COMMA_OR_CLOSE, p, SYNTAX);
    }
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
    if (top == s->selected) {
        if (top == s->table && has_whole_rows(s)) {
            *paused = true;
            LEAVE(COMMA_OR_CLOSE, FINE);
        }
        close_selected(s);
    }
    if (RARELY(key_count(&s->keys) - top->first_key > SMALL_OBJECT))
        unlink_keys(&s->keys, top->first_key);
    s->keys.entries.length = top->first_key * sizeof(Key);
    s->keys.text.length = top->first_key_byte;
    top--;
    p++;
    goto value_done;

abridged_rest:
    copied = NULL;
    scan = scan_string_rest(skip_plain(p), &character);
    abridger_take(&s->abridger, s->node->longest_string, p, scan.reason ? character : scan.stop - 1);
    if (scan.reason) {
        p = character;
        STOP(ABRIDGED_REST, scan.stop, scan.reason);
    }
    abridger_finish(&s->abridger, s->node->longest_string, s->out);
    copied = p = scan.stop;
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
        if (RARELY(scan.reason)) {
            if (*p == 'N' || *digits == 'I')
                scan = scan_not_finite(digits);
            if (scan.reason == NOT_FINITE && s->allows_nan)
                scan.reason = FINE;
        }
    }
    if (RARELY(scan.reason || scan.stop == end))
        STOP(VALUE, scan.stop, scan.reason);
    BEGIN_VALUE();
    p = scan.stop;
    goto value_done;

open:
    if (RARELY(top == s->frames && *p == '[') && !describes_array(s->nodes[0].kind))
        LEAVE(VALUE, NOT_OBJECT);
    if (RARELY(top == s->frames && top == s->table && !is_on_line_of_row(s)))
        LEAVE(VALUE, SYNTAX); /* LINES: the first line is blank. */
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
    if (is_selected) {
        s->top = top;
        open_selected(s);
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
        reason = check_sizes(s, true);
    } else if (reason == SYNTAX) {
        p = failed_at;
    }
leave:
    s->top = top;
    s->position = (size_t)(p - s->window.data);
    return is_out_of_memory(s) ? NO_MEMORY : reason;
}

Reason scanner_scan(Scanner *s, const Byte **text, const Byte *stop, bool *paused)
{
    Reason reason = *paused ? scan_window(s, paused) : FINE;
    while (reason == FINE && !*paused && *text < stop) {
        size_t length = stop - *text < SLICE_BYTES ? (size_t)(stop - *text) : SLICE_BYTES;
        reason = refill(s, *text, length) ? scan_window(s, paused) : NO_MEMORY;
        *text += length;
    }
    return reason;
}
