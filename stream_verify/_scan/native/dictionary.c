/* Distinct byte strings, numbered in the order of their arrival. portable/table.py says in Python
 * what each operation does. Strings are compared by their bytes, never by a hash alone.
 *
 * Long operations release the GIL, so no other thread may change a dictionary or a column that is in use. */
#include "column.h"
#include "hash.h"
#include "tokens.h"

#define MAX_ROW_WIDTH 8
#define NO_CODE UINT32_MAX

/* In a table too large for the CPU's cache, the slots of a block of rows are fetched from memory together. */
#define SLOTS_IN_CACHE 16384
#define BLOCK_ROWS 32
#define PREFETCHED_ROWS 8

#define FEWEST_TO_DIVIDE 48 /* codes; fewer are merged */
#define MOST_DIVISIONS 8

#define ROWS_WORTH_RELEASING_THE_GIL 1024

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

static size_t rows_in_block(size_t start, size_t row_count)
{
    return row_count - start < BLOCK_ROWS ? row_count - start : BLOCK_ROWS;
}

static bool double_slots(Dictionary *self)
{
    size_t count = self->slot_count ? 2 * self->slot_count : 64;
    uint32_t *slots = realloc(self->slots, count * sizeof(uint32_t));
    if (slots == NULL)
        return false;
    memset(slots, 0, count * sizeof(uint32_t));
    for (size_t start = 0; start < size_of(self); start += BLOCK_ROWS) {
        uint32_t hashes[BLOCK_ROWS];
        size_t rows = rows_in_block(start, size_of(self));
        for (size_t row = 0; row < rows; row++)
            PREFETCH(&slots[(hashes[row] = hash_of(string_at(self, start + row))) & (count - 1)]);
        for (size_t row = 0; row < rows; row++) {
            size_t slot = hashes[row];
            while (slots[slot &= count - 1])
                slot++;
            slots[slot] = slot_value(start + row, hashes[row], count);
        }
    }
    self->slots = slots;
    self->slot_count = count;
    return true;
}

/* NO_CODE when memory has run out */
static uint32_t find_or_add(Dictionary *self, String string, uint32_t hash)
{
    /* It may be four fifths full, since a search passes over most slots without a fetch. */
    if (5 * size_of(self) >= 4 * self->slot_count && !double_slots(self))
        return NO_CODE;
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

/* Put the code of `string` in a row of `codes`. False when memory has run out. */
HOT bool set_code(Dictionary *self, String string, Column *codes, size_t row)
{
    uint32_t *values = values_of(codes);
    /* Rows often repeat the one before, or come in the order of their first arrival. Comparing is
     * quicker than hashing. */
    uint32_t before = row ? values[row - 1] : 0;
    values[row] = has_code(self, string, before)               ? before
                  : has_code(self, string, (size_t)before + 1) ? before + 1
                                                               : find_or_add(self, string, hash_of(string));
    return values[row] != NO_CODE;
}

/* The code in the slot where a search for `hash` begins, if the rest of the hash fits; or else NO_CODE */
HOT uint32_t likely_code(const Dictionary *self, uint32_t hash)
{
    uint32_t mask = (uint32_t)(self->slot_count - 1), value = self->slots[hash & mask];
    return (value ^ hash) & ~mask ? NO_CODE : (value & mask) - 1;
}

/* `set_code` for up to BLOCK_ROWS rows from `start` on. A search reads a slot, then an end, then a string.
 * Each of those steps is taken for all rows before the next, so that their waits for memory overlap. */
HOT bool set_codes(Dictionary *self, const String *strings, size_t count, Column *codes, size_t start)
{
    if (self->slot_count <= SLOTS_IN_CACHE) {
        for (size_t row = 0; row < count; row++)
            if (!set_code(self, strings[row], codes, start + row))
                return false;
        return true;
    }
    uint32_t hashes[BLOCK_ROWS], *values = values_of(codes) + start;
    for (size_t row = 0; row < count; row++)
        PREFETCH(&self->slots[(hashes[row] = hash_of(strings[row])) & (self->slot_count - 1)]);
    for (size_t row = 0; row < count; row++)
        if ((values[row] = likely_code(self, hashes[row])) != NO_CODE)
            PREFETCH((const uint32_t *)self->ends.data + values[row]);
    for (size_t row = 0; row < count; row++)
        if (values[row] != NO_CODE)
            PREFETCH(string_at(self, values[row]).data);
    for (size_t row = 0; row < count; row++)
        if ((values[row] = find_or_add(self, strings[row], hashes[row])) == NO_CODE)
            return false;
    return true;
}

/* Sets the rows of `codes` from some input, without Python. False when memory has run out. */
typedef bool Encoder(Dictionary *self, const void *input, Column *codes);

/* A new column, filled by `encode`. Meanwhile the thread that hashes the files can take its next chunks. */
static PyObject *new_codes(Dictionary *self, Encoder *encode, const void *input, size_t row_count)
{
    Column *codes = column_of_zeros(row_count);
    if (codes == NULL)
        return NULL;
    PyThreadState *thread = row_count >= ROWS_WORTH_RELEASING_THE_GIL ? PyEval_SaveThread() : NULL;
    bool has_memory = encode(self, input, codes);
    if (thread != NULL)
        PyEval_RestoreThread(thread);
    if (has_memory)
        return (PyObject *)codes;
    Py_DECREF(codes);
    return PyErr_NoMemory();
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
        if (!read_bytes(PyList_GetItem(list, (Py_ssize_t)row), &string) || !set_code(self, string, codes, row)) {
            if (!PyErr_Occurred())
                PyErr_NoMemory();
            Py_CLEAR(codes);
        }
    }
    Py_XDECREF(list);
    return (PyObject *)codes;
}

