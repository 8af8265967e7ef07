#include "abridge.h"

#include "tokens.h"

void abridger_take(Abridger *abridger, size_t limit, const Byte *p, const Byte *stop)
{
    Buffer *start = &abridger->start;
    size_t hashed = start->length > limit ? start->length : 0;
    unescape(start, p, stop);
    if (start->length <= limit)
        return;
    if (hashed == 0)
        blake2b_start(&abridger->hash);
    blake2b_update(&abridger->hash, start->data + hashed, start->length - hashed);
    start->length = limit + 1;
}

void abridger_finish(Abridger *abridger, size_t limit, Buffer *out)
{
    Buffer *start = &abridger->start;
    bool is_long = start->length > limit;
    if (is_long) {
        start->length = limit;
        while (start->length && (start->data[start->length] & 0xC0) == 0x80) /* inside a character */
            start->length--;
    }
    buffer_push(out, '"');
    if (start->length)
        escape(out, start->data, start->data + start->length);
    if (is_long) {
        Byte digest[BLAKE2B_BYTES];
        blake2b_finish(&abridger->hash, digest);
        buffer_append(out, "...", 3);
        for (int i = 0; i < BLAKE2B_BYTES; i++)
            append_hex(out, digest[i]);
    }
    buffer_push(out, '"');
    start->length = 0;
}
