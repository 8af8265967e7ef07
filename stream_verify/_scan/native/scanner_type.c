/* The native scanner as a Python class. interface.py states the contract. */
#include "module.h"

#include "selection.h"

#define WORTH_RELEASING_THE_GIL 32768 /* bytes */

static const char *const REASON_NAMES[] = {
    "",          "syntax",     "cut_off",  "not_object",      "encoding",     "surrogate",
    "duplicate", "not_finite", "too_deep", "number_too_long", "key_too_long", "too_many_keys",
    "value_too_large",
};

typedef struct {
    PyObject_HEAD
    PyObject *nodes;   /* owns the bytes of the members' names */
    PyObject *error_type; /* the exception class */
    bool unusable;     /* It has refused, or another thread is inside it. */
    Scanner scanner;
} ScannerObject;

/* The keys and indexes that lead to the current value of `innermost`. */
static PyObject *path_to(const Scanner *s, const Frame *innermost)
{
    PyObject *path = PyTuple_New(innermost - s->frames);
    for (const Frame *frame = s->frames + 1; path != NULL && frame <= innermost; frame++) {
        PyObject *step;
        if (frame->is_object) {
            const Key *key = key_at(&s->keys, (frame == s->top ? key_count(&s->keys) : frame[1].first_key) - 1);
            step = PyUnicode_DecodeUTF8((const char *)s->keys.text.data + key->offset, key->length, NULL);
        } else {
            step = PyLong_FromSize_t(frame->index);
        }
        if (step == NULL || PyTuple_SetItem(path, frame - s->frames - 1, step) < 0)
            Py_CLEAR(path);
    }
    return path;
}

static PyObject *refuse(ScannerObject *self, Reason reason)
{
    const Scanner *s = &self->scanner;
    if (reason == NO_MEMORY)
        return PyErr_NoMemory();
    const Frame *innermost = s->top;
    if (reason == VALUE_TOO_LARGE) /* Inside a row, where it shows depends on where a chunk ends. */
        innermost = s->table ? s->table : s->selected;
    else if (innermost > s->frames && s->expect != VALUE && s->expect != COLON && s->expect != STRING_REST &&
             s->expect != ABRIDGED_REST)
        innermost--; /* between two values */
    if (innermost == s->top && innermost->is_object && key_count(&s->keys) == innermost->first_key)
        innermost--; /* before its first key */
    unsigned long long offset = s->window_offset + (reason == CUT_OFF ? s->window.length : s->position);
    /* In JSON Lines, a row that is cut short shows only on the line after it. */
    unsigned long long line = s->table == s->frames && s->line > s->row_line ? s->row_line : s->line;
    PyObject *arguments = Py_BuildValue("(sKKN)", REASON_NAMES[reason], offset, line, path_to(s, innermost));
    if (arguments != NULL) {
        PyErr_SetObject(self->error_type, arguments);
        Py_DECREF(arguments);
    }
    return NULL;
}

static size_t bytes_of_whole_rows(const Scanner *s)
{
    size_t bytes = 0;
    for (size_t i = 0; i < s->column_count; i++)
        bytes += s->row_start[i];
    return bytes;
}

static PyObject *lines_of_whole_rows(const Scanner *s)
{
    Py_ssize_t count = (Py_ssize_t)(s->lines.length / sizeof(uint64_t));
    PyObject *lines = PyList_New(count);
    for (Py_ssize_t i = 0; lines != NULL && i < count; i++) {
        PyObject *line = PyLong_FromUnsignedLongLong(((const uint64_t *)s->lines.data)[i]);
        if (line == NULL || PyList_SetItem(lines, i, line) < 0)
            Py_CLEAR(lines);
    }
    return lines;
}

/* Unless the table has ended, rows wait until there are enough to make a batch. */
static bool collect_rows(Scanner *s, PyObject *batches, bool has_ended)
{
    if (!has_whole_rows(s) || (!has_ended && bytes_of_whole_rows(s) < s->limits.batch_bytes))
        return true;
    Py_ssize_t count = (Py_ssize_t)s->table->node->limit + 1;
    PyObject *columns = PyTuple_New(count);
    for (Py_ssize_t i = 0; columns != NULL && i < count; i++) {
        /* Without the last newline, so that a split gives exactly the cells. */
        PyObject *column = PyBytes_FromStringAndSize((const char *)s->columns[i].data, (Py_ssize_t)s->row_start[i] - 1);
        if (column == NULL || PyTuple_SetItem(columns, i, column) < 0)
            Py_CLEAR(columns);
    }
    const Frame *outer = s->table == s->frames ? s->table : s->table - 1;
    PyObject *batch = NULL;
    if (columns != NULL)
        batch = Py_BuildValue("(NnNN)", path_to(s, outer), (Py_ssize_t)s->rows_taken, columns, lines_of_whole_rows(s));
    bool collected = batch != NULL && PyList_Append(batches, batch) == 0;
    Py_XDECREF(batch);
    drop_whole_rows(s);
    return collected;
}

static bool is_usable(const ScannerObject *self)
{
    if (self->unusable)
        PyErr_SetString(PyExc_RuntimeError, "this scanner has refused its input or is in use");
    return !self->unusable;
}

