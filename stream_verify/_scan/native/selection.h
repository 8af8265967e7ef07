/* Follow the shape: decide where each value goes. The grammar calls these only for what lies
 * directly in a guided container; anything deeper is copied or dropped along with its parent. */
#pragma once

#include "state.h"

static void separate(Frame *frame)
{
    if (frame->wrote)
        buffer_push(frame->out, ',');
    frame->wrote = true;
}

/* `quoted` is the key as it was written; `key` is the same, unescaped. */
HOT void select_member(Sieve *s, const Key *key, const Byte *quoted, size_t quoted_length)
{
    Frame *frame = s->guided;
    const Node *parent = frame->node;
    const Byte *name = s->keys.text.data + key->offset;
    s->node = parent->other;
    for (const Node *member = parent->members; member < parent->members + parent->member_count; member++) {
        if (member->summary == key->summary && member->name_length == key->length &&
            memcmp(member->name, name, key->length) == 0) {
            s->node = member;
            break;
        }
    }
    if (s->node->column >= 0) {
        s->out = &s->columns[s->node->column];
    } else if (s->node->kind != DROP) {
        s->out = frame->out;
        separate(frame);
        buffer_append_padded(s->out, quoted, quoted_length);
        buffer_push(s->out, ':');
    }
}

/* A value begins with `first`. True when the shape goes on to guide its inside. */
HOT bool begin_value(Sieve *s, Byte first)
{
    Frame *frame = s->guided;
    if (frame == s->table) {
        s->node = frame->node->other;
        s->out = &s->columns[frame->node->limit];
    } else if (frame->node != NULL && frame->node->kind == ARRAY) {
        s->node = frame->node->other;
        s->out = frame->out;
        separate(frame);
    }
    NodeKind kind = s->node->kind;
    if (first == '{' ? kind == OBJECT : first == '[' && (kind == ARRAY || kind == TABLE))
        return true;
    /* A value of another type than the shape expects is kept, for a rule to describe. */
    s->copying = kind != DROP;
    s->copy_start = s->out->length;
    return false;
}

static void open_guided(Sieve *s)
{
    Frame *frame = s->guided = s->top;
    frame->node = s->node;
    frame->out = s->out;
    frame->wrote = false;
    buffer_push(s->out, frame->is_object ? '{' : '[');
    if (s->node->kind == TABLE)
        s->table = frame;
}

static void close_guided(Sieve *s)
{
    Frame *frame = s->guided--;
    buffer_push(frame->out, frame->is_object ? '}' : ']');
    if (frame == s->table)
        s->table = NULL;
}

/* Apply the limits to what has been written. Called after each value and each window. */
HOT Reason check_sizes(Sieve *s)
{
    if (s->copying && s->node->kind <= CLIP && s->out->length - s->copy_start > s->node->limit) {
        if (s->node->kind == KEEP)
            return VALUE_TOO_LARGE;
        s->out->length = s->copy_start;
        buffer_append(s->out, "\"...\"", 5);
        s->copying = false;
    }
    if (s->copying && s->node->kind == CLIP)
        return FINE; /* It may yet shrink. */
    if (s->table == NULL)
        return s->head.length > s->limits.head_bytes ? VALUE_TOO_LARGE : FINE;
    size_t row_bytes = 0;
    for (int i = 0; i <= MAX_COLUMNS; i++)
        row_bytes += s->columns[i].length - s->row_start[i];
    return row_bytes > s->limits.row_bytes ? VALUE_TOO_LARGE : FINE;
}

HOT Reason end_value(Sieve *s)
{
    Reason reason = check_sizes(s);
    s->copying = false;
    if (reason == FINE && s->guided == s->table) {
        for (size_t i = 0; i <= s->table->node->limit; i++) {
            buffer_push(&s->columns[i], '\n');
            s->row_start[i] = s->columns[i].length;
        }
    }
    return reason;
}

static bool has_whole_rows(const Sieve *s)
{
    return s->row_start[0] > 0;
}

/* Keep only the unfinished row, once the whole ones have been handed over. */
static void drop_whole_rows(Sieve *s)
{
    for (size_t i = 0; i <= s->table->node->limit; i++) {
        Buffer *column = &s->columns[i];
        column->length -= s->row_start[i];
        memmove(column->data, column->data + s->row_start[i], column->length);
        if (s->copying && s->out == column)
            s->copy_start -= s->row_start[i];
        s->row_start[i] = 0;
    }
}
