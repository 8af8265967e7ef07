/* Distinct byte strings, numbered in the order of their arrival. portable/table.py says in Python
 * what each operation does. Strings are compared by their bytes, never by a hash alone. */
#include "column.h"
#include "hash.h"
#include "tokens.h"

#define MAX_ROW_WIDTH 8
#define NO_CODE UINT32_MAX

/* In a table too large for the CPU's cache, a slot is fetched from memory while earlier rows are looked up. */
#define SLOTS_IN_CACHE 16384
#define ROWS_AHEAD 8

typedef struct {
    PyObject_HEAD
    Buffer text;
    Buffer ends;       /* of uint32_t, by code: where in `text` the string ends and the next one starts */
    uint32_t *slots;   /* the hash table, with linear probing: a slot_value, or 0 */
    size_t slot_count; /* a power of two */
} Dictionary;

typedef struct {
    const Byte *data;
    size_t length;
} String;

static size_t size_of(const Dictionary *self)
{
    return self->ends.length / sizeof(uint32_t);
}

static String string_at(const Dictionary *self, size_t code)
{
    const uint32_t *ends = (const uint32_t *)self->ends.data;
    size_t start = code ? ends[code - 1] : 0;
    return (String){self->text.data + start, ends[code] - start};
}

static uint32_t hash_of(String string)
{
    return keyed_hash(string.data, string.length);
}

