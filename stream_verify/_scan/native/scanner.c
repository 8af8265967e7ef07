#include "scanner.h"

bool scanner_start(Scanner *s)
{
    s->frames = s->top = s->selected = malloc((s->limits.depth + 1) * sizeof(Frame));
    if (s->frames == NULL)
        return false;
    s->frames[0] = (Frame){0}; /* The others are set as they open. */
    s->node = &s->nodes[0];
    s->out = &s->head;
    s->line = 1;
    if (s->node->kind == LINES) { /* The whole text is the table. */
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
    for (int i = 0; i <= MAX_COLUMNS; i++)
        free(s->columns[i].data);
}
