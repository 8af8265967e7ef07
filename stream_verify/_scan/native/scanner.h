/* All that the scanner remembers between two chunks. */
#pragma once

#include "abridge.h"
#include "keys.h"
#include "tokens.h"

/* A shape, as shape.py describes it. */
typedef enum { DROP, KEEP, CLIP, OBJECT, ARRAY, TAGGED_ITEMS, TABLE, ENTRIES, LINES, SPACED_LINES } NodeKind;

typedef struct Node {
    NodeKind kind;
    size_t limit;             /* KEEP and CLIP: most bytes. From TABLE on: how many columns. */
    const struct Node *other; /* for an array's items, or for the members that are not named */
    const struct Node *members;
    size_t member_count;
    size_t longest_string; /* If it is not 0, longer strings are abridged. */
    uint64_t member_bits; /* the bit_of each member's name */
    /* As a member of its parent: */
    const char *name;
    size_t name_length;
    uint64_t summary;
    int column; /* or -1 */
} Node;

typedef struct {
    size_t depth, number_length, one_key_bytes, key_count, key_bytes, head_bytes, row_bytes, batch_bytes;
} Limits;

/* One open object or array. */
typedef struct {
    bool is_object;
    uint32_t indent; /* a guess, for the lines directly inside */
    uint32_t first_key;
    uint32_t first_key_byte;
    uint64_t key_bits; /* the bit_of each key so far */
    size_t index;      /* of the array's current item */
    /* Only for a container that the shape describes: */
    const Node *node;
    Buffer *out;
    bool needs_comma;
} Frame;

/* What the grammar expects next. grammar.c has the table of these states. */
typedef enum { VALUE, VALUE_OR_CLOSE, KEY, KEY_OR_CLOSE, COLON, STRING_REST, ABRIDGED_REST, COMMA_OR_CLOSE } Expect;

typedef struct {
    Limits limits;
    bool allows_nan;
    Node *nodes;
    size_t column_count; /* of the widest table, with the rests of its rows */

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
    Frame *selected;  /* the innermost container that the shape describes */
    const Node *node; /* for the value being read in that container */
    Buffer *out;      /* where that value goes */
    bool copying;
    size_t copy_start;
    Abridger abridger;
    Buffer item;        /* An item of TAGGED_ITEMS waits here until it has ended. */
    Buffer tag;         /* its tag, unescaped */
    bool is_item_wanted;
    Frame *table;       /* or NULL */
    size_t rows_ended;  /* in that table so far */
    size_t rows_taken;  /* of those, how many Python has collected */
    Buffer head;
    Buffer *columns;   /* the table's columns, then the rests of its rows */
    size_t *row_start; /* where the unfinished row begins in each */
    uint64_t row_line; /* JSON Lines: the line of the unfinished row, or the first that the next may have */
    Buffer lines;      /* JSON Lines: the line of each whole row, as uint64_t */
} Scanner;

/* Once `limits`, `nodes` and `column_count` are set. False when memory has run out. */
INTERNAL bool scanner_start(Scanner *s);

/* Advance `*text` until it is used up, the scanner refuses, or a table ends. The last of these sets
 * `*paused`: collect the table's rows, then call again. */
INTERNAL Reason scanner_scan(Scanner *s, const Byte **text, const Byte *stop, bool *paused);

INTERNAL bool scanner_is_complete(const Scanner *s);
INTERNAL void scanner_free(Scanner *s);