static int compare_strings(String a, String b)
{
    int order = memcmp(a.data, b.data, a.length < b.length ? a.length : b.length);
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

HOT bool has_code(const Dictionary *self, String string, size_t code)
{
    if (code >= size_of(self))
        return false;
    String known = string_at(self, code);
    return known.length == string.length && same_bytes(known.data, string.data, string.length);
}

/* 1 + the code, in the bits that number a slot. The other bits are the hash's, so that a search can
 * pass over most slots without fetching their strings from memory. */
static uint32_t slot_value(size_t code, uint32_t hash, size_t slot_count)
{
    return (hash & ~(uint32_t)(slot_count - 1)) | (uint32_t)(code + 1);
}

static bool double_slots(Dictionary *self)
{
    size_t count = self->slot_count ? 2 * self->slot_count : 64;
    uint32_t *slots = realloc(self->slots, count * sizeof(uint32_t));
    if (slots == NULL)
        return false;
    memset(slots, 0, count * sizeof(uint32_t));
    for (size_t code = 0; code < size_of(self); code++) {
        uint32_t hash = hash_of(string_at(self, code));
        size_t slot = hash;
        while (slots[slot &= count - 1])
            slot++;
        slots[slot] = slot_value(code, hash, count);
    }
    self->slots = slots;
    self->slot_count = count;
    return true;
}

/* NO_CODE when memory has run out */
static uint32_t find_or_add(Dictionary *self, String string)
{
    if (3 * size_of(self) >= 2 * self->slot_count && !double_slots(self))
        return NO_CODE;
    uint32_t hash = hash_of(string);
    size_t slot = hash;
    for (; self->slots[slot &= self->slot_count - 1]; slot++) {
        uint32_t code = (uint32_t)(self->slots[slot] & (self->slot_count - 1)) - 1;
        if (self->slots[slot] == slot_value(code, hash, self->slot_count) && has_code(self, string, code))
            return code;
    }
    if (self->text.length + string.length >= UINT32_MAX || !buffer_reserve(&self->text, string.length) ||
        !buffer_reserve(&self->ends, sizeof(uint32_t)))
        return NO_CODE;
    buffer_append(&self->text, string.data, string.length);
    uint32_t end = (uint32_t)self->text.length;
    buffer_append(&self->ends, &end, sizeof end);
    self->slots[slot] = slot_value(size_of(self) - 1, hash, self->slot_count);
    return (uint32_t)size_of(self) - 1;
}

/* Put the code of `string` in a row of `*codes`. On failure, `*codes` is released and becomes NULL. */
static void set_code(Dictionary *self, String string, Column **codes, size_t row)
{
    uint32_t *values = values_of(*codes);
    /* Rows often repeat the one before, or come in the order of their first arrival. Comparing is
     * quicker than hashing. */
    uint32_t before = row ? values[row - 1] : 0;
    if (has_code(self, string, before)) {
        values[row] = before;
    } else if (has_code(self, string, (size_t)before + 1)) {
        values[row] = before + 1;
    } else if ((values[row] = find_or_add(self, string)) == NO_CODE) {
        PyErr_NoMemory();
        Py_CLEAR(*codes);
    }
}

static bool read_bytes(PyObject *object, String *string)
{
    Py_ssize_t length = 0;
    bool is_bytes = PyBytes_AsStringAndSize(object, (char **)&string->data, &length) == 0;
    string->length = (size_t)length;
    return is_bytes;
}

static PyObject *dictionary_add(Dictionary *self, PyObject *iterable)
{
    PyObject *list = PySequence_List(iterable);
    Column *codes = list ? column_of_zeros((size_t)PyList_Size(list)) : NULL;
    for (size_t row = 0; codes != NULL && row < length_of(codes); row++) {
        String string;
        if (read_bytes(PyList_GetItem(list, (Py_ssize_t)row), &string))
            set_code(self, string, &codes, row);
        else
            Py_CLEAR(codes);
    }
    Py_XDECREF(list);
    return (PyObject *)codes;
}

/* A column with a row for each line of `text` */
static Column *column_for_lines(String text)
{
    size_t count = 1;
    for (size_t start = 0; start < text.length; start += 128) {
        Byte breaks = 0; /* So narrow a count is made with vector instructions. */
        for (size_t i = start; i < (text.length < start + 128 ? text.length : start + 128); i++)
            breaks += text.data[i] == '\n';
        count += breaks;
    }
    return column_of_zeros(count);
}

static PyObject *dictionary_add_lines(Dictionary *self, PyObject *object)
{
    String text;
    if (!read_bytes(object, &text))
        return NULL;
    Column *codes = column_for_lines(text);
    const Byte *p = text.data, *end = p + text.length;
    for (size_t row = 0; codes != NULL && row < length_of(codes); row++) {
        const Byte *stop = find_byte(p, end, '\n');
        set_code(self, (String){p, (size_t)(stop - p)}, &codes, row);
        p = stop + 1;
    }
    return (PyObject *)codes;
}

static PyObject *dictionary_add_strings(Dictionary *self, PyObject *object)
{
    String text;
    if (!read_bytes(object, &text))
        return NULL;
    Column *codes = column_for_lines(text);
    const Byte *p = text.data, *end = p + text.length;
    Buffer string = {0};
    for (size_t row = 0; codes != NULL && row < length_of(codes); row++) {
        const Byte *stop = find_byte(p, end, '\n');
        if (!unquote(&string, p, stop))
            codes->buffer.length = row * sizeof(uint32_t);
        else if (!string.out_of_memory)
            set_code(self, (String){string.data, string.length}, &codes, row);
        p = stop + 1;
    }
    free(string.data);
    if (codes != NULL && string.out_of_memory) {
        Py_DECREF(codes);
        return PyErr_NoMemory();
    }
    return (PyObject *)codes;
}

/* One row of some columns, as a string that lies in `cells` */
static String row_string(const Column **columns, size_t width, size_t row, uint32_t *cells)
{
    for (size_t i = 0; i < width; i++)
        cells[i] = values_of(columns[i])[row];
    return (String){(const Byte *)cells, width * sizeof(uint32_t)};
}

static PyObject *dictionary_add_rows(Dictionary *self, PyObject *arguments)
{
    const Column *columns[MAX_ROW_WIDTH];
    size_t width = (size_t)PyTuple_Size(arguments);
    if (width < 1 || width > MAX_ROW_WIDTH)
        return PyErr_Format(PyExc_ValueError, "1 to %d columns are needed", MAX_ROW_WIDTH);
    for (size_t i = 0; i < width; i++) {
        if ((columns[i] = as_column(PyTuple_GetItem(arguments, (Py_ssize_t)i))) == NULL)
            return NULL;
        if (length_of(columns[i]) != length_of(columns[0]))
            return PyErr_Format(PyExc_ValueError, "the columns differ in length");
    }
    Column *codes = column_of_zeros(length_of(columns[0]));
    for (size_t row = 0; codes != NULL && row < length_of(codes); row++) {
        uint32_t cells[MAX_ROW_WIDTH];
        if (self->slot_count > SLOTS_IN_CACHE && row + ROWS_AHEAD < length_of(codes)) {
            uint32_t later = hash_of(row_string(columns, width, row + ROWS_AHEAD, cells));
            PREFETCH(&self->slots[later & (self->slot_count - 1)]);
        }
        set_code(self, row_string(columns, width, row, cells), &codes, row);
    }
    return (PyObject *)codes;
}

static Py_ssize_t dictionary_length(Dictionary *self)
{
    return (Py_ssize_t)size_of(self);
}

static PyObject *dictionary_item(Dictionary *self, Py_ssize_t code)
{
    if ((size_t)code >= size_of(self))
        return PyErr_Format(PyExc_IndexError, "no such code in the dictionary");
    String string = string_at(self, (size_t)code);
    return PyBytes_FromStringAndSize((const char *)string.data, (Py_ssize_t)string.length);
}

/* A merge sort, which no order of the input makes slow. `spare` has room for half of the codes. */
static void sort_codes(const Dictionary *self, uint32_t *codes, size_t count, uint32_t *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_codes(self, codes, half, spare);
    sort_codes(self, codes + half, count - half, spare);
    memcpy(spare, codes, half * sizeof(uint32_t));
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool is_right_less =
            right < count && compare_strings(string_at(self, codes[right]), string_at(self, spare[left])) < 0;
        codes[out] = is_right_less ? codes[right++] : spare[left++];
    }
}

