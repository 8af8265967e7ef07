/* All that the sieve remembers between two chunks. */
#pragma once

#include "keys.h"
#include "tokens.h"

#define MAX_NODES 128
#define MAX_COLUMNS 4

/* A shape, as shape.py describes it. */
typedef enum { DROP, KEEP, CLIP, OBJECT, ARRAY, TABLE } NodeKind;

typedef struct Node {
    NodeKind kind;
    size_t limit;             /* KEEP and CLIP: most bytes. TABLE: how many columns. */
    const struct Node *other; /* for an array's items, or for the members that are not named */
    const struct Node *members;
    size_t member_count;
    /* As a member of its parent: */
    const char *name;
    size_t name_length;
    uint64_t summary;
    int column; /* or -1 */
} Node;

typedef struct {
    size_t depth, number_length, key_length, key_count, key_bytes, head_bytes, row_bytes;
} Limits;

/* One open object or array. */
typedef struct {
    bool is_object;
    uint32_t indent; /* a guess, for the lines directly inside */
    uint32_t first_key;
    uint32_t first_key_byte;
    uint64_t key_bits; /* One bit for each summary seen: most new keys need no search. */
    size_t index;      /* of the array's current item */
    /* Only while the shape guides this container: */
    const Node *node;
    Buffer *out;
    bool wrote;
} Frame;

/* What the grammar expects next. */
typedef enum { VALUE, VALUE_OR_CLOSE, KEY, KEY_OR_CLOSE, COLON, STRING_REST, COMMA_OR_CLOSE } Expect;

typedef struct {
    Limits limits;
    Node nodes[MAX_NODES];

    /* Grammar */
    Buffer window;   /* the unfinished token from last time, then new text, then NULs */
    size_t position; /* in the window */
    uint64_t window_offset;
    uint64_t line;
    Expect expect;
    Frame *frames; /* frames[0] stands for the document */
    Frame *top;
    Keys keys;

    /* Selection */
    Frame *guided;    /* the innermost container that the shape describes */
    const Node *node; /* for the value being read in that container */
    Buffer *out;      /* where that value goes */
    bool copying;
    size_t copy_start;
    Frame *table; /* or NULL */
    Buffer head;
    Buffer columns[MAX_COLUMNS + 1];   /* the table's columns, then the rests of its rows */
    size_t row_start[MAX_COLUMNS + 1]; /* where the unfinished row begins in each */
} Sieve;

static bool sieve_start(Sieve *s)
{
    s->frames = s->top = s->guided = malloc((s->limits.depth + 1) * sizeof(Frame));
    if (s->frames == NULL)
        return false;
    s->frames[0] = (Frame){0}; /* The others are set as they open. */
    s->node = &s->nodes[0];
    s->out = &s->head;
    s->line = 1;
    return buffer_reserve(&s->keys.text, 0);
}

static bool sieve_is_exhausted(const Sieve *s)
{
    bool exhausted = s->head.exhausted || s->keys.chains.exhausted;
    for (int i = 0; i <= MAX_COLUMNS; i++)
        exhausted |= s->columns[i].exhausted;
    return exhausted;
}

static void sieve_free(Sieve *s)
{
    free(s->frames);
    free(s->window.data);
    free(s->keys.entries.data);
    free(s->keys.text.data);
    free(s->keys.chains.data);
    free(s->head.data);
    for (int i = 0; i <= MAX_COLUMNS; i++)
        free(s->columns[i].data);
}
