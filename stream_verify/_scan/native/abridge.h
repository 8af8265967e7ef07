/* Abridge one string while it streams by, as `abridge` in shape.py describes. */
#pragma once

#include "blake2b.h"

typedef struct {
    Buffer start; /* the string's first bytes, unescaped: up to one more than the limit */
    Blake2b hash; /* of the whole string, once it is past the limit */
} Abridger;

/* Take the next whole characters of a well-formed string's body. */
INTERNAL void abridger_take(Abridger *abridger, size_t limit, const Byte *p, const Byte *stop);

/* Append the abridged string as JSON, and get ready for the next one. */
INTERNAL void abridger_finish(Abridger *abridger, size_t limit, Buffer *out);