static PyObject *dictionary_sorted_codes(Dictionary *self, PyObject *Py_UNUSED(ignored))
{
    Column *spare = column_of_zeros(size_of(self) / 2);
    Column *codes = spare ? column_of_zeros(size_of(self)) : NULL;
    if (codes != NULL) {
        for (size_t code = 0; code < length_of(codes); code++)
            values_of(codes)[code] = (uint32_t)code;
        sort_codes(self, values_of(codes), length_of(codes), values_of(spare));
    }
    Py_XDECREF((PyObject *)spare);
    return (PyObject *)codes;
}

static void dictionary_dealloc(Dictionary *self)
{
    free(self->text.data);
    free(self->ends.data);
    free(self->slots);
    free_object((PyObject *)self);
}

#define METHOD(name, flags) {#name, (PyCFunction)dictionary_##name, flags, NULL}

static PyMethodDef dictionary_methods[] = {
    METHOD(add, METH_O),
    METHOD(add_lines, METH_O),
    METHOD(add_strings, METH_O),
    METHOD(add_rows, METH_VARARGS),
    METHOD(sorted_codes, METH_NOARGS),
    {NULL, NULL, 0, NULL},
};

static PyType_Slot dictionary_slots[] = {
    {Py_tp_new, PyType_GenericNew},
    {Py_tp_dealloc, dictionary_dealloc},
    {Py_sq_length, dictionary_length},
    {Py_sq_item, dictionary_item},
    {Py_tp_methods, dictionary_methods},
    {0, NULL},
};

PyType_Spec dictionary_spec = {
    "stream_verify._scan._native.Dictionary", sizeof(Dictionary), 0, Py_TPFLAGS_DEFAULT, dictionary_slots,
};
