/* The extension module: Scanner, and the two types that tables are made of. */
#include "module.h"

#include "hash.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

PyTypeObject *column_type;

void free_object(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

static bool choose_hash_key(void)
{
    PyObject *os = PyImport_ImportModule("os");
    PyObject *random = os ? PyObject_CallMethod(os, "urandom", "i", (int)sizeof hash_key) : NULL;
    const char *bytes = random ? PyBytes_AsString(random) : NULL;
    if (bytes != NULL)
        memcpy(&hash_key, bytes, sizeof hash_key);
    Py_XDECREF(random);
    Py_XDECREF(os);
    return bytes != NULL;
}

static bool add_type(PyObject *module, PyObject *type)
{
    bool added = type != NULL && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}

/* glibc keeps what was freed between blocks that are still in use, unless it is asked. */
static PyObject *return_free_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"digest_cells", digest_cells, METH_VARARGS, NULL},
    {"hash_indented", hash_indented, METH_VARARGS, NULL},
    {"return_free_memory", return_free_memory, METH_NOARGS, NULL},
    {"summarize_numbers", summarize_numbers, METH_O, NULL},
    {"unquote_strings", unquote_strings, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "stream_verify._scan._native", .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void)
{
    if (column_type == NULL) { /* Objects from an earlier import may still be in use. */
        if (!choose_hash_key() || !(column_type = (PyTypeObject *)PyType_FromSpec(&column_spec)))
            return NULL;
    }
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && !(add_type(module, Py_NewRef((PyObject *)column_type)) &&
                            add_type(module, PyType_FromSpec(&dictionary_spec)) &&
                            add_type(module, PyType_FromSpec(&scanner_spec))))
        Py_CLEAR(module);
    return module;
}
