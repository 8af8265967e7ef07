#include "scanner.h"

bool scanner_start(Scanner *s)
{
    s->frames = s->top = s->selected = malloc((s->limits.depth + 1) * sizeof(Frame));
    s->columns = calloc(s->column_count, sizeof(Buffer));
    s->row_start = calloc(s->column_count, sizeof(size_t));
    if (s->frames == NULL || s->columns == NULL || s->row_start == NULL)
        return false;
    s->frames[0] = (Frame){0}; /* The others are set as they open. */
    s->node = &s->nodes[0];
    s->out = &s->head;
    s->line = s->row_line = 1;
    if (s->node->kind >= LINES) { /* The whole text is the table. */
        s->table = s->frames;
        s->table->node = s->node;
        buffer_append(&s->head, "[]", 2);
    }
    return true;
}

bool scanner_is_complete(const Scanner *s)
{
    return s->top == s->frames && s->expect == COMMA_OR_CLOSE;
}

void scanner_free(Scanner *s)
{
    free(s->frames);
    free(s->window.data);
    free(s->keys.entries.data);
    free(s->keys.text.data);
    free(s->keys.links.data);
    free(s->keys.buckets.data);
    free(s->head.data);
    for (size_t i = 0; s->columns != NULL && i < s->column_count; i++)
        free(s->columns[i].data);
    free(s->columns);
    free(s->row_start);
    free(s->lines.data);
    free(s->abridger.start.data);
    free(s->item.data);
    free(s->tag.data);
    free(s->nodes);
}