static size_t count_lines(String text)
{
    size_t count = 1;
    for (size_t start = 0; start < text.length; start += 128) {
        Byte breaks = 0; /* With one byte, which 128 cannot overflow, the compiler uses vector instructions. */
        for (size_t i = start; i < (text.length < start + 128 ? text.length : start + 128); i++)
            breaks += text.data[i] == '\n';
        count += breaks;
    }
    return count;
}

static bool encode_lines(Dictionary *self, const void *input, Column *codes)
{
    const String *text = input;
    const Byte *p = text->data, *end = p + text->length;
    for (size_t row = 0; row < length_of(codes); row++) {
        const Byte *stop = find_byte(p, end, '\n');
        if (!set_code(self, (String){p, (size_t)(stop - p)}, codes, row))
            return false;
        p = stop + 1;
    }
    return true;
}

static bool encode_strings(Dictionary *self, const void *input, Column *codes)
{
    const String *text = input;
    const Byte *p = text->data, *end = p + text->length;
    /* Most columns have no escape. Otherwise, with this much room, the unescaped strings never move. */
    bool has_escapes = find_byte(p, end, '\\') < end;
    Buffer unescaped = {0};
    bool has_memory = !has_escapes || buffer_reserve(&unescaped, text->length);
    for (size_t start = 0; has_memory && start < length_of(codes); start += BLOCK_ROWS) {
        String strings[BLOCK_ROWS];
        unescaped.length = 0;
        for (size_t row = 0; row < rows_in_block(start, length_of(codes)); row++) {
            const Byte *stop = find_byte(p, end, '\n');
            if (stop - p < 2 || *p != '"') { /* The codes end before the first value that is no string. */
                codes->buffer.length = (start + row) * sizeof(uint32_t);
            } else if (has_escapes) {
                size_t offset = unescaped.length;
                unescape(&unescaped, p + 1, stop - 1);
                strings[row] = (String){unescaped.data + offset, unescaped.length - offset};
            } else {
                strings[row] = (String){p + 1, (size_t)(stop - p) - 2};
            }
            p = stop + 1;
        }
        has_memory = set_codes(self, strings, rows_in_block(start, length_of(codes)), codes, start);
    }
    free(unescaped.data);
    return has_memory;
}

