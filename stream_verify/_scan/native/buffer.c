#include "buffer.h"

bool buffer_grow(Buffer *buffer, size_t extra)
{
    size_t needed = buffer->length + extra + PADDING;
    size_t capacity = needed + needed / 2 + 256;
    Byte *data = realloc(buffer->data, capacity);
    if (data == NULL) {
        buffer->out_of_memory = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}
