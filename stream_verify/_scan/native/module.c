/* The native sieve as a Python class. interface.py states the contract. */
#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "grammar.h"

#define WORTH_RELEASING_THE_GIL 32768 /* bytes */

static Py_hash_t salt; /* as secret as that of Python's own sets */

static const char *const REASON_NAMES[] = {
    "",          "syntax",     "cut_off",  "not_object",      "encoding",     "surrogate",
    "duplicate", "not_finite", "too_deep", "number_too_long", "key_too_long", "too_many_keys",
    "value_too_large",
};

typedef struct {
    PyObject_HEAD
    PyObject *nodes;   /* owns the bytes of the members' names */
    PyObject *refusal; /* the exception class */
    bool unusable;     /* It has refused, or another thread is inside it. */
    Sieve sieve;
} SieveObject;

/* The keys and indexes that lead to the current value of `innermost`. */
static PyObject *path_to(const Sieve *s, const Frame *innermost)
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

static PyObject *refuse(SieveObject *self, Reason reason)
{
    const Sieve *s = &self->sieve;
    if (reason == NO_MEMORY)
        return PyErr_NoMemory();
    const Frame *innermost = s->top;
    if (reason == VALUE_TOO_LARGE)
        innermost = s->guided;
    else if (innermost > s->frames && s->expect != VALUE && s->expect != COLON && s->expect != STRING_REST)
        innermost--; /* between two values */
    unsigned long long offset = s->window_offset + (reason == CUT_OFF ? s->window.length : s->position);
    PyObject *arguments =
        Py_BuildValue("(sKKN)", REASON_NAMES[reason], offset, (unsigned long long)s->line, path_to(s, innermost));
    if (arguments != NULL) {
        PyErr_SetObject(self->refusal, arguments);
        Py_DECREF(arguments);
    }
    return NULL;
}

static bool collect_rows(Sieve *s, PyObject *batches)
{
    if (!has_whole_rows(s))
        return true;
    Py_ssize_t count = (Py_ssize_t)s->table->node->limit + 1;
    PyObject *columns = PyTuple_New(count);
    for (Py_ssize_t i = 0; columns != NULL && i < count; i++) {
        /* Without the last newline, so that a split gives exactly the cells. */
        PyObject *column = PyBytes_FromStringAndSize((const char *)s->columns[i].data, (Py_ssize_t)s->row_start[i] - 1);
        if (column == NULL || PyTuple_SetItem(columns, i, column) < 0)
            Py_CLEAR(columns);
    }
    PyObject *batch = columns ? Py_BuildValue("(NN)", path_to(s, s->table - 1), columns) : NULL;
    bool collected = batch != NULL && PyList_Append(batches, batch) == 0;
    Py_XDECREF(batch);
    drop_whole_rows(s);
    return collected;
}

/* Advance `*text` until it is used up, the sieve refuses, or a table ends. */
static Reason scan_text(Sieve *s, const Byte **text, const Byte *stop, bool *paused)
{
    Reason reason = *paused ? scan_window(s, paused) : FINE;
    while (reason == FINE && !*paused && *text < stop) {
        size_t length = stop - *text < SLICE_BYTES ? (size_t)(stop - *text) : SLICE_BYTES;
        reason = refill(s, *text, length) ? scan_window(s, paused) : NO_MEMORY;
        *text += length;
    }
    return reason;
}

static bool is_usable(const SieveObject *self)
{
    if (self->unusable)
        PyErr_SetString(PyExc_RuntimeError, "this sieve has refused its input or is in use");
    return !self->unusable;
}

static PyObject *sieve_feed(PyObject *object, PyObject *chunk)
{
    SieveObject *self = (SieveObject *)object;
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
        Reason reason = scan_text(&self->sieve, &text, stop, &paused);
        if (thread != NULL)
            PyEval_RestoreThread(thread);
        if (reason != FINE) {
            refuse(self, reason);
            Py_CLEAR(batches);
        } else if (!collect_rows(&self->sieve, batches)) {
            Py_CLEAR(batches);
        } else if (!paused) {
            self->unusable = false;
            break;
        }
    }
    return batches;
}

static PyObject *sieve_size(PyObject *object, PyObject *Py_UNUSED(ignored))
{
    const SieveObject *self = (SieveObject *)object;
    const Sieve *s = &self->sieve;
    if (!is_usable(self))
        return NULL;
    return PyLong_FromSize_t(s->keys.entries.capacity + s->keys.text.capacity + s->head.capacity);
}