static PyObject *dictionary_add_lines(Dictionary *self, PyObject *object)
{
    String text;
    return read_bytes(object, &text) ? new_codes(self, encode_lines, &text, count_lines(text)) : NULL;
}

static PyObject *dictionary_add_strings(Dictionary *self, PyObject *object)
{
    String text;
    return read_bytes(object, &text) ? new_codes(self, encode_strings, &text, count_lines(text)) : NULL;
}

typedef struct {
    const Column *columns[MAX_ROW_WIDTH];
    size_t width;
} Table;

/* The string of a row is its cells, side by side. */
static bool encode_rows(Dictionary *self, const void *input, Column *codes)
{
    const Table *table = input;
    uint32_t cells[BLOCK_ROWS][MAX_ROW_WIDTH];
    String strings[BLOCK_ROWS];
    for (size_t row = 0; row < BLOCK_ROWS; row++)
        strings[row] = (String){(Byte *)cells[row], table->width * sizeof(uint32_t)};
    for (size_t start = 0; start < length_of(codes); start += BLOCK_ROWS) {
        size_t count = rows_in_block(start, length_of(codes));
        for (size_t column = 0; column < table->width; column++)
            for (size_t row = 0; row < count; row++)
                cells[row][column] = values_of(table->columns[column])[start + row];
        if (!set_codes(self, strings, count, codes, start))
            return false;
    }
    return true;
}

static PyObject *dictionary_add_rows(Dictionary *self, PyObject *arguments)
{
    Table table = {.width = (size_t)PyTuple_Size(arguments)};
    if (table.width < 1 || table.width > MAX_ROW_WIDTH)
        return PyErr_Format(PyExc_ValueError, "1 to %d columns are needed", MAX_ROW_WIDTH);
    for (size_t i = 0; i < table.width; i++) {
        if ((table.columns[i] = as_column(PyTuple_GetItem(arguments, (Py_ssize_t)i))) == NULL)
            return NULL;
        if (length_of(table.columns[i]) != length_of(table.columns[0]))
            return PyErr_Format(PyExc_ValueError, "the columns differ in length");
    }
    return new_codes(self, encode_rows, &table, length_of(table.columns[0]));
}

static Py_ssize_t dictionary_length(Dictionary *self)
{
    return (Py_ssize_t)size_of(self);
}

static PyObject *no_such_code(void)
{
    return PyErr_Format(PyExc_IndexError, "no such code in the dictionary");
}

static PyObject *dictionary_item(Dictionary *self, Py_ssize_t code)
{
    if ((size_t)code >= size_of(self))
        return no_such_code();
    String string = string_at(self, (size_t)code);
    return PyBytes_FromStringAndSize((const char *)string.data, (Py_ssize_t)string.length);
}

static PyObject *dictionary_total_length(Dictionary *self, PyObject *object)
{
    const Column *codes = as_column(object);
    if (codes == NULL)
        return NULL;
    unsigned long long total = 0;
    for (size_t row = 0; row < length_of(codes); row++) {
        if (values_of(codes)[row] >= size_of(self))
            return no_such_code();
        total += string_at(self, values_of(codes)[row]).length;
    }
    return PyLong_FromUnsignedLongLong(total);
}

/* A list of the string of each code: as it is, or else as JSON. */
static PyObject *texts_of(const Dictionary *self, PyObject *object, bool as_json)
{
    const Column *codes = as_column(object);
    PyObject *texts = codes ? PyList_New((Py_ssize_t)length_of(codes)) : NULL;
    Buffer quoted = {0};
    for (size_t row = 0; texts != NULL && row < length_of(codes); row++) {
        const uint32_t *values = values_of(codes);
        if (row + PREFETCHED_ROWS < length_of(codes) && values[row + PREFETCHED_ROWS] < size_of(self))
            PREFETCH(string_at(self, values[row + PREFETCHED_ROWS]).data);
        if (values[row] >= size_of(self)) {
            Py_DECREF(texts);
            texts = no_such_code();
            break;
        }
        String string = string_at(self, values[row]);
        if (as_json) {
            quoted.length = 0;
            buffer_push(&quoted, '"');
            escape(&quoted, string.data, string.data + string.length);
            buffer_push(&quoted, '"');
            string = (String){quoted.data, quoted.length};
        }
        PyObject *text = quoted.out_of_memory
                             ? PyErr_NoMemory()
                             : PyUnicode_DecodeUTF8((const char *)string.data, (Py_ssize_t)string.length, NULL);
        if (text == NULL || PyList_SetItem(texts, (Py_ssize_t)row, text) < 0)
            Py_CLEAR(texts);
    }
    free(quoted.data);
    return texts;
}

