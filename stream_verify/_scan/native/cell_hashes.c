/* Hash the cells of a batch's columns by their values. portable/cell_hashes.py says what each function does.
 * A scanner gives well-formed cells without whitespace. Any other bytes give some result, within their bounds. */
#include "module.h"

#include "blake2b.h"
#include "tokens.h"

#define PIECE_BYTES 65536

/* The end of the string, number, literal or mark that starts at `p` */
static const Byte *skip_token(const Byte *p, const Byte *stop)
{
    if (*p == '"') {
        for (const Byte *quote = p; (quote = find_byte(quote + 1, stop, '"')) < stop;) {
            const Byte *before = quote;
            while (before[-1] == '\\')
                before--;
            if ((quote - before) % 2 == 0)
                return quote + 1;
        }
        return stop;
    }
    if (memchr("[]{},:", *p++, 6) == NULL)
        while (p < stop && *p != ',' && *p != ']' && *p != '}')
            p++;
    return p;
}

static bool is_integer(const Byte *p, const Byte *stop)
{
    for (p += *p == '-'; p < stop && is_digit(*p);)
        p++;
    return p == stop;
}

static bool is_number(const Byte *p)
{
    return is_digit(p[*p == '-']) || *p == 'N' || p[*p == '-'] == 'I';
}

/* Value digests */

typedef struct {
    const Byte *data;
    size_t length;
} Span;

typedef struct {
    Buffer text;    /* the encoding of the row so far */
    Buffer members; /* size_t: where each member of the open objects starts in `text` */
    Buffer objects; /* size_t: the length of `members` when each open object began */
    Buffer spans;   /* Span: the members of the object that is ending */
} Encoder;

static int compare_spans(const void *first, const void *second)
{
    const Span *a = first, *b = second;
    return memcmp(a->data, b->data, a->length < b->length ? a->length : b->length);
}

static size_t pop_size(Buffer *stack)
{
    stack->length -= sizeof(size_t);
    return *(size_t *)(stack->data + stack->length);
}

/* Replace the members of the innermost open object with their digest. */
static void end_object(Encoder *e)
{
    size_t outer_members = e->objects.length ? pop_size(&e->objects) : 0;
    e->spans.length = 0;
    while (e->members.length > outer_members) {
        size_t start = pop_size(&e->members);
        Span span = {e->text.data + start, e->text.length - start};
        buffer_append(&e->spans, &span, sizeof span);
        e->text.length = start;
    }
    size_t count = e->spans.length / sizeof(Span);
    Span *spans = (Span *)e->spans.data;
    if (count > 1)
        qsort(spans, count, sizeof(Span), compare_spans);
    Blake2b hash;
    blake2b_start(&hash);
    for (size_t i = 0; i < count; i++)
        blake2b_update(&hash, spans[i].data, spans[i].length);
    Byte encoded[1 + BLAKE2B_BYTES] = {'{'};
    blake2b_finish(&hash, encoded + 1);
    buffer_append(&e->text, encoded, sizeof encoded);
}

static void encode_number(Buffer *out, const Byte *p, const Byte *stop)
{
    if (stop - p - (*p == '-') > EXACT_DIGITS && is_integer(p, stop)) {
        buffer_push(out, '=');
        buffer_append(out, p, (size_t)(stop - p));
        buffer_push(out, ';');
        return;
    }
    double number = read_number((const char **)&p);
    uint64_t bits = number == 0 ? 0 : 0x7FF8000000000000;
    if (number != 0 && number == number)
        memcpy(&bits, &number, sizeof bits);
    Byte encoded[9] = {'#'};
    for (int i = 0; i < 8; i++)
        encoded[8 - i] = (Byte)(bits >> 8 * i);
    buffer_append(out, encoded, sizeof encoded);
}

static void encode_cell(Encoder *e, const Byte *p, const Byte *stop)
{
    for (const Byte *next; p < stop; p = next) {
        next = skip_token(p, stop);
        if (*p == '"') {
            if (*next == ':')
                buffer_append(&e->members, &e->text.length, sizeof(size_t));
            buffer_push(&e->text, '"');
            unescape(&e->text, p + 1, next - 1);
            buffer_push(&e->text, 0xFF);
        } else if (*p == '{') {
            buffer_append(&e->objects, &e->members.length, sizeof(size_t));
        } else if (*p == '}') {
            end_object(e);
        } else if (is_number(p)) {
            encode_number(&e->text, p, next);
        } else if (*p != ',' && *p != ':') {
            buffer_append(&e->text, p, (size_t)(next - p));
        }
    }
    buffer_push(&e->text, '\n');
}

/* Take one cell off each of `columns`. False when they have no more. */
static bool digest_row(Encoder *e, Span *columns, Py_ssize_t count, Buffer *digests)
{
    Py_ssize_t ended = 0;
    e->text.length = e->members.length = e->objects.length = 0;
    for (Span *column = columns; column < columns + count; column++) {
        const Byte *end = column->data + column->length, *stop = find_byte(column->data, end, '\n');
        encode_cell(e, column->data, stop);
        ended += stop == end;
        *column = stop == end ? (Span){end, 0} : (Span){stop + 1, (size_t)(end - stop - 1)};
    }
    Blake2b hash;
    Byte digest[BLAKE2B_BYTES];
    blake2b_start(&hash);
    blake2b_update(&hash, e->text.data, e->text.length);
    blake2b_finish(&hash, digest);
    buffer_append(digests, digest, sizeof digest);
    if (ended && ended < count)
        PyErr_SetString(PyExc_ValueError, "the columns differ in length");
    return !ended;
}