static PyObject *scanner_feed(PyObject *object, PyObject *chunk)
{
    ScannerObject *self = (ScannerObject *)object;
    char *data;
    Py_ssize_t length;
    if (!is_usable(self) || PyBytes_AsStringAndSize(chunk, &data, &length) < 0)
        return NULL;
    PyObject *batches = PyList_New(0);
    const Byte *text = (const Byte *)data;
    bool paused = false;
    self->unusable = true;
    while (batches != NULL) {
        const Byte *stop = (const Byte *)data + length;
        PyThreadState *thread = stop - text > WORTH_RELEASING_THE_GIL ? PyEval_SaveThread() : NULL;
        Reason reason = scanner_scan(&self->scanner, &text, stop, &paused);
        if (thread != NULL)
            PyEval_RestoreThread(thread);
        if (reason != FINE) {
            refuse(self, reason);
            Py_CLEAR(batches);
        } else if (!collect_rows(&self->scanner, batches, paused || length == 0)) {
            Py_CLEAR(batches);
        } else if (!paused) {
            self->unusable = false;
            break;
        }
    }
    return batches;
}

static PyObject *scanner_finish(PyObject *object, PyObject *Py_UNUSED(ignored))
{
    ScannerObject *self = (ScannerObject *)object;
    if (!is_usable(self))
        return NULL;
    if (!scanner_is_complete(&self->scanner))
        return refuse(self, CUT_OFF);
    return PyBytes_FromStringAndSize((const char *)self->scanner.head.data, (Py_ssize_t)self->scanner.head.length);
}

static bool load_nodes(Scanner *s, PyObject *nodes)
{
    Py_ssize_t count = PyTuple_Size(nodes);
    if ((s->nodes = calloc((size_t)count + 1, sizeof(Node))) == NULL)
        return PyErr_NoMemory() != NULL;
    bool fits = count >= 1;
    for (Py_ssize_t i = 0; fits && i < count; i++) {
        Node *node = &s->nodes[i];
        int kind;
        Py_ssize_t limit, other, first, members, name_length, longest_string;
        if (!PyArg_ParseTuple(PyTuple_GetItem(nodes, i), "innnny#in", &kind, &limit, &other, &first, &members,
                              &node->name, &name_length, &node->column, &longest_string))
            return false;
        fits = kind >= DROP && kind <= SPACED_LINES && limit >= 0 && (kind < TABLE || limit < count) &&
               other >= 0 && other < count && first >= 0 && members >= 0 && members <= count - first &&
               node->column < count && longest_string >= 0;
        Py_ssize_t last_column = kind >= TABLE && limit > node->column ? limit : node->column;
        if (last_column >= (Py_ssize_t)s->column_count)
            s->column_count = (size_t)last_column + 1;
        node->kind = (NodeKind)kind;
        node->limit = (size_t)limit;
        node->other = fits ? &s->nodes[other] : NULL;
        node->members = fits ? &s->nodes[first] : NULL;
        node->member_count = (size_t)members;
        node->longest_string = (size_t)longest_string;
        node->name_length = (size_t)name_length;
        node->summary = summarize_unpadded((const Byte *)node->name, node->name_length);
    }
    for (Node *node = s->nodes; fits && node < s->nodes + count; node++)
        for (size_t i = 0; i < node->member_count; i++)
            node->member_bits |= bit_of(node->members[i].summary);
    if (!fits)
        PyErr_SetString(PyExc_ValueError, "the shape is malformed");
    return fits;
}

static PyObject *scanner_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *nodes, *error_type;
    unsigned n[8];
    int allows_nan;
    if (!PyArg_ParseTuple(arguments, "O!(IIIIIIII)pO", &PyTuple_Type, &nodes, &n[0], &n[1], &n[2], &n[3], &n[4],
                          &n[5], &n[6], &n[7], &allows_nan, &error_type))
        return NULL;
    ScannerObject *self = (ScannerObject *)PyType_GenericAlloc(type, 0);
    if (self == NULL)
        return NULL;
    self->nodes = Py_NewRef(nodes);
    self->error_type = Py_NewRef(error_type);
    self->scanner.limits = (Limits){n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]};
    self->scanner.allows_nan = allows_nan;
    self->scanner.column_count = 1;
    if (load_nodes(&self->scanner, nodes)) {
        if (scanner_start(&self->scanner))
            return (PyObject *)self;
        PyErr_NoMemory();
    }
    Py_DECREF(self);
    return NULL;
}

static void scanner_dealloc(PyObject *object)
{
    ScannerObject *self = (ScannerObject *)object;
    scanner_free(&self->scanner);
    Py_XDECREF(self->nodes);
    Py_XDECREF(self->error_type);
    free_object(object);
}

static PyMethodDef scanner_methods[] = {
    {"feed", scanner_feed, METH_O, "Scan the next chunk; return the rows that it completed."},
    {"finish", scanner_finish, METH_NOARGS, "Check that the text is complete; return the head."},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot scanner_slots[] = {
    {Py_tp_new, scanner_new},
    {Py_tp_dealloc, scanner_dealloc},
    {Py_tp_methods, scanner_methods},
    {0, NULL},
};

PyType_Spec scanner_spec = {
    "stream_verify._scan._native.Scanner", sizeof(ScannerObject), 0, Py_TPFLAGS_DEFAULT, scanner_slots,
};