static PyObject *sieve_finish(PyObject *object, PyObject *Py_UNUSED(ignored))
{
    SieveObject *self = (SieveObject *)object;
    if (!is_usable(self))
        return NULL;
    if (!document_is_complete(&self->sieve))
        return refuse(self, CUT_OFF);
    return PyBytes_FromStringAndSize((const char *)self->sieve.head.data, (Py_ssize_t)self->sieve.head.length);
}

static bool load_nodes(Sieve *s, PyObject *nodes)
{
    Py_ssize_t count = PyTuple_Size(nodes);
    bool fits = count >= 1 && count <= MAX_NODES;
    for (Py_ssize_t i = 0; fits && i < count; i++) {
        Node *node = &s->nodes[i];
        int kind;
        Py_ssize_t limit, other, first, members, name_length;
        if (!PyArg_ParseTuple(PyTuple_GetItem(nodes, i), "innnny#i", &kind, &limit, &other, &first, &members,
                              &node->name, &name_length, &node->column))
            return false;
        fits = kind >= DROP && kind <= TABLE && limit >= 0 && (kind != TABLE || limit <= MAX_COLUMNS) &&
               other >= 0 && other < count && first >= 0 && members >= 0 && members <= count - first &&
               node->column < MAX_COLUMNS;
        node->kind = (NodeKind)kind;
        node->limit = (size_t)limit;
        node->other = fits ? &s->nodes[other] : NULL;
        node->members = fits ? &s->nodes[first] : NULL;
        node->member_count = (size_t)members;
        node->name_length = (size_t)name_length;
        node->summary = summarize_unpadded((const Byte *)node->name, node->name_length);
    }
    if (!fits)
        PyErr_SetString(PyExc_ValueError, "the shape is too large or malformed");
    return fits;
}

static PyObject *sieve_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *nodes, *refusal;
    unsigned n[7];
    if (!PyArg_ParseTuple(arguments, "O!(IIIIIII)O", &PyTuple_Type, &nodes, &n[0], &n[1], &n[2], &n[3], &n[4],
                          &n[5], &n[6], &refusal))
        return NULL;
    SieveObject *self = (SieveObject *)PyType_GenericAlloc(type, 0);
    if (self == NULL)
        return NULL;
    self->nodes = Py_NewRef(nodes);
    self->refusal = Py_NewRef(refusal);
    self->sieve.limits = (Limits){n[0], n[1], n[2], n[3], n[4], n[5], n[6]};
    self->sieve.keys.salt = (uint32_t)salt;
    if (load_nodes(&self->sieve, nodes)) {
        if (sieve_start(&self->sieve))
            return (PyObject *)self;
        PyErr_NoMemory();
    }
    Py_DECREF(self);
    return NULL;
}

static void sieve_dealloc(PyObject *object)
{
    SieveObject *self = (SieveObject *)object;
    PyTypeObject *type = Py_TYPE(object);
    sieve_free(&self->sieve);
    Py_XDECREF(self->nodes);
    Py_XDECREF(self->refusal);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyMethodDef sieve_methods[] = {
    {"feed", sieve_feed, METH_O, "Judge the next chunk; return the rows that it completed."},
    {"size", sieve_size, METH_NOARGS, "About how many bytes it holds now."},
    {"finish", sieve_finish, METH_NOARGS, "Judge the end of the text; return the head."},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot sieve_slots[] = {
    {Py_tp_new, sieve_new},
    {Py_tp_dealloc, sieve_dealloc},
    {Py_tp_methods, sieve_methods},
    {0, NULL},
};

static PyType_Spec sieve_spec = {
    "stream_verify._scan._native.NativeSieve", sizeof(SieveObject), 0, Py_TPFLAGS_DEFAULT, sieve_slots,
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "stream_verify._scan._native"};

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *name = PyBytes_FromString(definition.m_name);
    if (name == NULL)
        return NULL;
    salt = PyObject_Hash(name);
    Py_DECREF(name);
    PyObject *module = PyModule_Create(&definition);
    PyObject *type = module ? PyType_FromSpec(&sieve_spec) : NULL;
    if (type == NULL || PyModule_AddObjectRef(module, "NativeSieve", type) < 0)
        Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
