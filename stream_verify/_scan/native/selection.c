#include "selection.h"

void open_selected(Scanner *s)
{
    Frame *frame = s->selected = s->top;
    frame->node = s->node;
    frame->out = s->out;
    frame->needs_comma = false;
    buffer_push(s->out, frame->is_object ? '{' : '[');
    if (s->node->kind >= TABLE) {
        s->table = frame;
        s->rows_ended = s->rows_taken = 0;
    }
}

void close_selected(Scanner *s)
{
    Frame *frame = s->selected--;
    buffer_push(frame->out, frame->is_object ? '}' : ']');
    if (frame == s->table)
        s->table = NULL;
}

void clip_value(Scanner *s)
{
    const Byte *start = s->out->data + s->copy_start, *kept = start;
    if (*start == '"') {
        /* The value is longer than the limit, so this stops before its closing quote is passed. */
        for (const Byte *next = start + 1; next <= start + s->node->limit; next = skip_character(next))
            kept = next;
    }
    s->out->length = s->copy_start + (size_t)(kept - start);
    if (kept == start)
        buffer_push(s->out, '"');
    buffer_append(s->out, "...\"", 4);
    s->copying = false;
}

void read_tag(Scanner *s)
{
    if (!unquote(&s->tag, s->out->data + s->copy_start, s->out->data + s->out->length) || s->tag.out_of_memory)
        return;
    for (const Node *tag = s->node->members; tag < s->node->members + s->node->member_count; tag++)
        if (tag->name_length == s->tag.length && same_bytes((const Byte *)tag->name, s->tag.data, s->tag.length))
            s->is_item_wanted = true;
}

Reason end_tagged_item(Scanner *s)
{
    if (s->is_item_wanted) {
        separate(s->selected);
        buffer_append(s->selected->out, s->item.data, s->item.length);
    }
    s->item.length = 0;
    s->is_item_wanted = s->copying = false;
    return check_sizes(s, false);
}

void drop_whole_rows(Scanner *s)
{
    for (size_t i = 0; i <= s->table->node->limit; i++) {
        Buffer *column = &s->columns[i];
        column->length -= s->row_start[i];
        memmove(column->data, column->data + s->row_start[i], column->length);
        if (s->copying && s->out == column)
            s->copy_start -= s->row_start[i];
        s->row_start[i] = 0;
    }
    s->rows_taken = s->rows_ended;
    s->lines.length = 0;
}