PyObject *digest_cells(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Py_ssize_t count = PyTuple_Size(arguments);
    Span *columns = calloc((size_t)count + 1, sizeof(Span));
    if (columns == NULL)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *column = PyTuple_GetItem(arguments, i);
        columns[i] = (Span){(const Byte *)PyBytes_AsString(column), (size_t)PyBytes_Size(column)};
    }
    Encoder e = {0};
    Buffer digests = {0};
    while (count && !PyErr_Occurred() && digest_row(&e, columns, count, &digests))
        continue;
    if (e.text.out_of_memory || e.members.out_of_memory || e.objects.out_of_memory || e.spans.out_of_memory ||
        digests.out_of_memory)
        PyErr_NoMemory();
    PyObject *result =
        PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize((char *)digests.data, (Py_ssize_t)digests.length);
    free(e.text.data), free(e.members.data), free(e.objects.data), free(e.spans.data);
    free(digests.data), free(columns);
    return result;
}

/* Indented text */

typedef struct {
    Buffer text;   /* what the hash has not been given yet */
    Buffer string; /* the current one, unescaped */
    PyObject *update_name, *digest_name;
} Printer;

static void print_margin(Buffer *out, size_t depth)
{
    Byte *target = buffer_extend(out, 1 + 2 * depth);
    if (target != NULL) {
        *target = '\n';
        memset(target + 1, ' ', 2 * depth);
    }
}

static void print_float(Buffer *out, const Byte *p)
{
    char *text = PyOS_double_to_string(read_number((const char **)&p), 'r', 0, Py_DTSF_ADD_DOT_0, NULL);
    if (text == NULL)
        return;
    const char *name = !strcmp(text, "nan")    ? "NaN"
                       : !strcmp(text, "inf")  ? "Infinity"
                       : !strcmp(text, "-inf") ? "-Infinity"
                                               : text;
    buffer_append(out, name, strlen(name));
    PyMem_Free(text);
}

static void print_scalar(Printer *printer, const Byte *p, const Byte *stop)
{
    Buffer *out = &printer->text, *string = &printer->string;
    if (find_byte(p, stop, '\\') < stop && unquote(string, p, stop) && !string->out_of_memory) {
        buffer_push(out, '"');
        escape(out, string->data, string->data + string->length);
        buffer_push(out, '"');
    } else if (is_number(p) && !is_integer(p, stop)) {
        print_float(out, p);
    } else {
        p += p[0] == '-' && p[1] == '0';
        buffer_append(out, p, (size_t)(stop - p));
    }
}

static bool flush(Printer *printer, PyObject *hash)
{
    if (printer->text.out_of_memory || printer->string.out_of_memory)
        PyErr_NoMemory();
    if (PyErr_Occurred())
        return false;
    PyObject *piece = PyBytes_FromStringAndSize((char *)printer->text.data, (Py_ssize_t)printer->text.length);
    PyObject *result = piece ? PyObject_CallMethodObjArgs(hash, printer->update_name, piece, NULL) : NULL;
    printer->text.length = 0;
    Py_XDECREF(piece);
    Py_XDECREF(result);
    return result != NULL;
}

static bool print_cell(Printer *printer, const Byte *p, const Byte *stop, PyObject *hash)
{
    Buffer *out = &printer->text;
    size_t depth = 0;
    for (const Byte *next; p < stop; p = next) {
        next = skip_token(p, stop);
        bool opens = *p == '{' || *p == '[';
        if (opens && (*next == '}' || *next == ']')) {
            buffer_append(out, p, 2);
            next++;
        } else if (opens || *p == ',') {
            buffer_push(out, *p);
            print_margin(out, depth += opens);
        } else if (*p == '}' || *p == ']') {
            print_margin(out, depth -= depth > 0);
            buffer_push(out, *p);
        } else if (*p == ':') {
            buffer_append(out, ": ", 2);
        } else {
            print_scalar(printer, p, next);
        }
        if (out->length >= PIECE_BYTES && !flush(printer, hash))
            return false;
    }
    return flush(printer, hash);
}

PyObject *hash_indented(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *column, *new_hash;
    if (!PyArg_ParseTuple(arguments, "SO", &column, &new_hash))
        return NULL;
    const Byte *p = (const Byte *)PyBytes_AsString(column), *end = p + PyBytes_Size(column);
    Printer printer = {.update_name = PyUnicode_InternFromString("update")};
    printer.digest_name = printer.update_name ? PyUnicode_InternFromString("digest") : NULL;
    PyObject *digests = printer.digest_name ? PyList_New(0) : NULL;
    while (digests != NULL && p <= end) {
        const Byte *stop = find_byte(p, end, '\n');
        PyObject *hash = PyObject_CallNoArgs(new_hash), *digest = NULL;
        if (hash != NULL && print_cell(&printer, p, stop, hash))
            digest = PyObject_CallMethodObjArgs(hash, printer.digest_name, NULL);
        if (digest == NULL || PyList_Append(digests, digest) < 0)
            Py_CLEAR(digests);
        Py_XDECREF(hash);
        Py_XDECREF(digest);
        p = stop + 1;
    }
    Py_XDECREF(printer.update_name);
    Py_XDECREF(printer.digest_name);
    free(printer.text.data), free(printer.string.data);
    return digests;
}