static PyObject *dictionary_texts(Dictionary *self, PyObject *codes)
{
    return texts_of(self, codes, false);
}

static PyObject *dictionary_json_texts(Dictionary *self, PyObject *codes)
{
    return texts_of(self, codes, true);
}

static PyObject *dictionary_byte_count(Dictionary *self, PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromSize_t(self->text.length);
}

/* A merge sort, which no order of the input makes slow. `spare` has room for half of the codes. */
static void merge_sort(const Dictionary *self, uint32_t *codes, size_t count, uint32_t *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(self, codes, half, spare);
    merge_sort(self, codes + half, count - half, spare);
    memcpy(spare, codes, half * sizeof(uint32_t));
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool is_right_less =
            right < count && compare_strings(string_at(self, codes[right]), string_at(self, spare[left])) < 0;
        codes[out] = is_right_less ? codes[right++] : spare[left++];
    }
}

/* How many bytes all the strings of `codes` start with alike. The first `known` do. */
static size_t common_length(const Dictionary *self, const uint32_t *codes, size_t count, size_t known)
{
    String first = string_at(self, codes[0]);
    size_t common = first.length;
    for (size_t i = 1; i < count && common > known; i++) {
        String other = string_at(self, codes[i]);
        size_t length = known;
        while (length < common && length < other.length && first.data[length] == other.data[length])
            length++;
        common = length;
    }
    return common;
}

/* 1 + the byte of a string at `offset`, or 0 at its end */
HOT size_t group_of(const Dictionary *self, uint32_t code, size_t offset)
{
    String string = string_at(self, code);
    return offset < string.length ? 1 + (size_t)string.data[offset] : 0;
}

/* Divide the codes by the first byte in which their strings differ, and sort each group. The strings are alike
 * in their first `offset` bytes. `spare` has room for all the codes. */
static void radix_sort(const Dictionary *self, uint32_t *codes, size_t count, uint32_t *spare, size_t offset,
                       int divisions)
{
    if (count < FEWEST_TO_DIVIDE || divisions == MOST_DIVISIONS) {
        merge_sort(self, codes, count, spare);
        return;
    }
    offset = common_length(self, codes, count, offset);
    uint32_t places[258] = {0}; /* where each group's next code goes */
    for (size_t i = 0; i < count; i++)
        places[group_of(self, spare[i] = codes[i], offset) + 1]++;
    for (size_t group = 1; group < 258; group++)
        places[group] += places[group - 1];
    for (size_t i = 0; i < count; i++)
        codes[places[group_of(self, spare[i], offset)]++] = spare[i];
    for (size_t group = 1; group < 257; group++) /* Only one string can end at `offset`. */
        if (places[group] - places[group - 1] > 1)
            radix_sort(self, codes + places[group - 1], places[group] - places[group - 1], spare, offset + 1,
                       divisions + 1);
}

static PyObject *dictionary_sorted_codes(Dictionary *self, PyObject *Py_UNUSED(ignored))
{
    Column *spare = column_of_zeros(size_of(self));
    Column *codes = spare ? column_of_zeros(size_of(self)) : NULL;
    if (codes != NULL) {
        for (size_t code = 0; code < length_of(codes); code++)
            values_of(codes)[code] = (uint32_t)code;
        radix_sort(self, values_of(codes), length_of(codes), values_of(spare), 0, 0);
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
    METHOD(texts, METH_O),
    METHOD(json_texts, METH_O),
    METHOD(byte_count, METH_NOARGS),
    METHOD(total_length, METH_O),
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
