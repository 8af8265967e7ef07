/* Follow the shape: decide where each value goes. The grammar calls these only for what lies
 * directly in a *selected* container, one that the shape describes.
 * Anything deeper is copied or dropped along with its parent. */
#pragma once

#include "scanner.h"

INTERNAL void open_selected(Scanner *s);
INTERNAL void close_selected(Scanner *s);

/* Shorten the value that is being copied, which is past its node's limit, and stop copying it. */
INTERNAL void clip_value(Scanner *s);

/* A tag has been copied. Note whether it is one of those that are wanted. */
INTERNAL void read_tag(Scanner *s);

/* An item of TAGGED_ITEMS has ended. Pass it on if it is wanted. */
INTERNAL Reason end_tagged_item(Scanner *s);

/* Keep only the unfinished row, once the whole ones have been collected. */
INTERNAL void drop_whole_rows(Scanner *s);

HOT bool describes_array(NodeKind kind)
{
    return kind >= ARRAY && kind <= TABLE;
}

HOT void separate(Frame *frame)
{
    if (frame->needs_comma)
        buffer_push(frame->out, ',');
    frame->needs_comma = true;
}

HOT const Node *node_of_member(const Node *parent, const Byte *name, Key key)
{
    if (parent->member_bits & bit_of(key.summary))
        for (const Node *member = parent->members; member < parent->members + parent->member_count; member++)
            if (member->summary == key.summary && member->name_length == key.length &&
                same_bytes((const Byte *)member->name, name, key.length))
                return member;
    return parent->other;
}

/* `quoted` is the key as it was written; `key` is the same, unescaped. */
HOT void select_member(Scanner *s, Frame *frame, Key key, const Byte *quoted, size_t quoted_length)
{
    if (RARELY(frame == s->table)) { /* ENTRIES: the key is the first cell of a row. */
        buffer_append_padded(&s->columns[0], quoted, quoted_length);
        return;
    }
    const Node *node = s->node = node_of_member(frame->node, s->keys.text.data + key.offset, key);
    if (node->column >= 0) {
        s->out = &s->columns[node->column];
    } else if (node->kind != DROP) {
        size_t comma = frame->needs_comma;
        frame->needs_comma = true;
        Byte *target = buffer_extend(s->out = frame->out, comma + quoted_length + 1);
        if (target != NULL) {
            *target = ','; /* If no comma is needed, the key overwrites it. */
            copy_padded(target + comma, quoted, quoted_length);
            target[comma + quoted_length] = ':';
        }
    }
}

/* A value begins with `first`. True when the shape describes its inside too. */
HOT bool begin_value(Scanner *s, Byte first)
{
    Frame *frame = s->selected;
    if (frame == s->table) {
        s->node = frame->node->other;
        s->out = &s->columns[frame->node->limit];
    } else if (frame->node != NULL && frame->node->kind == ARRAY) {
        s->node = frame->node->other;
        s->out = frame->out;
        if (s->node->kind != DROP)
            separate(frame);
    } else if (RARELY(frame->node != NULL && frame->node->kind == TAGGED_ITEMS)) {
        s->node = frame->node->other;
        s->out = &s->item;
    }
    NodeKind kind = s->node->kind;
    if (first == '{' ? kind == OBJECT || kind == ENTRIES : first == '[' && describes_array(kind))
        return true;
    /* A value of another type than the shape expects is kept, for a rule to describe. */
    s->copying = kind != DROP;
    s->copy_start = s->out->length;
    return false;
}

/* Apply the limits to what has been written. Called after each value and each window. */
HOT Reason check_sizes(Scanner *s, bool is_end_of_window)
{
    if (s->copying && s->node->kind <= CLIP && s->out->length - s->copy_start > s->node->limit) {
        if (s->node->kind == KEEP)
            return VALUE_TOO_LARGE;
        clip_value(s);
    }
    if (s->copying && s->node->kind == CLIP)
        return FINE; /* It may yet shrink. */
    if (RARELY(s->item.length > s->limits.row_bytes))
        return VALUE_TOO_LARGE;
    if (s->table != NULL && s->selected != s->table && !is_end_of_window)
        return FINE; /* The row is measured when it ends. */
    if (s->table == NULL)
        return s->head.length > s->limits.head_bytes ? VALUE_TOO_LARGE : FINE;
    size_t row_bytes = 0;
    for (size_t i = 0; i <= s->table->node->limit; i++)
        row_bytes += s->columns[i].length - s->row_start[i];
    return row_bytes > s->limits.row_bytes ? VALUE_TOO_LARGE : FINE;
}

/* JSON Lines: a row must start and end on one line of its own. */
HOT bool is_on_line_of_row(const Scanner *s)
{
    return s->line == s->row_line;
}

/* JSON Lines: a row is about to start. */
HOT void pass_blank_lines(Scanner *s)
{
    if (s->nodes[0].kind == SPACED_LINES && s->line > s->row_line)
        s->row_line = s->line;
}

HOT Reason end_value(Scanner *s)
{
    Reason reason = check_sizes(s, false);
    if (RARELY(s->item.length) && reason == FINE) {
        if (s->selected->node->kind == TAGGED_ITEMS)
            reason = end_tagged_item(s);
        else if (s->copying && s->node->kind == CLIP && s->node->member_count)
            read_tag(s);
    }
    s->copying = false;
    if (reason == FINE && s->selected == s->table) {
        if (s->table == s->frames) {
            if (!is_on_line_of_row(s))
                return SYNTAX;
            buffer_append(&s->lines, &s->line, sizeof s->line);
            s->row_line++;
        }
        s->rows_ended++;
        for (size_t i = 0; i <= s->table->node->limit; i++) {
            buffer_push(&s->columns[i], '\n');
            s->row_start[i] = s->columns[i].length;
        }
    }
    return reason;
}

HOT bool has_whole_rows(const Scanner *s)
{
    return s->rows_ended > s->rows_taken;
}
